"""What differs between NumPy, PyTorch, CuPy and all other libraries that speak DLPack.

PyTorch and CuPy are never imported here: whoever passes one of their arrays has done that.
"""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from .backends import native_module
from .hints import Exported

HOST = -1
_ALIGNMENT = 8  # pairs of floats are read as one


class Library(ABC):
    name: str

    @abstractmethod
    def device(self, name: str, array: Any) -> int:
        """HOST, or the number of a GPU."""

    @abstractmethod
    def address(self, array: Any) -> int:
        """A number for the array's memory, which no other has while it holds that memory."""

    @abstractmethod
    def plain(self, name: str, array: Any) -> Any:
        """The array, or a copy if it is not contiguous and aligned."""

    @abstractmethod
    def empty(self, device: int, dtype: str, shape: Sequence[int]) -> Any: ...

    def export(self, array: Any) -> Exported:
        return array

    def stream(self, device: int) -> int:
        return 0

    def wants_determinism(self) -> bool:
        return False


class _NumPy(Library):
    name = "numpy"

    def device(self, name: str, array: Any) -> int:
        return HOST

    def address(self, array: Any) -> int:
        return int(array.ctypes.data)

    def plain(self, name: str, array: Any) -> Any:
        if type(array) is not np.ndarray and np.ma.is_masked(array):
            raise ValueError(f"{name} has masked values: say what they stand for with .filled()")
        # NumPy's bfloat16 comes from another package, and cannot be exported.
        dtype = np.float32 if dtype_name(array) == "bfloat16" else array.dtype.newbyteorder("=")
        return np.require(np.asarray(array), dtype, ["C", "A"])

    def empty(self, device: int, dtype: str, shape: Sequence[int]) -> Any:
        return np.empty(shape, dtype)


class _PyTorch(Library):
    name = "torch"

    def __init__(self, torch: Any) -> None:
        self._torch = torch

    def device(self, name: str, array: Any) -> int:
        if not array.is_cuda and array.device.type != "cpu":
            raise _wrong_device(name, array.device)
        return int(array.get_device())

    def address(self, array: Any) -> int:
        # Of the storage, since its data moves when it is shared with another process.
        return int(array.untyped_storage()._cdata)

    def plain(self, name: str, array: Any) -> Any:
        if array.is_contiguous() and not array.is_neg() and array.data_ptr() % _ALIGNMENT == 0:
            return array
        return array.detach().clone(memory_format=self._torch.contiguous_format)

    def empty(self, device: int, dtype: str, shape: Sequence[int]) -> Any:
        where = "cpu" if device == HOST else device
        return self._torch.empty(size=shape, dtype=getattr(self._torch, dtype), device=where)

    def export(self, array: Any) -> Exported:
        return self._torch.utils.dlpack.to_dlpack(array)

    def stream(self, device: int) -> int:
        # What Triton asks too. The public way makes a Stream, which takes microseconds.
        if handle_of := getattr(self._torch._C, "_cuda_getCurrentRawStream", None):
            return int(handle_of(device))
        return int(self._torch.cuda.current_stream(device).cuda_stream)

    def wants_determinism(self) -> bool:
        return bool(self._torch.are_deterministic_algorithms_enabled())


class _CuPy(Library):
    name = "cupy"

    def __init__(self, cupy: Any) -> None:
        self._cupy = cupy

    def device(self, name: str, array: Any) -> int:
        return int(array.device.id)

    def address(self, array: Any) -> int:
        return int(array.data.ptr)

    def plain(self, name: str, array: Any) -> Any:
        is_plain = array.flags.c_contiguous and array.data.ptr % _ALIGNMENT == 0
        return array if is_plain else array.copy(order="C")

    def empty(self, device: int, dtype: str, shape: Sequence[int]) -> Any:
        with self._cupy.cuda.Device(device):
            return self._cupy.empty(shape, dtype)

    def export(self, array: Any) -> Exported:
        # The work goes on the array's own stream, so CuPy need not order it with another.
        return array.__dlpack__(stream=-1)

    def stream(self, device: int) -> int:
        return int(self._cupy.cuda.get_current_stream(device).ptr)


_DLPACK_CODES = {"int": 0, "uint": 1, "float": 2, "bfloat": 4, "complex": 5, "bool": 6}
_DLPACK_HOSTS = (1, 3)  # pageable and pinned
_DLPACK_CARDS = (2, 13)  # CUDA's own and managed


