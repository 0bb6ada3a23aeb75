"""What searches keep in memory: a gallery's sketches and, if it is small, its templates."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

import numpy as np

from palmcore.gallery.storage.gate import Gate
from palmcore.gallery.storage.tables import BLOCK_SKETCHES, State, Tables, block_slots
from palmcore.matching import Template
from palmcore.ops.search import SKETCH_BYTES, SketchIndex

# Up to this size, no search names nobody before it has scored every template.
FULL_SCAN_LIMIT = 2048


def is_small(tables: Tables) -> bool:
    return tables.state.size <= FULL_SCAN_LIMIT


class Index:
    """Threads share it. Each call brings it up to date with the caller's transaction."""

    def __init__(self) -> None:
        self._gate = Gate()
        self._state: State | None = None
        self._revisions: list[int] = []
        self._templates: list[Template] = []
        self._sketches = SketchIndex(0)

    def templates(self, tables: Tables, slots: Sequence[int]) -> list[Template]:
        if not is_small(tables):
            return tables.templates(slots)
        with self._current(tables):
            return [self._templates[slot] for slot in slots]

    def shortlist(
        self, tables: Tables, probes: Iterable[Template], length: int, *, unusual: bool
    ) -> list[int]:
        """Return the `length` slots that are most like each probe, the likeliest first."""
        with self._current(tables):
            codes = dict.fromkeys(probe.code for probe in probes)
            lists, _ = self._sketches.shortlist(codes, length, unusual=unusual)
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
        if small and not self._templates:
            known = []  # It has shrunk past the full scan's limit.
        for block, revision in enumerate(revisions):
            if known[block : block + 1] == [revision]:
                continue
            start = block * BLOCK_SKETCHES
            rows = np.frombuffer(tables.sketches(block), np.uint8)
            self._sketches.put(start, rows.reshape(-1, SKETCH_BYTES))
            if small:
                held = tables.templates(block_slots(block, state.size))
                self._templates[start : start + BLOCK_SKETCHES] = held
        self._sketches.truncate(state.size)
        del self._templates[state.size if small else 0 :]
        self._revisions = revisions
        self._state = state
