"""Measure the matcher on the real databases, and print the tables of docs/accuracy.md.

Usage: python scripts/measure_accuracy.py DATA_FOLDER
"""

import sys
from pathlib import Path

import numpy as np
from databases import Encoded, encode, halves, iitd
from numpy.typing import NDArray
from PIL import Image, ImageOps

import palmcore as pc
from palmcore.datasets import load_dataset
from palmcore.defaults import FMR
from palmcore.evaluation import ErrorRates
from palmcore.matching.scoring import threshold_for

THRESHOLD = threshold_for(FMR)
PROMISES = (2, 3, 4, 5, 6)
# Model-labelled: these two show another palm than the rest of their label.
IITD_MISFILED = ("030_1.bmp", "030_2.bmp")
DISTORTIONS = {
    "Shifted 24 px right": {"shift": (24, 0)},
    "Shifted 24 px up": {"shift": (0, -24)},
    "Shifted 24 px on both axes": {"shift": (-24, 24)},
    "Turned 15 degrees": {"turn": 15},
    "Turned -15 degrees": {"turn": -15},
    "Scaled 0.8": {"scale": 0.8},
    "Scaled 1.25": {"scale": 1.25},
}


def row(*cells: object) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def header(*names: str) -> None:
    print()
    row(*names)
    row(*["---"] * len(names))


def pair_scores(encoded: Encoded) -> tuple[NDArray[np.float32], NDArray[np.bool_]]:
    """Return all scores, NaN for a refusal, and which pairs the database's protocol counts."""
    count, sessions = len(encoded.acquired), encoded.dataset.sessions
    scores = np.full((count, count), np.nan, np.float32)
    templates, kept = np.array(encoded.templates), np.flatnonzero(encoded.acquired)
    if sessions is None:
        scores[np.ix_(kept, kept)] = pc.compare_all(templates, templates)
        return scores, np.tri(count, k=-1, dtype=bool)
    second = sessions[kept] == 2
    block = pc.compare_all(templates[second], templates[~second])
    scores[np.ix_(kept[second], kept[~second])] = block
    return scores, sessions[:, None] > sessions


def accuracy_row(
    name: str, labels: NDArray[np.str_], scores: NDArray[np.float32], counted: NDArray[np.bool_]
) -> None:
    same = labels[:, None] == labels
    genuine, impostor = scores[same & counted], scores[~same & counted]
    first = np.unique(labels, return_index=True)[1]
    probes = np.flatnonzero((counted & same)[:, first].any(axis=1))
    against_first = np.where(counted, scores, scores.T)[np.ix_(probes, first)]
    against_first = np.nan_to_num(against_first, nan=-1)
    named = labels[first][against_first.argmax(axis=1)] == labels[probes]
    row(
        name,
        f"{len(genuine):,} / {len(impostor):,}",
        f"{np.mean(named & (against_first.max(axis=1) >= 0)):.2%}",
        f"{ErrorRates(genuine, impostor).eer:.4%}",
        f"{np.mean(genuine >= THRESHOLD):.3%}",
        np.sum(impostor >= THRESHOLD),
    )


def distorted(
    path: Path, scale: float = 1, turn: float = 0, shift: tuple[int, int] = (0, 0)
) -> Image.Image:
    """Move a crop about its centre, leaving black where it no longer covers the frame."""
    cos, sin = np.cos(np.radians(turn)) / scale, np.sin(np.radians(turn)) / scale
    inverse = np.array([[cos, sin], [-sin, cos]])
    matrix = np.c_[inverse, 64 - inverse @ np.add(64, shift)]
    with Image.open(path) as image:
        return image.transform(
            image.size, Image.Transform.AFFINE, matrix.ravel().tolist(), Image.Resampling.BILINEAR
        )


def print_distortions(tongji: Encoded) -> None:
    header("Tongji probes", "Genuine pairs accepted")
    dataset, first_session = tongji.dataset, tongji.dataset.sessions[tongji.acquired] == 1
    probes = dataset.subset(dataset.sessions == 2)
    templates = np.array(tongji.templates)
    for name, distortion in DISTORTIONS.items():
        moved = pc.encode_batch((distorted(path, **distortion) for path in probes.paths), True)
        accepted = total = 0
        for probe, label in zip(moved, probes.labels, strict=True):
            references = templates[first_session & (tongji.labels == label)]
            total += len(references)
            if isinstance(probe, pc.Template):
                accepted += np.sum(pc.compare_all([probe], references) >= THRESHOLD)
        row(name, f"{accepted / total:.2%}")


def other_hands(hands: Encoded) -> NDArray[np.float32]:
    """Return the scores of each left hand's pictures, flipped, against its owner's right hand."""
    left = np.char.endswith(hands.dataset.labels, "-left")
    flipped = [pc.encode(ImageOps.mirror(Image.open(p))) for p in hands.dataset.subset(left).paths]
    others = np.char.replace(hands.dataset.labels[left], "-left", "-right")
    return pc.compare_all(flipped, hands.templates)[others[:, None] == hands.labels]


def main(data: Path) -> None:
    databases = {
        "PolyU-I": encode(load_dataset(data / "polyu1")),
        "Tongji": encode(load_dataset(data / "tongji-roi")),
        "IITD": encode(iitd(data)),
        "PolyU near-infrared": encode(load_dataset(data / "nir-roi")),
        "COEP": encode(load_dataset(data / "hands" / "coep")),
        "11k Hands": encode(load_dataset(data / "hands" / "11k")),
    }
    header("Data", "Genuine / impostor pairs", "Rank-1", "EER", "Accepted", "False matches")
    unfitted = {}
    for name, encoded in databases.items():
        labels = encoded.dataset.labels
        scores, counted = pair_scores(encoded)
        accuracy_row(f"{name} ({np.sum(~encoded.acquired)} refused)", labels, scores, counted)
        if name == "IITD":
            misfiled = np.isin([path.name for path in encoded.dataset.paths], IITD_MISFILED)
            accuracy_row("IITD, refiled", np.where(misfiled, "other", labels), scores, counted)
        new = ~np.isin(labels, halves(encoded.dataset)[0].labels)
        accuracy_row(
            "  its unfitted half", labels[new], *(x[np.ix_(new, new)] for x in (scores, counted))
        )
        new |= name not in ("Tongji", "IITD")  # The calibration is fitted on those alone.
        unfitted[name] = scores[counted & (labels[:, None] != labels) & new[:, None] & new]
    rooms = pc.encode_batch(sorted((data / "rooms").glob("*.jpg")))
    rooms = [template for template in rooms if isinstance(template, pc.Template)]
    unfitted["Rooms"] = pc.compare_all(rooms, rooms)[np.triu_indices(len(rooms), 1)]
    unfitted["11k Hands, the other hand mirrored"] = other_hands(databases["11k Hands"])

    header("Unfitted palms", "Impostor pairs", *(f"1e-{score}" for score in PROMISES), "Top score")
    for name, scores in unfitted.items():
        rates = (f"{np.mean(scores >= score):.1e}" for score in PROMISES)
        row(name, f"{len(scores):,}", *rates, f"{np.nanmax(scores):.2f}")
    print_distortions(databases["Tongji"])


if __name__ == "__main__":
    main(Path(sys.argv[1]))
