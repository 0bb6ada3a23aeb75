"""Li, Wang and Zhang: directional representation, PCA and sparse representation."""

from time import perf_counter

import numpy as np
from sklearn.base import clone

from palmcore.datasets import Dataset
from palmcore.evaluation.acquisition import Crops
from palmcore.evaluation.papers import published
from palmcore.evaluation.papers.reproduction import Cell, Relit, Reproduction, Sweep, Table
from palmcore.evaluation.papers.trials import Trial
from palmcore.evaluation.protocols import Split, by_session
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
# Other readings of the paper.
READINGS = {
    "PCA, standardised crops": Pixels(),
    "Directional, literal filters": Directional(zero_mean=False),
    "Directional, fingers up": Directional(turn=False),
    "Directional, dark lines, circular": Directional(polarity="dark", coding="circular"),
}


def on_polyu1(results: Reproduction, crops: Crops, progress: Progress) -> None:
    """Add Table 1, Figure 5, Figure 2 with a table of what it shows, and other readings."""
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
    results.tables["li-readings"] = _other_readings(results.dataset, crops, split)
    results.tables["li-lighting"], results.figures["li-figure-2"] = _lighting(
        results.dataset, crops
    )
    points = {name: {length: rate} for name, (rate, _) in published.LI_1.items()}
    results.figures["li-figure-5"] = Sweep(f"{PAPER}, Figure 5", curves, points)


def _other_readings(dataset: Dataset, crops: Crops, split: Split) -> Table:
    rows = {}
    for name, transform in READINGS.items():
        features = clone(transform).fit_transform(crops.images)
        trial = Trial(crops, dataset.labels, features, PCA(published.LI_1_LENGTH), split)
        rows[name] = [Cell(trial.rank1(classifier)) for classifier in CLASSIFIERS.values()]
    literal = orientation_map(crops.images[crops.acquired], zero_mean=False)
    shares = np.bincount(literal.ravel(), minlength=2) / literal.size
    first, second = sorted(np.argsort(shares)[-2:])
    return Table(
        f"{PAPER}: rank-1 of Table 1 under other readings",
        list(CLASSIFIERS),
        rows,
        f"The literal filters give index {first} or {second} to "
        f"{shares[first] + shares[second]:.1%} of pixels.",
    )


def _lighting(dataset: Dataset, crops: Crops) -> tuple[Table, Relit]:
    """Compare real captures. The light differs between capture sessions, and little within one."""
    assert dataset.sessions is not None
    images, labels, sessions = (
        each[crops.acquired] for each in (crops.images, dataset.labels, dataset.sessions)
    )
    maps, brightness = orientation_map(images), images.mean((1, 2))
    same, together = labels[:, None] == labels, sessions[:, None] == sessions
    # Strangers are so many that each image meets only the one half of the database away.
    strangers = np.roll(np.eye(len(labels), dtype=np.bool_), len(labels) // 2, 1) & ~same
    kinds = {
        "One palm, one capture session": np.triu(same & together, 1),
        "One palm, two capture sessions": np.triu(same & ~together),
        "Two palms": strangers,
    }
    rows = {
        name: [Cell(float(np.mean([np.mean(maps[a] == maps[b]) for a, b in np.argwhere(pairs)])))]
        for name, pairs in kinds.items()
        if pairs.any()
    }
    # Show the two captures of one palm whose light differs most, and a stranger.
    change = np.where(same & ~together, brightness[:, None] - brightness, -np.inf)
    bright, dark = np.unravel_index(change.argmax(), change.shape)
    shown = {"A palm, brightly lit": bright, "The same, dimly lit": dark}
    shown["Another palm"] = np.argmin(same[bright])
    panels = {
        name
        + f"\n{np.mean(maps[i] == maps[bright]):.0%} agree with the first" * int(i != bright): (
            images[i],
            maps[i],
        )
        for name, i in shown.items()
    }
    title = f"{PAPER}, Figure 2"
    table = Table(f"{title}: pixels whose direction agrees between captures", ["Agree"], rows)
    return table, Relit(title, panels)
