"""Limits that a container, Dask or the user has set on processors and memory."""

import os

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import palmcore as pc
from palmcore import checks
from palmcore.ops import eigen
from tests.hardening.processes import run_python

linux = pytest.mark.skipif(not hasattr(os, "sched_getaffinity"), reason="needs Linux")
V1 = "4:memory:/docker/1\n3:cpu,cpuacct:/docker/1\n0::/\n"
V2 = "0::/pods/1\n"


def container(folder, membership, files):
    """Lay out what the kernel shows of a process that holds 10,000 pages, and of its groups."""
    for name, text in {"cgroup": membership, "statm": "90000 11000 1000 0", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)


@linux
@pytest.mark.parametrize(
    ("membership", "files", "allowed"),
    [
        (V2, {"pods/1/cpu.max": "50000 100000\n"}, 1),
        (V2, {"pods/1/cpu.max": "max 100000\n", "pods/cpu.max": "100000 100000\n"}, 1),
        (V2, {"cpu.max": "150000 100000\n"}, 2),
        (V2, {"cpu.max": "max 100000\n"}, 1024),
        (V1, {"cpu/cpu.cfs_quota_us": "100000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        (V1, {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1024),
    ],
)
def test_the_default_threads_keep_to_a_containers_quota(tmp_path, membership, files, allowed):
    container(tmp_path, membership, files)
    code = """
        import pathlib, sys
        from palmcore import checks
        checks._PROCESS = checks._GROUPS = pathlib.Path(sys.argv[1])
        import palmcore as pc
        for count in None, 3, None:
            pc.set_threads(count)
            print(pc.get_threads())
    """
    default = min(allowed, len(os.sched_getaffinity(0)))
    assert list(map(int, run_python(code, tmp_path).split())) == [default, 3, default]


@linux
@pytest.mark.parametrize(
    ("membership", "file"),
    [(V2, "pods/1/memory.max"), (V2, "memory.max"), (V1, "memory/memory.limit_in_bytes")],
)
def test_a_result_that_a_container_has_no_room_for_is_refused(
    tmp_path, monkeypatch, membership, file
):
    for name in "_PROCESS", "_GROUPS":
        monkeypatch.setattr(checks, name, tmp_path, raising=False)
    rows = np.ones((4200, 1), np.float32)  # Their kernel matrix takes 71 MB.
    container(tmp_path, membership, {file: "100000000\n"})
    with pytest.raises(pc.TooLargeError, match="container"):
        pc.ops.kernel_matrix(rows)
    container(tmp_path, membership, {file: "max\n"})
    assert len(pc.ops.kernel_matrix(rows)) == 4200


@pytest.mark.parametrize(("theirs", "ours", "used"), [(1, 3, 1), (2, 3, 2), (2, 1, 1)])
def test_blas_never_gets_more_threads_than_it_was_allowed(monkeypatch, theirs, ours, used):
    def blas_threads():
        return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}

    eigen.largest_eigenpairs(np.eye(4), 2)
    if not blas_threads():
        pytest.skip("this BLAS has no thread control")
    seen, core_for = [], eigen.core_for
    monkeypatch.setattr(eigen, "core_for", lambda t: seen.append(blas_threads()) or core_for(t))
    monkeypatch.setattr(eigen, "get_threads", lambda: ours)
    monkeypatch.setattr(eigen, "_THREADED_SIZE", 0)
    with threadpool_limits(theirs):
        eigen.largest_eigenpairs(np.eye(4), 2)
        assert (seen, blas_threads()) == ([{used}], {theirs})
