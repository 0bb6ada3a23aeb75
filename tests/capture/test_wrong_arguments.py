import pytest

import palmcore as pc
from palmcore.capture import capture_video, is_video
from palmcore.datasets import synthetic_scan
from tests.hardening.wrong_arguments import call, check_wrong_arguments
from tests.showings import held, write_video

SCAN = synthetic_scan(0)


@pytest.mark.parametrize(
    "good",
    [
        call(pc.assess, SCAN, finder="outline"),
        call(pc.Capture),
        call(pc.Capture(finder="outline").add, SCAN),
        call(is_video, "a.mp4"),
    ],
    ids=str,
)
def test_calls(good):
    check_wrong_arguments(good)


def test_videos(tmp_path):
    pytest.importorskip("av")
    check_wrong_arguments(call(capture_video, str(write_video(tmp_path / "a.mp4", held(0)[:1]))))
