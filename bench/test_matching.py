"""The encoder and the matcher. No library does their jobs, so they are set against the machine."""

from functools import partial

import pytest

import palmcore as pc
from bench.data import tongji

IMAGES_PER_PALM = 10
# The folded filters have four even parts and two odd ones, on the fine grid and on the coarse.
FILTERING = "int16 multiply-adds", 64**2 * (4 * 10**2 + 2 * 9**2) + 32**2 * (4 * 8**2 + 2 * 7**2)
# The least that a pair needs: the blocks' correlations, at two places to a byte; the votes of 9
# upright and 15 turned poses; and one correlation of the fine grids.
BYTES_PER_PAIR = 320 * 32 * 32 // 2 + (9 * 24 + 15 * 16) * 32 * 16 + 1024 * 64
ADDITIONS = "bytes added from the first cache", BYTES_PER_PAIR
one_thread = pytest.mark.parametrize("threads", [1], indirect=True)


@pytest.fixture(scope="module")
def sessions(data_dir):
    crops = tongji(data_dir)
    return [pc.encode_batch(part.images, cropped=True) for part in (crops.probes, crops.enrolled)]


def test_encode_batch(race, threads, data_dir):
    crops = list(tongji(data_dir).images[::30])
    encode = partial(pc.encode_batch, crops, cropped=True)
    race("encode_batch of crops", encode, limit=FILTERING, items=len(crops))


@one_thread
def test_encode_one(race, data_dir):
    crops = list(tongji(data_dir).images[::120])
    race(
        "encode of a crop",
        lambda: [pc.encode(crop, cropped=True) for crop in crops],
        limit=FILTERING,
        items=len(crops),
    )


@pytest.mark.parametrize(("rows", "columns"), [(30, 1000), (1, 3000)])
def test_compare_all(race, threads, sessions, rows, columns):
    """One pair in 300 is of one palm."""
    probes, references = sessions[0][:: 3000 // rows], sessions[1][:: 3000 // columns]
    compare = partial(pc.compare_all, probes, references)
    race(f"compare_all {rows}x{columns}, per pair", compare, limit=ADDITIONS, items=rows * columns)


@one_thread
@pytest.mark.parametrize(("kind", "palms_apart"), [("one palm", 0), ("strangers", 7)])
def test_true_pairs_beside_strangers(race, sessions, kind, palms_apart):
    def images(session, palm):
        return sessions[session][palm * IMAGES_PER_PALM : (palm + 1) * IMAGES_PER_PALM]

    blocks = [(images(0, palm), images(1, palm + palms_apart)) for palm in range(0, 280, 28)]
    race(
        f"compare_all 10x10, per pair of {kind}",
        lambda: [pc.compare_all(*block) for block in blocks],
        items=len(blocks) * IMAGES_PER_PALM**2,
    )


@one_thread
@pytest.mark.parametrize(("kind", "palms_apart"), [("one palm", 0), ("strangers", 7)])
def test_compare_stored(race, sessions, kind, palms_apart):
    pairs = [
        (sessions[0][at].to_bytes(), sessions[1][at + palms_apart * IMAGES_PER_PALM].to_bytes())
        for at in range(0, 2800, 70)
    ]
    race(
        f"compare of two stored templates of {kind}",
        lambda: [pc.compare(*pair) for pair in pairs],
        items=len(pairs),
    )
