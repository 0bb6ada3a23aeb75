"""Enrolling one name, or many with a commit for each."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING

from palmcore.errors import CaptureError, ImageError, IncomparableError, PalmcoreError
from palmcore.gallery.admission import refuse_duplicate, strays
from palmcore.gallery.batches import checked_pair, encode_pairs
from palmcore.gallery.errors import DifferentPalmError, EnrolmentError, OtherPalmError
from palmcore.gallery.index import Index
from palmcore.gallery.probes import Probe, usual_geometry
from palmcore.gallery.records import canonical, entries
from palmcore.gallery.results import BulkLoad, Refusal
from palmcore.gallery.storage.store import Store
from palmcore.matching import TemplateSource
from palmcore.matching.encoding import is_stream, snapshot
from palmcore.progress import Progress
from palmcore.roi import Cropper
from palmcore.roi.geometry import GIVEN

if TYPE_CHECKING:
    from distributed import Client

REFUSALS = (EnrolmentError, IncomparableError, CaptureError, ImageError)


@dataclass
class Enrolment:
    store: Store
    index: Index
    replace: bool
    allow_duplicate: bool

    def enroll(self, name: str, probes: Sequence[Probe], data: str | None = None) -> int:
        """Return how many templates were new. `data` is JSON, or None to keep the name's."""
        with self.store.writing() as tables:
            name, slots = tables.find(name)
            kept = [] if self.replace else tables.templates(slots)
            geometry = usual_geometry({each.geometry for each in kept} or tables.geometries())
            given = [probe.template(geometry) for probe in probes]
            new = {t: probe for t, probe in zip(given, probes, strict=True) if t not in kept}
            if new and not self.allow_duplicate:
                refuse_duplicate(tables, self.index, name, list(new.values()), slots)
            if positions := strays(probes, given, kept, tables.calibration()):
                raise DifferentPalmError(name, positions, bool(kept))
            sources = [probe.path for probe in new.values()]
            tables.append(entries([name] * len(new), list(new), sources))
            if self.replace and slots:  # Last, so that the name and its data stay.
                tables.remove(name, slots)
            if data is not None:
                tables.set_data(name, data)
        return len(new)

    def enroll_each(
        self,
        pairs: Iterable[tuple[str, TemplateSource]],
        crop: Cropper,
        client: "Client | None",
        progress: Progress,
    ) -> BulkLoad:
        """Take the names in the order of their first rows, so that the earlier keeps a palm."""
        checked = map(checked_pair, pairs)
        rows = [(name, snapshot(palm) if is_stream(pairs) else palm) for name, palm in checked]
        positions = self._positions([name for name, _ in rows])
        encoded = encode_pairs((rows[at] for own in positions.values() for at in own), crop, client)
        enrolled, done, refused = 0, 0, []
        for name, own in positions.items():
            probes: dict[int, Probe] = {}
            for position, (_, outcome, _) in zip(own, islice(encoded, len(own)), strict=True):
                if isinstance(outcome, PalmcoreError):
                    refused.append(Refusal(position, name, outcome))
                else:
                    probes[position] = Probe(rows[position][1], crop, made=outcome)
            while probes:
                try:
                    enrolled += self.enroll(name, list(probes.values()))
                    break
                except REFUSALS as error:
                    odd = self._odd_ones(error, list(probes.values()))
                    for index, position in enumerate(list(probes)):
                        if index in odd or not odd:
                            del probes[position]
                            refused.append(
                                Refusal(position, name, OtherPalmError(name) if odd else error)
                            )
            done += len(own)
            progress("Enrolling", done, len(rows))
        return BulkLoad(enrolled, tuple(sorted(refused)))

    def _positions(self, names: list[str]) -> dict[str, list[int]]:
        """Return the rows of each identity. Spellings are one, unless the gallery holds each."""
        positions = defaultdict(list)
        first: dict[str, str] = {}
        with self.store.reading() as tables:
            for position, name in enumerate(names):
                distinct = name.isascii() or len(tables.spellings(name)) > 1
                identity = name if distinct else first.setdefault(canonical(name), name)
                positions[identity].append(position)
        return positions

    def _odd_ones(self, error: PalmcoreError, probes: list[Probe]) -> tuple[int, ...]:
        """One misfiled picture of another person should not keep the rest of a name's out."""
        if isinstance(error, DifferentPalmError):
            return error.strays
        with suppress(*REFUSALS), self.store.reading() as tables:
            templates = [probe.template(GIVEN) for probe in probes]
            return strays(probes, templates, [], tables.calibration())
        return ()
