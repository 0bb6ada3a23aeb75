"""Measures how much of what the full scan finds is found through the shortlist.

python -m bench.search_recall DATA CACHE [--size N] [--probes N] [--only KIND ...]

Each palm is enrolled with one image, which is the hardest case. The full scan scores the real
templates only: no distractor comes near the threshold.
"""

import argparse
import io
import math
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from scipy.ndimage import gaussian_filter

import palmcore as pc
from bench.galleries import DISTRACTOR, IITD_DOUBLES, distractors, real_palms
from palmcore.datasets import load_dataset
from palmcore.defaults import FALSE_PAIR_RATE
from palmcore.gallery import DuplicatePalmError, duplicates
from palmcore.gallery.thresholds import Bar
from palmcore.roi import roi_from_crop
from tests.gallery.palms import moved


def either_way(rng, size):
    return size * rng.choice([-1, 1])


def shifted(crop, rng):
    angle = rng.uniform(0, 2 * np.pi)
    return moved(crop, right=20 * np.cos(angle), down=20 * np.sin(angle))


def unaligned(crop, rng):
    return moved(crop, rng.uniform(-12, 12), 1.2 ** rng.uniform(-1, 1), *rng.uniform(-14, 14, 2))


def in_poor_light(crop, rng):
    """Move the corners, light it unevenly, blur it, add noise and compress it."""
    corners = np.array([[0, 0], [0, 128], [128, 128], [128, 0]]) + rng.uniform(-8, 8, (4, 2)) + 8
    padded = Image.fromarray(np.pad(crop, 8, "reflect"))
    quad = corners.ravel().tolist()
    pixels = np.asarray(padded.transform((128, 128), Image.QUAD, quad, Image.BICUBIC), float)
    light = gaussian_filter(rng.normal(size=pixels.shape), 12)
    pixels = gaussian_filter(pixels * (1 + 0.15 * light / light.std()), 1)
    pixels += rng.normal(0, 1.5, pixels.shape)
    Image.fromarray(pixels.clip(0, 255).astype("u1")).save(file := io.BytesIO(), "JPEG", quality=70)
    return np.asarray(Image.open(file))


def unchanged(crop, rng):
    return crop


# The database, and what is done to its probes. In one kind, the enrolled images suffer it too.
BOTH = "both-in-poor-light"
KINDS = {
    "unchanged": ("tongji-roi", unchanged),
    "turned": ("tongji-roi", lambda crop, rng: moved(crop, degrees=either_way(rng, 15))),
    "shifted": ("tongji-roi", shifted),
    "smaller": ("tongji-roi", lambda crop, rng: moved(crop, scale=0.8)),
    "larger": ("tongji-roi", lambda crop, rng: moved(crop, scale=1.25)),
    "unaligned": ("tongji-roi", unaligned),
    "poor-light": ("tongji-roi", in_poor_light),
    BOTH: ("tongji-roi", in_poor_light),
    "iitd": ("iitd-roi", unchanged),
    "near-infrared": ("nir-roi", unchanged),
}


def split(data, database):
    """Return each palm's first image, and the others that are not of its capture session."""
    dataset = load_dataset(Path(data) / database)
    if database == "iitd-roi":
        dataset = dataset.merge([f"{label}-left" for label in pair] for pair in IITD_DOUBLES)
    firsts, others = {}, []
    for at, (label, path) in enumerate(zip(dataset.labels, dataset.paths, strict=True)):
        is_first = firsts.setdefault(f"{database}-{label}", path) == path
        if not is_first and (dataset.sessions is None or dataset.sessions[at] != 1):
            others.append(path)
    return firsts, others


def encoded(database, path, change=unchanged, rng=None):
    with suppress(pc.CaptureError):
        crop = roi_from_crop(path).image
        # Fingers up, like the distractors, whose main lines then lie where the probe's do.
        crop = np.rot90(crop, -1) if database == "iitd-roi" else crop
        return pc.encode(change(crop, rng), cropped=True)


def refused_as(gallery, probe):
    """Return the name under which `enroll` finds the palm, if any."""
    try:
        gallery.enroll("again", probe)
    except DuplicatePalmError as error:
        return error.other
    gallery.remove("again")
    return None


def count_duplicates(probes, enrolled, block, size):
    """Return how many pairs the shortlist and the full scan find in one task of `duplicates`."""
    bar = Bar(FALSE_PAIR_RATE, FALSE_PAIR_RATE, duplicates.VIEWS * math.comb(size, 2))
    asking = duplicates.Block([f"probe-{at}" for at in range(len(probes))], probes)
    listed, full = (
        duplicates.search_pair(
            asking,
            duplicates.Block(list(held), list(held.values())),
            duplicates.Rule(pc.matching.default_calibration(), bar, exhaustive),
        )
        for held, exhaustive in ((block | enrolled, False), (enrolled, True))
    )
    return len(set(listed) & set(full)), len(full)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("cache")
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--probes", type=int, default=600)
    parser.add_argument("--only", nargs="+", choices=KINDS, default=list(KINDS))
    options = parser.parse_args()
    real = real_palms(options.data, options.cache)
    block = dict(islice(distractors(real, options.size), duplicates.BLOCK_TEMPLATES))
    with pc.Gallery(Path(options.cache) / f"recall-{options.size}.palms") as gallery:
        if not len(gallery):
            gallery.enroll_many(distractors(real, options.size))
        print("| Probes | The full scan names | `identify` | `enroll` | `duplicates` |")
        for kind in options.only:
            database, change = KINDS[kind]
            firsts, others = split(options.data, database)
            rng, earlier = np.random.default_rng(0), change if kind == BOTH else unchanged
            made = {name: encoded(database, path, earlier, rng) for name, path in firsts.items()}
            enrolled = {name: template for name, template in made.items() if template}
            chosen = rng.permutation(others)[: options.probes]
            probes = [t for path in chosen if (t := encoded(database, path, change, rng))]
            gallery.enroll_many(enrolled.items())
            try:
                threshold = gallery.identify(probes[0]).threshold
                scores = pc.compare_all(probes, enrolled.values())
                named = {
                    probe: list(enrolled)[row.argmax()]
                    for probe, row in zip(probes, scores, strict=True)
                    if row.max() >= threshold
                }
                identified = sum(gallery.identify(p).id == name for p, name in named.items())
                # With the mirror image, an enrolment makes twice the comparisons.
                best = dict(zip(probes, scores.max(axis=1) - math.log10(2), strict=True))
                # A Tongji palm's mirror image may match the distractors that are made of it.
                refusals = [
                    other == name
                    for probe, name in named.items()
                    if best[probe] >= threshold
                    and not str(other := refused_as(gallery, probe)).startswith(DISTRACTOR)
                ]
            finally:
                for name in reversed(enrolled):
                    gallery.remove(name)
            found, pairs = count_duplicates(probes, enrolled, block, options.size)
            print(
                f"| {kind} | {len(named)} of {len(chosen)} | {identified} "
                f"| {sum(refusals)} of {len(refusals)} | {found} of {pairs} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
