"""A writer is killed at random moments. PALMCORE_KILLS sets how often in each test.

After each kill, and before anything is recovered, an encrypted gallery's folder is searched for
names and templates.
"""

import os
import random
import signal
import time
import traceback
from collections import Counter
from functools import partial

import pytest

import palmcore as pc
from palmcore.gallery import WrongKeyError, restore
from palmcore.gallery.storage import handles, spool
from tests.gallery.files import KEY, folder_bytes, posix_only, records_at, write_format_1
from tests.gallery.palms import crowd, secrets_in

pytestmark = [posix_only, pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")]
KILLS = int(os.environ.get("PALMCORE_KILLS", 25))
PAIRS = crowd(12)
NAMES, TEMPLATES = zip(*PAIRS, strict=True)


def run_in_child(work, seconds, spilling):
    """Run `work(acknowledge)`, and kill it after `seconds` unless that is None."""
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            if spilling:  # It reaches the file before its commit, as a very large write does.
                handles.SETTINGS += ("PRAGMA cache_size = 5", "PRAGMA cache_spill = 5")
                spool.PAGES_IN_MEMORY = 1
            os.write(writing, b"!")
            work(lambda *_: os.write(writing, b"."))
            os._exit(0)
        except BaseException:
            traceback.print_exc()
        finally:
            os._exit(1)
    os.close(writing)
    with os.fdopen(reading, "rb", 0) as pipe:
        pipe.read(1)
        start = time.perf_counter()
        if seconds is not None:
            time.sleep(seconds)
            os.kill(child, signal.SIGKILL)
        acknowledged, took = len(pipe.read()), time.perf_counter() - start
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    assert status in (0, -signal.SIGKILL)
    return acknowledged, took, status != 0


def kills(path, work, encrypted):
    """Yield the number of acknowledgements after each kill. Each run starts from the same files."""
    start, rng, outcomes = folder_bytes(path), random.Random(0), Counter()
    duration = None
    # Go on until a kill has fallen inside a write, however the machine's timing varies.
    while outcomes["killed"] < KILLS or not outcomes["in a write"]:
        assert outcomes["runs"] < 20 * KILLS
        for file in path.parent.iterdir():
            file.unlink()
        for name, content in start.items():
            path.with_name(name).write_bytes(content)
        seconds, spilling = duration and rng.uniform(0, duration), start and rng.random() < 0.5
        acknowledged, took, killed = run_in_child(work, seconds, spilling)
        if not killed:
            duration = 1.2 * took if duration is None else 0.95 * duration
        left = folder_bytes(path)
        in_a_write = any(name.endswith(("-journal", "-draft")) for name in left)
        outcomes.update({"runs": 1, "killed": killed, "in a write": in_a_write})
        assert not (encrypted and secrets_in(b"".join(left.values()), NAMES, TEMPLATES))
        yield acknowledged
    print(dict(outcomes))


def filled(path, key, pairs):
    with pc.Gallery(path, key=key) as gallery:
        gallery.enroll_many(pairs)
        for name, _ in pairs[::2]:
            gallery.set_data(name, {"of": name})
    return path


def contents(gallery):
    return {name: (gallery.record(name).data, gallery.templates(name)) for name in gallery}


def test_creation(path, key):
    def work(acknowledge):
        acknowledge(pc.Gallery(path, key=key).enroll(*PAIRS[0]))

    for done in kills(path, work, key):
        with pc.Gallery(path, key=key) as gallery:
            assert list(gallery) in [[], [NAMES[0]]][done:]


def test_enrolment(path, key):
    pc.Gallery(path, key=key).close()
    steps = [
        lambda gallery: gallery.enroll(*PAIRS[0], data={"of": NAMES[0]}),
        lambda gallery: gallery.enroll_many(PAIRS[1:9]),
        lambda gallery: gallery.remove(NAMES[2]),
        lambda gallery: gallery.enroll(NAMES[3], TEMPLATES[9], replace=True),
        lambda gallery: gallery.rename(NAMES[4], NAMES[10]),
        lambda gallery: gallery.enroll(*PAIRS[11]),
    ]

    def work(acknowledge):
        with pc.Gallery(path, key=key) as gallery:
            for step in steps:
                acknowledge(step(gallery))

    with pc.Gallery() as model:
        states = [{}]
        for step in steps:
            step(model)
            states.append(contents(model))
    for done in kills(path, work, key):
        with pc.Gallery(path, key=key) as gallery:
            # A kill can fall between a commit and its report.
            assert contents(gallery) in states[done : done + 2]


def test_migration(path):
    expected = records_at(write_format_1(path, [(NAMES[i % 5], TEMPLATES[i]) for i in range(12)]))
    for done in kills(path, lambda acknowledge: acknowledge(pc.Gallery(path).upgrade()), False):
        with pc.Gallery(path) as gallery:
            assert not (gallery.upgrade() and done)
        assert records_at(path) == expected


def test_merge(path, key):
    ours = records_at(filled(path, key, PAIRS[:6]), key)
    theirs = records_at(other := filled(path.with_name("other"), key, PAIRS[6:]), key)
    states = [ours | {name: theirs[name] for name in NAMES[6:end]} for end in range(6, 13)]

    def work(acknowledge):
        pc.Gallery(path, key=key).merge(other, progress=acknowledge)

    for done in kills(path, work, key):
        assert records_at(path, key) in states[done : done + 2]
        with pc.Gallery(path, key=key) as gallery:
            assert not gallery.merge(other).refused
        assert records_at(path, key) == states[-1] and records_at(other, key) == theirs


def test_restore(path, key):
    backup = filled(path.with_name("backup"), key, PAIRS[:8])
    states = [records_at(filled(path, key, PAIRS[4:]), key), records_at(backup, key)]
    work = partial(restore, path, backup, key=key)
    for done in kills(path, lambda acknowledge: acknowledge(work()), key):
        assert records_at(path, key) in states[done:] and records_at(backup, key) == states[1]


def test_change_of_key(path, key):
    expected = records_at(filled(path, key, PAIRS), key)

    def work(acknowledge):
        acknowledge(pc.Gallery(path, key=key).change_key(KEY + "2"))

    for done in kills(path, work, key):
        try:
            assert records_at(path, KEY + "2") == expected
            assert not secrets_in(b"".join(folder_bytes(path).values()), NAMES, TEMPLATES)
        except WrongKeyError:
            assert not done and records_at(path, key) == expected
