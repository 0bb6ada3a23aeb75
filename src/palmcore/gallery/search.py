"""The one search of a gallery, behind `identify`, `verify` and the checks of an enrolment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from itertools import chain, repeat

from palmcore.defaults import FMR, FPIR
from palmcore.gallery.cluster import batched
from palmcore.gallery.index import Index, is_small
from palmcore.gallery.probes import UNCOMPARED, Probe, require_compared, score
from palmcore.gallery.results import Candidate, Identification
from palmcore.gallery.storage.tables import Tables
from palmcore.gallery.thresholds import Bar
from palmcore.matching import Decision, Template, threshold_for
from palmcore.ops.search import Poses

# The lengths of the lists that are scored in turn, until a match is clear.
FIRST_LIST, USUAL_LIST, UNUSUAL_LIST = 16, 48, 36
# A small gallery's sketches take so little time that its last round can score more: every template
# up to the limit, and beyond it this many in the usual poses and as many in the unusual.
FULL_SCAN_LIMIT, LONG_LIST = 1024, 320
# A gallery no larger than these is scored in the time that a shortlist takes: in the usual poses,
# and in the unusual.
UNLISTED_LIMIT, UNUSUAL_UNLISTED_LIMIT = 48, 224
TEMPLATES_PER_READ = 2048


class Effort(Enum):
    """What a probe is still scored against when the usual poses gave no clear match."""

    FULL = auto()
    LESS = auto()  # The unusual poses, but only in a small gallery.
    LEAST = auto()  # Nothing.


def verify(tables: Tables, name: str, probes: Sequence[Probe], fmr: float) -> Decision:
    templates, calibration = tables.templates(tables.known(name)[1]), tables.calibration()
    threshold = threshold_for(fmr, len(templates) * len(probes))
    best = float(score(probes, templates, calibration).max())
    if best < threshold:
        require_compared(probes, {template.geometry for template in templates})
    return Decision(best >= threshold, best, threshold, threshold > calibration.measured_score)


def identify(
    tables: Tables, index: Index, probes: Sequence[Probe], top: int, fpir: float, exhaustive: bool
) -> Identification:
    if not (found := Search(tables, index, probes, top).run(fpir, exhaustive)):
        require_compared(probes, tables.geometries())
    return found


class Scores:
    """The best score of any probe for each slot so far. No pair is scored twice."""

    def __init__(
        self, tables: Tables, index: Index, probes: Sequence[Probe], excluded: Sequence[int]
    ) -> None:
        self._tables, self._index, self._probes = tables, index, probes
        self._scored = [set(excluded) for _ in probes]
        self.best: dict[int, float] = {}

    def add(self, lists: Sequence[Sequence[int]]) -> None:
        """Score each probe against the slots in its list."""
        tables, best, calibration = self._tables, self.best, self._tables.calibration()
        wanted = [set(slots) - scored for slots, scored in zip(lists, self._scored, strict=True)]
        # The lists of one palm's pictures are much alike, so a template is read once for them all.
        for part in batched(sorted(set().union(*wanted)), TEMPLATES_PER_READ):
            held = dict(zip(part, self._index.templates(tables, part), strict=True))
            for probe, slots, scored in zip(self._probes, wanted, self._scored, strict=True):
                if not (new := [slot for slot in part if slot in slots]):
                    continue
                scored.update(new)
                row = score([probe], [held[slot] for slot in new], calibration)[0]
                for slot, found in zip(new, row.tolist(), strict=True):
                    if found >= best.get(slot, UNCOMPARED):
                        best[slot] = found

    def are_complete(self) -> bool:
        return all(len(scored) == self._tables.state.size for scored in self._scored)


@dataclass
class Search:
    """Names the palm that all of `probes` show, passing over the slots `excluded`."""

    tables: Tables
    index: Index
    probes: Sequence[Probe]
    top: int = 1
    excluded: Sequence[int] = ()
    efforts: Sequence[Effort] = ()
    """One for each probe, unless all get the full effort."""

    def run(self, fpir: float = FPIR, exhaustive: bool = False) -> Identification:
        size, probes = self.tables.state.size, self.probes
        bar = Bar(fpir, FPIR, size * len(probes))
        # So high a score passes for any name, and is all but never a stranger who hides a match.
        clear = max(bar.threshold(), threshold_for(FMR, bar.comparisons))
        scores = Scores(self.tables, self.index, probes, self.excluded)
        for lists in self._rounds(exhaustive or size <= UNLISTED_LIMIT):
            scores.add(lists)
            is_clear = max(scores.best.values(), default=UNCOMPARED) >= clear
            if is_clear and len(leaders := self._leaders(scores.best)) == self.top:
                break
        else:
            leaders = self._leaders(scores.best)
        scores.add([[slot for slots in leaders.values() for slot in slots]] * len(probes))
        bests = {name: max(scores.best[slot] for slot in slots) for name, slots in leaders.items()}
        ranked = sorted(bests.items(), key=lambda pair: (-pair[1], pair[0]))
        name, best = ranked[0] if ranked else ("", 0.0)
        threshold = bar.threshold(len(leaders.get(name, ())) * len(probes))
        return Identification(
            id=name if best >= threshold else None,
            score=best,
            threshold=threshold,
            extrapolated=threshold > self.tables.calibration().measured_score,
            candidates=tuple(Candidate(*pair) for pair in ranked),
            searched=size,
            exhaustive=scores.are_complete(),
        )

    def _rounds(self, exhaustive: bool) -> Iterator[Sequence[Sequence[int]]]:
        """Yield the slots to score against each probe. Each round reaches further than the last."""
        if exhaustive:
            yield [range(self.tables.state.size)] * len(self.probes)
            return
        usual = [self._shortlist(probe, USUAL_LIST, Poses.USUAL) for probe in self.probes]
        yield [slots[: self._length(FIRST_LIST)] for slots in usual]
        yield usual
        yield [*map(self._last_list, self.probes, self.efforts or repeat(Effort.FULL))]

    def _last_list(self, probe: Probe, effort: Effort) -> Sequence[int]:
        size, small, full = self.tables.state.size, is_small(self.tables), effort is Effort.FULL
        if effort is Effort.LEAST or not (full or small):
            return []
        if small and size <= (FULL_SCAN_LIMIT if full else UNUSUAL_UNLISTED_LIMIT):
            return range(size)
        if not (small and full):
            return self._shortlist(probe, UNUSUAL_LIST, Poses.UNUSUAL)
        both = (self._shortlist(probe, LONG_LIST, poses) for poses in (Poses.USUAL, Poses.UNUSUAL))
        return list(dict.fromkeys(chain(*both)))

    def _shortlist(self, probe: Probe, length: int, poses: Poses) -> list[int]:
        suited = [t for t in map(probe.suited_to, self._geometries) if isinstance(t, Template)]
        return self.index.shortlist(self.tables, suited, self._length(length), poses)

    @cached_property
    def _geometries(self) -> set[str]:
        return self.tables.geometries()

    def _length(self, least: int) -> int:
        # The excluded templates must not crowd the others out.
        return max(least, 3 * self.top) + len(self.excluded)

    def _leaders(self, scores: dict[int, float]) -> dict[str, list[int]]:
        """Return the `top` names with the best scores, and all the slots of each."""
        ranked = sorted(scores, key=scores.__getitem__, reverse=True)
        return self.tables.owners([slot for slot in ranked if scores[slot] != UNCOMPARED], self.top)
