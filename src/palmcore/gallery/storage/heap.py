"""Bytes of any length, stored so that erasing them leaves no copy.

When SQLite shuffles rows within a page, it can leave copies in the gaps, even with secure_delete.
A row that fills its page has nowhere to go. So a heap is one long run of bytes, cut into such rows,
and other tables hold only places in it. A row of nothing but zeros is left out.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import starmap
from typing import NamedTuple

from palmcore.gallery.storage.connection import Connection
from palmcore.gallery.storage.rows import IN_LIST, Rows, listed

# What fits in a page of 4,096 bytes beside SQLite's and SQLCipher's own.
ROW_BYTES = 3968
ZEROS = bytes(ROW_BYTES)
# A place is one number, start * LENGTHS + length. Place 0 is empty.
LENGTHS = 1 << 20
CAPACITY = 1 << 42


class Hole(NamedTuple):
    """Free bytes, all zero. The last hole runs to the heap's capacity."""

    start: int
    length: int


def heap_schema(name: str) -> tuple[str, ...]:
    return (
        f"CREATE TABLE {name}_heap (number INTEGER PRIMARY KEY, content BLOB)",
        f"CREATE TABLE {name}_holes (start INTEGER PRIMARY KEY, length INTEGER, checksum INTEGER)",
        f"CREATE INDEX {name}_holes_by_length ON {name}_holes (length)",
    )


class Heap:
    """Room is handed out in multiples of `unit` bytes, so that few holes are too small to use."""

    def __init__(self, connection: Connection, name: str, unit: int) -> None:
        self._connection, self._table, self._unit = connection, f"{name}_heap", unit
        self._holes = Rows(connection, f"{name}_holes", Hole)

    def create(self) -> None:
        self._holes.put([Hole(0, CAPACITY)])

    def get(self, places: Iterable[int]) -> list[bytes]:
        extents = [divmod(place, LENGTHS) for place in places]
        spans = [*starmap(_numbers, extents)]
        row = self._rows(set().union(*spans)).__getitem__
        return [
            b"".join(map(row, span))[start % ROW_BYTES : start % ROW_BYTES + length]
            for span, (start, length) in zip(spans, extents, strict=True)
        ]

    def put(self, contents: Sequence[bytes]) -> list[int]:
        """Return the place of each. They go into the smallest holes that fit."""
        places = []
        runs: list[tuple[int, list[bytes]]] = []
        start = free = 0
        run: list[bytes] = []
        for content in contents:
            room = self._room(len(content))
            if room > free:
                self._holes.put([Hole(start, free)] if free else [])
                start, free = self._take_hole(room)
                runs.append((start, run := []))
            run.append(content.ljust(room, b"\0"))
            places.append(start * LENGTHS + len(content) if content else 0)
            start, free = start + room, free - room
        self._holes.put([Hole(start, free)] if free else [])
        for start, run in runs:
            self._write(start, b"".join(run), into_hole=True)
        return places

    def erase(self, places: Iterable[int]) -> None:
        for place in filter(None, places):
            start, length = divmod(place, LENGTHS)
            self._write(start, bytes(length), into_hole=False)
            end = start + self._room(length)
            for hole in self._holes.where("start <= ? ORDER BY start DESC LIMIT 2", end):
                if hole.start == end or hole.start + hole.length == start:
                    self._holes.delete("start = ?", hole.start)
                    start, end = min(start, hole.start), max(end, hole.start + hole.length)
            self._holes.put([Hole(start, end - start)])

    def _room(self, length: int) -> int:
        return length + -length % self._unit

    def _take_hole(self, room: int) -> Hole:
        holes = self._holes.where("length >= ? ORDER BY length LIMIT 1", room)
        self._connection.require(holes and holes[0].length >= room, "its free space is missing")
        self._holes.delete("start = ?", holes[0].start)
        return holes[0]

    def _rows(self, numbers: Iterable[int]) -> dict[int, bytes]:
        query = f"SELECT * FROM {self._table} WHERE number {IN_LIST}"
        rows = defaultdict(lambda: ZEROS, self._connection.run(query, listed(numbers)))
        whole = all(type(row) is bytes and len(row) == ROW_BYTES for row in rows.values())
        self._connection.require(whole, "a row has the wrong size")
        return rows

    def _write(self, start: int, content: bytes, into_hole: bool) -> None:
        numbers, offset = _numbers(start, len(content)), start % ROW_BYTES
        old = b"".join(map(self._rows(numbers).__getitem__, numbers))
        end = offset + len(content)
        free = not into_hole or old[offset:end] == bytes(len(content))
        self._connection.require(free, "its free space is in use")
        new = b"".join((old[:offset], content, old[end:]))
        rows = {n: new[i * ROW_BYTES : (i + 1) * ROW_BYTES] for i, n in enumerate(numbers)}
        self._connection.run_many(
            f"INSERT INTO {self._table} VALUES (?, ?) "
            "ON CONFLICT (number) DO UPDATE SET content = excluded.content",
            [(number, row) for number, row in rows.items() if row != ZEROS],
        )
        self._connection.run_many(
            f"DELETE FROM {self._table} WHERE number = ?",
            [(number,) for number, row in rows.items() if row == ZEROS],
        )


def _numbers(start: int, length: int) -> range:
    return range(start // ROW_BYTES, -(-(start + length) // ROW_BYTES))
