"""Li, Wang and Zhang: directional representation, PCA and sparse representation."""

from time import perf_counter

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from palmcore.evaluation.acquisition import Crops
from palmcore.evaluation.papers import published
from palmcore.evaluation.papers.results import Cell, Relit, Reproduction, Sweep, Table
from palmcore.evaluation.papers.trials import Trial
from palmcore.evaluation.protocols import by_session
from palmcore.methods import PCA, SRC, Directional, Gabor, NearestNeighbor, Pixels
from palmcore.ops import orientation_map
from palmcore.progress import Progress

PAPER = "Li, Wang and Zhang"
LENGTHS = range(5, 146, 5)
# Unlike Ekinci and Aykut, this paper does not standardise its crops.
REPRESENTATIONS = {
    "PCA": Pixels(standardize=False),
    "Gabor": Gabor(standardize=False),
    "Directional": Directional(),
}
CLASSIFIERS = {"NN": NearestNeighbor(), "CS": SRC(form="denoising")}
# Gain and offset. None of them clips.
LIGHTS = {"Dark": (0.5, 0), "Bright": (0.5, 127), "Faint": (0.25, 100)}


def on_polyu1(results: Reproduction, crops: Crops, progress: Progress) -> None:
    """Add Table 1, Figure 5, and Figure 2 with a table of what it shows."""
    split, length = by_session(results.dataset).splits[0], published.LI_1_LENGTH
    rows, curves = {}, {}
    for representation, transform in REPRESENTATIONS.items():
        start = perf_counter()
        features = clone(transform).fit_transform(crops.images)
        trial = Trial(crops, results.dataset.labels, features, PCA(max(LENGTHS)), split)
        shared = perf_counter() - start
        for kind, classifier in CLASSIFIERS.items():
            name, start = f"{representation}+{kind}", perf_counter()
            rate = trial.rank1(classifier, length)
            seconds = shared + perf_counter() - start
            their_rate, their_seconds = published.LI_1[name]
            rows[name] = [Cell(rate, their_rate), Cell(seconds, their_seconds, unit="seconds")]
            curves[name] = trial.sweep(classifier, LENGTHS)
            progress(PAPER, len(rows), len(published.LI_1))

    results.tables["li-table-1"] = Table(
        f"{PAPER}, Table 1: across capture sessions, {length} features",
        ["Rank-1", "Time"],
        rows,
        f"Our time runs from crops to predictions, with a PCA to {max(LENGTHS)} features. "
        "The paper's is MATLAB's on its own PC.",
    )
    results.tables["li-lighting"], results.figures["li-figure-2"] = _relight(
        crops.images[crops.acquired]
    )
    points = {name: {length: rate} for name, (rate, _) in published.LI_1.items()}
    results.figures["li-figure-5"] = Sweep(f"{PAPER}, Figure 5", curves, points)


def _relight(images: NDArray[np.uint8]) -> tuple[Table, Relit]:
    maps = orientation_map(images)
    rows, panels = {}, {"As captured": (images[0], maps[0])}
    for light, (gain, offset) in LIGHTS.items():
        name = f"{light}: {gain} x + {offset}"
        exact = np.float32(gain) * images + np.float32(offset)
        rounded = np.rint(exact).astype(np.uint8)
        relit = [orientation_map(exact), orientation_map(rounded)]
        rows[name] = [Cell(np.count_nonzero(other == maps) / maps.size) for other in relit]
        panels[name] = rounded[0], relit[1][0]
    title = f"{PAPER}, Figure 2"
    table = Table(
        f"{title}: pixels that keep their direction when brightness and contrast change",
        ["Exact", "Rounded to 8 bits"],
        rows,
    )
    return table, Relit(title, panels)
