"""Backing up, restoring and changing the key: each builds a whole new file and moves it in."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from palmcore.errors import FormatError, InputError
from palmcore.gallery.errors import DamagedError
from palmcore.gallery.storage.connection import APPLICATION_ID, Connection
from palmcore.gallery.storage.database import FileDatabase
from palmcore.gallery.storage.editor import new_revision
from palmcore.gallery.storage.files import drafting, storage_errors
from palmcore.gallery.storage.handles import OPENING, Handle
from palmcore.gallery.storage.store import Store, tables_of
from palmcore.gallery.storage.tables import Tables

ROWS_PER_COPY = 512
# A revision that is a multiple of this marks a backup, until its first change.
BACKUP_MARK = 1 << 32


def back_up(store: Store, target: FileDatabase, overwrite: bool) -> None:
    refuse_same(store.database.path, target.path)
    with closing(target), _held(target, overwrite, "overwrite") as handle:
        if _has_content(target.path) and not (overwrite or _is_backup(handle)):
            raise InputError(
                f"{target.name} exists and is not an unchanged backup: choose another name, "
                "or use overwrite=True (--overwrite)"
            )
        with (
            _replacement(target, handle, target.key, keep_access=False) as copy,
            store.reading_all() as tables,
        ):
            _copy(tables, copy, new_revision() // BACKUP_MARK * BACKUP_MARK)


def restore(backup: Store, target: FileDatabase, force: bool) -> None:
    refuse_same(backup.database.path, target.path)
    with (
        closing(target),
        _held(target, force, "force") as handle,
        _replacement(target, handle, target.key) as copy,
        backup.reading() as tables,
    ):
        if handle and not force and _is_backup(handle) and tables.state.revision % BACKUP_MARK:
            raise InputError(
                f"{target.name} is a backup and {backup.database.name} is not: give the gallery "
                "first and its backup second, or use force=True (--force)"
            )
        _copy(tables, copy, new_revision())


def change_key(database: FileDatabase, key: str | None) -> None:
    with database.locked() as handle, _replacement(database, handle, key) as copy:
        _copy(tables_of(handle), copy, new_revision())


def delete_if_empty(database: FileDatabase) -> None:
    with database.locked() as handle, storage_errors(database.name):
        if tables_of(handle).state.size == 0:
            database.let_go(handle)
            database.path.resolve().unlink()


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0


def _is_backup(handle: Handle | None) -> bool:
    with suppress(FormatError):
        return handle is not None and tables_of(handle).state.revision % BACKUP_MARK == 0
    return False


def refuse_same(gallery: Path | None, other: Path) -> None:
    with suppress(OSError):
        if gallery and gallery.samefile(other):
            raise InputError(f"{other} is the gallery itself: give another file")


@contextmanager
def _held(target: FileDatabase, force: bool, option: str) -> Iterator[Handle | None]:
    """Keep writers out of a file that is to be replaced, unless it is past having any."""
    with ExitStack() as stack:
        handle = None
        try:
            if _has_content(target.path):
                handle = stack.enter_context(target.locked())
        except DamagedError:
            pass
        except FormatError as error:
            if not force:
                error.args = (
                    *error.args[:-1],
                    f"{error}. To replace it, use {option}=True (--{option})",
                )
                raise
        yield handle


@contextmanager
def _replacement(
    target: FileDatabase, handle: Handle | None, key: str | None, keep_access: bool = True
) -> Iterator[Connection]:
    """Yield a blank database. Once it is filled and found whole, it takes the target's place."""

    def move(draft: Path, path: Path) -> None:
        if keep_access and path.exists():
            shutil.copymode(path, draft)
            with suppress(PermissionError, AttributeError):
                os.chown(draft, path.stat().st_uid, path.stat().st_gid)
        with OPENING:
            if handle:
                target.let_go(handle)
            # The old file is whole without these, or else was past saving.
            for suffix in "-journal", "-wal", "-shm":
                Path(f"{path}{suffix}").unlink(missing_ok=True)
            draft.replace(path)
            target.key = key

    with drafting(target.path, move) as draft, closing(Connection(draft, target.name, key)) as copy:
        copy.run_all(["PRAGMA journal_mode = OFF", "PRAGMA synchronous = OFF"])
        copy.run_all(["PRAGMA secure_delete = ON", "PRAGMA auto_vacuum = FULL", "BEGIN"])
        yield copy
        copy.run("COMMIT")
        tables_of(copy).check_contents()


def _copy(source: Tables, copy: Connection, revision: int) -> None:
    """Row by row, since the two may differ in their keys and so in their pages."""
    copy.run(f"PRAGMA application_id = {APPLICATION_ID}")
    copy.run_all([f"PRAGMA user_version = {source.VERSION}", *source.SCHEMA])
    source.state._replace(revision=revision).write(copy)
    tables = "SELECT name FROM sqlite_master WHERE type = 'table' AND name != 'state'"
    for (table,) in copy.run(tables):
        # Each table's first column is its key.
        key = copy.value("SELECT name FROM pragma_table_info(?)", table)
        rows = source.connection.run(f"SELECT * FROM {table} ORDER BY {key} LIMIT 1")
        while rows:
            copy.run_many(f"INSERT INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
            query = f"SELECT * FROM {table} WHERE {key} > ? ORDER BY {key} LIMIT ?"
            rows = source.connection.run(query, rows[-1][0], ROWS_PER_COPY)
    copy.name = source.connection.name  # Damage that is found from here on came from the source.
