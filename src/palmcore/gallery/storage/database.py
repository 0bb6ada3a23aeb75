"""Transactions on one file that threads and processes share, or on a database in memory.

The file keeps a rollback journal, not a write-ahead log. So a commit is in the file itself, and no
log beside it holds on to removed templates.
"""

import os
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path

from palmcore.errors import FormatError, InputError, PalmcoreError
from palmcore.gallery.errors import ReadOnlyError, StorageError
from palmcore.gallery.storage.connection import READ, WRITE, BusyError, Connection
from palmcore.gallery.storage.files import create_private, draft_of, storage_errors
from palmcore.gallery.storage.gate import Gate
from palmcore.gallery.storage.handles import OPENING, Handle, Stamp, stamp_of
from palmcore.gallery.storage.journal import (
    discard_if_stale,
    has_reached_the_file,
    is_stale,
    journal_of,
)

POLL_SECONDS = 0.001
# The ways to begin a transaction. Each takes its lock at once.
BEGIN_READ = ("BEGIN", "PRAGMA schema_version")
BEGIN_WRITE = ("PRAGMA journal_mode = DELETE", "BEGIN IMMEDIATE")  # Undoes another tool's WAL mode.
# The file is to keep no free pages: a rollback would leave in them what was written there.
BEGIN_CREATE = ("BEGIN", "PRAGMA auto_vacuum = FULL")
# An older journal is what a killed writer left.
JOURNAL_LIFE_SECONDS = 60

# An idle connection holds no lock on its file and is safe to inherit, so a fork waits for that.
_forks = Gate()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_forks.shut, after_in_parent=_forks.open, after_in_child=_forks.open)
_reading: set[Handle] = set()


class MemoryDatabase:
    name, path = "the gallery", None

    def __init__(self, key: str | None) -> None:
        self.key = key  # For its backups.
        self._connection: Connection | None = Connection(None, self.name, None)
        self._gate = Gate()

    def close(self) -> None:
        with _forks.shared(), self._gate.alone():
            if self._connection:
                self._connection.close()
            self._connection = None

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        with _forks.shared(), self._gate.shared():
            if self._connection is None:
                raise InputError(f"{self.name} is closed")
            yield self._connection

    @contextmanager
    def writing(self, begin: Sequence[str] = BEGIN_WRITE) -> Iterator[Connection]:
        with _forks.shared(), self._gate.alone(), self.reading() as connection:
            connection.run_all(begin)
            try:
                yield connection
                connection.run("COMMIT")
            finally:
                connection.roll_back()


