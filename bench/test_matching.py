"""The orientation map, the encoder and the matcher."""

import ctypes
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
import scipy.fft

import palmcore as pc
from bench.data import polyu, tongji
from tests.filters import anisotropic_bank

FINE_BANK = anisotropic_bank(2, 7, 19, 6).astype(np.float32)
SWEEP_FLAGS = {
    "avx512icl": ["-march=icelake-server", "-mprefer-vector-width=512"],
    "avx512": ["-march=skylake-avx512", "-mprefer-vector-width=512"],
    "avx2": ["-march=haswell"],
    "baseline": ["-march=x86-64-v2"],
    "neon": [],
}


def spread(function, items, threads):
    """Give a peer's threads whole images, which suits it better than splitting each call."""
    if threads == 1 or len(items) == 1:
        return list(map(function, items))
    with ThreadPoolExecutor(threads) as pool:
        return list(pool.map(function, items))


def first_least(responses):
    """argmin over the first axis; NumPy's own transposes the array and is slower."""
    least, winners = responses[0].copy(), np.zeros(responses[0].shape, np.uint8)
    for index in range(1, len(responses)):
        better = (responses[index] < least).view(np.uint8)
        np.maximum(winners, better * np.uint8(index), out=winners)
        np.minimum(least, responses[index], out=least)
    return winners


def orientation_peers(shape):
    bank = anisotropic_bank().astype(np.float32)
    padded = [scipy.fft.next_fast_len(side + 24, real=True) for side in shape]
    spectra = scipy.fft.rfft2(bank, padded)

    def by_fft(image):
        pixels = np.pad(image.astype(np.float32), 12, "reflect")
        full = scipy.fft.irfft2(scipy.fft.rfft2(pixels, padded) * spectra, padded, overwrite_x=True)
        return first_least(full[:, 24 : 24 + shape[0], 24 : 24 + shape[1]])

    def by_opencv(image):
        pixels = image.astype(np.float32)
        return first_least([cv2.filter2D(pixels, -1, kernel) for kernel in bank])

    return {"scipy.fft": by_fft, "cv2.filter2D": by_opencv}


ORIENTATION_INPUTS = {
    "128x128": lambda crops: crops[:30],
    "one 128x128": lambda crops: crops[:1],
    "128x128 float32 in 0-1": lambda crops: crops[:30] / np.float32(255),
    "strided 101x77 float64": lambda crops: (crops[:30] / 255)[:, :77, :101].transpose(0, 2, 1),
    "one 1280x1280": lambda crops: np.block([list(crops[i::30]) for i in range(10)])[
        None, :, :1280
    ],
}


@pytest.mark.parametrize("name", ORIENTATION_INPUTS)
def test_orientation_map(race, threads, data_dir, name):
    images = ORIENTATION_INPUTS[name](polyu(data_dir).images[300:])
    peers = orientation_peers(images.shape[1:])
    ours = pc.ops.orientation_map(images[-1])
    for peer in peers.values():
        assert np.mean((ours == peer(images[-1]))[1:-1, 1:-1]) > 0.99
    race(
        f"Orientation map, {name}",
        lambda: pc.ops.orientation_map(images),
        {label: lambda peer=peer: spread(peer, images, threads) for label, peer in peers.items()},
        target=(8 if "avx512" in pc.ops.get_isa() else 3) if name == "128x128" else 1,
        items=len(images),
    )


def opencv_filtering(crops, threads=1):
    """The six fine filters alone, with no coarse grid, masks or quality gate.

    OpenCV picks its method by the pixels' type and the kernel's size, so each is tried.
    """

    def peer(dtype, bank):
        def apply(crop):
            pixels = crop.astype(dtype, copy=False)
            return [cv2.filter2D(pixels, cv2.CV_32F, kernel) for kernel in bank]

        return lambda: spread(apply, crops, threads)

    banks = FINE_BANK, np.pad(FINE_BANK, [(0, 0), (3, 3), (3, 3)])
    return {
        f"cv2.filter2D ({dtype}, {bank.shape[1]} taps)": peer(dtype, bank)
        for dtype in ("uint8", "float32")
        for bank in banks
    }


def test_encode_batch(race, threads, data_dir):
    crops = list(tongji(data_dir).images[::30])
    race(
        "encode_batch of crops",
        lambda: pc.encode_batch(crops, cropped=True),
        opencv_filtering(crops, threads),
        target=1,
        items=len(crops),
    )


@pytest.mark.parametrize("threads", [1], indirect=True)
def test_encode_one(race, data_dir):
    crops = list(tongji(data_dir).images[::120])
    race(
        "encode of a crop",
        lambda: [pc.encode(crop, cropped=True) for crop in crops],
        opencv_filtering(crops),
        target=10,
        items=len(crops),
    )


@pytest.fixture(scope="module")
def sweep(tmp_path_factory):
    library = tmp_path_factory.mktemp("sweep") / "sweep.so"
    source, compiler = Path(__file__).with_name("sweep.cpp"), os.environ.get("CXX", "c++")
    flags = ["-O3", "-shared", "-fPIC", *SWEEP_FLAGS[pc.ops.get_isa()]]
    subprocess.run([compiler, *flags, source, "-o", library], check=True)
    function = ctypes.CDLL(library).sweep
    words = np.random.default_rng(0).integers(0, 2**63, 96 * 4000, np.uint64)
    aligned = words[-words.ctypes.data % 64 // 8 :]

    def run(count):
        distances = np.empty(count, np.uint64)
        pointers = (ctypes.c_void_p(array.ctypes.data) for array in (aligned, aligned[96 * 289 :]))
        function(*pointers, ctypes.c_size_t(count), ctypes.c_void_p(distances.ctypes.data))

    return run


@pytest.fixture(scope="module")
def sessions(data_dir):
    crops = tongji(data_dir)
    return [pc.encode_batch(part.images, cropped=True) for part in (crops.probes, crops.enrolled)]


@pytest.mark.parametrize(("rows", "columns"), [(30, 1000), (1, 3000)])
def test_compare_all(race, threads, sessions, sweep, rows, columns):
    probes, references = sessions[0][:: 3000 // rows], sessions[1][:: 3000 // columns]
    blocks = [columns // threads] * (rows * threads)
    race(
        f"compare_all {rows}x{columns}, a pair",
        lambda: pc.compare_all(probes, references),
        {"a bare popcount sweep": lambda: spread(sweep, blocks, threads)},
        target=0.25 if rows > 1 else None,
        items=rows * columns,
    )


@pytest.mark.parametrize("threads", [1], indirect=True)
def test_compare_stored(race, data_dir, sessions):
    stored, crops = [session[0].to_bytes() for session in sessions], tongji(data_dir).images[:2]
    race(
        "compare of two stored templates, beside filtering two crops",
        lambda: pc.compare(*map(pc.Template.from_bytes, stored)),
        opencv_filtering(crops),
        target=1,
    )
