"""Damages a gallery at random. For a long run: python -m tests.gallery.fuzzing SECONDS

Whatever the file holds, a call must answer or raise a `PalmcoreError`. After damage that forges no
checksum, an answer must also be the right one.
"""

import random
import sqlite3
import sys
import tempfile
import time
import traceback
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path
from unittest import mock

import palmcore as pc
from palmcore.gallery import index
from palmcore.gallery.storage.format2 import Geometry, Person, Slot
from palmcore.gallery.storage.heap import Hole
from palmcore.gallery.storage.rows import checksum
from palmcore.matching import default_calibration
from tests.gallery.palms import noise

PAGE = 4096
COLUMNS = {
    "state": ["revision", "size", "identities", "calibration"],
    "people": [*Person._fields],
    "slots": [*Slot._fields],
    "geometries": [*Geometry._fields],
    "blocks": ["block", "revision", "content"],
    "template_holes": [*Hole._fields],
    "text_holes": [*Hole._fields],
    "template_heap": ["number", "content"],
    "text_heap": ["number", "content"],
}
ODD_VALUES = [
    None,
    -1,
    0,
    1,
    3,
    5,
    513,
    2**40,
    2**63 - 1,
    -(2**63),
    4.0,
    1e999,
    "",
    "ana",
    b"",
    b"{}",
]
CALLS = [
    lambda gallery: gallery.identify(noise(1)).id,
    lambda gallery: gallery.identify(noise(9)).id,
    lambda gallery: gallery.verify("ben", noise(2)).match,
    lambda gallery: (len(gallery), gallery.identities()),
    lambda gallery: gallery.duplicates(),
    lambda gallery: gallery.record("ben"),
    lambda gallery: gallery.rename("cy", "cyd"),
    lambda gallery: gallery.enroll("zoe", noise(8)),
    lambda gallery: gallery.remove("ana"),
    lambda gallery: gallery.identify(noise(8)).id,
]


class Fuzzer:
    def __init__(self, folder):
        self.path = Path(folder) / "fuzzed.palms"
        with pc.Gallery(self.path, calibration=default_calibration()) as gallery:
            pairs = zip(["ana", "ana", "ben", "cy"], map(noise, range(4)), strict=True)
            gallery.enroll_many(pairs, check_names=False)
            gallery.set_data("ben", {"ward": 7})
            self.intact = self.path.read_bytes()
            self.answers = [call(gallery) for call in CALLS]

    def run(self, seed):
        """Return how far the damaged gallery got."""
        rng = random.Random(seed)
        forged = rng.random() < 0.4
        self.path.write_bytes(self.intact if forged else mutated(self.intact, rng))
        if forged:
            self.forge(rng)
        damaged = self.path.read_bytes()
        # As a large gallery, it is not read through on opening.
        with mock.patch.object(index, "SMALL_LIMIT", rng.choice([0, index.SMALL_LIMIT])):
            try:
                gallery = pc.Gallery(self.path, create=False)
            except pc.PalmcoreError:
                assert self.path.read_bytes() == damaged
                return "refused on opening"
            with gallery:
                for call, expected in zip(CALLS, self.answers, strict=True):
                    try:
                        answer = call(gallery)
                    except pc.PalmcoreError:
                        return "refused in use"
                    assert forged or answer == expected, (answer, expected)
        return "answered"

    def forge(self, rng):
        """Change one value, and make every checksum agree with it."""
        table = rng.choice(list(COLUMNS))
        column = rng.choice(COLUMNS[table])
        with closing(sqlite3.connect(self.path, isolation_level=None)) as file:
            file.execute("PRAGMA synchronous = OFF")
            key = "name" if table == "geometries" else "rowid"
            row, old = rng.choice(file.execute(f"SELECT {key}, {column} FROM {table}").fetchall())
            in_place = isinstance(old, bytes) and rng.random() < 0.8
            new = mutated(old, rng) if in_place else rng.choice(ODD_VALUES)
            try:
                file.execute(f"UPDATE {table} SET {column} = ? WHERE {key} = ?", (new, row))
            except sqlite3.IntegrityError:
                return
            if not table.endswith("heap"):
                file.create_function("forged", -1, forged_checksum)
                file.execute(f"UPDATE {table} SET checksum = forged({', '.join(COLUMNS[table])})")


def forged_checksum(*row):
    return checksum(row[:-1], row[-1]) if isinstance(row[-1], bytes) else checksum(row)


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        # Headers and rows lie at the two ends of a page.
        page = rng.choice([rng.randrange(20), rng.randrange(len(data) // PAGE + 1)]) * PAGE
        near = rng.choice([rng.randrange(12), rng.randrange(120), PAGE - rng.randrange(600)])
        at, source = (page + near) % len(data), rng.randrange(len(data))
        length = min(rng.choice([1, 4, 64, PAGE]), len(data) - max(at, source))
        pieces = bytes(length), rng.randbytes(length), data[source : source + length]
        piece = rng.choice([*pieces, *[bytes([data[at] ^ 1 << rng.randrange(8)])] * 3])
        data[at : at + len(piece)] = piece
    return bytes(data[: rng.randrange(len(data))] if rng.random() < 0.03 else data)


def main(seconds):
    outcomes, deadline = Counter(), time.monotonic() + seconds
    with tempfile.TemporaryDirectory() as folder:
        fuzzer = Fuzzer(folder)
        for seed in count(time.time_ns()):
            try:
                outcomes[fuzzer.run(seed)] += 1
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                fault = f"FAULT {type(error).__name__} at {place.name}:{place.lineno}"
                if fault not in outcomes:
                    print(f"seed {seed}: {traceback.format_exc(-3)}", flush=True)
                outcomes[fault] += 1
            if time.monotonic() > deadline:
                return print(dict(outcomes))


if __name__ == "__main__":
    main(float(sys.argv[1]))
