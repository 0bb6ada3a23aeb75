"""Entries that wait to be written, so that a slow source holds no lock on the gallery."""

import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from itertools import groupby
from pathlib import Path

from palmcore.gallery.records import Entry
from palmcore.gallery.storage.connection import Connection
from palmcore.gallery.storage.files import storage_errors

PAGE_BYTES = 32768  # Several templates to a page.
PAGES_IN_MEMORY = 256
ROWS_PER_READ = 256
COLUMNS = ", ".join(Entry._fields)


class Spool:
    """Each entry has the position that it had in the input."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        # It is never committed, so only what overflows the cache reaches the file.
        connection.run_all(
            [
                f"PRAGMA page_size = {PAGE_BYTES}",
                "PRAGMA journal_mode = OFF",
                "PRAGMA temp_store = MEMORY",
                f"PRAGMA cache_size = {PAGES_IN_MEMORY}",
                "BEGIN",
                f"CREATE TABLE entries (position INTEGER PRIMARY KEY, {COLUMNS})",
                "CREATE INDEX by_name ON entries (name, position)",
            ]
        )

    def __len__(self) -> int:
        return int(self._connection.value("SELECT count(*) FROM entries"))

    def add(self, entries: Iterable[tuple[int, Entry]]) -> None:
        statement = f"INSERT INTO entries VALUES (?{', ?' * len(Entry._fields)})"
        # A path may hold surrogates, which SQLite does not take as text.
        rows = [(at, *each[:-1], each.source and os.fsencode(each.source)) for at, each in entries]
        self._connection.run_many(statement, rows)

    def drop(self, positions: Iterable[int]) -> None:
        statement = "DELETE FROM entries WHERE position = ?"
        self._connection.run_many(statement, [(at,) for at in positions])

    def groups(self, only_repeated: bool = False) -> Iterator[tuple[str, dict[int, Entry]]]:
        """Yield each name with its entries by position."""
        for name, rows in groupby(self._rows(only_repeated), key=lambda row: row[1].name):
            yield name, dict(rows)

    def _rows(self, only_repeated: bool) -> Iterator[tuple[int, Entry]]:
        twin = "SELECT 1 FROM entries WHERE name = own.name AND position != own.position"
        query = (
            f"SELECT * FROM entries AS own WHERE (name, position) > (?, ?) "
            f"{f'AND EXISTS ({twin})' if only_repeated else ''} ORDER BY name, position LIMIT ?"
        )
        position, name = -1, ""
        while rows := self._connection.run(query, name, position, ROWS_PER_READ):
            for row in rows:
                yield row[0], Entry._make((*row[1:-1], row[-1] and os.fsdecode(row[-1])))
            position, name = rows[-1][:2]


@contextmanager
def spool_beside(gallery: Path | None, encrypted: bool) -> Iterator[Spool]:
    """A large load overflows into a nameless private file, on the gallery's own disk."""
    path, key, name = None, None, f"the folder of {gallery}"
    with ExitStack() as stack:
        if gallery:
            with storage_errors(name):
                descriptor, file = tempfile.mkstemp(dir=gallery.parent, prefix=".palmcore-")
            os.close(descriptor)
            path, key = Path(file), f"x'{os.urandom(32).hex()}'" if encrypted else None
            stack.callback(path.unlink, missing_ok=True)
        spool = Spool(stack.enter_context(closing(Connection(path, name, key))))
        if path:
            with suppress(PermissionError):  # Windows deletes no open file.
                path.unlink()
        yield spool
