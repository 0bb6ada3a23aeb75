"""Real palms captured by random cameras, for fitting the matcher."""

from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import compress
from pathlib import Path

import numpy as np
from databases import fitted_parts
from fields import as_bytes, between
from mishaps import border, random_mishap
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter
from spoiling import Camera, corners_of, faded, flexed, flushed, random_effects, reposed, warp

import palmcore as pc
from palmcore.datasets import synthetic_crop
from palmcore.ops.matching import encode_crop, similarities
from palmcore.roi import Cropper, roi_from_crop

PALMS_IN_A_SCENE = 8
ONE_PALM, SAME_LABEL = 0.9, 0.65

# The palm's number, and a code.
Capture = tuple[int, bytes]


@dataclass
class Source:
    palms: list[list[pc.Roi]]
    lookalikes: NDArray[np.intp]
    """For each palm, the three whose main lines are most like its own."""
    weak_pairs: list[NDArray[np.intp]]
    """For each palm, the pairs of its pictures that are least alike."""

    @classmethod
    def of(cls, palms: list[list[pc.Roi]]) -> "Source":
        """Leave out pictures that are not of their label's palm, and labels that are another's."""
        codes = [[encode_crop(roi.image, roi.mask)[0] for roi in palm] for palm in palms]
        last = [own[-1] for own in codes]
        kept, weak_pairs = [], []
        for number, (palm, own) in enumerate(zip(palms, codes, strict=True)):
            alike = similarities(own, last, proven=False)
            others = np.delete(alike, number, axis=1).max(axis=1)
            good = (alike[:, number] > SAME_LABEL) & (others < ONE_PALM)
            if good.sum() > 1:
                kept.append([palm[i] for i in np.flatnonzero(good)])
                own = list(compress(own, good))
                among = similarities(own, own, proven=False)
                weak_pairs.append(np.argwhere(among <= np.quantile(among, 0.08)))
        smooth = [encode_crop(gaussian_filter(p[0].image, 1.5), p[0].mask)[0] for p in kept]
        return cls(
            kept, np.argsort(-similarities(smooth, smooth, proven=False))[:, 1:4], weak_pairs
        )


def sources(data: Path) -> list[Source]:
    found = [[[roi_from_crop(synthetic_crop(p, i, seed=99)) for i in range(3)] for p in range(40)]]
    for dataset in fitted_parts(data):
        crop, palms = Cropper(dataset.cropped), {}
        for path, label in zip(dataset.paths, dataset.labels, strict=True):
            palms.setdefault(label, []).append(crop(path))
        found.append(list(palms.values()))
    return list(map(Source.of, found))


def scene(
    all_sources: list[Source], seed: int, changeable: bool = False
) -> tuple[list[Capture], list[Capture]]:
    """Capture some palms, and their lookalikes, twice. Changeable ones differ more between."""
    rng = np.random.default_rng(seed)
    shares = np.array([len(source.palms) for source in all_sources]) ** (0.8 if changeable else 0.5)
    source = all_sources[rng.choice(len(all_sources), p=shares / shares.sum())]
    chosen = rng.choice(len(source.palms), PALMS_IN_A_SCENE // 2, replace=False)
    palms = np.concatenate([chosen, source.lookalikes[chosen, rng.integers(3)]])
    mishaps = rng.random() < (0.1 if changeable else 0.2)
    cameras = [Camera.random(rng, marked=rng.random() < (0.15 if mishaps else 0.7))] * 2
    if changeable and rng.random() < 0.5:
        cameras = [replace(cameras[0], effects=[])] * 2
    elif rng.random() < 0.12:
        cameras[1] = Camera.random(rng, marked=False)
    one_picture, contrast = rng.random() < 0.1, rng.choice([1, between(rng, 0.25, 1.7)])
    roughness, keeps_shape = rng.choice([0, 0, 0, 1, 2]), rng.random() < 0.5
    flexes, flushes = rng.random(2) < ((0.3, 0.4) if changeable else (0.15, 0))
    # A mishap befalls every capture alike, or one of each pair, or each in its own way.
    shared, befalls = (random_mishap(rng), rng.integers(3)) if mishaps else (None, None)
    captures: tuple[list[Capture], list[Capture]] = [], []
    for palm in palms:
        pictures = rng.permutation(len(source.palms[palm]))[[0, 1 - one_picture]]
        if changeable:
            pictures = rng.choice(source.weak_pairs[palm])
        for picture, camera, codes in zip(pictures, cameras, captures, strict=True):
            light, mask = reposed(rng, source.palms[palm][picture], roughness)
            light = flexed(rng, light) if flexes else light
            light = flushed(rng, light) if flushes else light
            light = light if contrast == 1 else faded(light, contrast, keeps_shape)
            roi = camera.capture(rng, as_bytes(light), mask)
            if mishaps and (befalls != 1 or codes is captures[0]):
                mishap = shared if befalls == 0 else random_mishap(rng)
                roi = replace(roi, image=as_bytes(mishap(np.float32(roi.image))))
            with suppress(pc.CaptureError):
                codes.append((palm, pc.encode(roi).code))
    return captures


def recropped(all_sources: list[Source], seed: int) -> list[bytes]:
    """Crop one clean palm twice in ways that differ much, from one picture or from two."""
    rng = np.random.default_rng(seed)
    palms = [palm for source in all_sources for palm in source.palms]
    palm, still, codes = palms[rng.integers(len(palms))], rng.random() < 0.4, []
    pictures = [palm[i] for i in rng.permutation(len(palm))[[0, 1 - still]]]
    effects = random_effects(rng) if rng.random() < 0.3 else []
    for roi, reach in zip(pictures, (0, rng.uniform(0.1, 1) if still else 1), strict=True):
        shift, turn, zoom = reach * rng.integers(2, size=3)
        centre = shift * complex(*rng.uniform(-28, 28, 2))
        step = np.exp(zoom * rng.uniform(-0.24, 0.24) + 1j * turn * rng.uniform(-0.28, 0.28))
        edge = "reflect" if still else "constant"
        light = warp(np.pad(np.float32(roi.image), 64, edge), centre + 128 + 128j, step)
        mask = warp(np.pad(np.float32(roi.mask), 64, "edge"), centre + 128 + 128j, step) > 0.5
        for effect in effects:
            light = effect(rng, light)
        geometry = "palm-1" if still else "given-1"
        with suppress(pc.CaptureError):
            codes.append(
                pc.encode(pc.Roi(as_bytes(light), mask, corners_of(centre, step), geometry)).code
            )
    return codes


def partly_hidden(all_sources: list[Source], seed: int) -> list[bytes]:
    """Take one clean crop as it is, and again after a mishap."""
    rng = np.random.default_rng(seed)
    palms = [palm for source in all_sources for palm in source.palms]
    crop, codes = rng.choice(palms[rng.integers(len(palms))]).image, []
    mishap = border(rng) if seed % 2 else random_mishap(rng)
    for light in crop, mishap(np.float32(crop)):
        with suppress(pc.CaptureError):
            codes.append(pc.encode(as_bytes(light), cropped=True).code)
    return codes
