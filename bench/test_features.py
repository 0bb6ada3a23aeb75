"""The DWT, DCT, FFT and Gabor features of real crops, standardising included."""

from functools import partial

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from bench import data, feature_peers
from bench.feature_peers import in_chunks
from palmcore.methods import DCT, DWT, FFT, Gabor

USUAL_CALLS = {
    DWT: ("PyWavelets", feature_peers.pywavelets_subband),
    DCT: ("scipy.fft", feature_peers.scipy_cosines),
    FFT: ("scipy.fft", feature_peers.scipy_magnitudes),
}
INPUTS = {
    "each of 600": lambda crops: crops,
    "each of 600 in float32": lambda crops: crops / np.float32(255),
    "one crop": lambda crops: crops[:1],
}


@pytest.mark.parametrize("name", INPUTS)
@pytest.mark.parametrize("kind", USUAL_CALLS)
def test_low_frequencies(race, data_dir, kind, name):
    crops = INPUTS[name](data.polyu(data_dir).images)
    model = kind().fit(crops)
    products = feature_peers.by_products(model.left_, model.right_)
    kept = model.kept_.ravel() if kind is FFT else slice(None)

    def by_numpy(right_first, size, share):
        values = products(share, right_first, size)
        return feature_peers.fourier_magnitudes(values) if kind is FFT else values

    def peer(function, size):
        def call():
            return in_chunks(function, crops, size) if len(crops) > 1 else function(crops)

        values = call().reshape(len(crops), -1)[:, kept]
        np.testing.assert_allclose(values, model.transform(crops), rtol=0.005, atol=0.02)
        return call

    peers = {
        f"NumPy ({side} first, {size} at a time)": peer(
            partial(by_numpy, side == "rows", size), 150
        )
        for side in ("rows", "columns")
        for size in (8, 16)
    }
    library, call = USUAL_CALLS[kind]
    with threadpool_limits(1):  # The peers' threads take whole chunks.
        race(
            f"{kind.__name__} features, {name}",
            lambda: model.transform(crops),
            peers,
            usual={library: peer(call, 12)},
            target=2 if name == "each of 600" else None,
            items=len(crops),
        )


def test_gabor(race, data_dir):
    crops = data.tongji(data_dir).images[:128]
    model = Gabor().fit(crops)
    products = partial(in_chunks, feature_peers.gabor_by_products(model.left_, model.right_), crops)
    by_scipy = partial(in_chunks, feature_peers.gabor_by_scipy(), crops, 1)
    for values in products(2), by_scipy():
        np.testing.assert_allclose(values, model.transform(crops), atol=0.01)
    with threadpool_limits(1):
        race(
            "Gabor magnitudes",
            lambda: model.transform(crops),
            {f"NumPy ({size} at a time)": partial(products, size) for size in (2, 8)},
            usual={"scipy.fft": by_scipy},
            target=1,
            items=len(crops),
        )
