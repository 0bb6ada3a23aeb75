"""Pairs of true palms and of marked strangers, for fitting the matcher."""

from dataclasses import dataclass, replace
from itertools import combinations
from pathlib import Path

import numpy as np
from databases import fitted_parts
from mishaps import random_mishap
from numpy.random import Generator
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from spoiling import Camera, as_bytes, between, reposed

import palmcore as pc
from palmcore.datasets import synthetic_crop
from palmcore.ops.matching import SIGN_BYTES, encode_crop, evidence, similarities
from palmcore.roi import Cropper, roi_from_crop

PALMS_IN_A_SCENE, STRANGERS_IN_A_SCENE = 12, 40
LEAST_SIMILARITY = 0.5
ONE_PALM = 0.9
MOST_CLEAN_PAIRS = 100  # of one palm

# The palm's number, and a code.
Capture = tuple[int, bytes]
# Each says whether a pair is one palm, and then gives its evidence.
Rows = list[NDArray[np.float32]]


@dataclass
class Source:
    palms: list[list[pc.Roi]]
    lookalikes: NDArray[np.intp]
    """For each palm, the three whose main lines are most like its own."""

    @classmethod
    def of(cls, palms: list[list[pc.Roi]]) -> "Source":
        """Leave out pictures that are not of their label's palm, and labels that are another's."""
        codes = [[encode_crop(roi.image, roi.mask)[0] for roi in palm] for palm in palms]
        last = [own[-1] for own in codes]
        kept = []
        for number, (palm, own) in enumerate(zip(palms, codes, strict=True)):
            alike = similarities(own, last, proven=False) > ONE_PALM
            good = alike[:, number] & (alike.sum(axis=1) == 1)
            if good.sum() > 1:
                kept.append([palm[i] for i in np.flatnonzero(good)])
        smooth = [encode_crop(gaussian_filter(p[0].image, 1.5), p[0].mask)[0] for p in kept]
        return cls(kept, np.argsort(-similarities(smooth, smooth, proven=False))[:, 1:4])


def sources(data: Path) -> list[Source]:
    found = [[[roi_from_crop(synthetic_crop(p, i, seed=99)) for i in range(3)] for p in range(40)]]
    for dataset in fitted_parts(data):
        crop, palms = Cropper(dataset.cropped), {}
        for path, label in zip(dataset.paths, dataset.labels, strict=True):
            palms.setdefault(label, []).append(crop(path))
        found.append(list(palms.values()))
    return list(map(Source.of, found))


def scene(
    all_sources: list[Source], seed: int, mishaps: bool = False
) -> tuple[list[Capture], list[Capture]]:
    """Capture some palms, and their lookalikes, twice."""
    rng = np.random.default_rng(seed)
    shares = np.sqrt([len(source.palms) for source in all_sources])
    source = all_sources[rng.choice(len(all_sources), p=shares / shares.sum())]
    chosen = rng.choice(len(source.palms), PALMS_IN_A_SCENE // 2, replace=False)
    palms = np.concatenate([chosen, source.lookalikes[chosen, rng.integers(3)]])
    cameras = [Camera.random(rng, marked=rng.random() < (0.15 if mishaps else 0.6))] * 2
    if rng.random() < 0.2:
        cameras[1] = Camera.random(rng, marked=False)
    one_picture, contrast = rng.random() < 0.15, rng.choice([1, between(rng, 0.3, 1.7)])
    roughness = rng.choice([0, 0, 0, 1, 2])
    # A mishap befalls every capture alike, or one of each pair, or each in its own way.
    shared, befalls = (random_mishap(rng), rng.integers(3)) if mishaps else (None, None)
    captures: tuple[list[Capture], list[Capture]] = [], []
    for palm in palms:
        pictures = rng.permutation(len(source.palms[palm]))[[0, 1 - one_picture]]
        for picture, camera, codes in zip(pictures, cameras, captures, strict=True):
            roi = source.palms[palm][picture]
            light, mask = reposed(rng, roi, roughness)
            light = light.mean() + contrast * (light - light.mean())
            roi = camera.capture(rng, as_bytes(light), mask)
            if mishaps and (befalls != 1 or codes is captures[0]):
                mishap = shared if befalls == 0 else random_mishap(rng)
                roi = replace(roi, image=as_bytes(mishap(np.float32(roi.image))))
            try:
                codes.append((palm, pc.encode(roi).code))
            except pc.CaptureError:
                continue
    return captures


def scene_rows(rng: Generator, first: list[Capture], second: list[Capture]) -> Rows:
    if not first or not second:
        return []
    (labels, codes), (other_labels, others) = zip(*first, strict=True), zip(*second, strict=True)
    found, same = similarities(codes, others, proven=False), np.equal.outer(labels, other_labels)
    # The most alike strangers are the hardest to tell from one palm.
    strangers = np.argwhere(~same & (found > LEAST_SIMILARITY))
    strangers = strangers[np.argsort(-found[tuple(strangers.T)])[:STRANGERS_IN_A_SCENE]]
    # A true pair that does no better than strangers was aligned by its marks, and should fail.
    marked = np.median(found[~same]) if (~same).any() else 0
    true_pairs = np.argwhere(same & (found > max(LEAST_SIMILARITY, 1.45 * marked)))
    pairs = [*true_pairs, *strangers]
    return [row for i, j in pairs for row in _rows(rng, same[i, j], codes[i], others[j])]


def clean_rows(rng: Generator, source: Source) -> Rows:
    """The true pairs as they were captured. Nearly all of them must pass."""
    made = []
    for palm in source.palms:
        pairs = list(combinations([pc.encode(roi).code for roi in palm], 2))
        for index in rng.permutation(len(pairs))[:MOST_CLEAN_PAIRS]:
            first, second = pairs[index]
            if similarities([first], [second], proven=False) > ONE_PALM:
                made += _rows(rng, True, first, second)
    return made


def _rows(rng: Generator, same: bool, *codes: bytes) -> Rows:
    made = [np.float32([same, *evidence(*codes)])]
    if rng.random() < 0.4:  # As if one were stored by signs-1.
        whole, cut = codes[:: rng.choice([1, -1])]
        made.append(np.float32([same, *evidence(whole, cut[:SIGN_BYTES])]))
    return made
