"""The bulk load: one commit, and no comparisons but those within a name."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from palmcore.errors import IncomparableError, PalmcoreError
from palmcore.gallery.admission import strays
from palmcore.gallery.batches import Encoded
from palmcore.gallery.cluster import batched
from palmcore.gallery.errors import OtherPalmError
from palmcore.gallery.probes import Probe
from palmcore.gallery.records import Entry, canonical, entries
from palmcore.gallery.results import BulkLoad, Refusal
from palmcore.gallery.storage.editor import Editor
from palmcore.gallery.storage.spool import Spool, spool_beside
from palmcore.gallery.storage.store import Store
from palmcore.matching import Calibration, Template
from palmcore.progress import Progress

ENTRIES_PER_WRITE = 512

Groups = list[tuple[str, dict[int, Entry]]]


def load(store: Store, rows: Iterable[Encoded], check_names: bool, progress: Progress) -> BulkLoad:
    with store.writing() as tables:  # A gallery that cannot be changed says so before the work.
        calibration = tables.calibration()
    with spool_beside(store.database.path, store.database.key is not None) as spool:
        loader = _Loader(spool, calibration, check_names)
        loader.fill(rows)
        if check_names:
            loader.check_new_names(store)
        with store.writing() as tables:
            enrolled = loader.write(tables, progress)
    return BulkLoad(enrolled, tuple(sorted(loader.refused)))


@dataclass
class _Loader:
    spool: Spool
    calibration: Calibration
    check_names: bool
    refused: list[Refusal] = field(default_factory=list)
    unchecked: set[str] = field(default_factory=set)

    def fill(self, rows: Iterable[Encoded]) -> None:
        for batch in batched(enumerate(rows), ENTRIES_PER_WRITE):
            accepted = {}
            for position, (name, outcome, source) in batch:
                if isinstance(outcome, PalmcoreError):
                    self.refused.append(Refusal(position, name, outcome))
                else:
                    accepted[position] = name, outcome, source
            if accepted:
                made = entries(*zip(*accepted.values(), strict=True))
                self.spool.add(zip(accepted, made, strict=True))

    def check_new_names(self, store: Store) -> None:
        """Most of the comparisons are made here, before other writers are kept out."""
        for groups in batched(self.spool.groups(only_repeated=True), ENTRIES_PER_WRITE):
            with store.reading() as tables:
                self.unchecked.update(name for name, _ in groups if tables.spellings(name))
            for name, group in groups:
                if name not in self.unchecked and (odd := self._strays(name, group, [])):
                    self.spool.drop(odd)

    def write(self, tables: Editor, progress: Progress) -> int:
        done, total, enrolled = 0, len(self.spool), 0
        for groups in self._batches():
            held = tables.canonical_names([name for name, _ in groups])
            accepted: list[Entry] = []
            any_held = False
            for name, group in groups:
                stored, slots = tables.find(name) if canonical(name) in held else (name, [])
                any_held |= bool(slots)
                done += len(group)
                if self.check_names and (slots or name in self.unchecked):
                    for position in self._strays(name, group, tables.templates(slots)):
                        del group[position]
                accepted += (
                    group.values()
                    if stored == name
                    else [entry._replace(name=stored) for entry in group.values()]
                )
            for at, part in enumerate(batched(accepted, ENTRIES_PER_WRITE)):
                tables.append(part, all_new=at == 0 and not any_held)
            enrolled += len(accepted)
            progress("Storing", done, total)
        return enrolled

    def _batches(self) -> Iterable[Groups]:
        """Two spellings of a name never share a batch, so that the second finds the first."""
        batch: dict[str, tuple[str, dict[int, Entry]]] = {}
        size = 0
        for name, group in self.spool.groups():
            if (spelling := canonical(name)) in batch or size >= ENTRIES_PER_WRITE:
                yield list(batch.values())
                batch, size = {}, 0
            batch[spelling] = name, group
            size += len(group)
        yield list(batch.values())

    def _strays(self, name: str, group: dict[int, Entry], enrolled: list[Template]) -> list[int]:
        """Refuse the entries that are not the name's palm, and return their positions."""
        positions, new = list(group), [Template.from_bytes(e.template) for e in group.values()]
        error: PalmcoreError = OtherPalmError(name)
        try:
            odd = strays([*map(Probe, new)], new, enrolled, self.calibration)
            positions = [positions[index] for index in odd]
        except IncomparableError as incomparable:
            error = incomparable
        self.refused += [Refusal(position, name, error) for position in positions]
        return positions
