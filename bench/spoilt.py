"""True pairs of real pictures, and the same pairs with the probe spoilt in some way."""

import io
from itertools import groupby
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

import palmcore as pc
from palmcore.roi import Cropper
from tests import scenes, showings

IN_FRAMES = ("motion", "motion", "motion", "defocus", "dark", "bright", "far", "edge", "room")
IN_CROPS = ("motion", "defocus", "dark", "uneven")


class Pair(NamedTuple):
    database: str
    palm: int
    fault: str
    """Or "none"."""
    amount: float
    """For blur, in pixels of the crop."""
    reference: pc.Roi | None
    probe: pc.Roi | None
    """None if it gave no crop."""


def databases(data):
    """Yield each database's name, whether it holds crops, and each palm's reference and probes."""

    def folders(name):
        return [sorted(folder.iterdir()) for folder in sorted((data / name).iterdir())]

    def by_prefix(name, length):
        files = sorted((data / name).iterdir())
        return [list(group) for _, group in groupby(files, lambda path: path.name[:length])]

    first, second = (sorted((data / f"tongji-roi/session{n}").iterdir()) for n in (1, 2))
    yield (
        "Tongji",
        True,
        [[first[at], *second[at : at + 10 : 5]] for at in range(0, len(first), 10)],
    )
    sessions = zip(folders("nir-roi/session1"), folders("nir-roi/session2"), strict=True)
    yield "near-infrared", True, [[early[0], *late[:2]] for early, late in sessions]
    yield "IITD", True, [palm[:3] for palm in by_prefix("iitd-roi/Left", 3)]
    yield "PolyU-I", False, [[palm[0], *palm[3:5]] for palm in by_prefix("polyu1", 8)]
    yield "phone", False, [palm[::3] for palm in folders("hands/desk")]
    for name in "11k", "COEP":
        yield (
            name,
            False,
            [[palm[0], *palm[:0:-1][:3]] for palm in folders(f"hands/{name.lower()}")],
        )


def pairs(data, parity, spoilt_each):
    """Yield the pairs of the even (0) or odd (1) palms, and `spoilt_each` more for each probe."""
    rng, rooms = np.random.default_rng(parity), showings.empty_rooms(data)
    for name, cropped, palms in databases(data):
        crop = Cropper(cropped)
        for palm, (first, *others) in list(enumerate(palms))[parity::2]:
            reference = _or_none(crop, first)
            for path in others:
                yield Pair(name, palm, "none", 0, reference, roi := _or_none(crop, path))
                for _ in range(spoilt_each):
                    if name in ("11k", "COEP"):
                        spoilt = _in_a_frame(rng, path, rooms[rng.integers(len(rooms))])
                    else:
                        spoilt = _in_the_crop(rng, roi) if roi else ("none", 0, None)
                    yield Pair(name, palm, *spoilt[:2], reference, spoilt[2])


def _or_none(crop, image):
    try:
        return crop(image)
    except pc.CaptureError:
        return None


def _through_a_camera(rng, light, most_noise):
    noise = rng.uniform(0, most_noise) * rng.standard_normal(light.shape, np.float32)
    pixels = (light + noise).round().clip(0, 255).astype(np.uint8)
    if rng.random() < 0.5:
        return pixels
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=int(rng.integers(60, 96)))
    return np.asarray(Image.open(file))


def _in_a_frame(rng, path, room):
    fault, amount, way = rng.choice(IN_FRAMES), 0, np.exp(2j * np.pi * rng.random())
    hand = showings.photographed(path, rng.uniform(*(150, 280) if fault == "far" else (300, 440)))
    options = {"turn": rng.uniform(-180, 180), "noise": 0}
    if fault == "motion":
        options["smear"] = (amount := 3 * 25 ** rng.random()) * way
    elif fault in ("dark", "bright"):
        options["light"] = rng.uniform(*(0.1, 0.5) if fault == "dark" else (1.1, 1.6))
    elif fault == "edge":
        options["place"] = rng.uniform(0.7, 1.1) * complex(320 * way.real, 240 * way.imag)
    light = scenes.as_colour(showings.frame(hand, room, **options))
    if fault == "defocus":
        light = ndimage.gaussian_filter(light, amount := rng.uniform(0.8, 4), axes=(0, 1))
    roi = _or_none(pc.extract_roi, _through_a_camera(rng, light, 5))
    side = np.linalg.norm(roi.corners[1] - roi.corners[0]) if roi else 128
    return fault, amount * 128 / side, roi


def _in_the_crop(rng, roi):
    fault, amount, light = rng.choice(IN_CROPS), 0, roi.image.astype(np.float32)
    if fault == "motion":
        amount = rng.uniform(2, 22)
        light = showings.smeared(light, amount * np.exp(2j * np.pi * rng.random()))
    elif fault == "defocus":
        light = ndimage.gaussian_filter(light, amount := rng.uniform(0.8, 3.5))
    elif fault == "dark":
        light *= rng.uniform(0.15, 0.6)
    else:
        shade = ndimage.gaussian_filter(rng.standard_normal(light.shape), 12)
        light = ndimage.gaussian_filter(light * (1 + 0.15 * shade / shade.std()), 1)
    image = _through_a_camera(rng, light, 2.5)
    return fault, amount, pc.Roi(image, roi.mask, roi.corners, roi.geometry)
