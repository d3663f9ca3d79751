"""What bindings/module.cpp defines, as kernel_workbook._cpu and kernel_workbook._gpu."""

from collections.abc import Callable
from typing import Protocol, TypeAlias

_Target: TypeAlias = tuple[int, int]  # the device, or -1 for the host; the stream
_Triple: TypeAlias = tuple[int, ...]
_Array: TypeAlias = object  # a NumPy array or a DLPack capsule; None where optional
_Allocate: TypeAlias = Callable[[int], _Array]

class Native(Protocol):
    def require_device(self) -> None: ...
    def release_memory(self) -> None: ...
    def ladders(self) -> dict[str, list[tuple[str, str]]]: ...
    def mean_dist2(
        self, target: _Target, points: _Array, means: _Array, variant: str, /
    ) -> None: ...
    def nearest(
        self,
        target: _Target,
        points: _Array,
        queries: _Array,
        index: _Array,
        dist2: _Array,
        approx: bool,
        variant: str,
        /,
    ) -> None: ...
    def radius_search(
        self,
        target: _Target,
        points: _Array,
        queries: _Array,
        radius: float,
        radii: _Array,
        offsets: _Allocate,
        index: _Allocate,
        /,
    ) -> None: ...
    def voxel_pool(
        self,
        target: _Target,
        voxels: _Array,
        depth: _Array,
        values: _Array,
        grid: _Triple,
        pooled: _Array,
        variant: str,
        /,
    ) -> None: ...
    def voxel_pool_backward(
        self,
        target: _Target,
        voxels: _Array,
        depth: _Array,
        context: _Array,
        grid: _Triple,
        grad: _Array,
        grad_depth: _Array,
        grad_values: _Array,
        /,
    ) -> None: ...
    def tile_count(self, screen: _Triple, cameras: int, /) -> int: ...
    def tile_intersect(
        self,
        target: _Target,
        means2d: _Array,
        radii: _Array,
        depths: _Array,
        screen: _Triple,
        mask: _Array,
        offsets: _Array,
        ids: _Allocate,
        variant: str,
        /,
    ) -> None: ...
    def noisy_pads(
        self, target: _Target, charges: _Array, limits: _Triple, noisy: _Array, variant: str, /
    ) -> None: ...
    def find_clusters(
        self,
        target: _Target,
        charges: _Array,
        limits: _Triple,
        peaks: _Allocate,
        clusters: _Allocate,
        variant: str,
        /,
    ) -> None: ...
