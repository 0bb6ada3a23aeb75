import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import palmcore as pc
from palmcore.ops.matching import CODE_BYTES
from palmcore.ops.search import Poses, SketchIndex, sketches
from tests.gallery.palms import POSES, noise, palm, posed

ROWS = np.random.default_rng(0).integers(256, size=(1600, 128), dtype=np.uint8)
ROWS[::7] = ROWS[0]  # Ties.
codes = st.integers(0, 255).map(lambda byte: bytes([byte]) * CODE_BYTES) | st.integers(0, 99).map(
    lambda seed: noise(seed).code
)


def index_of(rows):
    index = SketchIndex(len(rows))
    index.put(0, rows)
    return index


def test_genuine_sketches_lead_the_list(isa, threads):
    own = sketches(palm(number).code for number in range(6))
    index = index_of(np.vstack([*[ROWS] * 20, own]))
    found, _ = index.shortlist([palm(number, 1).code for number in range(6)], 1)
    assert found.ravel().tolist() == list(range(32000, 32006))


@pytest.mark.parametrize("pose", POSES)
def test_unusual_poses_lead_their_list(pose):
    own = sketches(palm(number).code for number in range(6))
    index = index_of(np.vstack([ROWS, own]))
    found, _ = index.shortlist([posed(number, pose).code for number in range(6)], 1, Poses.UNUSUAL)
    assert found.ravel().tolist() == list(range(1600, 1606))


@pytest.mark.parametrize("pose", POSES)
def test_one_of_a_pair_finds_the_other_in_half_of_the_poses(pose):
    def leads(probe, reference):
        index = index_of(np.vstack([ROWS, sketches([reference.code])]))
        return index.shortlist([probe.code], 1, Poses.ONE_WAY)[0].item() == len(ROWS)

    for number in range(6):
        assert leads(posed(number, pose), palm(number)) or leads(palm(number), posed(number, pose))


@pytest.mark.parametrize("poses", Poses)
def test_every_instruction_set_gives_the_same_numbers(isa, threads, poses):
    probes = [palm(0).code, noise(0).code, bytes(CODE_BYTES), b"\xff" * CODE_BYTES]
    index = index_of(ROWS)
    found = sketches(probes), *index.shortlist(probes, 9, poses)
    alone = index.shortlist(probes[:1], 9, poses)
    pc.ops.set_isa(pc.ops.supported_isas()[0])
    pc.set_threads(1)
    indices, votes = index_of(ROWS).shortlist(probes, 9, poses)
    np.testing.assert_equal(
        (found, alone), ((sketches(probes), indices, votes), (indices[:1], votes[:1]))
    )


@given(codes, st.integers(0, 512), st.integers(1, 600), st.sampled_from(Poses))
def test_a_list_holds_the_highest_votes_and_ties_go_first(code, count, length, poses):
    index = index_of(ROWS[:count])
    (everyone,), (votes,) = index.shortlist([code], 512, poses)
    pairs = list(zip(-votes.astype(int), everyone, strict=True))
    assert pairs == sorted(pairs) and sorted(everyone) == list(range(count))
    found = index.shortlist([code], length, poses)
    np.testing.assert_equal(found, ([everyone[:length]], [votes[:length]]))


def test_a_bit_that_most_sketches_have_counts_for_less():
    own = sketches([palm(0).code])
    votes = [
        index_of(np.vstack([own, others])).shortlist([palm(0, 1).code], 512)
        for others in (ROWS[:511], np.repeat(own, 511, axis=0))
    ]
    among_strangers, among_copies = (vote[found == 0].item() for found, vote in votes)
    assert among_copies < among_strangers


@given(codes, st.lists(st.tuples(st.integers(0, 1600), st.integers(0, 700), st.booleans())))
def test_edits_in_any_order_equal_one_load(code, edits):
    index, expected = SketchIndex(4000), ROWS[:0]
    for start, length, cut in edits[:5]:
        start, rows = min(start, len(expected)), ROWS[length : 2 * length][::-1, ::-1]
        index.put(start, rows)
        expected = np.vstack([expected[:start], rows, expected[start + length :]])
        if cut:
            index.truncate(start)
            expected = expected[:start]
    np.testing.assert_equal(index.shortlist([code], 3), index_of(expected).shortlist([code], 3))


@pytest.mark.parametrize(
    "call",
    [
        lambda: sketches([b"short"]),
        lambda: sketches(["text"]),
        lambda: SketchIndex(-1),
        lambda: SketchIndex(10**15),
        lambda: SketchIndex(1).put(1, ROWS[:1]),
        lambda: SketchIndex(1).put(0, ROWS[:513]),
        lambda: SketchIndex(1).put(0, ROWS[:1, :64]),
        lambda: SketchIndex(1).put(0, ROWS[:1].astype(float)),
        lambda: index_of(ROWS).shortlist([None], 1),
        lambda: index_of(ROWS).shortlist([noise(0).code], 1, 3),
        lambda: index_of(ROWS).shortlist([noise(0).code], 0),
    ],
)
def test_bad_arguments_are_refused(call):
    with pytest.raises(pc.PalmcoreError):
        call()
