"""One connection to a file, through SQLite or, with a key, SQLCipher. Its errors become ours."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePath
from typing import Any
from urllib.parse import quote

from palmcore.errors import FormatError, InputError, PalmcoreError
from palmcore.gallery.errors import DamagedError, ReadOnlyError, StorageError, WrongKeyError

APPLICATION_ID = int.from_bytes(b"palm")
PAGE_BYTES = 4096
READ, WRITE = "mode=ro", "mode=rw"
# Reads the file as it lies, with no lock and no look at its journal.
PEEK = "mode=ro&immutable=1"
CIPHER_SETTINGS = (
    "PRAGMA cipher_log_level = NONE",
    "PRAGMA cipher_compatibility = 4",
    # Processors have instructions for SHA-256, and pages then cost a third less than with SHA-512.
    "PRAGMA cipher_hmac_algorithm = HMAC_SHA256",
)
DAMAGE_CODES = (
    sqlite3.SQLITE_CORRUPT,
    sqlite3.SQLITE_ERROR,
    sqlite3.SQLITE_CONSTRAINT,
    sqlite3.SQLITE_TOOBIG,
    sqlite3.SQLITE_MISMATCH,
)


class BusyError(StorageError):
    """Another connection holds the lock. Try again."""


class Connection:
    """`path` None is a database in memory. Threads may share it: statements take turns."""

    def __init__(self, path: Path | None, name: str, key: str | None, mode: str = WRITE) -> None:
        self.path, self.name, self.key = path, name, key
        # Whether the file's tables were found to be a gallery's since it last changed.
        self.format_checked = False
        self._lock = threading.Lock()
        self._library = library(key)
        try:
            self._raw = self._library.connect(
                f"{address(path)}?{mode}" if path else ":memory:",
                uri=True,
                timeout=0,
                isolation_level=None,
                check_same_thread=False,
            )
        except self._library.Error as error:
            raise self._translated(error) from None
        if key is not None:
            self.run_all(["PRAGMA key = '{}'".format(key.replace("'", "''")), *CIPHER_SETTINGS])

    def close(self) -> None:
        self._raw.close()

    def run(self, statement: str, *values: object) -> list[Any]:
        return self._call(self._raw.execute, statement, values)

    def run_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        self._call(self._raw.executemany, statement, rows)

    def run_all(self, statements: Iterable[str]) -> None:
        for statement in statements:
            self.run(statement)

    def value(self, statement: str, *values: object) -> Any:
        rows = self.run(statement, *values)
        return rows[0][0] if rows else None

    def roll_back(self) -> None:
        if self._raw.in_transaction:
            self.run("ROLLBACK")

    def require(self, condition: object, detail: str) -> None:
        if not condition:
            raise self.damaged(detail)

    def damaged(self, detail: object) -> DamagedError:
        return DamagedError(f"{self.name} is damaged ({detail}): restore it from a backup")

    def _call(self, method: Any, statement: str, values: object) -> list[Any]:
        try:
            with self._lock:
                return list(method(statement, values).fetchall())
        except (UnicodeDecodeError, OverflowError):  # The file's own text or numbers caused it.
            raise self.damaged("it holds impossible values") from None
        except self._library.Error as error:
            raise self._translated(error) from None

    def _translated(self, error: Exception) -> PalmcoreError:
        # Text that is not UTF-8 is reported by Python, with no code.
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) & 0xFF
        if code in DAMAGE_CODES:
            return self.damaged(error)
        if code == sqlite3.SQLITE_NOTADB:
            size = self.path.stat().st_size if self.path else 0
            return foreign(self.name) if size % PAGE_BYTES else locked_out(self.name, self.key)
        kind = {sqlite3.SQLITE_BUSY: BusyError, sqlite3.SQLITE_READONLY: ReadOnlyError}.get(code)
        return (kind or StorageError)(f"{self.name} cannot be used: {error}")


def library(key: str | None) -> Any:
    if key is None:
        return sqlite3
    try:
        import sqlcipher3
    except ImportError:
        raise InputError("a key needs SQLCipher: pip install 'palmcore[encryption]'") from None
    return sqlcipher3


def address(path: PurePath) -> str:
    """Unlike `as_uri`, keep a Windows share's server in the path: SQLite takes no host."""
    text = quote(os.fsencode(path.as_posix()), safe="/:")
    return f"file://{text}" if text.startswith("/") else f"file:///{text}"


def foreign(name: str) -> FormatError:
    return FormatError(f"{name} is not a palmcore gallery")


def locked_out(name: str, key: str | None) -> WrongKeyError:
    """An encrypted file cannot be told from noise."""
    if key is None:
        cause = "is encrypted: give its key with key= or PALMCORE_KEY"
        return WrongKeyError("key_needed", f"{name} {cause} (or it is not a palmcore gallery)")
    return WrongKeyError("wrong_key", f"the key is wrong for {name} (or it is not a gallery)")
