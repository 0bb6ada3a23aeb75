"""Scoring the splits of a protocol with the matcher, a classifier or embeddings."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from palmcore.checks import fits_in_memory, one_of, real_array
from palmcore.errors import InputError
from palmcore.evaluation.acquisition import Crops
from palmcore.evaluation.labels import Indices, palm_codes, positions
from palmcore.evaluation.protocols import Protocol, Split
from palmcore.evaluation.rates import Values
from palmcore.evaluation.scores import Mask, Scores

# Scores the images of the first indices against those of the second.
Comparer = Callable[[Indices, Indices], Values]
Advance = Callable[[int, int], None]

FOLDS = 5
PROBES_A_STEP = 256


def pairwise_scores(
    protocol: Protocol, compare: Comparer, acquired: Mask, dtype: Any, advance: Advance
) -> list[Scores]:
    """Score each split with a symmetric comparison, making no comparison twice if that is less."""
    labels, splits = protocol.labels, protocol.splits
    everything = np.arange(len(labels))
    pairs = sum(len(split.probes) * len(split.references) for split in splits)
    if pairs > len(labels) ** 2 / 2:
        whole = _matrix(compare, everything, everything, acquired, dtype, advance)
        matrices = [
            whole if len(s.probes) == len(labels) else whole[np.ix_(s.probes, s.references)]
            for s in splits
        ]
    else:
        matrices = [
            _matrix(
                compare, s.probes, s.references, acquired, dtype, _part(advance, i, len(splits))
            )
            for i, s in enumerate(splits)
        ]
    return [
        Scores(matrix, labels[split.probes], None if split.all_pairs else labels[split.references])
        for matrix, split in zip(matrices, splits, strict=True)
    ]


def embedding_comparer(
    embeddings: ArrayLike, count: int, metric: str
) -> tuple[Comparer, Mask, Any]:
    """Return the comparison of embeddings, which of them are usable, and the scores' type."""
    vectors = real_array(embeddings, "embeddings", 2)
    if len(vectors) != count or not vectors.size:
        raise InputError(f"embeddings need a row for each of {count:,} images, not {vectors.shape}")
    vectors = vectors.astype(np.result_type(vectors, np.float32), copy=False)
    acquired = np.isfinite(vectors).all(1)
    if one_of(metric, "metric", ("cosine", "euclidean")) == "euclidean":
        # Centred, because a large common offset would swamp the differences in |a|^2 + |b|^2.
        centred = vectors - vectors[acquired].sum(0) / max(int(acquired.sum()), 1)
        squares = np.einsum("ij,ij->i", centred, centred)

        def closeness(a: Indices, b: Indices) -> Values:
            squared = squares[a, None] + squares[b] - 2 * centred[a] @ centred[b].T
            return np.asarray(-np.sqrt(squared.clip(0)))

        return closeness, acquired, vectors.dtype
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors, dtype=np.float64))
    acquired &= lengths > 0
    units = vectors / np.where(acquired, lengths, 1).astype(vectors.dtype)[:, None]
    return lambda a, b: units[a] @ units[b].T, acquired, vectors.dtype


def classifier_scores(
    protocol: Protocol, model: Any, crops: Crops, advance: Advance
) -> list[Scores]:
    """Fit the model to each split's references, and score its probes against each palm.

    For all pairs there is no training set, so each fold of images is probed against the others.
    """
    labels, results, done = protocol.labels, [], 0
    total = sum(int(crops.acquired[classified_probes(s, labels)].sum()) for s in protocol.splits)
    advance(done, total)
    for split in protocol.splits:
        palms, codes = palm_codes(labels[split.references])
        if not len(probes := classified_probes(split, labels)):
            raise InputError(
                "a recipe needs a palm with two images, to enrol one and probe the other"
            )
        matrix = _unscored(len(probes), len(palms), np.float64)
        folds = positions(labels[probes]) % (FOLDS if split.all_pairs else 1)
        for fold in np.unique(folds):
            held_out = np.isin(split.references, probes[folds == fold])
            training = crops.acquired[split.references] & ~held_out
            if len(np.unique(codes[training])) < 2:
                raise InputError("a recipe needs enrolled images of at least two palms")
            fitted = _fit(model, crops.images[split.references[training]], codes[training])
            rows = np.flatnonzero((folds == fold) & crops.acquired[probes])
            for start in range(0, len(rows), PROBES_A_STEP):
                some = rows[start : start + PROBES_A_STEP]
                scores = _class_scores(fitted, crops.images[probes[some]])
                matrix[np.ix_(some, fitted.classes_)] = scores
                advance(done := done + len(some), total)
        results.append(Scores(matrix, labels[probes], palms))
    return results


def classified_probes(split: Split, labels: Values) -> Indices:
    """Return a classifier's probes. In all pairs, a palm's only image is just enrolled."""
    if not split.all_pairs:
        return split.probes
    _, codes = palm_codes(labels[split.probes])
    return np.asarray(split.probes[np.bincount(codes)[codes] > 1])


def _fit(model: Any, images: Values, codes: Indices) -> Any:
    from sklearn.base import clone

    return clone(model).fit(images, codes)


def _class_scores(model: Any, images: Values) -> Values:
    if hasattr(model, "steps"):
        features = model[:-1].transform(images) if len(model) > 1 else images
        return _class_scores(model[-1], features)
    for name in "class_scores", "decision_function", "predict_proba":
        if hasattr(model, name):
            scores = np.asarray(getattr(model, name)(images))
            return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    raise InputError(
        f"{type(model).__name__} has no class_scores, decision_function or predict_proba"
    )


def _matrix(
    compare: Comparer,
    probes: Indices,
    references: Indices,
    acquired: Mask,
    dtype: Any,
    advance: Advance,
) -> Values:
    """Compare in steps of rows. Where both sets are one, compute a triangle and mirror it."""
    matrix = _unscored(len(probes), len(references), dtype)
    mirrored = probes is references
    rows, columns = np.flatnonzero(acquired[probes]), np.flatnonzero(acquired[references])
    steps = []
    for start in range(0, len(rows), PROBES_A_STEP):
        some, rest = np.split(rows[start:], [PROBES_A_STEP])
        against = [some, rest] if mirrored else [columns]
        steps += [(some, each) for each in against if len(each)]
    done, total = 0, sum(len(some) * len(others) for some, others in steps)
    for some, others in steps:
        images = probes[some]
        if some is others:
            block = compare(images, images)
            block = np.triu(block) + np.triu(block, 1).T
        else:
            block = compare(images, references[others])
        matrix[_cells(some, others)] = block
        if mirrored:
            matrix[_cells(others, some)] = block.T
        advance(done := done + block.size, total)
    return matrix


def _cells(rows: Indices, columns: Indices) -> tuple[Any, ...]:
    """Index by slices where nothing failed, which is several times faster."""
    spans = tuple(slice(each[0], each[-1] + 1) for each in (rows, columns))
    unbroken = all(each[-1] - each[0] + 1 == len(each) for each in (rows, columns))
    return spans if unbroken else np.ix_(rows, columns)


def _unscored(rows: int, columns: int, dtype: Any) -> Values:
    # The metrics sort a copy.
    fits_in_memory(2 * rows * columns * np.dtype(dtype).itemsize, f"{rows:,} by {columns:,} scores")
    return np.full((rows, columns), np.nan, dtype)


def _part(advance: Advance, index: int, parts: int) -> Advance:
    return lambda done, total: advance(index * total + done, parts * total)
