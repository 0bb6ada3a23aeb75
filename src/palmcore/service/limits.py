"""Counts that stop a caller from trying, or holding open, without end."""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager

from palmcore.service.refusals import RefusedError

WINDOW_SECONDS = 300


class Failures:
    """Allows each key `most` failures within any five minutes."""

    def __init__(self, most: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._most, self._clock = most, clock
        self._lock = threading.Lock()
        # The key that failed longest ago comes first.
        self._ends: dict[Hashable, list[float]] = {}

    def charge(self, *keys: Hashable) -> Callable[[], None]:
        """Count an attempt as failed, or refuse it. Returns the call that takes the charge back.

        It is charged beforehand, so that attempts made all at once get no more than their share.
        """
        with self._lock:
            now = self._clock()
            self._forget(now)
            recent = {key: [end for end in self._ends.get(key, ()) if end > now] for key in keys}
            if full := [ends[0] for ends in recent.values() if len(ends) >= self._most]:
                wait = math.ceil(max(full) - now)
                message = f"too many failed attempts: wait {wait} seconds"
                raise RefusedError(429, "too_many_failures", message, wait)
            for key, ends in recent.items():
                self._ends.pop(key, None)
                self._ends[key] = [*ends, now + WINDOW_SECONDS]

        def refund() -> None:
            with self._lock:
                for key in recent:
                    if now + WINDOW_SECONDS in (ends := self._ends.get(key, [])):
                        ends.remove(now + WINDOW_SECONDS)
                        if not ends:
                            del self._ends[key]

        return refund

    def _forget(self, now: float) -> None:
        while self._ends and self._ends[oldest := next(iter(self._ends))][-1] <= now:
            del self._ends[oldest]


class Seats:
    """Allows each key `most` of something at one time. It is for the event loop's thread alone."""

    def __init__(self, most: int, what: str) -> None:
        self._most, self._what = most, what
        self._taken: Counter[str] = Counter()

    @contextmanager
    def taken_by(self, key: str) -> Iterator[None]:
        if self._taken[key] >= self._most:
            raise RefusedError(429, "busy", f"this token has too many {self._what} open", 1)
        self._taken[key] += 1
        try:
            yield
        finally:
            self._taken[key] -= 1
