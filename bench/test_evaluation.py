"""Metrics against hand-written NumPy, and the loading of datasets against plain code."""

import re

import cv2
import numpy as np
import pytest
from PIL import Image
from pyeer import eer_stats
from sklearn.metrics import roc_curve, top_k_accuracy_score

from palmcore.datasets import load_dataset
from palmcore.evaluation import ErrorRates, Scores
from palmcore.images import read_image

pytestmark = pytest.mark.parametrize("threads", [1], indirect=True)


def score_matrix(probes, references, palms, dtype):
    rows, columns = np.arange(probes) * palms // probes, np.arange(references) * palms // references
    matrix = np.random.default_rng(0).standard_normal((probes, references), dtype)
    matrix[rows[:, None] == columns] += 4
    return matrix, rows, columns


def numpy_eer(genuine, impostor):
    """Read both rates at each genuine score. It is near the rule of FVC2000, and checks nothing."""
    genuine, impostor = np.sort(genuine), np.sort(impostor)
    far = 1 - impostor.searchsorted(genuine) / len(impostor)
    frr = np.arange(len(genuine)) / len(genuine)
    at = np.argmin(np.abs(far - frr))
    return (far[at] + frr[at]) / 2


def sklearn_eer(truth, scores):
    fpr, tpr, _ = roc_curve(truth, scores)
    at = np.argmin(np.abs(1 - tpr - fpr))
    return (fpr[at] + 1 - tpr[at]) / 2


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("side", [31, 301])
def test_eer_of_two_lists(race, side, dtype):
    matrix, rows, columns = score_matrix(side, side, side // 3, dtype)
    truth = rows[:, None] == columns
    genuine, impostor = matrix[truth], matrix[~truth]

    def pyeer():
        return eer_stats.get_eer_values(*eer_stats.calculate_roc(genuine, impostor)[1:])[-1]

    assert ErrorRates(genuine, impostor).eer == pyeer()
    race(
        f"EER, {matrix.size:,} scores, {matrix.dtype}",
        lambda: ErrorRates(genuine, impostor).eer,
        {"NumPy sort": lambda: numpy_eer(genuine, impostor)},
        usual={"pyeer": pyeer, "scikit-learn": lambda: sklearn_eer(truth.ravel(), matrix.ravel())},
        target=1,
    )


def test_eer_of_a_matrix(race):
    matrix, rows, columns = score_matrix(1500, 1500, 150, np.float32)

    def by_numpy():
        truth = rows[:, None] == columns
        return numpy_eer(matrix[truth], matrix[~truth])

    assert Scores(matrix, rows, columns).rates().eer == pytest.approx(by_numpy(), abs=1e-3)
    race(
        "EER, 1500x1500 matrix and labels",
        lambda: Scores(matrix, rows, columns).rates().eer,
        {"NumPy sort": by_numpy},
        usual={
            "scikit-learn": lambda: sklearn_eer((rows[:, None] == columns).ravel(), matrix.ravel())
        },
        target=1,
        rounds=2,
    )


@pytest.mark.parametrize(("side", "palms"), [(300, 100), (3000, 300)])
def test_cmc(race, side, palms):
    matrix, rows, columns = score_matrix(side, side, palms, np.float32)

    def best():
        return np.maximum.reduceat(matrix, np.flatnonzero(np.diff(columns, prepend=-1)), 1)

    def numpy_cmc():
        scores = best()
        ahead = (scores > scores[np.arange(side), rows, None]).sum(1)
        return np.bincount(ahead, minlength=palms).cumsum() / side

    assert Scores(matrix, rows, columns).cmc() == pytest.approx(numpy_cmc())
    race(
        f"CMC, {side}x{side} matrix",
        lambda: Scores(matrix, rows, columns).cmc(),
        {"NumPy": numpy_cmc},
        usual={"scikit-learn": lambda: top_k_accuracy_score(rows, best(), k=5)},
        target=1,
    )


@pytest.mark.parametrize(("folder", "pattern"), [("polyu1", "*.bmp"), ("tongji-roi", "*/*.png")])
def test_load_dataset(race, data_dir, folder, pattern):
    def plain():
        paths = sorted((data_dir / folder).glob(pattern))
        return paths, np.array([[int(n) for n in re.findall(r"\d+", p.stem)] for p in paths])

    race(
        f"Listing and labelling {folder}",
        lambda: load_dataset(data_dir / folder, cropped=folder != "polyu1"),
        {"pathlib and re": plain},
        target=1,
    )


@pytest.mark.parametrize(
    ("form", "folder"), [("PNG", "tongji-roi"), ("BMP", "iitd-roi"), ("JPEG", "nir-roi")]
)
def test_read_a_crop(race, data_dir, form, folder):
    paths = list(map(str, load_dataset(data_dir / folder).paths[:300]))

    def ours():
        return [read_image(path).pixels for path in paths]

    def pillow():
        return [np.asarray(Image.open(path)) for path in paths]

    assert np.array_equal(ours(), pillow())
    race(
        f"Reading a {form} crop",
        ours,
        {"cv2.imread": lambda: [cv2.imread(path, cv2.IMREAD_GRAYSCALE) for path in paths]},
        usual={"Pillow": pillow},
        target=1,
        items=len(paths),
    )
