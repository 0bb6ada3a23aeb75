"""Scores between synthetic palms, second capture (rows) against first, so that drift is noticed."""

import numpy as np
import pytest

import palmcore as pc
from palmcore.datasets import synthetic_crop, synthetic_hand

CROPS = [
    [26.976, 0.227, 0.207, 0.418, 0.314],
    [0.284, 30.963, 0.378, 1.108, 0.483],
    [0.236, 0.223, 37.743, 0.82, 0.233],
    [0.232, 0.229, 0.316, 42.105, 0.671],
    [0.244, 0.241, 0.656, 0.238, 42.495],
]
HANDS = [
    [58.828, 0.242, 0.249, 0.248, 0.245],
    [0.216, 60.96, 0.25, 0.384, 0.251],
    [0.282, 0.229, 60.683, 0.609, 0.408],
    [0.234, 0.245, 0.488, 61.386, 0.82],
    [0.242, 0.317, 0.243, 0.218, 50.559],
]


@pytest.mark.parametrize(("draw", "pinned"), [(synthetic_crop, CROPS), (synthetic_hand, HANDS)])
def test_scores_have_not_drifted(draw, pinned):
    second, first = ([draw(palm, capture) for palm in range(5)] for capture in (1, 0))
    scores = pc.compare_all(second, first, cropped=draw is synthetic_crop, finder="outline")
    np.testing.assert_allclose(scores, pinned, atol=1e-3)
