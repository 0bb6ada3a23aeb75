"""Scoring of real pictures, where a refusal counts as a rejection."""

import numpy as np

import palmcore as pc

THRESHOLD = 6


def all_scores(images, **options):
    """Return the score of every pair, 0 for a refusal, and how many gave a template."""
    templates = pc.encode_batch(images, **options)
    good = [i for i, template in enumerate(templates) if isinstance(template, pc.Template)]
    kept = [templates[i] for i in good]
    scores = np.zeros((len(templates), len(templates)))
    scores[np.ix_(good, good)] = pc.compare_all(kept, kept)
    return scores, len(good)
