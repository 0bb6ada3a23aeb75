"""What searches keep in memory: a gallery's sketches and, if it is small, its templates."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TypeAlias

import numpy as np

from palmcore.gallery.storage.gate import Gate
from palmcore.gallery.storage.tables import BLOCK_SKETCHES, State, Tables, block_slots
from palmcore.matching import Template
from palmcore.ops.search import SKETCH_BYTES, Poses, SketchIndex

# Up to this size a template stays in memory once it is read, and `duplicates` scores every pair.
SMALL_LIMIT = 2048


def is_small(tables: Tables) -> bool:
    return tables.state.size <= SMALL_LIMIT


# A template's checksum and its sketch. No other template has both.
Key: TypeAlias = tuple[int, bytes]


class Index:
    """Threads share it. Each call brings it up to date with the caller's transaction."""

    def __init__(self) -> None:
        self._gate = Gate()
        self._state: State | None = None
        self._revisions: list[int] = []
        self._keys: list[Key] = []
        self._held: dict[Key, Template] = {}
        self._sketches = SketchIndex(0)

    def templates(self, tables: Tables, slots: Sequence[int]) -> list[Template]:
        if not is_small(tables):
            return tables.templates(slots)
        with self._current(tables):
            keys, held = self._keys, self._held
            unread = [slot for slot in slots if keys[slot] not in held]
            held.update(zip((keys[slot] for slot in unread), tables.templates(unread), strict=True))
            return [held[keys[slot]] for slot in slots]

    def shortlist(
        self, tables: Tables, probes: Iterable[Template], length: int, poses: Poses
    ) -> list[int]:
        """Return the `length` slots that are most like each probe, the likeliest first."""
        with self._current(tables):
            codes = dict.fromkeys(probe.code for probe in probes)
            lists, _ = self._sketches.shortlist(codes, length, poses)
        return list(dict.fromkeys(lists.T.ravel().tolist()))

    @contextmanager
    def _current(self, tables: Tables) -> Iterator[None]:
        while True:
            with self._gate.shared():
                if self._state == tables.state:
                    yield
                    return
            with self._gate.alone():
                self._refresh(tables)

    def _refresh(self, tables: Tables) -> None:
        """Read the blocks that changed since the last search, whoever changed them."""
        if (state := tables.state) == self._state:
            return
        self._state = None  # Until it is whole again.
        revisions, small = tables.block_revisions(), is_small(tables)
        known, self._revisions = self._revisions, []
        if state.size > self._sketches.capacity:
            self._sketches, known = SketchIndex(2 * state.size), []
        if small and not self._keys:
            known = []  # It has shrunk until it is small.
        for block, revision in enumerate(revisions):
            if known[block : block + 1] == [revision]:
                continue
            start = block * BLOCK_SKETCHES
            rows = np.frombuffer(tables.sketches(block), np.uint8)
            rows = rows.reshape(-1, SKETCH_BYTES)
            self._sketches.put(start, rows)
            if small:
                seals = tables.seals(block_slots(block, state.size))
                keys = zip(seals, map(bytes, rows), strict=False)
                self._keys[start : start + BLOCK_SKETCHES] = keys
        self._sketches.truncate(state.size)
        del self._keys[state.size if small else 0 :]
        self._held = {key: self._held[key] for key in self._held.keys() & self._keys}
        self._revisions = revisions
        self._state = state
