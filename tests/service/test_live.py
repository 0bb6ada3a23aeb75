import json
import time
from functools import cache

import pytest
from websockets.exceptions import ConnectionClosed

from palmcore.service import live
from tests import showings
from tests.service.servers import Client, in_thread
from tests.showings import jpeg

ANA, BEN = 0, 1


@cache
def held(palm):
    return [jpeg(frame) for frame in showings.held(palm)]


@cache
def gone():
    return [jpeg(showings.empty())] * 4


def test_each_showing_gets_one_decision(kiosk):
    with kiosk.live() as camera:
        assert camera.greeting == {"ready": True}
        steps = [camera.send(frame) for frame in [*held(ANA), *gone(), *held(ANA), *held(BEN)]]
    assert [step["result"] for step in steps if "result" in step] == [
        {"id": "ana"},
        {"id": "ana"},
        {"id": None},
    ]
    assert len(steps[0]["corners"]) == 4 and len(steps[0]["landmarks"]) == 21
    assert steps[7]["reason"] == "no_hand" and "score" not in json.dumps(steps)


def test_an_enrolment_takes_one_showing_and_closes(main, gallery):
    with main.live(action="enroll", id="ben", data={"ward": 7}) as camera:
        assert camera.show(held(BEN)) == {"id": "ben", "enrolled": 3}
        with pytest.raises(ConnectionClosed):
            camera.send(held(ANA)[0])
    assert gallery.record("ben").data == {"ward": 7}
    with main.live(action="verify", id="ben") as camera:
        assert camera.show(held(BEN)[::-1])["match"]
    with main.live(action="enroll", id="twin") as camera:
        assert camera.show(held(ANA))["reason"] == "duplicate_palm"


def test_refusals(main, kiosk, ana, monkeypatch):
    with Client(main.port) as anyone, anyone.live() as camera:
        assert camera.greeting["error"]["reason"] == "unauthorized"
        with pytest.raises(ConnectionClosed, match="4401"):
            camera.socket.recv()
    with kiosk.live(action="enroll", id="x") as camera:
        assert camera.greeting["error"]["reason"] == "forbidden"
    for hello in {"action": "verify"}, {"action": "list"}, {"id": " "}, {"fpir": 0.5}:
        with main.live(**hello) as camera:
            assert camera.greeting["error"]["reason"] == "bad_argument"
            assert main.token not in camera.greeting["error"]["message"]
    for frame, reason in (
        ("ana.jpg", "bad_argument"),
        (ana.to_bytes(), "unreadable"),
        (bytes(live.MOST_FRAME_BYTES + 1), "too_large"),
    ):
        with kiosk.live() as camera:
            assert camera.send(frame)["error"]["reason"] == reason
    monkeypatch.setattr(live, "IDLE_SECONDS", 0.01)
    with kiosk.live() as camera:
        assert json.loads(camera.socket.recv(60))["error"]["reason"] == "timeout"


def test_open_captures_are_limited_and_freed(gallery):
    with in_thread(gallery, max_captures=1) as (main, kiosk):
        with kiosk.live() as first, kiosk.live() as second, main.live() as other:
            assert second.greeting["error"]["reason"] == "busy"
            assert first.greeting == other.greeting == {"ready": True}
            first.socket.send(held(ANA)[0])  # It hangs up before the answer.
        for _ in range(200):
            with kiosk.live() as camera:
                if "ready" in camera.greeting:
                    break
            time.sleep(0.05)
        assert camera.greeting == {"ready": True}


def test_live_failures_count_with_the_others(gallery):
    with in_thread(gallery, max_failures=1) as (_, kiosk), kiosk.live() as camera:
        assert camera.show(held(BEN)) == {"id": None}
        assert kiosk.upload("/identify", held(ANA)[0]).status_code == 429
        assert camera.show(held(ANA))["reason"] == "too_many_failures"
