"""The workbook's pictures. Each function returns a matplotlib figure that a notebook displays.

Where results are missing or cannot be used, the figure says so and `problem` holds the reason.
"""

from .canvas import Plot
from .costs import memory, scaling, stages
from .inputs import birds_eye, builtin_input, charges, cloud, splats, tile_load
from .lanes import lane_maps, lanes
from .roofline import roofline
from .speedups import cards, overview, peers, speedups

__all__ = [
    "Plot",
    "birds_eye",
    "builtin_input",
    "cards",
    "charges",
    "cloud",
    "lane_maps",
    "lanes",
    "memory",
    "overview",
    "peers",
    "roofline",
    "scaling",
    "speedups",
    "splats",
    "stages",
    "tile_load",
]
