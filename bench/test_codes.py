"""The classic codes against the same codes on OpenCV, scipy.fft and bit-packed NumPy."""

import cv2
import numpy as np
import pytest

from bench.code_peers import comparer, encoders
from bench.data import tongji
from palmcore.codes import NAMES, Code
from palmcore.ops.runtime import map_in_threads

every_code = pytest.mark.parametrize("name", NAMES)


def spread(function, items):
    return list(map_in_threads(function, list(items)))


@every_code
@pytest.mark.parametrize("count", [1, 32], ids=["one", "many"])
def test_encode(race, data_dir, name, count):
    code, crops, peers = Code(name), tongji(data_dir).images[:count], encoders(name)
    planes = code.planes(code.encode(crops[0])).ravel()
    for peer in peers.values():
        assert np.mean(np.unpackbits(peer(crops[0])) == planes) > 0.99
    cv2.setNumThreads(1)
    race(
        f"Encoding {count} as {name}",
        (lambda: code.encode(crops[0])) if count == 1 else (lambda: code.encode_batch(crops)),
        {title: lambda peer=peer: spread(peer, crops) for title, peer in peers.items()},
        target=10,
        items=count,
        rounds=2,
    )


@every_code
@pytest.mark.parametrize("size", ["one", "many"])
def test_compare(race, data_dir, name, size):
    code = Code(name)
    rows, columns = (1, 1) if size == "one" else (4, 128) if name == "don" else (16, 1024)
    templates = code.encode_batch(tongji(data_dir).images[: rows + columns])
    probes, references = np.split(templates, [rows])
    planes = np.array([code.planes(template) for template in templates])
    peer = comparer(name, *np.split(planes, [rows]), code.shift)
    assert np.allclose(peer(0), code.compare_all(probes[:1], references), atol=1e-5)
    race(
        f"Comparing {rows}x{columns} as {name}",
        (lambda: code.compare(*templates))
        if size == "one"
        else (lambda: code.compare_all(probes, references)),
        {"NumPy": lambda: spread(peer, range(rows))},
        target=20,
        items=rows * columns,
        rounds=2,
    )
