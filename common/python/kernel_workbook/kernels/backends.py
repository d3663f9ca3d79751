"""Finds the compiled modules, and chooses between them."""

import importlib.machinery
import importlib.util
import os
import sys
import threading
import warnings
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Literal, cast

from ..checkout import CHECKOUT, PACKAGE

if TYPE_CHECKING:
    from ._native import Native

Backend = Literal["auto", "gpu", "cpu"]

_loading = threading.Lock()
_loaded: "dict[str, Native]" = {}
_LARGE_BYTES = 1_000_000  # a cloud that takes the simulator about half a second


def _search_path() -> list[str]:
    """Beside the package once it is installed; in a checkout, in the build folder."""
    if CHECKOUT is None:
        return [str(PACKAGE)]
    build = os.environ.get("KWB_BUILD_DIR") or CHECKOUT / "build"
    return [str(Path(build) / "python")]


def _load(backend: str) -> "Native | None":
    with _loading:
        if backend not in _loaded:
            importlib.invalidate_caches()  # a notebook may have just built it
            name = f"kernel_workbook._{backend}"
            spec = importlib.machinery.PathFinder.find_spec(name, _search_path())
            if spec is None or spec.loader is None:
                return None
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            _loaded[backend] = cast("Native", module)
        return _loaded[backend]


@cache
def _cpu() -> "Native":
    native = _load("cpu")
    if native is None:
        raise ImportError("the kernels are not built: run `./kwb build kwb_python`, or pip install")
    return native


@cache
def _gpu() -> "Native":
    native = _load("gpu")
    if native is None:
        _cpu()
        raise RuntimeError("this build has no GPU backend: install it again with nvcc on the PATH")
    native.require_device()
    return native


@cache
def default_backend() -> Literal["gpu", "cpu"]:
    """Where host arrays are processed: "gpu" if this build and this machine can, else "cpu"."""
    try:
        _gpu()
    except RuntimeError:
        return "cpu"
    return "gpu"


def native_module(backend: Backend) -> "Native":
    if backend not in ("auto", "gpu", "cpu"):
        raise ValueError(f"backend must be 'auto', 'gpu' or 'cpu', not {backend!r}")
    return _gpu() if (default_backend() if backend == "auto" else backend) == "gpu" else _cpu()


def warn_caller(message: str) -> None:
    """Names the line that called the package, however much of PyTorch lies between."""
    level, frame = 2, sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__name__", "").startswith(
        ("kernel_workbook.", "torch.")
    ):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RuntimeWarning, stacklevel=level)


def warn_if_slow(input_bytes: int) -> None:
    """For a call that left the choice of backend to us."""
    if input_bytes >= _LARGE_BYTES and default_backend() == "cpu":
        _warn_of_simulator()


@cache  # so it is said once
def _warn_of_simulator() -> None:
    warn_caller(
        "no GPU can be used, so the kernels run in the simulator, which is slow for inputs this "
        "large. backend='cpu' accepts that, and backend='gpu' says what is missing"
    )


@cache
def _hazards(chapter: str) -> dict[str, str]:
    ladders = _cpu().ladders()
    if chapter not in ladders:
        raise ValueError(f"there is no chapter {chapter!r}; choose from {', '.join(ladders)}")
    return dict(ladders[chapter])


def variants(chapter: str) -> list[str]:
    """The variants of a chapter, named as its folder is after the number. "best" is the last."""
    return list(_hazards(chapter))


def check_variant(chapter: str, variant: str, *, warn: bool = True) -> None:
    hazards = _hazards(chapter)
    if variant != "best" and variant not in hazards:
        raise ValueError(
            f"there is no variant {variant!r}; choose from {', '.join(hazards)} or best"
        )
    if warn and hazards.get(variant):
        warn_caller(f"{variant} is unsafe: {hazards[variant]}")


def release_memory() -> None:
    """Frees the scratch memory that is kept from call to call."""
    for native in list(_loaded.values()):
        native.release_memory()
