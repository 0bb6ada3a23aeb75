"""One figure for how well a crop will match."""

from palmcore.ops.matching import Quality

# Coarse detail over fine is lower in a noisy crop, and higher in a blurred one.
_BEST_DETAIL, _DETAIL_RANGE = 2.5, 2.2


def quality_of(measures: Quality) -> float:
    """From 0 to 1."""
    detail = 1 - abs(measures.coarse_to_fine - _BEST_DETAIL) / _DETAIL_RANGE
    return max(detail, 0) * measures.usable