class Borrowed:
    """An array of which nothing is known but what DLPack says."""

    def __init__(self, name: str, original: Any) -> None:
        kind, number = original.__dlpack_device__()
        if kind not in _DLPACK_HOSTS + _DLPACK_CARDS:
            raise _wrong_device(name, f"a device of DLPack's type {int(kind)}")
        self.original = original
        self.device = HOST if kind in _DLPACK_HOSTS else int(number)
        describe = native_module("cpu").describe
        shape, self._strides, code, bits, self.address = describe(self.capsule())
        self.shape = tuple(shape)
        self.nbytes = math.prod(shape) * bits // 8
        family = next((name for name, known in _DLPACK_CODES.items() if known == code), "other")
        self.dtype = family if family == "bool" else f"{family}{bits}"

    def capsule(self) -> object:
        try:
            return self.original.__dlpack__(max_version=(1, 0))
        except TypeError:  # from before DLPack 1.0
            return self.original.__dlpack__()

    def is_contiguous(self) -> bool:
        return self.nbytes == 0 or all(
            self.shape[axis] == 1 or stride == math.prod(self.shape[axis + 1 :])
            for axis, stride in enumerate(self._strides)
        )

    def tolist(self) -> Any:
        return np.from_dlpack(self.original).tolist()

    def like_original(self, result: Any) -> Any:
        """As it is, unless the library follows the array API standard."""
        namespace = getattr(self.original, "__array_namespace__", None)
        return namespace().from_dlpack(result) if namespace else result


class _DLPack(Library):
    name = "DLPack"

    def device(self, name: str, array: Borrowed) -> int:
        return array.device

    def address(self, array: Borrowed) -> int:
        return array.address

    def plain(self, name: str, array: Borrowed) -> Any:
        if array.is_contiguous() and (array.device == HOST or array.address % _ALIGNMENT == 0):
            return array
        if array.device != HOST or array.dtype == "bfloat16":
            raise ValueError(f"{name} must be contiguous, and aligned to {_ALIGNMENT} bytes")
        return NUMPY.plain(name, np.from_dlpack(array.original))

    def empty(self, device: int, dtype: str, shape: Sequence[int]) -> Any:
        if device == HOST:
            return np.empty(shape, dtype)
        code, bits = _DLPACK_CODES[dtype.rstrip("0123456789")], 8 * np.dtype(dtype).itemsize
        return native_module("gpu").card_array(device, shape, code, bits)

    def export(self, array: Any) -> Exported:
        return array.capsule() if isinstance(array, Borrowed) else array


NUMPY, DLPACK = _NumPy(), _DLPack()


def _wrong_device(name: str, device: object) -> ValueError:
    return ValueError(f"{name} is on {device}, and must be on the CPU or a CUDA device")


@cache
def _library_of(kind: type) -> Library | None:
    torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
    if issubclass(kind, np.ndarray):
        return NUMPY
    if torch and issubclass(kind, torch.Tensor):
        return _the(_PyTorch, torch)
    if cupy and issubclass(kind, cupy.ndarray):
        return _the(_CuPy, cupy)
    return DLPACK if kind is Borrowed else None


@cache  # one for all subclasses of the library's array
def _the(library: Any, module: Any) -> Library:
    made: Library = library(module)
    return made


def library_of(name: str, array: Any) -> Library:
    library = _library_of(array.__class__)
    if library is None:
        raise TypeError(
            f"{name} must be a NumPy, PyTorch, CuPy or DLPack array, not {type(array).__name__}"
        )
    return library


def adopt(name: str, value: Any) -> Any:
    """Gives another library's array the attributes that all known ones have."""
    is_foreign = _library_of(value.__class__) is None and hasattr(value, "__dlpack__")
    return Borrowed(name, value) if is_foreign else value


def torch_of(array: object) -> Any:
    """The module torch, if this is a tensor. torch.compile can trace this."""
    torch = sys.modules.get("torch")
    return torch if torch is not None and isinstance(array, torch.Tensor) else None


def dtype_name(array: Any) -> str:
    return _name_of(array.dtype)


@cache  # NumPy takes microseconds to spell it
def _name_of(dtype: Any) -> str:
    return dtype.name if isinstance(dtype, np.dtype) else str(dtype).removeprefix("torch.")
