"""Reads format 2. Whatever is personal lies in two heaps, and the other tables hold its places."""

import json
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from palmcore.gallery.records import Record, TemplateRecord, canonical, time_at
from palmcore.gallery.storage.connection import Connection
from palmcore.gallery.storage.heap import ROW_BYTES, Heap, heap_schema
from palmcore.gallery.storage.rows import IN_LIST, Rows, checksum, in_order, listed
from palmcore.gallery.storage.tables import STATE_SCHEMA, Tables, block_count, block_slots, seal_of

# A removed row may leave a copy, so the digest that finds a name is too short to stand for it.
DIGESTS = 1 << 20
PEOPLE_PER_READ = 8192


class Person(NamedTuple):
    number: int
    digest: int
    templates: int
    name: int  # a place among the texts, as are data and source
    data: int


class Slot(NamedTuple):
    slot: int
    person: int
    number: int  # among the person's templates
    geometry: str
    time: int
    source: int
    template: int  # its place
    seal: int  # its last bytes, so that another's is never taken for it


class Geometry(NamedTuple):
    name: str
    templates: int


def digest_of(name: str) -> int:
    return zlib.crc32(canonical(name).encode()) % DIGESTS


def sealed(person: int, text: str) -> bytes:
    """Return a text as the heap holds it. A path may hold surrogates for bytes that are no text."""
    content = text.encode(errors="surrogatepass")
    return content and content + checksum([person], content).to_bytes(4)


