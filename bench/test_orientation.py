"""The orientation map of Li, Wang and Zhang."""

import numpy as np
import pytest

import palmcore as pc
from bench import direction_peers
from bench.data import polyu
from palmcore.ops.runtime import map_in_threads

INPUTS = {
    "128x128": lambda crops: crops[:30],
    "one 128x128": lambda crops: crops[:1],
    "128x128 float32 in 0-1": lambda crops: crops[:30] / np.float32(255),
    "strided 101x77 float64": lambda crops: (crops[:30] / 255)[:, :77, :101].transpose(0, 2, 1),
    "one 1280x1280": lambda crops: np.block([list(crops[i::30]) for i in range(10)])[None],
}


@pytest.mark.parametrize("name", INPUTS)
def test_orientation_map(race, data_dir, name):
    images = INPUTS[name](polyu(data_dir).images[300:])
    ours = pc.ops.orientation_map(images[-1])

    def peer(prepare):
        directions = prepare(*images.shape[1:])
        assert np.mean((ours == directions(images[-1]))[1:-1, 1:-1]) > 0.99
        return lambda: list(map_in_threads(directions, images))

    race(
        f"Orientation map, {name}",
        lambda: pc.ops.orientation_map(images),
        {
            "cv2.dft": peer(direction_peers.by_opencv),
            "NumPy": peer(direction_peers.by_matrix_products),
        },
        usual={"scipy.fft": peer(direction_peers.by_scipy)},
        items=len(images),
    )
