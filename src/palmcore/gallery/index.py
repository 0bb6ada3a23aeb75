"""What searches keep in memory: a small gallery's templates, or a large one's sketches."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain

import numpy as np

from palmcore.gallery.storage.gate import Gate
from palmcore.gallery.storage.tables import BLOCK_SKETCHES, State, Tables, block_slots
from palmcore.matching import Template
from palmcore.ops.search import SKETCH_BYTES, SketchIndex

FULL_SCAN_LIMIT = 2048


def is_small(tables: Tables) -> bool:
    return tables.state.size <= FULL_SCAN_LIMIT


class Index:
    """Threads share it. Each call brings it up to date with the caller's transaction."""

    def __init__(self) -> None:
        self._gate = Gate()
        self._state: State | None = None
        self._revisions: list[int] = []
        self._templates: dict[int, list[Template]] = {}
        self._sketches = SketchIndex(0)

    def templates(self, tables: Tables) -> list[Template]:
        """Return all of a small gallery's templates."""
        with self._current(tables):
            return list(chain.from_iterable(self._templates.values()))

    def shortlist(self, tables: Tables, probes: Iterable[Template], length: int) -> list[int]:
        """Return the `length` slots of a large gallery that are most like each probe, together."""
        with self._current(tables):
            lists, _ = self._sketches.shortlist({probe.code for probe in probes}, length)
        return sorted(set(lists.ravel().tolist()))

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
        if small or state.size > self._sketches.capacity:
            self._sketches = SketchIndex(0 if small else 2 * state.size)
        if not (self._templates if small else self._sketches.count):
            self._revisions = []  # It has outgrown its room, or crossed the full scan's limit.
        known, self._revisions = self._revisions, []
        changed = [
            block for block, new in enumerate(revisions) if known[block : block + 1] != [new]
        ]
        kept = range(len(revisions) if small else 0)
        self._templates = {block: self._templates.get(block, []) for block in kept}
        for block in changed:
            if small:
                self._templates[block] = tables.templates(block_slots(block, state.size))
            else:
                rows = np.frombuffer(tables.sketches(block), np.uint8)
                self._sketches.put(block * BLOCK_SKETCHES, rows.reshape(-1, SKETCH_BYTES))
        self._sketches.truncate(state.size)
        self._revisions = revisions
        self._state = state
