"""Taking in identities from elsewhere, name by name, without ever fusing two people."""

from collections.abc import Iterable, Iterator

from palmcore.errors import IncomparableError, PalmcoreError, TooLargeError
from palmcore.gallery.admission import refuse_duplicate, strays
from palmcore.gallery.errors import DuplicatePalmError, NameTakenError
from palmcore.gallery.index import Index
from palmcore.gallery.probes import Probe
from palmcore.gallery.records import Record, data_text, entries_of
from palmcore.gallery.results import Merge, Refusal
from palmcore.gallery.storage.editor import Editor
from palmcore.gallery.storage.store import Store
from palmcore.progress import Progress


def merge(
    store: Store,
    index: Index,
    records: Iterable[Record],
    total: int,
    allow_duplicate: bool,
    progress: Progress,
) -> Merge:
    added: list[str] = []
    joined: list[str] = []
    refused: list[Refusal] = []
    for position, record in enumerate(records):
        with store.writing() as tables:
            known = bool(tables.spellings(record.id))
            errors = _take_in(tables, index, record, allow_duplicate)
        refused += [Refusal(position, record.id, error) for error in errors]
        if not errors:
            (joined if known else added).append(record.id)
        progress("Merging", position + 1, total)
    return Merge(tuple(added), tuple(joined), tuple(refused))


def records_in(store: Store, names: Iterable[str]) -> Iterator[Record]:
    """Yield the records of those names that are still enrolled, holding no lock in between."""
    for name in names:
        with store.reading() as tables:
            record = tables.record(name) if name in tables.spellings(name) else None
        if record:
            yield record


def _take_in(
    tables: Editor, index: Index, record: Record, allow_duplicate: bool
) -> list[PalmcoreError]:
    """Add the record whole, or else return all that speaks against it."""
    name, slots = tables.find(record.id)
    kept = tables.templates(slots)
    new = [each for each in record.templates if each.template not in kept]
    templates = [each.template for each in new]
    probes = [*map(Probe, templates)]
    errors: list[PalmcoreError] = []
    try:
        ours = tables.record(name).data if slots else {}
        data = record.data | ours
        text = data_text(data)
        if kept and strays(probes, templates, kept, tables.calibration()):
            errors.append(NameTakenError(name))
        if new and not allow_duplicate:
            refuse_duplicate(tables, index, name, probes, slots)
    except (DuplicatePalmError, IncomparableError, TooLargeError) as error:
        errors.append(error)
    if not errors:
        tables.append(entries_of(name, new))
        if data != ours:
            tables.set_data(name, text)
    return errors
