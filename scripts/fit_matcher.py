"""Derive the constants of cpp/matching/fitted.hpp. Rebuild after each step.

Usage: python scripts/fit_matcher.py chance DATA_FOLDER
       python scripts/fit_matcher.py proof DATA_FOLDER

Only the first half of each database is fitted, with synthetic palms. The second step takes about
twenty minutes on one core. Run fit_calibration.py afterwards.
"""

import re
import sys
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from spoiling import Camera

from examples import Rows, Source, clean_rows, scene, scene_rows, sources
from palmcore.ops.matching import SIGN_BYTES, encode_crop, similarities

HEADER = Path(__file__).parents[1] / "cpp" / "matching" / "fitted.hpp"
SCENES, PLAIN_SCENES = 17_000, 13_000
HIDDEN_UNITS, EPOCHS = (64, 24), 24
# Added to the standardised evidence, so that the network does not lean on fine distinctions.
NOISE = 0.12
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


def examples(all_sources: list[Source]) -> tuple[Rows, list[Rows]]:
    marked = []
    for seed in range(SCENES):
        marked += scene_rows(
            np.random.default_rng(seed), *scene(all_sources, seed, seed >= PLAIN_SCENES)
        )
    rng = np.random.default_rng(0)
    return marked, [clean_rows(rng, source) for source in all_sources]


def fit_proof(marked: Rows, clean: list[Rows]) -> Constants:
    width = len(marked[0])
    repeated = [np.resize(rows, (int(CLEAN_WEIGHT * len(rows) ** 0.5), width)) for rows in clean]
    table = np.vstack([marked, *repeated])
    same, values = table[:, 0], table[:, 1:]
    mean, deviation = values.mean(axis=0, dtype=float), values.std(axis=0, dtype=float)
    values = np.float32((values - mean) / deviation)
    rng = np.random.default_rng(0)
    network = MLPClassifier(HIDDEN_UNITS, alpha=0.01, batch_size=512, max_iter=1, warm_start=True)
    warnings.simplefilter("ignore", ConvergenceWarning)
    for epoch, rate in enumerate(np.linspace(4e-3, 5e-5, EPOCHS)):
        noise = NOISE * rng.standard_normal(values.shape, np.float32)
        network.set_params(learning_rate_init=rate, random_state=epoch).fit(values + noise, same)
    pairs = zip(network.coefs_, network.intercepts_, strict=True)
    layers = [np.vstack(pair, dtype=float) for pair in pairs]
    layers[0][:-1] /= deviation[:, None]
    layers[0][-1] -= mean @ layers[0][:-1]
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
    write(fit_chance(all_sources) if step == "chance" else fit_proof(*examples(all_sources)))


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
