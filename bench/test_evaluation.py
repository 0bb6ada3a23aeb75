"""Metrics against pyeer and scikit-learn, and dataset loading against pathlib."""

import re

import numpy as np
import pytest
from PIL import Image
from pyeer import eer_stats
from sklearn.metrics import roc_curve, top_k_accuracy_score

from palmcore.datasets import load_dataset
from palmcore.evaluation import ErrorRates, Scores, load_crops


def score_matrix(probes, references, palms, dtype):
    rows, columns = np.arange(probes) * palms // probes, np.arange(references) * palms // references
    matrix = np.random.default_rng(0).standard_normal((probes, references), dtype)
    matrix[rows[:, None] == columns] += 4
    return matrix, rows, columns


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
        {"pyeer": pyeer, "scikit-learn": lambda: sklearn_eer(truth.ravel(), matrix.ravel())},
        target=1,
    )


def test_eer_of_a_matrix(race):
    matrix, rows, columns = score_matrix(1500, 1500, 150, np.float32)
    race(
        "EER, 1500x1500 matrix and labels",
        lambda: Scores(matrix, rows, columns).rates().eer,
        {"scikit-learn": lambda: sklearn_eer((rows[:, None] == columns).ravel(), matrix.ravel())},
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
        {"NumPy": numpy_cmc, "scikit-learn": lambda: top_k_accuracy_score(rows, best(), k=5)},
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


def test_load_crops(race, data_dir):
    dataset = load_dataset(data_dir / "tongji-roi").subset(slice(500))

    def plain():
        return np.stack([np.asarray(Image.open(path).convert("L")) for path in dataset.paths])

    assert np.array_equal(load_crops(dataset).images, plain())
    race("Reading a PNG crop", lambda: load_crops(dataset), {"Pillow": plain}, target=1, items=500)
