"""Many palms, each captured once, among which to find the strangers that are hardest."""

from contextlib import suppress
from dataclasses import replace

import numpy as np
from fields import as_bytes, between
from marks import MARKS, bent, fine_drawing, random_marks
from mishaps import random_mishap
from scenes import Capture, Source
from scipy.ndimage import gaussian_filter
from spoiling import Camera, faded, harshly_lit, random_effects, reposed

import palmcore as pc

PALMS_IN_A_CROWD = 32


def clean_crowd(all_sources: list[Source], seed: int) -> list[Capture]:
    """Capture every real palm once with a poor, clean camera. A few then look much alike."""
    rng = np.random.default_rng(seed)
    effects = random_effects(rng)
    camera, captures = Camera(None, 5, False, seed % 2 == 0, effects, 0), []
    blur, contrast = rng.uniform(0.5, 2), between(rng, 0.5, 1.5)
    for number, palm in enumerate(palm for source in all_sources[1:] for palm in source.palms):
        light, mask = reposed(rng, palm[rng.integers(len(palm))], seed % 3)
        light = faded(gaussian_filter(light, blur), contrast, keeps_shape=True)
        with suppress(pc.CaptureError):
            captures.append((number, pc.encode(camera.capture(rng, as_bytes(light), mask)).code))
    return captures


def marked_crowd(all_sources: list[Source], seed: int) -> list[Capture]:
    """Capture many palms of one database under one mark."""
    rng = np.random.default_rng(seed)
    source = all_sources[rng.integers(1, len(all_sources))]
    camera, captures = Camera.random(rng, marked=True), []
    if rng.random() < 0.4:
        camera = replace(camera, effects=[])
    blur, contrast = rng.choice([0, 0, 0, 1, 2]), rng.choice([1, between(rng, 0.2, 1.3)])
    for number in rng.permutation(len(source.palms))[:PALMS_IN_A_CROWD]:
        light, mask = reposed(rng, rng.choice(source.palms[number]), seed % 3)
        light = faded(gaussian_filter(light, blur), contrast, seed % 2 == 0)
        with suppress(pc.CaptureError):
            captures.append((number, pc.encode(camera.capture(rng, as_bytes(light), mask)).code))
    return captures


def motley_crowd(all_sources: list[Source], seed: int) -> list[Capture]:
    """The same with pictures that are unlike in every way but the mark."""
    rng = np.random.default_rng(seed)
    camera, captures = Camera.random(rng, marked=True), []
    if rng.random() < 0.3:
        camera = replace(camera, movement=rng.uniform(10, 18))
    palms = [palm for source in all_sources for palm in source.palms]
    for number in rng.choice(len(palms), PALMS_IN_A_CROWD, replace=False):
        roi = rng.choice(palms[number])
        light = gaussian_filter(np.float32(roi.image), rng.choice([0, 0, 1, 2]))
        light = faded(light, between(rng, 0.15, 2), rng.random() < 0.5)
        if rng.random() < 0.3:
            light = random_mishap(rng)(light)
        if rng.random() < 0.3:
            light = harshly_lit(rng, light)
        own = replace(camera, effects=random_effects(rng) if rng.random() < 0.4 else [])
        with suppress(pc.CaptureError):
            captures.append((number, pc.encode(own.capture(rng, as_bytes(light), roi.mask)).code))
    return captures


def faintly_marked_crowd(all_sources: list[Source], seed: int) -> list[Capture]:
    """The same with good pictures under faint marks, which look most like weak true pairs."""
    rng = np.random.default_rng(seed)
    sizes = np.array([len(source.palms) for source in all_sources[1:]]) ** 1.5
    source = all_sources[1 + rng.choice(len(sizes), p=sizes / sizes.sum())]
    marks = random_marks(rng, [rng.choice([*MARKS, *[fine_drawing] * 20])])
    marks = 1 + (marks - 1) * between(rng, 0.012, 0.05) / marks.std().clip(1e-3)
    camera, captures = Camera(marks, rng.choice([2, 3, 5]), False, seed % 3 == 0, [], 0), []
    wobble = rng.choice([0, 0.3, 0.6])
    for number in rng.permutation(len(source.palms))[:PALMS_IN_A_CROWD]:
        roi, own = rng.choice(source.palms[number]), replace(camera, marks=bent(rng, marks, wobble))
        with suppress(pc.CaptureError):
            captures.append((number, pc.encode(own.capture(rng, roi.image, roi.mask)).code))
    return captures
