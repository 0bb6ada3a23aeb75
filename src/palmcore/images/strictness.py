"""Refusing damaged files in a program that has told Pillow to accept them."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from PIL import ImageFile


class _TrueElsewhere:
    """Stands in for Pillow's process-wide flag, so that the program's own threads keep theirs."""

    def __init__(self) -> None:
        self.threads: list[int] = []

    def __bool__(self) -> bool:
        return threading.get_ident() not in self.threads


_STAND_IN: Any = _TrueElsewhere()
_lock = threading.Lock()


@contextmanager
def strict_pillow() -> Iterator[None]:
    """Turn `LOAD_TRUNCATED_IMAGES` off for this thread. It fills what is missing with grey."""
    if not ImageFile.LOAD_TRUNCATED_IMAGES:
        yield
        return
    with _lock:
        _STAND_IN.threads.append(threading.get_ident())
        ImageFile.LOAD_TRUNCATED_IMAGES = _STAND_IN
    try:
        yield
    finally:
        with _lock:
            _STAND_IN.threads.remove(threading.get_ident())
            if not _STAND_IN.threads and ImageFile.LOAD_TRUNCATED_IMAGES is _STAND_IN:
                ImageFile.LOAD_TRUNCATED_IMAGES = True
