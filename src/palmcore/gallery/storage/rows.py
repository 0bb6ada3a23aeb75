"""Tables of small rows, each with a checksum."""

import json
import zlib
from collections.abc import Iterable, Mapping, Sequence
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
        types, found = [*self._kind.__annotations__.values()], []
        query = f"SELECT * FROM {self._table} WHERE {condition}"
        for *row, stored in self._connection.run(query, *values):
            if [*map(type, row)] != types or stored != checksum(row):
                raise self._connection.damaged(f"a row of {self._table} fails its checksum")
            found.append(self._kind(*row))
        return found

    def put(self, rows: Iterable[Row]) -> None:
        marks = "?, " * len(self._kind.__annotations__)
        statement = f"REPLACE INTO {self._table} VALUES ({marks}?)"
        self._connection.run_many(statement, [(*row, checksum(row)) for row in rows])

    def delete(self, condition: str, *values: object) -> None:
        self._connection.run(f"DELETE FROM {self._table} WHERE {condition}", *values)
