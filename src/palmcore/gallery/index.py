"""What a search keeps in memory, and the search itself.

A small gallery keeps its templates and scores them all. A large one keeps only sketches, and
reads the templates that they shortlist. Every method needs an open transaction.
"""

from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from palmcore.gallery.results import Candidate
from palmcore.gallery.tables import BLOCK_SKETCHES, State, Tables, block_slots
from palmcore.matching import Calibration, Template, compare_all, default_calibration
from palmcore.ops.search import SKETCH_BYTES, SketchIndex

FULL_SCAN_LIMIT = 2048
SHORTLIST = 48
TEMPLATES_A_READ = 2048
NAMES_A_READ = 16


class Index:
    def __init__(self, tables: Tables) -> None:
        self._tables = tables
        self._state: State | None = None
        self._revisions: list[int] = []
        self._templates: dict[int, list[Template]] = {}
        self._sketches = SketchIndex(0)

    def is_small(self) -> bool:
        return self._tables.state().size <= FULL_SCAN_LIMIT

    def calibration(self) -> Calibration:
        return stored_calibration(self._tables.state().calibration)

    def scores(self, probe: Template, names: Iterable[str]) -> dict[str, float]:
        """Return the best score of each name's templates."""
        owners, templates = self._tables.owned_by(names)
        scores = compare_all([probe], templates, self.calibration())[0].tolist()
        return {name: score for score, name in sorted(zip(scores, owners, strict=True))}

    def best(
        self, probe: Template, top: int, *, exhaustive: bool = False, excluded: str | None = None
    ) -> list[Candidate]:
        """Return the best `top` identities, best first."""
        size, calibration = self._tables.state().size, self.calibration()
        shortlisted = not (exhaustive or self.is_small())
        slots: Sequence[int] = range(size)
        if shortlisted:
            self._refresh()
            # The excluded name's templates must not crowd the others out.
            length = max(SHORTLIST, 4 * top) + len(self._tables.slots_of(excluded or ""))
            slots = self._sketches.shortlist([probe.code], length)[0][0].tolist()
        scores = [compare_all([probe], part, calibration)[0] for part in self._read(slots)]
        found = self._leaders(slots, np.concatenate([[], *scores]), top, excluded)
        if shortlisted:
            found = self.scores(probe, found)
        return [Candidate(*pair) for pair in sorted(found.items(), key=lambda p: (-p[1], p[0]))]

    def _read(self, slots: Sequence[int]) -> Iterator[list[Template]]:
        if slots and self.is_small():
            self._refresh()
            yield list(chain.from_iterable(self._templates.values()))
            return
        for start in range(0, len(slots), TEMPLATES_A_READ):
            yield self._tables.templates(slots[start : start + TEMPLATES_A_READ])

    def _leaders(
        self, slots: Sequence[int], scores: NDArray[np.float64], top: int, excluded: str | None
    ) -> dict[str, float]:
        order = np.argsort(-scores, kind="stable")
        found: dict[str, float] = {}
        for start in range(0, len(order), NAMES_A_READ):
            part = order[start : start + NAMES_A_READ].tolist()
            for name, at in zip(self._tables.names([slots[at] for at in part]), part, strict=True):
                if name != excluded:
                    found.setdefault(name, float(scores[at]))
                if len(found) == top:
                    return found
        return found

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


@lru_cache(8)
def stored_calibration(stored: bytes) -> Calibration:
    return Calibration.from_bytes(stored) if stored else default_calibration()
