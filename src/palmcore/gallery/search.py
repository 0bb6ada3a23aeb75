"""The one search of a gallery, behind `identify`, `verify` and the checks of an enrolment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from palmcore.defaults import FPIR
from palmcore.gallery.index import Index, is_small
from palmcore.gallery.probes import UNCOMPARED, Probe, require_compared, score
from palmcore.gallery.results import Candidate, Identification
from palmcore.gallery.storage.tables import Tables
from palmcore.gallery.thresholds import Bar
from palmcore.matching import Decision, Template, threshold_for

SHORTLIST = 48
TEMPLATES_PER_READ = 2048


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


@dataclass
class Search:
    """Names the palm that all of `probes` show, passing over the slots `excluded`."""

    tables: Tables
    index: Index
    probes: Sequence[Probe]
    top: int = 1
    excluded: Sequence[int] = ()

    def run(self, fpir: float = FPIR, exhaustive: bool = False) -> Identification:
        size = self.tables.state.size
        bar = Bar(fpir, FPIR, size * len(self.probes))
        exhaustive = exhaustive or is_small(self.tables)
        # The excluded templates must not crowd the others out.
        length = max(SHORTLIST, 4 * self.top) + len(self.excluded)
        scores = self._scan_all() if exhaustive else self._scan_shortlists(length)
        leaders = self._leaders(scores)
        unscored = [slot for slots in leaders.values() for slot in slots if slot not in scores]
        scores.update(self._scan(self.probes, unscored))
        bests = {name: max(scores[slot] for slot in slots) for name, slots in leaders.items()}
        ranked = sorted(bests.items(), key=lambda pair: (-pair[1], pair[0]))
        name, best = ranked[0] if ranked else ("", 0.0)
        threshold = bar.threshold(len(leaders.get(name, ())) * len(self.probes))
        return Identification(
            id=name if best >= threshold else None,
            score=best,
            threshold=threshold,
            extrapolated=threshold > self.tables.calibration().measured_score,
            candidates=tuple(Candidate(*pair) for pair in ranked),
            searched=size,
            exhaustive=exhaustive,
        )

    def _scan_all(self) -> dict[int, float]:
        if is_small(self.tables):
            return dict(enumerate(self._best(self.probes, self.index.templates(self.tables))))
        return dict(self._scan(self.probes, range(self.tables.state.size)))

    def _scan_shortlists(self, length: int) -> dict[int, float]:
        """Score each probe against the templates whose sketches are most like it."""
        scores: dict[int, float] = {}
        for probe in self.probes:
            suited = map(probe.suited_to, self.tables.geometries())
            templates = [each for each in suited if isinstance(each, Template)]
            slots = self.index.shortlist(self.tables, templates, length)
            for slot, found in self._scan([probe], slots):
                scores[slot] = max(found, scores.get(slot, UNCOMPARED))
        return scores

    def _scan(self, probes: Sequence[Probe], slots: Sequence[int]) -> Iterator[tuple[int, float]]:
        for start in range(0, len(slots), TEMPLATES_PER_READ):
            part = slots[start : start + TEMPLATES_PER_READ]
            yield from zip(part, self._best(probes, self.tables.templates(part)), strict=True)

    def _best(self, probes: Sequence[Probe], templates: Sequence[Template]) -> list[float]:
        best: list[float] = score(probes, templates, self.tables.calibration()).max(axis=0).tolist()
        return best

    def _leaders(self, scores: dict[int, float]) -> dict[str, list[int]]:
        """Return the `top` names with the best scores, and all the slots of each."""
        leaders: dict[str, list[int]] = {}
        passed = set(self.excluded)
        for slot in sorted(scores, key=scores.__getitem__, reverse=True):
            if len(leaders) == self.top or scores[slot] == UNCOMPARED:
                break
            if slot not in passed:
                name, slots = self.tables.owner(slot)
                leaders[name] = slots
                passed.update(slots)
        return leaders
