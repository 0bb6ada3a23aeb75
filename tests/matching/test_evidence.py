"""The chart that the proof's network reads, against its definition."""

import numpy as np
import pytest
from PIL import Image

import palmcore as pc
from palmcore.datasets import synthetic_crop
from palmcore.ops.matching import SIGN_BYTES, evidence

MASKED, MEDIAN_LEVEL = 0b010101, 6


def code_of(palm, capture=0):
    return pc.encode(synthetic_crop(palm, capture), cropped=True).code


def test_a_code_on_itself_is_charted_as_its_signs_and_levels_say():
    code = code_of(3)
    packed = np.frombuffer(code, np.uint8, SIGN_BYTES).reshape(3, -1)
    cells = np.append(packed & 63, sum(part >> 6 << 2 * i for i, part in enumerate(packed)))
    fine = cells[: 64 * 64].reshape(32, 2, 32, 2)
    used = fine != MASKED
    darkness = sum((fine >> k & 1) * 2.0 - 1 for k in range(6)) * used
    levels = np.frombuffer(code, np.uint8, 32 * 32, SIGN_BYTES).reshape(32, 32).astype(int)
    count = used.sum(axis=(1, 3))
    expected = {
        0: darkness.sum(axis=(1, 3)),
        1: abs(darkness).sum(axis=(1, 3)),
        6: (levels % 16 - MEDIAN_LEVEL) * count,
        7: (levels // 16 - MEDIAN_LEVEL) * count,
        23: count,
        24: (darkness**2).sum(axis=(1, 3)),
        31: np.ones((32, 32)),
    }
    chart = evidence(code, code).chart
    for channel, values in expected.items():
        np.testing.assert_array_equal(chart[..., channel], values, f"channel {channel}")
    np.testing.assert_array_equal(chart[..., :8], chart[..., 8:16])
    np.testing.assert_array_equal(chart[..., 16:19], chart[..., 19:22])


@pytest.mark.parametrize("degrees", [-15, 15])
def test_directions_are_charted_alike_however_the_palm_was_turned(degrees):
    crop = synthetic_crop(5)
    turned = Image.fromarray(crop).rotate(degrees, Image.Resampling.BICUBIC)
    chart = evidence(*(pc.encode(x, cropped=True).code for x in (crop, turned))).chart
    own, other = (chart[..., first] + 1j * chart[..., first + 1] for first in (17, 20))
    assert abs(np.angle(np.vdot(own, other), deg=True)) < 10  # 30, if the turn were ignored


def test_the_odds_are_the_same_on_every_instruction_set(isa):
    pairs = [(code_of(1), code_of(1, 1)), (code_of(1), code_of(2)[:SIGN_BYTES])]
    found = [evidence(*pair).log_odds for pair in pairs]
    pc.ops.set_isa(pc.ops.supported_isas()[0])
    assert found == [evidence(*pair).log_odds for pair in pairs]
    assert found[0] > 5 and found[1] < 0
