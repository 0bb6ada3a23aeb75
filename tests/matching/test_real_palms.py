"""Samples of the real databases. scripts/measure_accuracy.py measures them whole."""

import numpy as np
import pytest

import palmcore as pc
from palmcore.datasets import load_dataset


def encoded(dataset):
    results = pc.encode_batch(dataset.paths, cropped=dataset.cropped)
    return np.array(results), np.array([isinstance(result, pc.Template) for result in results])


@pytest.mark.parametrize(("folder", "step"), [("polyu1", 1), ("tongji-roi", 10)])
def test_no_image_is_refused_and_sessions_are_told_apart(data_dir, folder, step):
    dataset = load_dataset(data_dir / folder)
    templates, acquired = encoded(dataset)
    assert acquired.all()
    first, second = (np.flatnonzero(dataset.sessions == session)[::step] for session in (1, 2))
    scores = pc.compare_all(templates[second], templates[first])
    same = dataset.labels[second, None] == dataset.labels[first]
    assert scores[same].min() > scores[~same].max()
    assert np.mean(scores[same] >= 6) >= 0.99
    for promise in (1, 2, 3, 4, 6):
        assert np.mean(scores[~same] >= promise) <= 10**-promise


def test_the_gate_passes_iitd(data_dir):
    assert encoded(load_dataset(data_dir / "iitd-roi"))[1].mean() >= 0.99
