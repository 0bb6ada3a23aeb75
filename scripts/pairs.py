"""The pairs that the proof learns from, and how much each counts."""

from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple

import numpy as np
from crowds import clean_crowd, faintly_marked_crowd, marked_crowd, motley_crowd
from numpy.random import Generator
from numpy.typing import NDArray
from scenes import SAME_LABEL, Capture, Source, partly_hidden, recropped, scene

import palmcore as pc
from palmcore.ops.matching import SIGN_BYTES, evidence, similarities

# How many of each kind are made.
SCENES, CHANGEABLE_SCENES, MARKED_CROWDS, CLEAN_CROWDS = 18_000, 13_000, 16_000, 40
RECROPPED = 20_000
CROWD_KINDS = *[marked_crowd] * 4, *[motley_crowd] * 3, faintly_marked_crowd
LEAST_SIMILARITY, MATCH, WEAK = 0.5, 0.68, 1.5
MOST_STRANGERS, MOST_IN_A_MARKED_CROWD, MOST_IN_A_CROWD = 12, 16, 150
STILL_SHARE = 5  # Its place among the measures: how much of the agreement is fixed to the camera.


class Pair(NamedTuple):
    first: bytes
    second: bytes
    same: bool
    weight: float


def all_pairs(sources: list[Source], share: float) -> list[Pair]:
    """Make `share` of the scenes. Some pairs also stand with one code as signs-1 stored it."""
    rng = np.random.default_rng(0)
    pairs = [pair for source in sources for pair in clean_pairs(rng, source)]
    for seed in range(int(share * (SCENES + CHANGEABLE_SCENES))):
        pairs += scene_pairs(*scene(sources, seed, changeable=seed >= share * SCENES))
    for seed in range(int(share * RECROPPED)):
        codes = (partly_hidden if seed % 5 == 0 else recropped)(sources, seed)
        if len(codes) == 2 and similarities(codes[:1], codes[1:], proven=False) > SAME_LABEL:
            pairs.append(Pair(*codes, True, 4))
    for seed in range(int(share * MARKED_CROWDS)):
        captures = CROWD_KINDS[seed % len(CROWD_KINDS)](sources, seed)
        pairs += hard_strangers(rng, captures, MOST_IN_A_MARKED_CROWD, 1)
    for seed in range(int(share * CLEAN_CROWDS)):
        pairs += hard_strangers(rng, clean_crowd(sources, seed), MOST_IN_A_CROWD, 3)
    for pair in [pair for pair in pairs if rng.random() < 0.3]:
        whole, cut = pair[:2][:: rng.choice([1, -1])]
        pairs.append(Pair(whole, cut[:SIGN_BYTES], pair.same, pair.weight / 2))
    return pairs


def clean_pairs(rng: Generator, source: Source) -> Iterator[Pair]:
    """The true pairs as they were captured. Nearly all must pass, so the weak ones count most."""
    for palm in source.palms:
        codes = [pc.encode(roi).code for roi in palm]
        found = similarities(codes, codes, proven=False)
        for i, j in combinations(range(len(codes)), 2):
            if SAME_LABEL < found[i, j] < WEAK:
                yield Pair(codes[i], codes[j], True, 16)
            elif found[i, j] >= WEAK and rng.random() < 120 / len(codes) ** 2:
                yield Pair(codes[i], codes[j], True, 4)


def scene_pairs(first: list[Capture], second: list[Capture]) -> Iterator[Pair]:
    if not first or not second:
        return
    (labels, codes), (other_labels, others) = zip(*first, strict=True), zip(*second, strict=True)
    found, same = similarities(codes, others, proven=False), np.equal.outer(labels, other_labels)
    strangers = found[~same] if (~same).any() else np.zeros(1)
    alike = _highest(found, ~same & (found > LEAST_SIMILARITY), MOST_STRANGERS)
    for i, j in alike:
        yield Pair(codes[i], others[j], False, 1 if found[i, j] > 0.62 else 0.5)
    # A true pair counts less under marks that make strangers match, so the proof asks more there.
    # It counts least where they move with the hand, since those are the hardest to tell from skin.
    weight = 1.0
    if strangers.max() >= MATCH:
        still = np.mean([evidence(codes[i], others[j]).measures[STILL_SHARE] for i, j in alike])
        weight = 0.02 if still < 0.6 else 0.25 if strangers.max() < 1.4 else 0.06
    # One that does no better than strangers was aligned by its marks, and should fail.
    for i, j in np.argwhere(same & (found > max(LEAST_SIMILARITY, 1.45 * np.median(strangers)))):
        yield Pair(codes[i], others[j], True, weight)


def hard_strangers(rng: Generator, captures: list[Capture], most: int, weight: float) -> list[Pair]:
    """Take alike pairs, beginning with those that the proof as it is built does not reject."""
    codes = [code for _, code in captures]
    alike = np.triu(similarities(codes, codes, proven=False), 1) > LEAST_SIMILARITY
    order = np.nan_to_num(similarities(codes, codes)) + rng.uniform(0, 1e-3, alike.shape)
    return [Pair(codes[i], codes[j], False, weight) for i, j in _highest(order, alike, most)]


def _highest(values: NDArray[np.floating], among: NDArray[np.bool_], most: int) -> NDArray[np.intp]:
    return np.argwhere(among)[np.argsort(-values[among])[:most]]
