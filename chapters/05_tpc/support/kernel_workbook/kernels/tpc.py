"""Chapter 5. Charges are uint16 [time, rows, pads], in sixteenths of an ADC count, below 16384."""

from typing import TYPE_CHECKING, Any, Protocol, TypedDict, overload

import numpy as np
from numpy.typing import NDArray

from .backends import Backend
from .call import Call
from .checks import require_shape, whole_numbers
from .hints import Allocate, Array, Exported, Float32, Int32, NumPy, Shaped, Target, Triple
from .operators import operator

if TYPE_CHECKING:
    from typing_extensions import Unpack


class _Native(Protocol):
    def noisy_pads(
        self, target: Target, charges: Exported, limits: Triple, noisy: Exported, variant: str, /
    ) -> None: ...
    def find_clusters(
        self,
        target: Target,
        charges: Exported,
        limits: Triple,
        peaks: Allocate,
        clusters: Allocate,
        variant: str,
        /,
    ) -> None: ...


class _Options(TypedDict, total=False):
    saturation_adc: int
    occupancy_per_1000: int
    run_bins: int
    variant: str
    backend: Backend


@overload
def noisy_pads(charges: NumPy, **options: "Unpack[_Options]") -> NDArray[np.uint8]: ...
@overload
def noisy_pads(charges: Array, **options: "Unpack[_Options]") -> Array: ...
def noisy_pads(
    charges: Any,
    *,
    saturation_adc: int = 700,
    occupancy_per_1000: int = 500,
    run_bins: int = 200,
    variant: str = "best",
    backend: Backend = "auto",
) -> Any:
    """uint8 [rows, pads]: 1 where a pad never saturates, yet is non-zero too often or too long."""
    limits = _limits(saturation_adc, occupancy_per_1000, run_bins)
    return _noisy_pads(charges, limits, variant, backend)


@overload
def find_clusters(charges: NumPy, **options: "Unpack[_Options]") -> tuple[Int32, Float32]: ...
@overload
def find_clusters(charges: Array, **options: "Unpack[_Options]") -> tuple[Array, Array]: ...
def find_clusters(
    charges: Any,
    *,
    saturation_adc: int = 700,
    occupancy_per_1000: int = 500,
    run_bins: int = 200,
    variant: str = "best",
    backend: Backend = "auto",
) -> Any:
    """The peaks that are not on noisy pads, and the 5 x 5 cluster around each.

    Returns `peaks` (int32 [P, 3]: time, row, pad; ascending) and `clusters` (float32 [P, 4]: total
    and peak charge in ADC, mean pad, mean time).
    """
    limits = _limits(saturation_adc, occupancy_per_1000, run_bins)
    return _find_clusters(charges, limits, variant, backend)


def _limits(*thresholds: int) -> Triple:
    return whole_numbers("the thresholds", thresholds, 3, least=0)


def _cells(call: Call[_Native], charges: Shaped, variant: str) -> Exported:
    call.check_variant("tpc", variant)
    exported = call.input("charges", charges, "uint16")
    require_shape("charges", charges, ("time", "rows", "pads"))
    return exported


@operator("noisy", waits=True)
def _noisy_pads(call: Call[_Native], charges: Shaped, limits: Triple, variant: str) -> None:
    cells = _cells(call, charges, variant)
    noisy = call.output("uint8", *charges.shape[1:])
    call.native.noisy_pads(call.target, cells, limits, noisy, variant)


@operator("peaks", "clusters", waits=True)
def _find_clusters(call: Call[_Native], charges: Shaped, limits: Triple, variant: str) -> None:
    cells = _cells(call, charges, variant)
    peaks, clusters = call.counted_output("int32", 3), call.counted_output("float32", 4)
    call.native.find_clusters(call.target, cells, limits, peaks, clusters, variant)
