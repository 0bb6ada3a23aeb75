import math

import pytest

import palmcore as pc
from palmcore.datasets import load_dataset
from palmcore.gallery import duplicates, index
from tests.gallery.palms import palm


@pytest.fixture
def doubled():
    """Twelve names with two templates each; three of them repeat an earlier palm."""
    with pc.Gallery() as gallery:
        for name, number in zip("abcdefghijkl", [0, 0, 1, 2, 3, 4, 5, 1, 6, 7, 8, 1], strict=True):
            gallery.enroll_many((name, palm(number, 2 * ord(name) + i)) for i in range(2))
        yield gallery


@pytest.mark.parametrize("block", [1, 5, 100])
def test_blocks_find_what_all_pairs_do(either_search, doubled, monkeypatch, block):
    monkeypatch.setattr(duplicates, "BLOCK_TEMPLATES", block)
    monkeypatch.setattr(duplicates, "EXHAUSTIVE_BLOCK_TEMPLATES", block)
    monkeypatch.setattr(duplicates, "USUAL_LIST", 4)
    monkeypatch.setattr(duplicates, "UNUSUAL_LIST", 4)
    found = doubled.duplicates()
    assert sorted(a + b for a, b, _ in found) == ["ab", "ch", "cl", "hl"]
    assert found == sorted(found, key=lambda pair: -pair.score)
    for first, second, score in found:
        assert score == pc.compare_all(doubled.templates(first), doubled.templates(second)).max()


def test_the_threshold_allows_for_every_pair(doubled):
    weakest = doubled.duplicates()[-1].score
    rate = 2 * math.comb(24, 2) * 10**-weakest
    assert len(doubled.duplicates(error_rate=1.1 * rate)) == 4
    assert len(doubled.duplicates(error_rate=0.9 * rate)) == 3


def test_removals_meanwhile_hide_no_other_pair(doubled, monkeypatch):
    monkeypatch.setattr(duplicates, "EXHAUSTIVE_BLOCK_TEMPLATES", 2)

    def remove_one(stage, done, total):
        if done == 1:
            doubled.remove("b")

    assert sorted(a + b for a, b, _ in doubled.duplicates(progress=remove_one)) == [
        "ch",
        "cl",
        "hl",
    ]


def test_the_doubled_iitd_palms_are_found(data_dir, monkeypatch):
    dataset = load_dataset(data_dir / "iitd-roi")
    expected = "024=075 025=115 030=072 041=055 054=088 077=123 078=166 084=085"
    with pc.Gallery() as gallery:
        pairs = zip(dataset.labels[::2], dataset.paths[::2], strict=True)
        gallery.enroll_many(pairs, cropped=True)
        for limit in index.SMALL_LIMIT, 1:
            monkeypatch.setattr(index, "SMALL_LIMIT", limit)
            found = sorted(f"{a[:3]}={b[:3]}" for a, b, _ in gallery.duplicates())
            assert " ".join(found) == expected
