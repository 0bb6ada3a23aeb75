"""Real palms under shared marks and in poor light, none of which the matcher was fitted on.

Run with -s to print the figures of docs/accuracy.md. A refusal counts as a rejection.
"""

import numpy as np
import pytest

import palmcore as pc
from palmcore.datasets import load_dataset
from palmcore.images import read_image
from tests.marks import in_poor_light, jpeg, marks, stencils
from tests.real import THRESHOLD, all_scores


def first_of_each_session(folder):
    """Return two lists, each with one picture of every palm in the second half of a database."""
    dataset = load_dataset(folder)
    palms = list(dict.fromkeys(dataset.labels))
    return [
        [
            read_image(
                dataset.paths[np.argmax((dataset.labels == palm) & (dataset.sessions == session))]
            ).pixels
            for palm in palms[len(palms) // 2 :]
        ]
        for session in (1, 2)
    ]


@pytest.fixture(scope="module")
def scans(data_dir):
    return first_of_each_session(data_dir / "polyu1")


@pytest.fixture(scope="module")
def crops(data_dir):
    return first_of_each_session(data_dir / "tongji-roi")


def accepted(what, first, second, **options):
    """Return the share of the true pairs that match, if no others do."""
    scores, _ = all_scores([*first, *second], **options)
    true = np.diagonal(scores, len(first)) >= THRESHOLD
    palms = np.tile(np.arange(len(first)), 2)
    strangers = scores[palms[:, None] < palms] >= THRESHOLD
    print(
        f"\n{what}: {true.mean():.1%} of true pairs, {strangers.sum()} of {strangers.size} others"
    )
    assert not strangers.any()
    return true.mean()


@pytest.mark.parametrize("name", marks())
def test_marks_on_a_scanner_match_no_strangers(scans, name):
    mark = marks()[name]
    share = accepted(f"{name}, on scans", *([*map(mark, session)] for session in scans))
    assert share >= 0.9 or name != "Dirt, 2%"


@pytest.mark.parametrize("name", marks() | stencils())
def test_marks_on_crops_match_no_strangers(crops, name):
    mark = (marks() | stencils())[name]
    sessions = ([*map(mark, session[:50])] for session in crops)
    assert accepted(f"{name}, on crops", *sessions, cropped=True) >= 0.9 or name != "Dirt, 2%"


@pytest.mark.parametrize("name", stencils())
def test_a_stencil_on_photographed_hands_matches_no_strangers(data_dir, name):
    folders = sorted((data_dir / "hands/11k").glob("*-*"))
    stencil = stencils()[name]
    palms = [pc.extract_roi(min(folder.iterdir())).image for folder in folders]
    scores, kept = all_scores(map(stencil, palms), cropped=True)
    assert kept > 20
    assert np.triu(scores, 1).max() < THRESHOLD


def test_true_pairs_match_in_poor_light(crops):
    rng = np.random.default_rng(0)
    sessions = ([in_poor_light(crop, rng) for crop in session] for session in crops)
    assert accepted("Poor light", *sessions, cropped=True) >= 0.85


def test_a_crop_matches_its_own_poor_jpeg(crops):
    copies = [jpeg(crop, 20) for crop in crops[0]]
    assert accepted("Its own JPEG of quality 20", crops[0], copies, cropped=True) >= 0.99
