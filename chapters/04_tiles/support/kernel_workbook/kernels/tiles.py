"""Chapter 4: the Gaussians that touch each tile of a screen."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol, TypedDict, overload

from .backends import Backend
from .call import Call
from .checks import require_shape, whole_number, whole_numbers
from .hints import (
    Allocate,
    Array,
    Exported,
    Int32,
    Int64,
    NumPy,
    Shaped,
    SupportsDLPack,
    Target,
    Triple,
)
from .operators import operator

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Native(Protocol):
    def check_screen(self, screen: Triple, cameras: int, /) -> None: ...
    def tile_intersect(
        self,
        target: Target,
        means2d: Exported,
        radii: Exported,
        depths: Exported,
        camera_ids: Exported,
        cameras: int,
        screen: Triple,
        mask: Exported,
        offsets: Exported,
        ids: Allocate,
        variant: str,
        /,
    ) -> None: ...


class _Options(TypedDict, total=False):
    image: Sequence[int]
    tile: int
    mask: SupportsDLPack | None
    camera_ids: SupportsDLPack | None
    cameras: int | None
    variant: str
    backend: Backend


@overload
def tile_intersect(
    means2d: NumPy, radii: NumPy, depths: NumPy, **options: "Unpack[_Options]"
) -> tuple[Int64, Int32]: ...
@overload
def tile_intersect(
    means2d: Array, radii: Array, depths: Array, **options: "Unpack[_Options]"
) -> tuple[Array, Array]: ...
def tile_intersect(
    means2d: Any,
    radii: Any,
    depths: Any,
    *,
    image: Sequence[int] = (1920, 1080),
    tile: int = 16,
    mask: SupportsDLPack | None = None,
    camera_ids: SupportsDLPack | None = None,
    cameras: int | None = None,
    variant: str = "best",
    backend: Backend = "auto",
) -> Any:
    """For each tile of an `image` (width, height), the Gaussians that touch it, nearest first.

    Takes `means2d` float32 [N, 2], `radii` int32 [N, 2] or [N], `depths` float32 [N], and a `mask`
    of tiles to keep, bool or uint8 [rows, columns]; all with a leading camera axis, or none.
    Returns `offsets` (int64 [cameras x tiles + 1]) and `ids` (int32, into the flattened Gaussians).

    In gsplat's packed form only the mask has that axis, and `camera_ids` (int64 or int32 [N]) says
    which of the `cameras` sees each Gaussian. An id of no camera culls it.
    """
    width, height = whole_numbers("image", image, 2, least=1)
    screen = whole_numbers("image and tile", (width, height, tile), 3, least=1)
    if (camera_ids is None) != (cameras is None):
        raise TypeError("camera_ids and cameras go together")
    count = 1 if cameras is None else whole_number("cameras", cameras, 0)
    return _tile_intersect(
        means2d, radii, depths, camera_ids, count, screen, mask, variant, backend
    )


@operator("offsets", "ids", waits=True)
def _tile_intersect(
    call: Call[_Native],
    means2d: Shaped,
    radii: Shaped,
    depths: Shaped,
    camera_ids: Shaped | None,
    cameras: int,
    screen: Triple,
    mask: Shaped | None,
    variant: str,
) -> None:
    call.check_variant("tiles", variant)
    centres = call.input("means2d", means2d, "float32")
    sizes = call.input("radii", radii, "int32")
    order = call.input("depths", depths, "float32")
    if camera_ids is None:
        require_shape("means2d", means2d, ("N", 2), ("cameras", "N", 2))
        seen_by, camera_axis = None, tuple(means2d.shape[:-2])
        cameras = camera_axis[0] if camera_axis else 1
    else:
        require_shape("with camera_ids, means2d", means2d, ("N", 2))
        seen_by, camera_axis = call.input("camera_ids", camera_ids, "int64", "int32"), (cameras,)
        require_shape("camera_ids", camera_ids, means2d.shape[:1])
    each = tuple(means2d.shape[:-1])
    require_shape("radii", radii, (*each, 2), each)
    require_shape("depths", depths, each)
    width, height, tile = screen
    call.native.check_screen(screen, cameras)
    rows, columns = -(-height // tile), -(-width // tile)
    kept = None
    if mask is not None:
        kept = call.input("mask", mask, "bool", "uint8")
        require_shape("mask", mask, (*camera_axis, rows, columns))
    offsets, ids = call.output("int64", cameras * rows * columns + 1), call.counted_output("int32")
    call.native.tile_intersect(
        call.target, centres, sizes, order, seen_by, cameras, screen, kept, offsets, ids, variant
    )
