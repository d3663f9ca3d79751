"""Names for the type hints of the functions, and of what a chapter's binding.cpp takes."""

from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray


class SupportsDLPack(Protocol):
    def __dlpack__(self) -> Any: ...


# An array of any library. NumPy's type names the type of the elements too, so a function whose
# results have other elements than its inputs has an overload for NumPy.
Array = TypeVar("Array", bound=SupportsDLPack)
NumPy: TypeAlias = NDArray[Any]
Float32: TypeAlias = NDArray[np.float32]
Int32: TypeAlias = NDArray[np.int32]
Int64: TypeAlias = NDArray[np.int64]


class Shaped(Protocol):
    """An array as an operator sees it."""

    @property
    def shape(self) -> Any: ...


Tensor: TypeAlias = Any  # PyTorch's, which need not be installed

Target: TypeAlias = tuple[int, int]  # the device, or -1 for the host; the stream
Triple: TypeAlias = tuple[int, ...]
Exported: TypeAlias = object  # a NumPy array, a DLPack array or its capsule; None where optional
Allocate: TypeAlias = Callable[[int], Exported]
