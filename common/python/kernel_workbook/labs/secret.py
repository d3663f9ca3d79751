"""The instructor's secret, and the key that it gives each lab."""

import hmac
import os
import secrets
import sys
from pathlib import Path

from .spec import LabError

PRACTICE_KEY = b"practice"


def default_file() -> Path:
    """Outside the workbook, so that no copy of the workbook holds it."""
    config = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(config) / "kernel-workbook" / "secret"


def known_secret(file: Path | None) -> bytes | None:
    """From `file`, else KWB_SECRET, else the default file."""
    if file is None and "KWB_SECRET" in os.environ:
        secret, source = os.environb[b"KWB_SECRET"], "KWB_SECRET"
    elif file is None and not default_file().exists():
        return None
    else:
        secret, source = (file or default_file()).read_bytes(), str(file or default_file())
    if not secret.strip():
        raise LabError(f"the secret in {source} is empty")
    return secret.strip()


def lab_key(lab_id: str, file: Path | None) -> bytes:
    """Makes a secret if there is none. One lab's key says nothing about another's."""
    secret = known_secret(file)
    if secret is None:
        secret = secrets.token_hex(32).encode()
        path = default_file()
        path.parent.mkdir(parents=True, exist_ok=True)
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as made:
            made.write(secret + b"\n")
        print(f"kwb: made a secret in {path}. Keep it, to repeat these marks.", file=sys.stderr)
    return hmac.digest(secret, lab_id.encode(), "sha256")