class FileDatabase:
    """Each reader has a connection of its own. `timeout` bounds each wait for another's lock."""

    def __init__(self, path: Path, key: str | None, read_only: bool, timeout: float) -> None:
        self.name, self.path, self.key = str(path), path.absolute(), key
        self.read_only, self.timeout = read_only, timeout
        self._idle: dict[str, list[Handle]] = {READ: [], WRITE: []}
        self._writer = threading.Lock()
        self._closed = False

    def create(self) -> None:
        with _forks.shared(), OPENING, storage_errors(self.name), suppress(FileExistsError):
            os.close(create_private(self.path.resolve()))

    def close(self) -> None:
        self._closed = True
        with _forks.shared():
            self._close_idle()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """Hold an unchanging view of the file."""
        for _ in self._attempts():
            # Nothing is held between attempts, so a waiting writer stops no reader.
            with _forks.shared():
                if not self._keeps_a_writer_waiting() and (handle := self._begin_read()):
                    try:
                        _reading.add(handle)
                        yield handle
                        return
                    finally:
                        self._release(handle)

    @contextmanager
    def writing(self, begin: Sequence[str] = BEGIN_WRITE) -> Iterator[Connection]:
        """A write is all or nothing, and durable on exit."""
        with self._locked(begin) as handle:
            before = stamp_of(self.path, self.name)
            yield handle
            for _ in self._attempts():
                if self._was_replaced(before):
                    raise self._replaced()
                with suppress(BusyError):
                    handle.run("COMMIT")
                    break
            if stamp_of(self.path, self.name).file != before.file:
                raise self._replaced()

    def locked(self) -> AbstractContextManager[Handle]:
        """Keep other writers out, while the file is read, replaced or deleted."""
        return self._locked(BEGIN_WRITE)

    def let_go(self, handle: Handle) -> None:
        """Windows can neither replace nor delete a file that is open."""
        if os.name == "nt":
            self._close_idle()
            handle.close()

    @contextmanager
    def _locked(self, begin: Sequence[str]) -> Iterator[Handle]:
        if self.read_only:
            raise ReadOnlyError(f"{self.name} was opened read-only")
        for _ in self._attempts():
            with _forks.shared():
                if not self._writer.acquire(timeout=POLL_SECONDS):
                    continue
                try:
                    if handle := self._begin_write(begin):
                        try:
                            yield handle
                            return
                        finally:
                            self._release(handle)
                finally:
                    self._writer.release()

    def _begin_read(self) -> Handle | None:
        try:
            return self._begin(READ, BEGIN_READ)
        except ReadOnlyError:  # Only a connection that may write can undo a crashed write.
            if self.read_only:
                raise ReadOnlyError(
                    f"{self.name} holds a write that was cut short: open it once for writing"
                ) from None
        with storage_errors(self.name):
            discard_if_stale(self.path.resolve(), self.name, self.key)
        if recovered := self._begin(WRITE, BEGIN_READ):
            self._release(recovered)
        return recovered and self._begin(READ, BEGIN_READ)

    def _begin_write(self, begin: Sequence[str]) -> Handle | None:
        path = self.path.resolve()
        if journal_of(path).exists():  # A writer would play it without asking whose it is.
            if not (reader := self._begin_read()):
                return None
            self._release(reader)
        if handle := self._begin(WRITE, begin):
            with suppress(OSError):
                draft_of(path).unlink()  # It may hold templates that this write removes.
        return handle

    def _begin(self, mode: str, statements: Sequence[str]) -> Handle | None:
        """Return None if it is worth trying again."""
        if self._closed:
            raise InputError(f"{self.name} is closed")
        stamp = stamp_of(self.path, self.name)
        handle = self._take_idle(mode, stamp)
        reused = handle is not None
        if handle is None:
            with OPENING:
                handle = Handle(self.path, self.name, self.key, mode)
        try:
            handle.begin(stamp, statements)
            # The lock on a file that has just been replaced would keep nobody out.
            if mode == READ or handle.file == stamp_of(self.path, self.name).file:
                return handle
        except BusyError:
            pass
        except BaseException as error:
            handle.close()
            # A file that was copied over an encrypted one has another salt.
            if reused and isinstance(error, FormatError):
                return self._begin(mode, statements)
            raise
        self._release(handle)
        return None

    def _take_idle(self, mode: str, stamp: Stamp) -> Handle | None:
        with suppress(IndexError):
            while (handle := self._idle[mode].pop()).file != stamp.file:
                handle.close()  # Another file has been moved into place, such as a backup.
            return handle
        return None

    def _release(self, handle: Handle) -> None:
        _reading.discard(handle)
        try:
            reusable = handle.end()
        except PalmcoreError:
            reusable = False
        if not reusable:
            handle.close()
            return
        self._idle[handle.mode].append(handle)
        if self._closed:
            self._close_idle()

    def _close_idle(self) -> None:
        for handles in self._idle.values():
            with suppress(IndexError):
                while True:
                    handles.pop().close()

    def _keeps_a_writer_waiting(self) -> bool:
        """A process's readers share one lock, which they never let go while they overlap."""
        for other in tuple(_reading):
            with suppress(OSError):
                age = time.time() - other.journal.stat().st_mtime
                if age < JOURNAL_LIFE_SECONDS and other.file == stamp_of(self.path, self.name).file:
                    return True
        return False

    def _was_replaced(self, before: Stamp) -> bool:
        """Whether another file was moved or copied over the one that is being written."""
        now = stamp_of(self.path, self.name)
        if now.file != before.file or now.content == before.content:
            return now.file != before.file
        with storage_errors(self.name):
            if not has_reached_the_file(path := self.path.resolve()):
                return True
            if stale := is_stale(path, self.name, self.key):
                os.truncate(journal_of(path), 0)  # The rollback would play it into the copy.
        return stale

    def _replaced(self) -> StorageError:
        return StorageError(f"{self.name} was replaced during the change: make it again")

    def _attempts(self) -> Iterator[None]:
        # SQLite's own wait would be deaf to Ctrl-C, and backs off until it starves.
        deadline = time.monotonic() + self.timeout
        yield
        while time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            yield
        raise StorageError(f"{self.name} stayed locked by another program for {self.timeout:g} s")
