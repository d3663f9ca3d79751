"""Reading the workbook's JSON files, with errors that name the file and the remedy."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any


class ResultsError(Exception):
    """Results are missing, or cannot be used."""


class MissingResultsError(ResultsError):
    """What was asked for has not been recorded."""


class ResultsWarning(UserWarning):
    """Results can be used, but some were left out or deserve doubt."""


@contextmanager
def reading(path: Path, what: str) -> Iterator[dict[str, Any]]:
    """Yields the file's JSON object, and blames the file for a field that is absent or wrong."""
    try:
        document = json.loads(path.read_bytes())
    except FileNotFoundError:
        raise MissingResultsError(f"{path} does not exist") from None
    except OSError as error:
        raise ResultsError(f"cannot read {path}: {error.strerror}") from None
    except ValueError as error:
        raise ResultsError(
            f"{path} is not complete JSON ({error}); if its run was interrupted, repeat it"
        ) from None
    try:
        yield document
    except KeyError as error:
        raise ResultsError(f"{path} is not {what}: it has no field {error}") from None
    except (AttributeError, TypeError, ValueError) as error:
        raise ResultsError(f"{path} is not {what}: {error}") from None


def require_version(path: Path, found: object, known: int) -> None:
    if str(found) != str(known):
        raise ResultsError(f"{path} has format {found}, and this workbook reads format {known}")
