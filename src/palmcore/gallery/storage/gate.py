"""A lock that many threads may share, or one may have to itself."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Gate:
    """A thread never waits for itself, and one that wants the gate alone is not overtaken."""

    def __init__(self) -> None:
        self._turnstile = threading.RLock()
        self._left = threading.Condition()
        self._inside: set[int] = set()

    @contextmanager
    def shared(self) -> Iterator[None]:
        if (me := threading.get_ident()) in self._inside:
            yield
            return
        try:
            with self._turnstile:
                self._inside.add(me)
            yield
        finally:
            with self._left:
                self._inside.discard(me)
                self._left.notify()

    @contextmanager
    def alone(self) -> Iterator[None]:
        self.shut()
        try:
            yield
        finally:
            self.open()

    def shut(self) -> None:
        self._turnstile.acquire()
        try:
            with self._left:
                self._left.wait_for(lambda: self._inside <= {threading.get_ident()})
        except BaseException:
            self.open()
            raise

    def open(self) -> None:
        self._turnstile.release()
