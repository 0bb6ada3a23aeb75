"""What must hold of any bytes given to a parser. Shared by the tests and by .ci/fuzz.py."""

import json
import zlib
from functools import cache

import numpy as np

import palmcore as pc
from palmcore.datasets import synthetic_crop
from palmcore.matching.calibration import default_calibration


@cache
def stored_templates():
    return [pc.encode(synthetic_crop(palm), cropped=True).to_bytes() for palm in range(3)]


def stored_calibrations():
    stored = default_calibration().to_bytes()
    return [stored, json.dumps(json.loads(stored) | {"knots": [[0.25, 0], [8, 60]]}).encode()]


def sealed(body):
    return body + zlib.crc32(body).to_bytes(4, "little")


def check_template(data):
    """The bytes are refused, or they round-trip and compare; also with their checksum put right."""
    size = len(stored_templates()[0])
    for candidate in (data, sealed(data[:-4]), sealed(data.ljust(size, b"\0")[: size - 4])):
        try:
            template = pc.Template.from_bytes(candidate)
        except pc.FormatError:
            continue
        assert template.to_bytes() == candidate
        both = [template, stored_templates()[0]]
        scores = pc.compare_all(both, list(both))
        assert np.isfinite(scores).all() and (scores >= 0).all() and scores[0, 1] == scores[1, 0]


def check_calibration(data):
    """The bytes are refused, or they round-trip and give finite scores that never fall."""
    try:
        calibration = pc.Calibration.from_bytes(data)
    except pc.FormatError:
        return
    assert pc.Calibration.from_bytes(calibration.to_bytes()) == calibration
    scores = calibration.scores(np.linspace(-1, 8, 37))
    assert np.isfinite(scores).all() and scores[0] >= 0 and (np.diff(scores) >= 0).all()
    assert np.isfinite(calibration.similarity_at(6))


PARSERS = {
    "template": (check_template, stored_templates),
    "calibration": (check_calibration, stored_calibrations),
}
