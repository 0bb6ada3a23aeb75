"""A gallery's tables, of whichever format, for the length of a transaction."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from palmcore.errors import NewerReleaseError
from palmcore.gallery.errors import ReadOnlyError, WrongKeyError
from palmcore.gallery.storage.connection import APPLICATION_ID, Connection, foreign
from palmcore.gallery.storage.database import BEGIN_CREATE, FileDatabase, MemoryDatabase
from palmcore.gallery.storage.editor import Editor
from palmcore.gallery.storage.files import OWNER_ONLY, storage_errors
from palmcore.gallery.storage.format1 import Format1
from palmcore.gallery.storage.format2 import Format2
from palmcore.gallery.storage.tables import Tables

FORMATS: dict[int, type[Format1 | Format2]] = {1: Format1, 2: Format2}
# Up to this many templates, reading a whole gallery takes a fraction of a second.
QUICK_TO_READ = 4096


def tables_of(connection: Connection) -> Tables:
    # Asked each time, since a later release may have upgraded the file.
    if connection.value("PRAGMA application_id") != APPLICATION_ID:
        raise foreign(connection.name)
    if (version := connection.value("PRAGMA user_version")) > Editor.VERSION:
        raise NewerReleaseError(
            f"{connection.name} has format {version}, and this release reads up to "
            f"{Editor.VERSION}: upgrade palmcore"
        )
    connection.require(version in FORMATS, "its format is unknown")
    return FORMATS[version](connection)


class Store:
    def __init__(self, database: FileDatabase | MemoryDatabase) -> None:
        self.database = database

    def create_if_missing(self) -> None:
        if isinstance(self.database, FileDatabase):
            self.database.create()
        with self.database.reading() as connection:
            if not _is_blank(connection):
                return
        with self.database.writing(BEGIN_CREATE) as connection:
            if _is_blank(connection):
                if connection.path:
                    with storage_errors(connection.name):
                        connection.path.chmod(OWNER_ONLY)  # The empty file may be the caller's.
                Editor.create(connection)

    @contextmanager
    def reading(self) -> Iterator[Tables]:
        with self.database.reading() as connection:
            yield tables_of(connection)

    @contextmanager
    def reading_all(self) -> Iterator[Tables]:
        """Keep writers from beginning, because one that waits to commit stops all searches."""
        with self.reading() as tables:
            slow = tables.state.size > QUICK_TO_READ
        with ExitStack() as stack:
            connection: Connection | None = None
            if slow and isinstance(self.database, FileDatabase):
                with suppress(ReadOnlyError):
                    connection = stack.enter_context(self.database.locked())
            yield tables_of(connection or stack.enter_context(self.database.reading()))

    @contextmanager
    def writing(self) -> Iterator[Editor]:
        self.upgrade()
        with self.database.writing() as connection:
            tables_of(connection)
            yield Editor(connection)

    def upgrade(self) -> bool:
        """Migrate an older format, in one transaction. Return whether there was one."""
        with self.reading() as tables:
            if not isinstance(tables, Format1):
                return False
        with self.database.writing() as connection:
            if isinstance(tables := tables_of(connection), Format1):
                Editor.migrate(tables)
        return True


@contextmanager
def source_store(path: Path, key: str | None, timeout: float) -> Iterator[Store]:
    """Open a gallery that is only to be read. The key is used if it needs one."""
    store = Store(FileDatabase(path, key, read_only=False, timeout=timeout))
    try:
        try:
            with store.reading():
                pass
        except WrongKeyError as error:
            if error.reason != "not_encrypted":
                raise
            store.database.key = None
        yield store
    finally:
        store.database.close()


def _is_blank(connection: Connection) -> bool:
    if connection.path:
        return connection.path.stat().st_size == 0
    return bool(connection.value("PRAGMA application_id") == 0)