class Format2(Tables):
    VERSION = 2
    SKETCH_TABLE = "blocks"
    SCHEMA = (
        STATE_SCHEMA,
        "CREATE TABLE people (number INTEGER PRIMARY KEY, digest INTEGER, templates INTEGER, "
        "name INTEGER, data INTEGER, checksum INTEGER)",
        "CREATE INDEX people_by_digest ON people (digest)",
        "CREATE TABLE slots (slot INTEGER PRIMARY KEY, person INTEGER, number INTEGER, "
        "geometry TEXT, time INTEGER, source INTEGER, template INTEGER, seal INTEGER, "
        "checksum INTEGER)",
        "CREATE INDEX slots_by_person ON slots (person)",
        "CREATE TABLE geometries (name TEXT PRIMARY KEY, templates INTEGER, checksum INTEGER) "
        "WITHOUT ROWID",
        "CREATE TABLE blocks (block INTEGER PRIMARY KEY, revision INTEGER, checksum INTEGER, "
        "padding BLOB, content BLOB)",
        *heap_schema("template"),
        *heap_schema("text"),
    )

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self._people = Rows(connection, "people", Person)
        self._slots = Rows(connection, "slots", Slot)
        self._geometries = Rows(connection, "geometries", Geometry)
        self._templates = Heap(connection, "template", ROW_BYTES // 16)
        self._texts = Heap(connection, "text", 8)

    def spellings(self, name: str) -> dict[str, list[int]]:
        return {
            stored: [row.slot for row in self._held_by(person)]
            for stored, person in self._people_like([name]).items()
            if canonical(stored) == canonical(name)
        }

    def owners(self, slots: Sequence[int], count: int) -> dict[str, list[int]]:
        held: dict[int, list[Slot]] = defaultdict(list)
        seen: set[int] = set()
        order: dict[int, None] = {}
        unseen = (slot for slot in slots if slot not in seen)
        while wanted := list(islice(unseen, min(count, len(slots)) - len(order))):
            condition = f"person IN (SELECT person FROM slots WHERE slot {IN_LIST})"
            rows = {row.slot: row for row in self._slots.where(condition, listed(wanted))}
            order |= dict.fromkeys(row.person for row in in_order(self.connection, rows, wanted))
            seen.update(rows)
            for row in rows.values():
                held[row.person].append(row)
        numbered = {p.number: p for p in self._people.where(f"number {IN_LIST}", listed(order))}
        people = in_order(self.connection, numbered, list(order))
        return {
            name: [row.slot for row in self._all_of(person, held[person.number])]
            for name, person in zip(self._names(people), people, strict=True)
        }

    def blobs(self, slots: Sequence[int]) -> list[bytes]:
        ordered = self._places_and_seals(slots)
        blobs = self._templates.get([place for place, _ in ordered])
        intact = [*map(seal_of, blobs)] == [seal for _, seal in ordered]
        self._require(intact, "a template is missing")
        return blobs

    def seals(self, slots: Sequence[int]) -> list[int]:
        return [seal for _, seal in self._places_and_seals(slots)]

    def geometries(self) -> set[str]:
        return set(self._geometry_counts())

    def record(self, name: str) -> Record:
        name, slots = self.known(name)
        person, rows = self._people_like([name])[name], self._slot_rows(slots)
        sources = self._read_texts([(row.person, row.source) for row in rows])
        templates = tuple(
            TemplateRecord(row.number, template, time_at(row.time), source or None)
            for row, template, source in zip(rows, self.templates(slots), sources, strict=True)
        )
        (data,) = self._read_texts([(person.number, person.data)])
        return Record(name, json.loads(data or "{}"), templates)

    def _counts(self) -> Iterable[tuple[str, int]]:
        for people in self._everyone():
            yield from zip(self._names(people), (each.templates for each in people), strict=True)

    def _check_owners(self) -> Counter[str]:
        names: dict[int, str] = {}
        for people in self._everyone():
            names.update(zip((each.number for each in people), self._names(people), strict=True))
            self._read_texts([(each.number, each.data) for each in people if each.data])
        owners: Counter[str] = Counter()
        geometries: Counter[str] = Counter()
        for block in range(block_count(self.state.size)):
            rows = self._slot_rows(block_slots(block, self.state.size))
            self._read_texts([(row.person, row.source) for row in rows if row.source])
            owners.update(in_order(self.connection, names, [row.person for row in rows]))
            geometries.update(row.geometry for row in rows)
        self._require(geometries == self._geometry_counts(), "its geometries disagree")
        return owners

    def _everyone(self) -> Iterable[list[Person]]:
        last, condition = 0, "number > ? ORDER BY number LIMIT ?"
        while people := self._people.where(condition, last, PEOPLE_PER_READ):
            self._require(people[-1].number > last, "its names are out of order")
            yield people
            last = people[-1].number

    def _people_like(self, names: Iterable[str]) -> dict[str, Person]:
        """Return everyone who has one of these names, in any spelling, and perhaps some others."""
        people = self._people.where(f"digest {IN_LIST}", listed(map(digest_of, names)))
        return dict(zip(self._names(people), people, strict=True))

    def _held_by(self, person: Person) -> list[Slot]:
        return self._all_of(person, self._slots.where("person = ?", person.number))

    def _all_of(self, person: Person, rows: Iterable[Slot]) -> list[Slot]:
        """A damaged index can skip or repeat rows, and a removal would then leave some behind."""
        own = {row.number: row for row in rows if row.person == person.number}
        self._require(len(own) == person.templates > 0, "a name has lost templates")
        return [own[number] for number in sorted(own)]

    def _slot_rows(self, slots: Sequence[int]) -> list[Slot]:
        rows = self._slots.where(f"slot {IN_LIST}", listed(slots)) if slots else []
        return in_order(self.connection, {row.slot: row for row in rows}, slots)

    def _places_and_seals(self, slots: Sequence[int]) -> list[tuple[int, int]]:
        # The seal vouches for the place. The rest of a row is checked when its owner is asked for.
        rows = self._slots.unchecked("slot, template, seal", f"slot {IN_LIST}", listed(slots))
        found = {at: (place, seal) for at, place, seal in rows if type(place) is type(seal) is int}
        return in_order(self.connection, found, slots)

    def _geometry_counts(self) -> Counter[str]:
        counts = Counter(dict(self._geometries.where("1")))
        self._require(counts.total() == self.state.size, "its geometries are missing")
        return counts

    def _names(self, people: Sequence[Person]) -> list[str]:
        return self._read_texts([(person.number, person.name) for person in people])

    def _read_texts(self, places: Sequence[tuple[int, int]]) -> list[str]:
        """Each place comes after the number of the person whose text it is."""
        texts, stored = [], self._texts.get(place for _, place in places) if places else []
        for (person, place), content in zip(places, stored, strict=True):
            intact = not place or content[-4:] == checksum([person], content[:-4]).to_bytes(4)
            self._require(intact, "a text fails its checksum")
            texts.append(content[:-4].decode(errors="surrogatepass"))
        return texts
