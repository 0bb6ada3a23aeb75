"""Reads format 1, which release 0.1 wrote. The first change to such a file migrates it."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from palmcore.gallery.records import Entry, Record, TemplateRecord
from palmcore.gallery.storage.rows import IN_LIST, checksum, in_order, listed
from palmcore.gallery.storage.tables import STATE_SCHEMA, State, Tables, block_slots
from palmcore.ops.search import SKETCH_BYTES

# Where the templates of that release name their geometry.
GEOMETRY = slice(16, 28)
# Finding a gallery's geometries reads all of its templates, so the latest answers are kept.
GALLERIES_REMEMBERED = 16
_geometries: dict[State, set[str]] = {}


class Format1(Tables):
    VERSION = 1
    SKETCH_TABLE = "sketches"
    SCHEMA = (
        STATE_SCHEMA,
        "CREATE TABLE identities (name TEXT PRIMARY KEY, templates INTEGER, checksum INTEGER) "
        "WITHOUT ROWID",
        "CREATE TABLE names (slot INTEGER PRIMARY KEY, name TEXT, checksum INTEGER)",
        "CREATE INDEX names_by_name ON names (name)",
        "CREATE TABLE templates (slot INTEGER PRIMARY KEY, template BLOB)",
        "CREATE TABLE sketches (block INTEGER PRIMARY KEY, revision INTEGER, checksum INTEGER, "
        "content BLOB)",
    )

    def spellings(self, name: str) -> dict[str, list[int]]:
        forms = {name, unicodedata.normalize("NFC", name), unicodedata.normalize("NFD", name)}
        return {form: slots for form in forms if (slots := self._slots_of(form))}

    def owners(self, slots: Sequence[int], count: int) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for slot in slots:
            if len(found) == count:
                break
            if (name := self._names([slot])[0]) not in found:
                found[name] = self._slots_of(name)
            self._require(slot in found[name], "a name has lost templates")
        return found

    def blobs(self, slots: Sequence[int]) -> list[bytes]:
        rows = self.connection.run(f"SELECT * FROM templates WHERE slot {IN_LIST}", listed(slots))
        blobs = in_order(self.connection, dict(rows), slots)
        self._require(all(isinstance(blob, bytes) for blob in blobs), "a template is missing")
        return blobs

    def geometries(self) -> set[str]:
        if (held := _geometries.get(self.state)) is None:
            field = f"substr(template, {GEOMETRY.start + 1}, {GEOMETRY.stop - GEOMETRY.start})"
            rows = self.connection.run(f"SELECT DISTINCT {field} FROM templates")
            self._require(all(isinstance(row[0], bytes) for row in rows), "a template is missing")
            if len(_geometries) >= GALLERIES_REMEMBERED:
                _geometries.clear()
            held = _geometries[self.state] = {_name(row[0]) for row in rows}
        return held

    def record(self, name: str) -> Record:
        name, slots = self.known(name)
        numbered = enumerate(self.templates(slots), 1)
        return Record(name, {}, tuple(TemplateRecord(*each) for each in numbered))

    def drain(self) -> Iterator[list[Entry]]:
        """Yield the entries in order, freeing their pages for reuse. Then drop the tables."""
        for block in range(len(self.block_revisions())):
            slots, sketches = block_slots(block, self.state.size), self.sketches(block)
            rows = [
                sketches[at : at + SKETCH_BYTES] for at in range(0, len(sketches), SKETCH_BYTES)
            ]
            found = zip(self._names(slots), self.blobs(slots), rows, strict=False)
            self.connection.run("DELETE FROM templates WHERE slot < ?", slots.stop)
            yield [Entry(name, blob, row, _name(blob[GEOMETRY])) for name, blob, row in found]
        for table in "sketches", "templates", "names", "identities":
            self.connection.run(f"DROP TABLE {table}")

    def _counts(self) -> Iterable[tuple[str, int]]:
        return [(name, count) for count, name in self._checked("templates", "identities")]

    def _check_owners(self) -> Counter[str]:
        return Counter(self._names(range(self.state.size)))

    def _slots_of(self, name: str) -> list[int]:
        slots = sorted({slot for slot, _ in self._checked("slot", "names WHERE name = ?", name)})
        counts = self._checked("templates", "identities WHERE name = ?", name)
        # A damaged index can skip or repeat rows.
        self._require(len(slots) == sum(count for count, _ in counts), "a name has lost templates")
        return slots

    def _names(self, slots: Sequence[int]) -> list[str]:
        rows = self._checked("slot", f"names WHERE slot {IN_LIST}", listed(slots))
        return in_order(self.connection, dict(rows), slots)

    def _checked(self, column: str, source: str, *values: object) -> Iterator[tuple[int, str]]:
        query = f"SELECT {column}, name, checksum FROM {source}"
        for number, name, stored in self.connection.run(query, *values):
            typed = isinstance(number, int) and isinstance(name, str)
            intact = typed and stored == checksum([number], name.encode())
            self._require(intact, "a name fails its checksum")
            yield number, name


def _name(field: bytes) -> str:
    return field.rstrip(b"\0").decode("latin-1")
