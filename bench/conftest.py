"""Side-by-side timing. Each benchmark races palmcore against its peers with equal threads."""

import sys
import time

import pytest
from threadpoolctl import threadpool_limits

import palmcore as pc
from bench.limits import LIMITS
from tests.conftest import data_dir  # noqa: F401

RACES = pytest.StashKey[list]()
COLUMNS = [
    "Work",
    "Threads",
    "palmcore",
    "Best peer",
    "Ratio",
    "Target",
    "Usual call",
    "Ratio",
    "Limit",
]
ROUNDS = 3
SECONDS_PER_ROUND = 0.1


# Freeing a large block makes glibc keep smaller ones for reuse, as it does in any long-lived
# program. Until then NumPy's temporary arrays cost the peers a page fault for every 4 kB.
bytes(30 << 20)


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
    best, deadline = float("inf"), time.perf_counter() + SECONDS_PER_ROUND
    while True:
        start = time.perf_counter()
        call()
        end = time.perf_counter()
        best = min(best, end - start)
        if end > deadline:
            return best


@pytest.fixture
def race(benchmark, request, threads):
    """Time `ours` and its peers in turns, and record the best time of each, divided by `items`.

    `peers` (name -> call) are the best code that an expert would write for the same job. Leave them
    out where nothing else does that job. `usual` (name -> call) is the library call that most
    people would reach for; it also counts as a peer if it is the fastest. `limit` is a name in
    `bench.limits.LIMITS` and how many of those operations one item needs.

    `target` is the wanted ratio of the best peer's time to ours. It is printed, never asserted.
    """

    def run(work, ours, peers=None, *, usual=None, limit=None, target=None, items=1, rounds=ROUNDS):
        benchmark.group = work
        benchmark.pedantic(ours, rounds=rounds, warmup_rounds=1)
        rivals = {**(peers or {}), **(usual or {})}
        calls = {"palmcore": ours, **rivals}
        seconds, peak = dict.fromkeys(calls, float("inf")), 0
        for _ in range(rounds):
            peak = max(peak, LIMITS[limit[0]]() * threads) if limit else 0
            for name, call in calls.items():
                seconds[name] = min(seconds[name], best_time(call) / items)
        peer = min(rivals, key=seconds.get, default=None)
        row = {
            "work": work,
            "threads": threads,
            "isa": pc.ops.get_isa(),
            "seconds": seconds,
            "peer": peer,
            "ratio": peer and seconds[peer] / seconds["palmcore"],
            "usual": min(usual or {}, key=seconds.get, default=None),
            "limit": limit and limit[0],
            "peak": peak,
            "share": limit and limit[1] / peak / seconds["palmcore"],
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


def cells(row):
    seconds, target = row["seconds"], row["target"]

    def rival(name):
        if name is None:
            return ["", ""]
        return [f"{name}, {duration(seconds[name])}", f"{seconds[name] / seconds['palmcore']:.2f}x"]

    share = (
        f"{row['share']:.0%} of {row['peak'] / 1e9:.3g} G/s {row['limit']}" if row["limit"] else ""
    )
    verdict = f"{target:.3g}x{' SHORT' * (row['ratio'] < target)}" if target and row["peer"] else ""
    ours = [row["work"], str(row["threads"]), duration(seconds["palmcore"])]
    return [*ours, *rival(row["peer"]), verdict, *rival(row["usual"]), share]


def pytest_terminal_summary(terminalreporter, config):
    if not (rows := config.stash.get(RACES, [])):
        return
    terminalreporter.section(f"times, and each peer's time over ours ({pc.ops.get_isa()})")
    for line in [COLUMNS, ["---"] * len(COLUMNS), *map(cells, rows)]:
        terminalreporter.write_line(f"| {' | '.join(line)} |")
