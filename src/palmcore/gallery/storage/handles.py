"""A connection to a gallery's file that notices what other programs have done to that file."""

import os
import threading
import time
import weakref
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from palmcore.errors import FormatError, NotFoundError
from palmcore.gallery.errors import StorageError, WrongKeyError
from palmcore.gallery.storage.connection import (
    APPLICATION_ID,
    PEEK,
    WRITE,
    Connection,
    foreign,
    locked_out,
)
from palmcore.gallery.storage.journal import journal_of

SETTINGS = (
    "PRAGMA synchronous = EXTRA",
    "PRAGMA fullfsync = ON",
    "PRAGMA secure_delete = ON",
    "PRAGMA cell_size_check = ON",
    "PRAGMA temp_store = MEMORY",
    "PRAGMA cache_size = 8192",  # Pages: enough for the inner nodes above a million templates.
    # A write shuts readers out once it holds this many pages. A multiple of 256 would mean "never".
    "PRAGMA cache_spill = 32767",
)
# SQLite trusts its cache while a counter in the file stays the same, as it may in another gallery.
FORGET = ("PRAGMA shrink_memory", "PRAGMA writable_schema = RESET")
SECOND = 10**9
CLOCK_TICK = SECOND // 20

# Closing any descriptor of a file drops all of this process's locks on it, which SQLite and
# SQLCipher each avoid only for their own. So one of the two opens a gallery, and nothing else does
# except to create it. Hold this lock to create, open or replace one.
OPENING = threading.RLock()
_encrypted: "weakref.WeakSet[Handle]" = weakref.WeakSet()


class Stamp(NamedTuple):
    file: tuple[int, int]
    content: tuple[int, int]
    changed: int

    def is_settled(self) -> bool:
        """Whether any later change must alter the stamp. Some file systems count in seconds."""
        return time.time_ns() - self.changed > (CLOCK_TICK if self.changed % SECOND else 2 * SECOND)


def stamp_of(path: Path, name: str) -> Stamp:
    try:
        status = path.stat()
    except (FileNotFoundError, NotADirectoryError):
        raise NotFoundError(f"there is no gallery at {name}") from None
    except OSError as error:
        raise StorageError(f"{name} cannot be used: {error.strerror}") from None
    changed = max(status.st_ctime_ns, status.st_mtime_ns)
    return Stamp((status.st_dev, status.st_ino), (status.st_size, status.st_mtime_ns), changed)


class Handle(Connection):
    is_open: bool

    def __init__(self, path: Path, name: str, key: str | None, mode: str) -> None:
        self.file, self.mode = stamp_of(path, name).file, mode
        path = path.resolve()
        if not any(other.file == self.file and other.is_open for other in _encrypted):
            _refuse_other_kinds(path, name, key)
        elif key is None:
            raise locked_out(name, key)
        super().__init__(path, name, key, mode)
        self.journal, self.is_open = journal_of(path), True
        self._configured = False
        self._cached: Stamp | None = None
        if key is not None:
            _encrypted.add(self)

    def close(self) -> None:
        super().close()
        self.is_open = False

    def begin(self, stamp: Stamp, statements: Sequence[str]) -> None:
        if not self._configured:
            self.run_all(SETTINGS)
            self._configured = True
        if stamp != self._cached:
            self.run_all(FORGET)
            self.format_checked = False
            self._cached = stamp if self.mode != WRITE and stamp.is_settled() else None
        self.run_all(statements)

    def end(self) -> bool:
        """Return whether to keep the connection. One in WAL mode would keep the file in it."""
        if self.is_open:
            self.roll_back()
        return self.is_open and not os.path.exists(f"{self.path}-wal")  # noqa: PTH110


def _refuse_other_kinds(path: Path, name: str, key: str | None) -> None:
    """Look without a lock, which could replay another program's journal."""
    if not path.is_file():
        raise foreign(name)
    pages, owner = 0, 0
    # A commit in progress may look like damage here; the first transaction decides that.
    with suppress(FormatError), closing(Connection(path, name, None, PEEK)) as peek:
        pages, owner = peek.value("PRAGMA page_count"), peek.value("PRAGMA application_id")
    if pages and owner != APPLICATION_ID:
        raise foreign(name)
    if pages and key is not None:
        advice = "open it with no key, or encrypt it with change_key (palmcore encrypt)"
        raise WrongKeyError("not_encrypted", f"{name} is not encrypted: {advice}")
