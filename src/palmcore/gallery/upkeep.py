"""The calls of `Gallery` that treat it as a whole: opening, copies, merges and keys."""

import os
from contextlib import ExitStack
from typing import Self, TypeAlias

from palmcore.checks import flag, progress_callback, real_number
from palmcore.errors import InputError, InputTypeError
from palmcore.gallery import exchange, merging
from palmcore.gallery.index import Index, is_small
from palmcore.gallery.records import checked_key
from palmcore.gallery.results import Merge
from palmcore.gallery.storage import copying
from palmcore.gallery.storage.connection import library
from palmcore.gallery.storage.database import FileDatabase, MemoryDatabase
from palmcore.gallery.storage.files import checked_path
from palmcore.gallery.storage.store import Store, source_store
from palmcore.matching import Calibration
from palmcore.matching.calibration import chosen_calibration
from palmcore.progress import Progress, no_progress

File: TypeAlias = str | os.PathLike[str]
TIMEOUT = 60


class Upkeep:
    def __init__(
        self,
        path: File | None = None,
        *,
        key: str | None = None,
        calibration: Calibration | None = None,
        create: bool = True,
        read_only: bool = False,
        timeout: float = TIMEOUT,
    ) -> None:
        key, create, read_only = _key(key), flag(create, "create"), flag(read_only, "read_only")
        given = None if calibration is None else chosen_calibration(calibration).to_bytes()
        self._timeout = real_number(timeout, "timeout", least=0)
        if path is not None:
            file = checked_path(path, "a gallery")
            self._store = Store(FileDatabase(file, key, read_only, self._timeout))
        elif read_only:
            raise InputError("read_only needs the path of a gallery")
        else:
            self._store = Store(MemoryDatabase(key))
        self._index = Index()
        try:
            if (create and not read_only) or path is None:
                self._store.create_if_missing()
            self._check_and_calibrate(given)
        except BaseException:
            self.close()
            raise

    def _check_and_calibrate(self, calibration: bytes | None) -> None:
        with self._store.reading() as tables:
            if is_small(tables):
                tables.check_contents()
            tables.calibration()
        if calibration not in (None, tables.state.calibration):
            with self._store.writing() as editor:
                editor.set_calibration(calibration)

    def close(self) -> None:
        """Let go of the file and the memory. Changes need no closing to be safe."""
        self._store.database.close()
        self._index = Index()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        database = self._store.database
        return f"Gallery({database.name!r})" if database.path else "Gallery()"

    def __reduce__(self) -> str:
        raise InputTypeError("a Gallery cannot be pickled: pass its path, and open it there")

    @property
    def calibration(self) -> Calibration:
        """The stored calibration, or else the default."""
        with self._store.reading() as tables:
            return tables.calibration()

    def upgrade(self) -> bool:
        """Migrate an older file now, as its first change would. Return whether it was older."""
        return self._store.upgrade()

    def backup(self, path: File, *, overwrite: bool = False) -> None:
        """Write a checked copy of one moment of the gallery, private and with the same key.

        Searches carry on meanwhile, and changes wait.

        Args:
            path: The copy. An earlier backup there is replaced once the new one is whole.
            overwrite: Also replace any other file, which is otherwise refused.

        Raises:
            FormatError: The gallery is damaged. An earlier backup stays as it was.
        """
        file, key = checked_path(path, "a backup"), self._store.database.key
        target = FileDatabase(file, key, read_only=False, timeout=self._timeout)
        copying.back_up(self._store, target, flag(overwrite, "overwrite"))

    def change_key(self, key: str | None) -> None:
        """Encrypt the gallery with a new key, or decrypt it. Backups keep their old key.

        Args:
            key: The new passphrase, or None to store the file unencrypted.

        Raises:
            InputError: The key is empty, or the extra `encryption` is not installed.
            StorageError: The file cannot be written, or is locked for too long.
        """
        key, database = _key(key), self._store.database
        if isinstance(database, FileDatabase):
            self.upgrade()
            copying.change_key(database, key)
        else:
            database.key = key

    def delete_if_empty(self) -> None:
        """Delete the file, unless anyone is enrolled in it."""
        if isinstance(self._store.database, FileDatabase):
            copying.delete_if_empty(self._store.database)

    def merge(
        self,
        other: "Upkeep | File",
        *,
        key: str | None = None,
        allow_duplicate: bool = False,
        progress: Progress = no_progress,
    ) -> Merge:
        """Take in another gallery's identities and records, with a commit for each name.

        A name that both hold is joined only if it is one palm in both. The other is not changed.

        Args:
            other: A `Gallery`, or the path of one.
            key: The key for that path, if it is encrypted and its key is not this gallery's.
            allow_duplicate: Whether to take in palms that are enrolled under another name here.
            progress: Is called with a stage's name, the items done and the items in all.

        Returns:
            The names that were added and joined, and why each of the rest was left out.

        Raises:
            FormatError: The other gallery is damaged, or its key is wrong.
        """
        progress = progress_callback(progress)
        allow_duplicate, key = flag(allow_duplicate, "allow_duplicate"), _key(key)
        with ExitStack() as stack:
            if isinstance(other, Upkeep):
                source = other._store
            else:
                path, key = checked_path(other, "a gallery"), key or self._store.database.key
                source = stack.enter_context(source_store(path, key, self._timeout))
            if source.database.path:
                copying.refuse_same(self._store.database.path, source.database.path)
            with source.reading() as tables:
                names = tables.name_counts()
            records = merging.records_in(source, names)
            return merging.merge(
                self._store, self._index, records, len(names), allow_duplicate, progress
            )

    def export_records(self, path: File, *, overwrite: bool = False) -> int:
        """Write every identity with its templates to a JSON Lines file.

        Only its owner can read the file, but it is not encrypted.

        Args:
            path: The file to write.
            overwrite: Whether to replace a file that exists.

        Returns:
            The number of identities written.

        Raises:
            InputError: The file exists, or is the gallery itself.
        """
        file = checked_path(path, "an export")
        copying.refuse_same(self._store.database.path, file)
        if not flag(overwrite, "overwrite") and file.exists():
            raise InputError(
                f"{file} exists: choose another name, or use overwrite=True (--overwrite)"
            )
        with self._store.reading_all() as tables:
            return exchange.write_records(tables, file)

    def import_records(
        self, path: File, *, allow_duplicate: bool = False, progress: Progress = no_progress
    ) -> Merge:
        """Take in a file that `export_records` wrote, by the rules of `merge`.

        Args:
            path: The file to read.
            allow_duplicate: Whether to take in palms that are enrolled under another name here.
            progress: Is called with a stage's name, the items done and the items in all.

        Returns:
            The names that were added and joined, and why each of the rest was left out.

        Raises:
            FormatError: The file is damaged, or is not an export. Nothing is changed.
        """
        progress = progress_callback(progress)
        file = checked_path(path, "an export")
        allow_duplicate = flag(allow_duplicate, "allow_duplicate")
        total = sum(1 for _ in exchange.read_records(file))
        records = exchange.read_records(file)
        return merging.merge(self._store, self._index, records, total, allow_duplicate, progress)


def restore(
    path: File,
    backup: File,
    *,
    key: str | None = None,
    backup_key: str | None = None,
    force: bool = False,
    timeout: float = TIMEOUT,
) -> None:
    """Put a checked copy of a backup in a gallery's place. Programs may have the gallery open.

    Args:
        path: The gallery. It may be missing, damaged or left by a crash.
        backup: The backup, which is not changed.
        key: The gallery's key, which the restored file has too.
        backup_key: The backup's key, if it is encrypted with another.
        force: Also replace a file that does not open as a gallery with `key`.
        timeout: Seconds to wait for another program's lock.

    Raises:
        FormatError: The backup is damaged, or `path` is another kind of file. Nothing is changed.
    """
    key, timeout = _key(key), real_number(timeout, "timeout", least=0)
    target = FileDatabase(checked_path(path, "a gallery"), key, read_only=False, timeout=timeout)
    with source_store(checked_path(backup, "a backup"), _key(backup_key) or key, timeout) as source:
        copying.restore(source, target, flag(force, "force"))


def _key(key: object) -> str | None:
    library(checked := checked_key(key))  # A missing extra is named before a file is created.
    return checked
