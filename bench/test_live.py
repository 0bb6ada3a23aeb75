"""What a frame costs, and what HTTP adds to the call that it serves."""

import http.client
import itertools

import httpx
import numpy as np
import pytest

import palmcore as pc
from bench.networks import limit_of
from tests import scenes, showings
from tests.service.servers import HOST, MAIN, command
from tests.showings import jpeg

pytestmark = pytest.mark.parametrize("threads", [1], indirect=True)
FRAMES = 12


@pytest.fixture(scope="module")
def hand(data_dir):
    return showings.photographed(sorted((data_dir / "hands/11k").glob("*/*"))[40])


@pytest.fixture(scope="module")
def room(data_dir):
    return max(scenes.rooms(data_dir), key=lambda room: room.box[1]).above_the_hand


@pytest.mark.parametrize("motion", ["held", "moving", "turning"])
def test_a_tracked_frame(race, hand, room, motion):
    """All of `add`. A held hand trembles. The others go 10 pixels or 6 degrees a frame."""
    if motion == "held":
        frames = list(showings.showing(hand, room, entry=0, hold=FRAMES // 2 + 1, exit=0))
    else:
        step, turn = (10, 0) if motion == "moving" else (0, 6)
        frames = [
            showings.frame(hand, room, step * n, turn=turn * n, seed=n)
            for n in range(FRAMES // 2 + 1)
        ]
    frames += frames[-2:0:-1]
    capture = showings.captured(frames)

    def play():
        return [capture.add(frame) for frame in frames]

    race(
        f"Capture.add, 640x480, a {motion} hand",
        play,
        limit=limit_of(play, FRAMES),
        items=FRAMES,
        rounds=8,
    )
    assert capture.done and capture.showings == 1


@pytest.mark.parametrize("picture", ["640x480 frame", "12-megapixel photo", "384x284 scan"])
def test_identify_over_http(race, hand, room, data_dir, tmp_path, picture):
    scans = sorted((data_dir / "polyu1").glob("*.bmp"))
    data = scans[1].read_bytes()
    if picture != "384x284 scan":
        pixels = showings.frame(hand, room)
        data = jpeg(pixels if "frame" in picture else np.kron(pixels, np.ones((6, 6, 1), "u1")))
    with pc.Gallery(path := tmp_path / "staff.palms") as gallery:
        gallery.enroll_many(zip(map(str, itertools.count()), scans[::6], strict=False))
        # The client shares the machine, so it is the lightest there is, and its form is made once.
        form = httpx.Request("POST", f"http://{HOST}", files={"image": ("a", data)})
        body, headers = form.read(), {"Content-Type": form.headers["Content-Type"]}
        headers["Authorization"] = f"Bearer {MAIN}"
        with command(path, PALMCORE_TOKEN=MAIN, PALMCORE_THREADS="1") as server:
            client = http.client.HTTPConnection(HOST, server.port)

            def over_http():
                client.request("POST", "/identify", body, headers)
                assert b"threshold" in client.getresponse().read()

            race(
                f"POST /identify, a {picture}, 100 enrolled",
                over_http,
                {"Gallery.identify": lambda: gallery.identify(data)},
                target=1 / 1.25,
                rounds=8,
            )
            client.close()
