"""Ties a rollback journal to the content that it belongs to.

SQLite plays a crashed write's journal into whatever file has the gallery's name, which would
destroy a backup that was put there. So each write leaves a note in the unused part of the
journal's header: the gallery's revision before and after it, and an encrypted file's salt.
"""

import struct
from contextlib import closing, suppress
from pathlib import Path

from palmcore.gallery.errors import DamagedError, WrongKeyError
from palmcore.gallery.storage.connection import PEEK, Connection
from palmcore.gallery.storage.files import storage_errors

# SQLite's header has 28 bytes, and is padded with zeros to a sector of at least 512.
NOTE_OFFSET = 64
SIGNATURE_BYTES = 8
NOTE = struct.Struct("<4sqq32s")
MAGIC = b"palm"


def journal_of(path: Path) -> Path:
    return Path(f"{path}-journal")


def leave_note(connection: Connection, before: int, after: int) -> None:
    """Call it after a transaction's first change. SQLite flushes the note with the journal."""
    if connection.path:
        with (
            storage_errors(connection.name),
            suppress(FileNotFoundError),  # Some file systems commit without a journal.
            journal_of(connection.path).open("r+b") as journal,
        ):
            journal.seek(NOTE_OFFSET)
            journal.write(NOTE.pack(MAGIC, before, after, _salt(connection)))


def has_reached_the_file(path: Path) -> bool:
    """SQLite completes the journal's header just before a write first touches the file."""
    return any(_header(path)[:SIGNATURE_BYTES])


def is_stale(path: Path, name: str, key: str | None) -> bool:
    """Whether another file has taken the place of the one that the journal belongs to."""
    magic, before, after, salt = NOTE.unpack(_header(path)[NOTE_OFFSET:])
    with closing(Connection(path, name, key, PEEK)) as peek:
        try:
            revision = peek.value("SELECT revision FROM state")
        except DamagedError:
            return False  # It is half written, and needs the journal.
        except WrongKeyError:
            if key is None or salt != _salt(peek):
                raise
            return False
    return magic == MAGIC and revision not in (before, after, None)


def discard_if_stale(path: Path, name: str, key: str | None) -> None:
    header = _header(path)
    # Another process may have dealt with that journal meanwhile, and begun its own.
    if is_stale(path, name, key) and header == _header(path):
        journal_of(path).unlink(missing_ok=True)


def _header(path: Path) -> bytes:
    length = NOTE_OFFSET + NOTE.size
    with suppress(FileNotFoundError), journal_of(path).open("rb") as journal:
        return journal.read(length).ljust(length, b"\0")
    return bytes(length)


def _salt(connection: Connection) -> bytes:
    return str(connection.value("PRAGMA cipher_salt") or "").encode()
