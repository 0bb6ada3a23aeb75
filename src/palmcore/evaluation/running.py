"""Running methods over a dataset, and measuring users' own scores and embeddings."""

import time
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

import palmcore
from palmcore.checks import one_of, whole_number
from palmcore.datasets import Dataset
from palmcore.errors import InputError, InputTypeError
from palmcore.evaluation.acquisition import (
    Crops,
    Failure,
    acquire,
    cropper,
    load_crops,
    papers_geometry,
)
from palmcore.evaluation.labels import Indices
from palmcore.evaluation.metrics import measure
from palmcore.evaluation.protocols import Protocol, default_protocol
from palmcore.evaluation.rates import Values
from palmcore.evaluation.results import Evaluation, Result, over_repeats
from palmcore.evaluation.scores import Mask, Scores
from palmcore.evaluation.scoring import classifier_scores, embedding_comparer, pairwise_scores
from palmcore.progress import Progress, no_progress
from palmcore.roi.geometry import GEOMETRIES

MATCHER = "matcher"
MATCHER_THRESHOLD = 6.0  # the score that `verify` asks for by default
RESAMPLES = 500


def evaluate(
    dataset: Dataset,
    methods: str | Iterable[str] | Mapping[str, Any] = MATCHER,
    protocol: Protocol | None = None,
    *,
    n_components: int | None = None,
    geometry: str | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Evaluation:
    """Run each method on the same splits of a dataset.

    A method is "matcher" or a recipe's name. In a mapping from titles to methods it may also be a
    scikit-learn classifier of crops, or an array with one embedding an image. `geometry` forces
    the "palm" or the "scanner" crop on all of them.
    """
    if not isinstance(dataset, Dataset):
        raise InputTypeError(f"evaluate takes what load_dataset returns, not {dataset!r}")
    protocol = protocol or default_protocol(dataset)
    if not isinstance(protocol, Protocol) or not np.array_equal(protocol.labels, dataset.labels):
        raise InputError("the protocol must be made from this dataset, as by first_k(dataset, 3)")
    if geometry is not None:
        one_of(geometry, "geometry", GEOMETRIES)
    summarise = _summariser(resamples, seed)
    built = _build(methods, n_components)

    @cache
    def shared_crops(geometry: str) -> tuple[Crops, float]:
        start = time.perf_counter()
        return load_crops(dataset, geometry, progress=progress), time.perf_counter() - start

    results = []
    for title, method in built.items():
        advance = partial(progress, f"Scoring with {title}")
        start, crop, threshold = time.perf_counter(), None, None
        failures: tuple[Failure, ...] = ()
        if isinstance(method, str):
            crop, threshold = geometry or "palm", MATCHER_THRESHOLD
            compare, acquired, failures = _encode(dataset, crop, progress)
            _require_some(acquired, failures)
            scores = pairwise_scores(protocol, compare, acquired, np.float32, advance)
        elif hasattr(method, "fit"):
            crop = geometry or papers_geometry(dataset)
            crops, seconds = shared_crops(crop)
            start, acquired, failures = (
                time.perf_counter() - seconds,
                crops.acquired,
                crops.failures,
            )
            _require_some(acquired, failures)
            scores = classifier_scores(protocol, method, crops, advance)
        else:
            compare, acquired, dtype = embedding_comparer(method, len(dataset), "cosine")
            scores = pairwise_scores(protocol, compare, acquired, dtype, advance)
        seconds, used = time.perf_counter() - start, _used(protocol)
        result = summarise(title, scores, acquired[used], threshold)
        failures = tuple(failure for failure in failures if used[failure.image])
        crop = None if dataset.cropped else crop
        results.append(replace(result, failures=failures, geometry=crop, seconds=seconds))
    return Evaluation(results, dataset, protocol)


def evaluate_embeddings(
    embeddings: ArrayLike,
    protocol: Protocol | Dataset | ArrayLike,
    *,
    metric: str = "cosine",
    name: str = "embeddings",
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Result:
    """Measure embeddings, one row an image, under a protocol; given labels, over all pairs.

    `metric` is "cosine" or "euclidean". A row that holds NaN failed to acquire.
    """
    summarise = _summariser(resamples, seed)
    plan = protocol if isinstance(protocol, Protocol) else default_protocol(protocol)
    compare, acquired, dtype = embedding_comparer(embeddings, len(plan.labels), metric)
    scores = pairwise_scores(plan, compare, acquired, dtype, partial(no_progress, name))
    return summarise(name, scores, acquired[_used(plan)], None)


def evaluate_scores(
    matrix: ArrayLike,
    probe_labels: ArrayLike,
    reference_labels: ArrayLike | None = None,
    *,
    distances: bool = False,
    name: str = "scores",
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Result:
    """Measure a matrix with a row a probe and a column a reference, as `Scores` describes it."""
    summarise = _summariser(resamples, seed)
    scores = Scores(matrix, probe_labels, reference_labels, distances=distances)
    return summarise(name, [scores], scores.acquired(), None)


def _summariser(
    resamples: int, seed: int
) -> Callable[[str, Sequence[Scores], Mask, float | None], Result]:
    resamples, seed = whole_number(resamples, "resamples", 0, 10**5), whole_number(seed, "seed", 0)

    def summarise(
        title: str, repeats: Sequence[Scores], acquired: Mask, threshold: float | None
    ) -> Result:
        draws = resamples if len(repeats) == 1 else 0
        measured = [measure(scores, threshold, draws, seed) for scores in repeats]
        metrics, kept = map(over_repeats, zip(*measured, strict=True))
        return Result(title, metrics, kept, tuple(repeats), len(acquired), int((~acquired).sum()))

    return summarise


def _build(
    methods: str | Iterable[str] | Mapping[str, Any], components: int | None
) -> dict[str, Any]:
    """Make every recipe first, so that a misspelt name stops the run before it starts."""
    if not isinstance(methods, Mapping):
        names = list(methods) if isinstance(methods, (list, tuple, set)) else [methods]
        if not all(isinstance(name, str) for name in names):
            raise InputTypeError('give a classifier or embeddings a title: {"mine": model}')
        methods = {str(name): name for name in names}
    if not methods:
        raise InputError("there is no method to evaluate")
    recipes = {t: name for t, name in methods.items() if isinstance(name, str) and name != MATCHER}
    if components is not None and not recipes:
        raise InputError("the number of components applies to recipes, and no method is one")
    options = {} if components is None else {"n_components": components}
    return {**methods, **{t: palmcore.recipe(name, **options) for t, name in recipes.items()}}


def _encode(
    dataset: Dataset, geometry: str, progress: Progress
) -> tuple[Callable[[Indices, Indices], Values], Mask, tuple[Failure, ...]]:
    from palmcore.matching import compare_all, encode

    crop = cropper(dataset, geometry)
    templates, failures = acquire(
        dataset, lambda index: encode(crop(dataset.paths[index])), "Encoding", progress
    )

    def compare(probes: Indices, references: Indices) -> Values:
        rows = [templates[i] for i in probes]
        # Given one list twice, compare_all does half the work.
        return compare_all(
            rows, rows if references is probes else [templates[i] for i in references]
        )

    return compare, np.isin(np.arange(len(dataset)), list(templates)), failures


def _require_some(acquired: Mask, failures: Sequence[Failure]) -> None:
    if not acquired.any():
        [(reason, _)] = Counter(failure.reason for failure in failures).most_common(1)
        example = next(failure for failure in failures if failure.reason == reason)
        raise InputError(
            f"every image failed to acquire, such as {example.path}: {example.message}"
        )


def _used(protocol: Protocol) -> Mask:
    used = np.zeros(len(protocol.labels), np.bool_)
    for split in protocol.splits:
        used[split.probes] = used[split.references] = True
    return used
