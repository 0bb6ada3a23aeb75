"""Each code as a filter bank, a rule and a measure. docs/codes.md gives the papers."""

from functools import partial
from math import exp, pi

from palmcore.codes import filters
from palmcore.ops.codes import Description

# Two of these differ in as many bits as their angles are steps apart.
ANGLE_BITS = (0b000, 0b100, 0b110, 0b111, 0b011, 0b001)
# DOC scores a pair of angles exp(-k * steps) / 2. Each further step loses this much.
_STEP_LOSSES = tuple((exp(-1.6 * step) - exp(-1.6 * (step + 1))) / 2 for step in range(3))


def _angle(first: int, second: int, side: int) -> int:
    return ANGLE_BITS[first]


DESCRIPTIONS = {
    "palmcode": Description(partial(filters.circular_gabor, 3 * pi / 4)),
    "fusioncode": Description(
        partial(filters.circular_gabor, 0, pi / 4, pi / 2, 3 * pi / 4), "phase"
    ),
    "compcode": Description(filters.line_gabor, "ranks", bits=_angle),
    "ordinalcode": Description(filters.crossed_gaussians),
    "rloc": Description(
        filters.radon_lines,
        "ranks",
        "area",
        bits=lambda first, second, side: 1 << first,
        morphology="dilated",
    ),
    "bocv": Description(filters.line_gabor),
    "e-bocv": Description(
        filters.line_gabor, "fragile", "fragile", (0.45, 0.55), weakest=round(0.08 * 32 * 32)
    ),
    "fast-compcode": Description(filters.line_gabor_contrast),
    "fast-rloc": Description(filters.radon_lines, "ranks", "angle", bits=_angle),
    "don": Description(
        filters.opposed_wedges,
        "pixel_signs",
        "by_plane",
        (0.6, 0.2, 0.2),
        morphology="opened_and_closed",
        shift=7,
    ),
    "doc": Description(
        filters.line_gabor,
        "ranks",
        "two_angles",
        _STEP_LOSSES[:2] + _STEP_LOSSES,
        bits=lambda first, second, side: ANGLE_BITS[first] | ANGLE_BITS[second] << 3,
    ),
    "drcc": Description(
        filters.smoothed_line_gabor,
        "ranks",
        "sided",
        (0.5, 0.5),
        bits=lambda first, second, side: ANGLE_BITS[first] | side << 3,
    ),
    "edm": Description(filters.line_gabor, "extreme"),
    "mtcc": Description(filters.line_gabor_of_two_orders),
}
NAMES = tuple(DESCRIPTIONS)
