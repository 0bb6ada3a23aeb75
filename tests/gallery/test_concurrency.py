import multiprocessing
import os
import signal
import sqlite3
import threading
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, wait
from contextlib import closing

import pytest

import palmcore as pc
from palmcore.gallery import DuplicatePalmError, probes
from tests.gallery.palms import noise, palm

pytestmark = [
    pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork"),
    pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning"),
]


def processes(number):
    return ProcessPoolExecutor(number, multiprocessing.get_context("fork"))


def change(path, method, *arguments):
    with pc.Gallery(path) as gallery:
        try:
            return getattr(gallery, method)(*arguments)
        except DuplicatePalmError:
            return 0


def test_another_processs_change_holds_for_the_very_next_search(either_search, staff, path):
    with processes(1) as other:
        for _ in range(3):
            other.submit(change, path, "enroll", "zoe", palm(2)).result()
            assert staff.identify(palm(2, 1)).id == "zoe"
            other.submit(change, path, "remove", "zoe").result()
            assert not staff.identify(palm(2, 1)) and "zoe" not in staff


def test_racing_to_create_a_gallery_and_enrol_one_palm_has_one_winner(path):
    captures = [palm(0, capture) for capture in range(4)]
    with processes(4) as pool:
        tries = [pool.submit(change, path, "enroll", f"{i}", t) for i, t in enumerate(captures)]
        assert sum(attempt.result() for attempt in tries) == 1


def churn(gallery, worker):
    for step in range(12):
        name, template = f"{worker}-{step}", noise(100 * worker + step)
        gallery.enroll(name, template)
        assert gallery.identify(template).id == name
        if step % 2:
            gallery.remove(name)
            assert not gallery.identify(template)


def churn_file(path, worker, key=None):
    with pc.Gallery(path, key=key) as gallery:
        churn(gallery, worker)


def test_threads_and_processes_read_and_write_together(either_search, staff, path):
    with ThreadPoolExecutor(3) as threads, processes(2) as others:
        # The threads start first, so the forks happen in the thick of their transactions.
        jobs = [threads.submit(churn, staff, worker) for worker in (0, 1)]
        jobs += [others.submit(churn_file, path, worker) for worker in (2, 3)]
        jobs += [threads.submit(churn_file, path, 4)]
        for job in jobs:
            job.result()
    with pc.Gallery(path) as gallery:
        assert len(gallery) == 2 + 5 * 6


@pytest.mark.parametrize("in_memory", [False, True])
def test_searches_from_two_threads_run_at_once(either_search, path, key, in_memory, monkeypatch):
    both_scoring, score = threading.Barrier(2, timeout=20), probes.score_templates

    def score_together(*arguments):
        both_scoring.wait()
        return score(*arguments)

    with pc.Gallery(None if in_memory else path, key=key) as gallery, ThreadPoolExecutor(2) as pool:
        gallery.enroll_many([("ana", palm(0)), ("ben", palm(1))])
        monkeypatch.setattr(probes, "score_templates", score_together)
        assert [found.id for found in pool.map(gallery.identify, [palm(0, 1)] * 2)] == ["ana"] * 2


def test_changes_of_key_and_backups_lose_no_enrolment_beside_them(path, key):
    with pc.Gallery(path, key=key) as gallery, processes(1) as other:
        enrolling = other.submit(churn_file, path, 0, key)
        while not wait([enrolling], 0.01).done:
            gallery.change_key(key)
            gallery.backup(path.with_name("backup"))
        enrolling.result()
        assert len(gallery) == 6


def test_a_child_may_use_the_gallery_it_inherits(staff):
    child = multiprocessing.get_context("fork").Process(target=churn, args=(staff, 0))
    child.start()
    churn(staff, 1)
    child.join()
    assert child.exitcode == 0 and len(staff) == 2 + 2 * 6


def test_a_slow_bulk_source_locks_nobody_out(staff, path):
    def pairs():
        yield "zoe", palm(2)
        other = threading.Thread(target=change, args=(path, "remove", "ben"))
        other.start()
        other.join()
        yield "copy", staff.templates("ana")[0]

    staff.enroll_many(pairs())
    assert list(staff) == ["ana", "copy", "zoe"]


def test_ctrl_c_stops_a_wait_for_a_lock(staff, path):
    with closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        threading.Timer(0.05, signal.raise_signal, [signal.SIGINT]).start()
        with pytest.raises(KeyboardInterrupt):
            staff.identify(noise(0))
    assert staff.identify(palm(0, 2)).id == "ana"
