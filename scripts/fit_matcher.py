"""Derive the constants of cpp/matching/fitted.hpp and weights.hpp. Rebuild after each step.

Usage: python scripts/fit_matcher.py chance DATA_FOLDER
       python scripts/fit_matcher.py proof DATA_FOLDER [SHARE]

It needs PyTorch. Only the first half of each database is fitted, with synthetic palms. The second
step takes about three hours on one core, and a SHARE such as 0.01 gives a quick trial. A rerun
gives other weights, so check them with tests/matching, bench.marked_strangers and
measure_accuracy.py. Run fit_calibration.py after the first step.
"""

import re
import sys
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from pairs import all_pairs
from scenes import Source, sources
from spoiling import Camera
from training import train

from palmcore.ops.matching import SIGN_BYTES, encode_crop, similarities

HEADERS = Path(__file__).parents[1] / "cpp" / "matching"

Constants = dict[str, NDArray[np.number]]


def fit_chance(all_sources: list[Source]) -> Constants:
    """Predict each palm's agreement with its most alike strangers from its own measures."""
    rng, measures, reached = np.random.default_rng(0), [], []
    for source in all_sources[1:]:
        for _ in range(25):
            camera = Camera.random(rng, marked=False)
            crops = [camera.capture(rng, palm[0].image, palm[0].mask) for palm in source.palms]
            codes, qualities = zip(*(encode_crop(c.image, c.mask) for c in crops), strict=True)
            signs = [code[:SIGN_BYTES] for code in codes]  # These are not discounted.
            found = similarities(signs, signs, proven=False)
            np.fill_diagonal(found, np.nan)
            reached += np.nanquantile(found, 0.98, axis=1).tolist()
            measures += [(1, quality.smoothness, quality.drift) for quality in qualities]
    weights = np.linalg.lstsq(measures, reached)[0]
    return {"kChance": weights / np.quantile(np.dot(measures, weights), 0.3)}


def write(header: Path, constants: Constants) -> None:
    text = header.read_text()
    for name, values in constants.items():
        shape = "".join(f"[{size}]" for size in values.shape)
        style = "d" if values.dtype.kind == "i" else ".5g"
        rows = ["{" + ",".join(f"{x:{style}}" for x in row) + "}" for row in np.atleast_2d(values)]
        body = rows[0] if values.ndim == 1 else "{\n" + ",\n".join(rows) + "}"
        text = re.sub(rf"{name}\[[^;]*", f"{name}{shape} = {body}", text)
    header.write_text(text)


def main(step: str, data: str, share: str = "1") -> None:
    all_sources = sources(Path(data))
    if step == "chance":
        write(HEADERS / "fitted.hpp", fit_chance(all_sources))
    else:
        network = train(all_pairs(all_sources, float(share)), float(share))
        write(HEADERS / "weights.hpp", network.constants())


if __name__ == "__main__":
    main(*sys.argv[1:])
