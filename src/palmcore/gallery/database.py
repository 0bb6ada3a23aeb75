"""One SQLite file, shared by threads and processes: opening, transactions and errors.

It keeps a rollback journal, not a write-ahead log. So a commit is in the file itself, and no log
beside it holds on to removed templates.
"""

import os
import sqlite3
import threading
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from palmcore.errors import FormatError, InputError, NotFoundError
from palmcore.gallery.errors import StorageError

APPLICATION_ID = int.from_bytes(b"palm")
POLL_SECONDS = 0.001
SETTINGS = (
    "PRAGMA synchronous = EXTRA",
    "PRAGMA fullfsync = ON",
    "PRAGMA secure_delete = ON",
    "PRAGMA cell_size_check = ON",
    "PRAGMA temp_store = MEMORY",
    "PRAGMA cache_size = 8192",  # Pages: enough for the inner nodes above a million templates.
    "PRAGMA cache_spill = 32768",  # A write shuts readers out once it holds this many pages.
)
# The ways to begin a transaction. Each takes its lock at once.
READ = ("BEGIN", "PRAGMA schema_version")
WRITE = ("BEGIN IMMEDIATE",)
# The file is to keep no free pages: a rollback would leave in them what was written there.
CREATE = ("BEGIN", "PRAGMA auto_vacuum = FULL")
DAMAGE_CODES = (
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_NOTADB,
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_TOOBIG,
)

# Closing any descriptor of a file drops all of this process's locks on it. So only SQLite opens a
# gallery, except to create it, and then no other thread may be opening one.
_opening = threading.RLock()
_databases: "weakref.WeakSet[Database]" = weakref.WeakSet()


class Database:
    """`path` None is a database in memory. `timeout` bounds each wait for another's lock."""

    def __init__(self, path: Path | None, create: bool, timeout: float) -> None:
        self.name = "the gallery" if path is None else str(path)
        self.path = path and path.absolute()
        self.lock = threading.RLock()
        self._timeout = timeout
        self._closed = False
        with _opening, self._translated_errors():
            if self.path and create:
                _create_private(self.path)
            self._connect()
            _databases.add(self)

    def close(self) -> None:
        with self.lock:
            self._closed = True
            self.connection.close()

    def damaged(self, detail: object) -> FormatError:
        return FormatError(f"{self.name} is damaged ({detail}): restore it from a backup")

    def foreign(self) -> FormatError:
        return FormatError(f"{self.name} is not a palmcore gallery")

    @contextmanager
    def transaction(self, begin: Sequence[str] = READ) -> Iterator[None]:
        """Hold an unchanging view of the file. A write is all or nothing, and durable on exit."""
        with self._translated_errors():
            for _ in self._attempts():
                # The lock is let go between attempts, so a waiting writer stops no reader.
                with self.lock:
                    self._follow_path()
                    try:
                        if self._begin(begin):
                            yield
                            self._commit()
                            return
                    finally:
                        self.connection.rollback()

    def _connect(self) -> None:
        address = "file::memory:"
        if self.path:
            self._file = self._file_identity()
            self._refuse_foreign(self.path)
            address = f"{self.path.as_uri()}?mode=rw"
        self.connection = sqlite3.connect(
            address, uri=True, timeout=0, isolation_level=None, check_same_thread=False
        )
        self._configured = False

    def _file_identity(self) -> tuple[int, int]:
        assert self.path
        try:
            status = self.path.stat()
        except FileNotFoundError:
            raise NotFoundError(f"there is no gallery at {self.name}") from None
        return status.st_dev, status.st_ino

    def _refuse_foreign(self, path: Path) -> None:
        """Look without opening for writing, which would replay another program's journal."""
        if not path.is_file():
            raise self.foreign()
        with (
            # A commit in progress may look like damage here; the first transaction decides that.
            suppress(sqlite3.DatabaseError),
            closing(sqlite3.connect(f"{path.as_uri()}?immutable=1&mode=ro", uri=True)) as peek,
        ):
            pages, owner = (
                peek.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("page_count", "application_id")
            )
            if pages and owner != APPLICATION_ID:
                raise self.foreign()

    def _follow_path(self) -> None:
        """Another file may have been moved into place, such as a backup."""
        if self._closed:
            raise InputError(f"{self.name} is closed")
        if self.path and self._file_identity() != self._file:
            known, stale = self._file, self.connection
            try:
                self._connect()
            except BaseException:
                self._file = known
                raise
            stale.close()

    def _begin(self, statements: Sequence[str]) -> bool:
        self._configured = self._configured or all(map(self._unless_busy, SETTINGS))
        return self._configured and all(map(self._unless_busy, statements))

    def _commit(self) -> None:
        for _ in self._attempts():
            if self._unless_busy("COMMIT"):
                return

    def _unless_busy(self, statement: str) -> bool:
        try:
            self.connection.execute(statement).fetchall()
        except sqlite3.OperationalError as error:
            if _code(error) != sqlite3.SQLITE_BUSY:
                raise
            return False
        return True

    def _attempts(self) -> Iterator[None]:
        # SQLite's own wait would be deaf to Ctrl-C, and backs off until it starves.
        deadline = time.monotonic() + self._timeout
        yield
        while time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
            yield
        raise StorageError(f"{self.name} stayed locked by another program for {self._timeout:g} s")

    @contextmanager
    def _translated_errors(self) -> Iterator[None]:
        try:
            yield
        except UnicodeDecodeError:  # SQLite's message quoted damaged text.
            raise self.damaged("its schema is unreadable") from None
        except sqlite3.DatabaseError as error:
            if _code(error) == sqlite3.SQLITE_NOTADB:
                raise self.foreign() from None
            if _code(error) in DAMAGE_CODES:
                raise self.damaged(error) from None
            raise StorageError(f"{self.name} cannot be used: {error}") from None


def _code(error: sqlite3.Error) -> int:
    # Text that is not UTF-8 is reported by Python, with no code.
    return getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF


def _create_private(path: Path) -> None:
    try:
        with suppress(FileExistsError):
            os.close(os.open(path.resolve(), os.O_CREAT | os.O_EXCL | os.O_WRONLY, 0o600))
    except FileNotFoundError:
        raise NotFoundError(f"{path} cannot be created: its folder does not exist") from None
    except OSError as error:
        raise StorageError(f"{path} cannot be created: {error.strerror}") from None


# An idle connection holds no lock on its file and is safe to inherit, so a fork waits for that.
_held_for_fork: list["threading.RLock"] = []


def _hold_for_fork() -> None:
    _opening.acquire()
    _held_for_fork.extend([_opening, *(database.lock for database in _databases)])
    for lock in _held_for_fork[1:]:
        lock.acquire()


def _release_after_fork() -> None:
    held = _held_for_fork[::-1]
    _held_for_fork.clear()
    for lock in held:
        lock.release()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_hold_for_fork,
        after_in_parent=_release_after_fork,
        after_in_child=_release_after_fork,
    )
