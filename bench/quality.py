"""The error-against-reject curve of `Assessment.quality`, and how often blur is refused.

    python -m bench.quality DATA [--fit]

It measures on the odd palms of each database. `--fit` instead fits the weights on the even ones.
"""

import json
import sys
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import palmcore as pc
from bench.spoilt import pairs
from palmcore.capture.assessment import is_usable
from palmcore.matching import gate, notes, quality
from palmcore.ops.cropping import measure_detail
from palmcore.ops.matching import encode_crop

THRESHOLD, CLEAR_MATCH = 6, 15
SMEARED = 9  # pixels of the crop
DROPPED = (0, 0.05, 0.1, 0.2, 0.3)


def measured(pair):
    """Return the probe's features, the gate's verdict, and the pair's score with no gate at all."""
    if not (pair.probe and pair.reference):
        return None, "no crop", 0
    templates = []
    for roi in pair.reference, pair.probe:
        code, measures = encode_crop(roi.image, roi.mask)
        templates.append(pc.Template(notes.with_notes(code, roi, 0), roi.geometry))
    features = [*measure_detail(pair.probe.image, pair.probe.mask), measures.usable]
    return features, gate.refusal_reason(measures), pc.compare(*templates)


def logistic_weights(features, truth, strength):
    """Return the intercept, and then a weight for each feature."""
    rows = np.array(features)
    mean, deviation = rows.mean(axis=0), rows.std(axis=0)
    model = LogisticRegression(C=strength, max_iter=1000).fit((rows - mean) / deviation, truth)
    weights = model.coef_[0] / deviation
    return np.append(model.intercept_[0] - weights @ mean, weights).round(4).tolist()


def fit(examples):
    rows = [(pair, *measured(pair)) for pair in examples]
    rows = [(pair, features, score) for pair, features, refusal, score in rows if not refusal]
    clear = [(features, score >= CLEAR_MATCH) for _, features, score in rows]
    # Slight motion is neither to be refused nor to be taken as a model of sharpness.
    smears = [
        (features[:-1], pair.fault == "motion")
        for pair, features, _ in rows
        if pair.fault != "motion" or pair.amount > SMEARED
    ]
    weights = {
        "quality": logistic_weights(*zip(*clear, strict=True), 0.03),
        "smear": logistic_weights(*zip(*smears, strict=True), 0.3),
    }
    quality.WEIGHTS_FILE.write_text(json.dumps(weights) + "\n")


def print_curve(title, qualities, missed):
    order = np.argsort(qualities, kind="stable")
    left = [missed[order[round(share * len(order)) :]].sum() for share in DROPPED]
    print(f"| {title} | {len(order):,} | " + " | ".join(map(str, left)) + " |")


def judged(pair):
    """Return the probe's quality, and whether `encode` takes it and `assess` finds it usable."""
    try:
        found = pc.encode(pair.probe).quality if pair.probe and pair.reference else None
    except pc.CaptureError:
        found = None
    return (0, False, False) if found is None else (found, True, is_usable(pair.probe, found))


def report(examples):
    rows = [(pair.fault, pair.amount, measured(pair)[2], *judged(pair)) for pair in examples]
    faults, amounts, scores, qualities, taken, usable = map(np.array, zip(*rows, strict=True))
    missed, real = scores < THRESHOLD, faults == "none"
    # Ties must not be broken by the order of the databases.
    qualities = qualities + 1e-9 * np.random.default_rng(0).random(len(rows))
    print("| False rejections left | Pairs | " + " | ".join(f"{s:.0%}" for s in DROPPED) + " |")
    print_curve("All, a refusal counting as a rejection", qualities, missed | ~taken)
    print_curve("Those that encode takes", qualities[taken], missed[taken])
    print_curve("Real", qualities[real], (missed | ~taken)[real])
    groups = {"real": real}
    for low, high in (2, 6), (6, 10), (10, 14), (14, 99):
        chosen = (faults == "motion") & (low <= amounts) & (amounts < high)
        groups[f"motion of {low} to {high} px"] = chosen
    for name, chosen in groups.items():
        counts = (int(which[chosen].sum()) for which in (chosen, missed, ~taken, ~usable))
        print("{}: {}; {} fail with no gate, {} refused, {} not usable".format(name, *counts))


if __name__ == "__main__":
    if "--fit" in sys.argv:
        fit(pairs(Path(sys.argv[1]), parity=0, spoilt_each=5))
    else:
        report(pairs(Path(sys.argv[1]), parity=1, spoilt_each=1))
