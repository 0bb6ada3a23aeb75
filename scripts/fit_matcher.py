"""Derive the constants of cpp/matching/fitted.hpp. Rebuild after each step.

Usage: python scripts/fit_matcher.py chance DATA_FOLDER
       python scripts/fit_matcher.py proof DATA_FOLDER

Only the first half of each database is fitted, with synthetic palms. The second step takes about
twenty minutes on one core. A rerun gives other weights of like quality, so check them with
tests/matching and measure_accuracy.py. Run fit_calibration.py after the first step.
"""

import re
import sys
from pathlib import Path

import numpy as np
from network import activations, train
from numpy.typing import NDArray
from spoiling import Camera

from examples import Source, clean_rows, scene, scene_rows, sources
from palmcore.ops.matching import SIGN_BYTES, encode_crop, similarities

HEADER = Path(__file__).parents[1] / "cpp" / "matching" / "fitted.hpp"
SCENES, PLAIN_SCENES = 17_000, 13_000
KEPT_OUT = 12  # one scene in this many
# Each source's clean pairs are repeated to this many times the root of their number.
CLEAN_WEIGHT = 250

Constants = dict[str, NDArray[np.float64]]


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


def fit_proof(all_sources: list[Source]) -> Constants:
    """Train on most scenes, and print what each demand for proof does on the others."""
    scenes = [
        scene_rows(np.random.default_rng(seed), *scene(all_sources, seed, seed >= PLAIN_SCENES))
        for seed in range(SCENES)
    ]
    scenes = [np.array(rows) for rows in scenes if rows]
    parts = [rows for number, rows in enumerate(scenes) if number % KEPT_OUT]
    rng = np.random.default_rng(0)
    for rows in (np.array(clean_rows(rng, source)) for source in all_sources):
        parts.append(np.resize(rows, (int(CLEAN_WEIGHT * len(rows) ** 0.5), rows.shape[1])))
    table = np.vstack(parts)
    layers = train(table[:, 1:], table[:, 0])

    check = np.vstack(scenes[::KEPT_OUT])
    same, odds = check[:, 0] == 1, activations(layers, check[:, 1:])[-1][:, 0]
    for least in np.arange(0, 5, 0.5):
        true, false = np.mean(odds[same] > least), np.mean(odds[~same] > least)
        print(f"proof {least}: {true:.1%} of true pairs pass, and {false:.2%} of alike strangers")
    return dict(zip(["kFirstLayer", "kSecondLayer", "kLastLayer"], layers, strict=True))


def write(constants: Constants) -> None:
    text = HEADER.read_text()
    for name, values in constants.items():
        shape = "".join(f"[{size}]" for size in values.shape)
        rows = ["{" + ",".join(f"{x:.4f}" for x in row) + "}" for row in np.atleast_2d(values)]
        body = rows[0] if values.ndim == 1 else "{\n" + ",\n".join(rows) + "}"
        text = re.sub(rf"{name}\[[^;]*", f"{name}{shape} = {body}", text)
    HEADER.write_text(text)


def main(step: str, data: Path) -> None:
    all_sources = sources(data)
    write(fit_chance(all_sources) if step == "chance" else fit_proof(all_sources))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
