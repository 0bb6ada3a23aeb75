"""Side-by-side timing. Each benchmark races palmcore against its peers with equal threads."""

import sys
import time

import pytest
from threadpoolctl import threadpool_limits

import palmcore as pc
from tests.conftest import data_dir  # noqa: F401

RACES = pytest.StashKey[list]()
ROUNDS = 3
SECONDS_A_ROUND = 0.1


@pytest.fixture(params=[1, 2], ids="{}threads".format)
def threads(request):
    """Hold palmcore and every peer that is already imported to the same number of threads."""
    before = pc.get_threads()
    pc.set_threads(request.param)
    if cv2 := sys.modules.get("cv2"):
        cv2.setNumThreads(request.param)
    with threadpool_limits(request.param):
        yield request.param
    pc.set_threads(before)


def best_time(call):
    # OpenBLAS and OpenMP threads spin after a call, which would slow whoever runs next.
    time.sleep(0.15 if pc.get_threads() > 1 else 0)
    best, deadline = float("inf"), time.perf_counter() + SECONDS_A_ROUND
    while True:
        start = time.perf_counter()
        call()
        end = time.perf_counter()
        best = min(best, end - start)
        if end > deadline:
            return best


@pytest.fixture
def race(benchmark, request, threads):
    """Time `ours` and each of `peers` (name -> call) in turns, and record the best of each.

    `target` is the wanted ratio of the fastest peer's time to ours. It is printed, never asserted.
    Times are divided by `items`.
    """

    def run(work, ours, peers, *, target=None, items=1, rounds=ROUNDS):
        benchmark.group = work
        benchmark.pedantic(ours, rounds=rounds, warmup_rounds=1)
        calls = {"palmcore": ours, **peers}
        turns = [{name: best_time(call) for name, call in calls.items()} for _ in range(rounds)]
        seconds = {name: min(turn[name] for turn in turns) / items for name in calls}
        peer = min(peers, key=seconds.get)
        row = {
            "work": work,
            "threads": threads,
            "isa": pc.ops.get_isa(),
            "seconds": seconds,
            "peer": peer,
            "ratio": seconds[peer] / seconds["palmcore"],
            "target": target,
        }
        benchmark.extra_info.update(row)
        request.config.stash.setdefault(RACES, []).append(row)
        return row

    return run


def duration(seconds):
    scale, unit = next(
        pair for pair in [(1, "s"), (1e-3, "ms"), (1e-6, "us"), (0, "ns")] if seconds >= pair[0]
    )
    return f"{seconds / (scale or 1e-9):.3g} {unit}"


def pytest_terminal_summary(terminalreporter, config):
    if not (rows := config.stash.get(RACES, [])):
        return
    write = terminalreporter.write_line
    terminalreporter.section(f"ratios to the fastest peer ({pc.ops.get_isa()})")
    write("| Work | Threads | palmcore | Fastest peer | Its time | Ratio | Target |")
    write("|---|---|---|---|---|---|---|")
    for row in rows:
        target = row["target"]
        verdict = f"{target:.3g}x{' SHORT' if row['ratio'] < target else ''}" if target else ""
        ours, theirs = (duration(row["seconds"][name]) for name in ("palmcore", row["peer"]))
        write(
            f"| {row['work']} | {row['threads']} | {ours} | {row['peer']} | {theirs} "
            f"| {row['ratio']:.2f}x | {verdict} |"
        )
