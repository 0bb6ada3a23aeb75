"""Count the strangers that match under marks of random size and strength.

Usage: python -m bench.marked_strangers DATA_FOLDER [ROUNDS [SEED]]

The proof was fitted on none of these palms, and on other recipes for marks.
"""

import sys
from collections import defaultdict
from collections.abc import Callable
from itertools import compress
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import palmcore as pc
from palmcore.datasets import load_dataset
from palmcore.images import read_image
from tests import marks
from tests.real import THRESHOLD, all_scores

Pixels = NDArray[np.uint8]
MOST_PALMS = 50


def random_marks(rng: np.random.Generator) -> dict[str, Callable[[Pixels], Pixels]]:
    between, whole, seed = rng.uniform, rng.integers, int(rng.integers(1000, 10**9))
    return {
        "Dirt": marks.dirt(between(0.01, 0.08), between(0.7, 4), seed),
        "Dust": marks.dust(between(0.002, 0.02), between(0.1, 0.5), between(0.7, 2.5), seed),
        "Rings": marks.rings(between(0.02, 0.15), between(120, 900)),
        "Dappled light": marks.dapples(between(0.1, 0.5), between(3, 12), seed),
        "Hairs": marks.hairs(between(5, 40), between(0.08, 0.4), int(whole(1, 5)), seed),
        "Fingerprints": marks.smudges(between(0.02, 0.12), between(4, 14), seed),
        "A watermark": marks.watermark(between(0.02, 0.2), between(10, 40)),
        "A stencil": marks.stencil(between(0.08, 0.35), int(whole(15, 60)), int(whole(1, 5)), seed),
    }


def unfitted(folder: Path) -> list[Path]:
    """Return one picture of each palm in the second half of a database."""
    dataset = load_dataset(folder)
    pictures = list(dict(zip(dataset.labels, dataset.paths, strict=True)).values())
    return pictures[len(pictures) // 2 :][:MOST_PALMS]


def pools(data: Path) -> dict[str, list[Pixels]]:
    found = {
        "PolyU-I scans": [read_image(path).pixels for path in unfitted(data / "polyu1")],
        "Tongji": [read_image(path).pixels for path in unfitted(data / "tongji-roi")],
    }
    photos = unfitted(data / "hands/11k") + unfitted(data / "hands/coep")
    found["11k Hands and COEP"] = [pc.extract_roi(path).image for path in photos]
    rooms = sorted((data / "rooms").glob("*.jpg"))
    rooms = list(compress(rooms, (isinstance(t, pc.Template) for t in pc.encode_batch(rooms))))
    return found | {"Rooms": [pc.extract_roi(path).image for path in rooms[:MOST_PALMS]]}


def main(data: Path, rounds: int = 8, seed: int = 0) -> None:
    rng, counts = np.random.default_rng(seed), defaultdict(lambda: np.zeros(2, int))
    for pool, pictures in pools(data).items():
        whole_hands = pool.endswith("scans")
        for _ in range(rounds):
            for name, mark in random_marks(rng).items():
                if whole_hands and name == "A stencil":
                    continue
                scores, _ = all_scores(map(mark, pictures), cropped=not whole_hands)
                matched = scores[np.triu_indices(len(scores), 1)] >= THRESHOLD
                for row in pool, name, "All":
                    counts[row] += matched.sum(), matched.size
    for row, (matched, pairs) in sorted(counts.items()):
        print(f"{row}: {matched} of {pairs:,} pairs of strangers match")


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
