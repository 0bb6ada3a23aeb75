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


def discard_if_stale(path: Path, name: str, key: str | None) -> None:
    """Delete a crashed write's journal if another file has taken the gallery's place."""
    note = _read_note(path)
    magic, before, after, salt = NOTE.unpack(note)
    with closing(Connection(path, name, key, PEEK)) as peek:
        try:
            revision = peek.value("SELECT revision FROM state")
        except DamagedError:
            return  # It is half written, and needs the journal.
        except WrongKeyError:
            if key is None or salt != _salt(peek):
                raise
            return
    # Another process may have dealt with that journal meanwhile, and begun its own.
    if magic == MAGIC and revision not in (before, after, None) and note == _read_note(path):
        journal_of(path).unlink(missing_ok=True)


def _read_note(path: Path) -> bytes:
    with suppress(FileNotFoundError), journal_of(path).open("rb") as journal:
        journal.seek(NOTE_OFFSET)
        return journal.read(NOTE.size).ljust(NOTE.size, b"\0")
    return bytes(NOTE.size)


def _salt(connection: Connection) -> bytes:
    return str(connection.value("PRAGMA cipher_salt") or "").encode()
