import numpy as np
import pytest

import palmcore as pc
from palmcore.datasets import synthetic_crop, synthetic_hand
from palmcore.matching import default_calibration, threshold_for
from palmcore.roi import roi_from_crop
from tests.hardening.wrong_arguments import call, check_wrong_arguments

CROP, HAND = synthetic_crop(0), synthetic_hand(0, size=(300, 300))
ROI, CALIBRATION = roi_from_crop(CROP), default_calibration()
TEMPLATES = [pc.encode(synthetic_crop(palm), cropped=True) for palm in range(26)]
FIRST, SECOND = TEMPLATES[:2]
GAPS = pc.extract_roi(HAND, finder="outline").gaps


def encode_roi(image, mask, corners, geometry, gaps=None, side=None):
    return pc.encode(pc.Roi(image, mask, corners, geometry, gaps, side))


CALLS = [
    call(pc.extract_roi, HAND, finder="outline"),
    call(pc.extract_roi, HAND, gaps=GAPS),
    call(roi_from_crop, CROP),
    call(pc.encode, CROP, cropped=True),
    call(encode_roi, ROI.image, ROI.mask, np.array(ROI.corners), "palm-1"),
    call(pc.encode_batch, [CROP], True),
    call(pc.compare, FIRST, SECOND),
    call(pc.compare_all, [FIRST], [SECOND]),
    call(pc.verify, FIRST, SECOND),
    call(pc.calibrate, TEMPLATES, list(range(26))),
    call(pc.Template, FIRST.code, FIRST.geometry),
    call(pc.Template.from_bytes, FIRST.to_bytes()),
    call(pc.Calibration.from_bytes, CALIBRATION.to_bytes()),
    call(pc.Calibration, CALIBRATION.knots, 3.0, 1000),
    call(CALIBRATION.scores, [0.5]),
    call(CALIBRATION.similarity_at, 6),
    call(threshold_for, 1e-6),
]


@pytest.mark.parametrize("good", CALLS, ids=str)
def test_wrong_arguments(good, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    check_wrong_arguments(good)
