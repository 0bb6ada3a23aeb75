"""Templates and a calibration that release 0.1.0 stored, of synthetic palms."""

from pathlib import Path

import numpy as np
import pytest

import palmcore as pc
from palmcore.datasets import synthetic_crop, synthetic_hand
from palmcore.matching import default_calibration
from tests.marks import dirt

STORED = Path(__file__).with_name("stored")
SIZE = 3872
# That release's scores of the second captures (rows) against the first.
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


def stored(kind):
    """Return the first and the second captures of five palms."""
    data = (STORED / f"{kind}-0.1.templates").read_bytes()
    templates = [data[start : start + SIZE] for start in range(0, len(data), SIZE)]
    return templates[:5], templates[5:]


@pytest.mark.parametrize(("kind", "pinned"), [("crops", CROPS), ("hands", HANDS)])
def test_stored_templates_score_as_they_did(isa, kind, pinned):
    first, second = stored(kind)
    np.testing.assert_allclose(pc.compare_all(second, first), pinned, atol=1e-3)


def test_stored_templates_come_back_whole():
    data = stored("hands")[0][0]
    template = pc.Template.from_bytes(data)
    assert (template.encoder, template.side, template.quality) == ("signs-1", None, None)
    assert template.to_bytes() == template.mirrored().mirrored().to_bytes() == data


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize(("kind", "draw"), [("crops", synthetic_crop), ("hands", synthetic_hand)])
def test_stored_templates_match_new_captures(kind, draw, calibrated):
    own = pc.Calibration.from_bytes((STORED / "calibration-0.1.json").read_bytes())
    probes = [draw(palm, 2) for palm in range(5)]
    scores = pc.compare_all(
        probes, stored(kind)[0], own if calibrated else None, cropped=kind == "crops"
    )
    assert np.array_equal(scores >= 6, np.eye(5))


def test_a_list_may_hold_both_encoders(templates):
    mixed = [*stored("crops")[0][:3], *(palm[1] for palm in templates[:3])]
    scores = pc.compare_all(mixed, mixed)
    assert scores.tolist() == [[pc.compare(a, b) for b in mixed] for a in mixed]
    assert np.array_equal(scores >= 6, np.tile(np.eye(3), (2, 2)))


def test_a_stored_calibration_is_never_laxer_than_the_default_for_new_templates():
    own = pc.Calibration.from_bytes((STORED / "calibration-0.1.json").read_bytes())
    grid = np.linspace(0, 3, 301)
    assert (
        own.for_encoder("strokes-1").scores(grid) <= default_calibration().scores(grid) + 1e-4
    ).all()


def test_a_new_probe_protects_a_template_without_strokes():
    marked = [pc.encode(dirt(0.03)(synthetic_hand(palm)), finder="outline") for palm in range(12)]
    old = [pc.Template(each.code[: SIZE - 32], each.geometry, "signs-1") for each in marked]
    strangers = ~np.eye(12, dtype=bool)
    assert (pc.compare_all(old, old)[strangers] >= 6).any()
    assert pc.compare_all(marked, old)[strangers].max() < 6
