"""What other programs, and crashes, do to a gallery's file."""

import os
import shutil
import sqlite3
import zlib
from collections import Counter
from contextlib import closing
from pathlib import Path

import pytest

import palmcore as pc
from palmcore.matching.sketching import sketches
from tests.gallery.palms import crowd

KEY = "it's a clé; --"
STORED = Path(__file__).with_name("stored")

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork or permission bits")


def edit(path, *statements):
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return [connection.execute(statement).fetchall() for statement in statements][-1]


def folder_bytes(path):
    return {file.name: file.read_bytes() for file in path.parent.iterdir()}


def records(gallery):
    return {name: gallery.record(name) for name in gallery}


def records_at(path, key=None):
    """Opening a small gallery checks every page and checksum."""
    with pc.Gallery(path, key=key, create=False) as gallery:
        return records(gallery)


def make(path, key=None, **palms):
    with pc.Gallery(path, key=key) as gallery:
        for name, template in palms.items():
            gallery.enroll(name, template, data={"of": name})
    return path


def spill_early(gallery):
    """Make the next write reach the file long before its commit, as a very large one does."""
    with gallery._store.database.writing() as connection:
        connection.run_all(["PRAGMA cache_size = 10", "PRAGMA cache_spill = 10"])


def crash(path, key=None):
    """Leave the file half written, and its journal beside it."""
    left = {}

    def keep(stage, done, total):
        if stage == "Storing":
            left.update(folder_bytes(path))

    with pc.Gallery(path, key=key) as gallery:
        spill_early(gallery)
        gallery.enroll_many(crowd(60), progress=keep)
    for name, content in left.items():
        path.with_name(name).write_bytes(content)
    assert any(left[f"{path.name}-journal"][:8])


def stored_copy(name, path):
    return Path(shutil.copyfile(STORED / name, path))


def write_format_1(path, pairs):
    """Fill a file of release 0.1 with other templates, as that release would."""

    def checksum(content, *numbers):
        return zlib.crc32(" ".join(map(str, numbers)).encode() + content)

    counts = Counter(name for name, _ in pairs)
    rows = sketches([template for _, template in pairs]).tobytes()
    blocks = [rows[at : at + 65536].ljust(65536, b"\0") for at in range(0, len(rows), 65536)]
    state = 7, len(pairs), len(counts)
    tables = {
        "state": [(*state, b"", checksum(b"", *state))],
        "identities": [(name, n, checksum(name.encode(), n)) for name, n in counts.items()],
        "names": [(at, name, checksum(name.encode(), at)) for at, (name, _) in enumerate(pairs)],
        "templates": [(at, template.to_bytes()) for at, (_, template) in enumerate(pairs)],
        "sketches": [(at, 7, checksum(block, at, 7), block) for at, block in enumerate(blocks)],
    }
    with closing(sqlite3.connect(stored_copy("staff-0.1.palms", path))) as file, file:
        for table, rows in tables.items():
            file.execute(f"DELETE FROM {table}")
            file.executemany(f"INSERT INTO {table} VALUES ({','.join('?' * len(rows[0]))})", rows)
    return path
