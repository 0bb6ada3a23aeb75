import multiprocessing
import os
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import palmcore as pc
from tests.hardening.calls import core_calls, result_of
from tests.hardening.processes import run_python


@pytest.fixture(scope="module")
def expected():
    """Each call's result on one thread. The tests then run on three."""
    before = pc.get_threads()
    pc.set_threads(1)
    results = {name: result_of(name) for name in core_calls()}
    pc.set_threads(3)
    yield results
    pc.set_threads(before)


def differing(expected, names):
    return [name for name in names if result_of(name) != expected[name]]


def test_every_public_function_of_ops_is_tried():
    settings = {"get_isa", "set_isa", "supported_isas", "get_threads", "set_threads"}
    types = {"ConvergenceWarning", "SparseCode"}
    assert set(pc.ops.__all__) - settings - types <= set(core_calls())


def test_many_threads_get_the_single_threaded_results(expected):
    names = list(expected)
    # Four threads make the same call at once, and four others each make a different one.
    orders = [names] * 4 + [names[start:] + names[:start] for start in (3, 7, 11, 15)]
    with ThreadPoolExecutor(len(orders)) as pool:
        wrong = list(pool.map(lambda order: differing(expected, order), orders))
    assert wrong == [[]] * len(orders)


def test_many_threads_leave_the_blas_threads_as_they_were(expected):
    with threadpool_limits(2), ThreadPoolExecutor(8) as pool:
        before = threadpool_info()
        list(pool.map(result_of, ["few eigenpairs", "many eigenpairs"] * 4))
        assert threadpool_info() == before


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_children_forked_from_a_busy_pool_get_the_single_threaded_results(expected):
    def check():
        assert not differing(expected, expected)

    def keep_pool_busy():
        while not forked.is_set():
            result_of("kernel_matrix")

    forked, busy = threading.Event(), threading.Thread(target=keep_pool_busy)
    children = [multiprocessing.get_context("fork").Process(target=check) for _ in range(3)]
    busy.start()
    try:
        for child in children:
            child.start()
    finally:
        forked.set()
        busy.join()
    for child in children:
        child.join(120)
        child.kill()
    assert [child.exitcode for child in children] == [0, 0, 0]
    check()


def test_daemon_threads_in_the_core_do_not_disturb_exit():
    printed = run_python("""
        import threading, time
        from tests.hardening.calls import core_calls

        class SlowToDie:
            def __del__(self, sleep=time.sleep):
                sleep(0.3)  # The threads return from the core to a finalising interpreter.

        def repeat(call):
            call()
            warm.wait()
            while True:
                call()

        calls = dict(core_calls())
        del calls["encode_batch"]  # Python refuses to start its threads at exit.
        warm = threading.Barrier(len(calls) + 1, timeout=60)
        for call in calls.values():
            threading.Thread(target=repeat, args=[call], daemon=True).start()
        warm.wait()
        time.sleep(0.1)
        time.last_to_go = SlowToDie()
        print("done")
    """)
    assert printed == "done\n"
