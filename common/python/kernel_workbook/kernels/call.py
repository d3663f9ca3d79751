"""The arrays of one call, on their way to the compiled module and back."""

from typing import Any, Generic, TypeVar, cast

import numpy as np

from .backends import Backend, check_variant, native_module, warn_if_slow
from .checks import LARGEST_INT, require_dtype
from .hints import Allocate, Exported, Shaped
from .libraries import DLPACK, HOST, NUMPY, Borrowed, Library, library_of

Functions = TypeVar("Functions")


def _describe(library: Library, device: int) -> str:
    return f"a {library.name} array on " + ("the host" if device == HOST else f"GPU {device}")


class Call(Generic[Functions]):
    """The first array decides the library and the device for all.

    `Functions` is a protocol that states what the chapter's binding.cpp defines.
    """

    is_fake = False  # see FakeCall, in pytorch.py

    def __init__(self, name: str, first: Shaped, backend: Backend) -> None:
        self._first_name, self._first = name, first
        self.library = library_of(name, first)
        self.device = self.library.device(name, first)
        stream = 0
        if self.device != HOST:
            if backend == "cpu":
                raise ValueError(f"backend='cpu' takes host arrays, and {name} is on a GPU")
            backend = "gpu" if backend == "auto" else backend
            stream = self.library.stream(self.device)
        self._may_fall_back = backend == "auto"
        self._module = native_module(backend)
        self.native = cast(Functions, self._module)
        self.target = (self.device, stream)
        self.results: list[Any] = []
        self._held: list[Any] = []

    def check_variant(self, chapter: str, variant: str) -> None:
        check_variant(chapter, variant, warn=not self.is_fake)

    def wants_determinism(self) -> bool:
        return self.library.wants_determinism()

    def is_captured(self) -> bool:
        """Whether the work goes into a CUDA graph."""
        return self.target[1] != 0 and self._module.is_captured(self.target)

    def input(self, name: str, array: Any, *dtypes: str) -> Exported:
        """The array as the native module takes it: copied only if it is not contiguous."""
        library = library_of(name, array)
        device = library.device(name, array)
        # The results for a library that we do not know may be NumPy's, and come back as inputs.
        mixes = library is self.library or {library, self.library} == {NUMPY, DLPACK}
        if device != self.device or not mixes:
            ours = _describe(self.library, self.device)
            raise ValueError(
                f"{name} is {_describe(library, device)}, but {self._first_name} is {ours}"
            )
        require_dtype(name, array, dtypes)
        if max((0, *array.shape)) > LARGEST_INT:
            raise ValueError(f"{name} is too large: its shape is {list(array.shape)}")
        if self._may_fall_back:
            warn_if_slow(getattr(array, "nbytes", 0))
        self._held.append(library.plain(name, array))
        return library.export(self._held[-1])

    def points(self, name: str, array: Shaped) -> Exported:
        """An input of coordinates. A masked one becomes NaN, which is nobody's neighbour."""
        if isinstance(array, np.ma.MaskedArray):
            require_dtype(name, array, ["float32"])
            array = array.filled(np.nan)
        return self.input(name, array, "float32")

    def host_values(self, name: str, array: Any) -> Any:
        """As nested lists, or None if it is on a card."""
        library = library_of(name, array)
        if library.device(name, array) != HOST:
            return None
        return (NUMPY.plain(name, array) if library is NUMPY else array).tolist()

    def output(self, dtype: str, *shape: int) -> Exported:
        """Appends a new array to `results`, and returns it as the native module takes it."""
        self.results.append(self.library.empty(self.device, dtype, shape))
        return self.library.export(self.results[-1])

    def counted_output(self, dtype: str, *row: int) -> Allocate:
        """An output whose number of rows only the kernels know. These come after the others."""
        return lambda rows: self.output(dtype, rows, *row)

    def finish(self) -> list[Any]:
        """The results, as the caller's library has them."""
        if not isinstance(self._first, Borrowed):
            return self.results
        if self.device != HOST:
            self._module.wait_for(self.target)  # its stream is not known
        return [self._first.like_original(result) for result in self.results]
