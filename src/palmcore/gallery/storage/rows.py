"""Tables of small rows, each with a checksum."""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any, Generic, TypeVar

from palmcore.gallery.storage.connection import Connection

IN_LIST = "IN (SELECT value FROM json_each(?))"

Row = TypeVar("Row", bound=tuple[Any, ...])
Value = TypeVar("Value")


def checksum(values: Iterable[Any], content: bytes | bytearray = b"") -> int:
    return zlib.crc32(content, zlib.crc32(" ".join(map(repr, values)).encode()))


def listed(numbers: Iterable[int]) -> str:
    """Return the argument for `IN_LIST`."""
    return json.dumps(list(numbers))


def in_order(
    connection: Connection, found: Mapping[int, Value], keys: Sequence[int]
) -> list[Value]:
    try:
        return [found[key] for key in keys]
    except KeyError:
        raise connection.damaged("rows are missing") from None


class Rows(Generic[Row]):
    """`kind` is a named tuple of the table's columns, bar the last, which is the checksum."""

    def __init__(self, connection: Connection, table: str, kind: type[Row]) -> None:
        self._connection, self._table, self._kind = connection, table, kind

    def where(self, condition: str, *values: object) -> list[Row]:
        columns, types, text = _layout(self._kind)
        found = []
        for *row, stored in self.unchecked(f"{columns}, checksum", condition, *values):
            fields = tuple.__new__(self._kind, row)
            if [*map(type, row)] != types or stored != zlib.crc32((text % fields).encode()):
                raise self._connection.damaged(f"a row of {self._table} fails its checksum")
            found.append(fields)
        return found

    def unchecked(self, columns: str, condition: str, *values: object) -> list[list[Any]]:
        """Fetch them as one value: sqlite3 hands Python's lock to other threads for each one."""
        source = f"SELECT * FROM {self._table} WHERE {condition}"
        query = f"SELECT json_group_array(json_array({columns})) FROM ({source})"
        try:
            return list(json.loads(self._connection.value(query, *values)))
        except json.JSONDecodeError:  # Older versions of SQLite write infinity as Inf.
            raise self._connection.damaged("it holds impossible values") from None

    def put(self, rows: Iterable[Row]) -> None:
        _, types, text = _layout(self._kind)
        self._connection.run_many(
            f"REPLACE INTO {self._table} VALUES ({'?, ' * len(types)}?)",
            [(*row, zlib.crc32((text % row).encode())) for row in rows],
        )

    def delete(self, condition: str, *values: object) -> None:
        self._connection.run(f"DELETE FROM {self._table} WHERE {condition}", *values)


@cache
def _layout(kind: type) -> tuple[str, list[type], str]:
    """Return the columns, their types, and the pattern of the text that `checksum` would sum."""
    fields = kind.__annotations__
    return ", ".join(fields), list(fields.values()), " ".join(["%r"] * len(fields))
