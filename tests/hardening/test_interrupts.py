"""Ctrl-C stops a long call within a second. Time is CPU time, which a busy machine leaves alone."""

import _thread
import gc
import threading
import time

import numpy as np
import pytest

import palmcore as pc
from palmcore import ops
from palmcore.datasets import synthetic_crop
from palmcore.ops import eigen, products
from tests.hardening.calls import core_calls, result_of

THREADS = 2


def rows(count, width):
    """Overlapping windows on one line of noise: a large matrix in little memory."""
    line = np.random.default_rng(width).normal(size=count + width - 1)
    return np.lib.stride_tricks.sliding_window_view(line, width)


def images(count, side):
    return np.broadcast_to(rows(side, side), (count, side, side))


def templates(count):
    return [pc.encode(synthetic_crop(palm), cropped=True) for palm in range(2)] * (count // 2)


def symmetric(order):
    noise = np.random.default_rng(0).normal(size=(order, order))
    return noise + noise.T


# Each would run for many seconds.
LONG_CALLS = {
    "many images": lambda: ops.orientation_map(images(30_000, 128)),
    "one large image": lambda: ops.orientation_map(rows(5000, 5000), size=101, angles=60),
    "kernel_matrix": lambda: ops.kernel_matrix(rows(4000, 60_000), rows(4001, 60_000)),
    "inner_products": lambda: products.inner_products(rows(6000, 60_000)),
    "separable": lambda: ops.separable_transform(images(50_000, 1000), *[rows(8, 1000)] * 2),
    "wed_nearest": lambda: ops.wed_nearest(rows(10**5, 100), rows(10**5, 100), np.ones(100)),
    "wed_distances": lambda: ops.wed_distances(*[rows(5000, 30_000)] * 2, np.ones(30_000)),
    "lasso": lambda: ops.lasso(symmetric(1000), rows(5000, 1000), 0.01),
    "basis_pursuit": lambda: ops.basis_pursuit(symmetric(1500)[:, :700], rows(5000, 700)),
    "eigenpairs": lambda: eigen.largest_eigenpairs(symmetric(4000), 4000),
    "encode_batch": lambda: pc.encode_batch([synthetic_crop(0)] * 10**6, cropped=True),
    "compare_all": lambda: pc.compare_all(templates(4000), templates(4000)),
}


@pytest.fixture(autouse=True)
def pool():
    before = pc.get_threads()
    pc.set_threads(THREADS)
    yield
    pc.set_threads(before)


@pytest.mark.parametrize("name", LONG_CALLS)
def test_ctrl_c_stops_a_long_call_and_leaves_the_core_sound(name):
    def press_ctrl_c():
        while time.process_time() < due:
            if returned.wait(0.01):
                return
        _thread.interrupt_main()

    before = [result_of(name) for name in core_calls()]
    gc.collect()  # Python drops an interrupt that lands in the finaliser of another test's garbage.
    due, returned = time.process_time() + 0.8, threading.Event()
    threading.Thread(target=press_ctrl_c).start()
    with pytest.raises(KeyboardInterrupt):
        try:
            LONG_CALLS[name]()
        finally:
            returned.set()
    assert time.process_time() - due < THREADS
    assert [result_of(name) for name in core_calls()] == before
