"""What a search keeps in memory: a small gallery's templates, or a large one's sketches."""

from itertools import chain

import numpy as np

from palmcore.gallery.tables import BLOCK_SKETCHES, State, Tables, block_slots
from palmcore.matching import Template
from palmcore.ops.search import SKETCH_BYTES, SketchIndex

FULL_SCAN_LIMIT = 2048


class Index:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._state: State | None = None
        self._revisions: list[int] = []
        self._templates: dict[int, list[Template]] = {}
        self._sketches = SketchIndex(0)

    def is_small(self) -> bool:
        return self._tables.state().size <= FULL_SCAN_LIMIT

    def templates(self) -> list[Template]:
        self._refresh()
        return list(chain.from_iterable(self._templates.values()))

    def sketches(self) -> SketchIndex:
        self._refresh()
        return self._sketches

    def _refresh(self) -> None:
        """Read the blocks that changed since the last search, whoever changed them."""
        state = self._tables.state()
        if state == self._state:
            return
        self._state = None  # Until it is whole again.
        revisions = self._tables.block_revisions(state.size)
        small = self.is_small()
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
                self._templates[block] = self._tables.templates(block_slots(block, state.size))
            else:
                rows = np.frombuffer(self._tables.sketches(block), np.uint8)
                self._sketches.put(block * BLOCK_SKETCHES, rows.reshape(-1, SKETCH_BYTES))
        self._sketches.truncate(state.size)
        self._revisions = revisions
        self._state = state
