"""Runs a notebook, and writes its text and outputs as HTML."""

import html
import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError
from traitlets.config import Config

from ..stored import ResultsError
from . import code, prose

SET_UP_TAG = "set-up"


def title_of(path: Path) -> str:
    cells = json.loads(path.read_bytes())["cells"]
    text = "\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "markdown")
    return prose.title_of(text, path.stem)


def render(path: Path, resolve: prose.Resolver) -> str:
    notebook = nbformat.read(path, as_version=4)  # type: ignore[no-untyped-call]
    try:
        _execute(notebook, path.parent)
    except CellExecutionError as error:
        plain = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
        raise ResultsError(f"{path.name} failed:\n{plain}") from None

    parts = []
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            parts.append(prose.render(cell.source, resolve))
        elif cell.cell_type == "code" and SET_UP_TAG not in cell.metadata.get("tags", ()):
            parts.append(code.block(cell.source, "python"))
            parts += [_render_output(output, resolve) for output in cell.outputs]
    return "".join(parts)


def _execute(notebook: nbformat.NotebookNode, folder: Path) -> None:
    with tempfile.TemporaryDirectory() as private:
        # Through sockets in a private folder, so that no port is opened.
        config = Config(KernelManager={"transport": "ipc", "ip": f"{private}/kernel"})
        resources = {"metadata": {"path": str(folder)}}
        NotebookClient(notebook, config=config, resources=resources).execute()


def _render_output(output: Mapping[str, Any], resolve: prose.Resolver) -> str:
    data = output.get("data", {})
    text = html.escape(output.get("text") or data.get("text/plain", ""))
    if "image/png" in data:
        return f'<img alt="{text}" src="data:image/png;base64,{data["image/png"].strip()}">\n'
    if "text/markdown" in data:
        return prose.render(data["text/markdown"], resolve)
    return f'<pre class="output">{text}</pre>\n'
