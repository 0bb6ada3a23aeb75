"""A door that opens for a palm and a PIN together, and stops listening after repeated failures.

    python examples/door_entry.py

It runs on synthetic hands. For a real door, replace `camera` and `visitors` with your own, and
give the gallery a path. Store the PINs and the failures too, so that a power cut resets no limit.

The door asks for a PIN because palmcore has no liveness detection, so a good photo of a palm may
be accepted. It limits the attempts because each one is another chance of a false match.
"""

import hashlib
import hmac
import os
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

import numpy as np

import palmcore as pc
from palmcore.datasets import synthetic_hand
from palmcore.images import ImageSource

FAILURES_PER_PERSON = 3
FAILURES_AT_THE_DOOR = 10
WINDOW_SECONDS = 300

OPEN, DENIED, WAIT, AGAIN = "open", "denied", "wait", "show your palm again"


def pin_digest(pin: str, salt: bytes) -> bytes:
    return hashlib.scrypt(pin.encode(), salt=salt, n=2**14, r=8, p=1)


def watch(frames: Iterable[ImageSource], say: Callable[[str], None]) -> pc.Capture:
    """Guide the visitor until the capture has enough frames, or the camera has no more."""
    capture, said = pc.Capture(), ""
    for frame in frames:
        step = capture.add(frame)
        if step.done:
            break
        if step.advice != said:
            say(said := step.advice)
    return capture


class Door:
    def __init__(self, gallery: pc.Gallery, clock: Callable[[], float] = time.monotonic) -> None:
        self.gallery = gallery
        self.clock = clock
        self.pins: dict[str | None, tuple[bytes, bytes]] = {}
        self.failures: dict[str | None, list[float]] = defaultdict(list)  # None: the whole door

    def register(self, name: str, pin: str, *showings: pc.Capture) -> None:
        self.gallery.enroll(name, *showings)  # Refuses a palm that has another name.
        salt = os.urandom(16)
        self.pins[name] = salt, pin_digest(pin, salt)

    def attempt(self, showing: pc.Capture, pin: str) -> str:
        if self.recent_failures(None) >= FAILURES_AT_THE_DOOR:
            return WAIT
        try:
            name = self.gallery.identify(showing).id
        except pc.CaptureError:
            return AGAIN  # Nothing was compared, so it does not count as an attempt.

        # Every failure gets the same work and the same answer, and no score is shown:
        # otherwise an impostor would learn which factor was right.
        salt, expected = self.pins.get(name, (bytes(16), b""))
        right_pin = hmac.compare_digest(pin_digest(pin, salt), expected)
        if right_pin and self.recent_failures(name) < FAILURES_PER_PERSON:
            self.failures[name].clear()
            return OPEN
        for key in {name, None}:
            self.failures[key].append(self.clock())
        return DENIED

    def recent_failures(self, key: str | None) -> int:
        since = self.clock() - WINDOW_SECONDS
        self.failures[key] = [moment for moment in self.failures[key] if moment > since]
        return len(self.failures[key])


def camera(palm: int | None, visit: int = 0) -> Iterator[ImageSource]:
    """Yield an empty scene, and then a hand that comes in from the side and is held still."""
    yield np.full((480, 640), 20, np.uint8)
    if palm is not None:
        for distance in 330, 120, 30, 8, 3, 1, 0, 2, 4, 1, 3, 0:
            yield synthetic_hand(palm, visit, size=(640, 480), offset=(distance, 0))


def visitors() -> Iterator[tuple[str, Iterable[ImageSource], str]]:
    yield "ana", camera(0, visit=2), "4821"
    yield "no hand in view", camera(None), "4821"
    yield "a stranger who knows ana's PIN", camera(2), "4821"
    for guess in "0000", "1111", "1234", "9035":  # The last is right, but comes too late.
        yield f"a photo of ben's palm, PIN {guess}", camera(1, visit=2), guess
    yield "ana", camera(0, visit=3), "4821"


def display(advice: str) -> None:
    print(f"  [{advice}]", file=sys.stderr)


def main() -> None:
    with pc.Gallery() as gallery:
        door = Door(gallery)
        for palm, (name, pin) in enumerate([("ana", "4821"), ("ben", "9035")]):
            door.register(name, pin, *(watch(camera(palm, visit), display) for visit in (0, 1)))
        for who, frames, pin in visitors():
            print(f"{who}: {door.attempt(watch(frames, display), pin)}", flush=True)


if __name__ == "__main__":
    main()
