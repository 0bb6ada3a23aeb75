"""`evaluate`, and its short forms for embeddings and scores that already exist."""

import time
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from palmcore.checks import flag, real_array, real_number, whole_number
from palmcore.datasets import Dataset
from palmcore.errors import InputError
from palmcore.evaluation.acquisition import Images, papers_geometry
from palmcore.evaluation.arguments import instance_of
from palmcore.evaluation.comparison import Evaluation
from palmcore.evaluation.copies import copies_note, count_copies, digests
from palmcore.evaluation.method_result import Result
from palmcore.evaluation.methods.lookup import MATCHER, build_methods
from palmcore.evaluation.methods.own import Embedding
from palmcore.evaluation.protocols import Protocol, default_protocol
from palmcore.evaluation.score_matrix import Mask, Scores
from palmcore.evaluation.split_scoring import Advance, Scored, SplitScorer
from palmcore.evaluation.standard_metrics import measure, over_repeats
from palmcore.matching import Calibration
from palmcore.progress import Progress, no_progress

RESAMPLES = 500


def evaluate(
    dataset: Dataset,
    methods: str | Iterable[str] | Mapping[str, Any] = MATCHER,
    protocol: Protocol | None = None,
    *,
    train: Dataset | None = None,
    n_components: int | None = None,
    calibration: Calibration | None = None,
    geometry: str | None = None,
    finder: str = "auto",
    normalize: bool | None = None,
    resamples: int = RESAMPLES,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Evaluation:
    """Run each method on the same splits of a dataset.

    Args:
        dataset: What `load_dataset` returns.
        methods: One name or several: "matcher", a recipe, a classic code, "all", or
            "package.module:name". In a mapping from titles to methods, each may also be a `Method`,
            an unfitted scikit-learn classifier of crops, a function that embeds a batch of crops or
            scores two, or an array of embeddings.
        protocol: Which images are enrolled and probed. By default `default_protocol(dataset)`.
        train: Another database, on which the methods that learn are fitted.
        n_components: Each recipe's feature length.
        calibration: The matcher's calibration.
        geometry: Gives every method the "palm" or the "scanner" crop.
        finder: How hands are found, as in `extract_roi`.
        normalize: Whether each probe's scores are standardised. By default a classifier's are.
        resamples: The draws behind each confidence interval; 0 gives none.
        seed: Seeds those draws.
        progress: Called with a stage's name, the items done and the items in all.

    Returns:
        Each method's `Result`, under its name or title.

    Raises:
        InputError: An argument is wrong, a method's own code fails, or no image can be acquired.
    """
    datasets = [instance_of(dataset, "dataset", Dataset)]
    datasets += [] if train is None else [instance_of(train, "train", Dataset)]
    plan = default_protocol(dataset) if protocol is None else protocol
    if not isinstance(plan, Protocol) or not np.array_equal(plan.labels, dataset.labels):
        raise InputError("the protocol must be made from this dataset, as by first_k(dataset, 3)")
    summary = _Summary(normalize, resamples, seed)
    usual = papers_geometry(*datasets)
    images, *training = (Images(each, finder, geometry, usual, progress) for each in datasets)
    built = build_methods(methods, n_components, calibration)
    if training and not any(method.learns for _, method in built):
        raise InputError("a training set applies to methods that learn, and none of these does")
    copies = _copies(dataset, plan, train)

    results = []
    for title, method in built:
        start, saved = time.perf_counter(), images.seconds_saved
        encoded = method.acquire(images).require_some()
        scorer = SplitScorer(method, encoded, dataset.labels)
        if train is not None and method.learns:
            scorer = scorer.trained_on(method.acquire(training[0]).require_some(), train.labels)
        scored = _score(scorer, plan, partial(images.progress, f"Scoring with {title}"))
        # Crops that an earlier method paid for count in this one's time too.
        seconds = time.perf_counter() - start + images.seconds_saved - saved
        result = summary.of_splits(title, scorer, plan, scored)
        results.append(replace(result, seconds=seconds, identical_files=copies))
    return Evaluation(results, dataset, plan, train, finder)


def evaluate_embeddings(
    embeddings: ArrayLike,
    protocol: Protocol | Dataset | ArrayLike,
    *,
    metric: str = "cosine",
    name: str = "embeddings",
    normalize: bool = False,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Result:
    """Measure embeddings that were computed elsewhere.

    Args:
        embeddings: A row for each image. A row that holds NaN failed to acquire.
        protocol: A protocol, or a dataset or labels for `default_protocol`.
        metric: "cosine" or "euclidean".
        name: The result's name.
        normalize, resamples, seed: As in `evaluate`.

    Returns:
        The figures and the scores.

    Raises:
        InputError: An argument is wrong.
    """
    summary, vectors = _Summary(normalize, resamples, seed), real_array(embeddings, "embeddings", 2)
    plan = protocol if isinstance(protocol, Protocol) else default_protocol(protocol)
    method = Embedding(vectors, metric)
    scorer = SplitScorer(method, method.rows(len(plan.labels)), plan.labels)
    if np.array_equal(vectors, vectors.T, equal_nan=True):
        message = "these embeddings are a symmetric matrix: if they are scores, use evaluate_scores"
        warnings.warn(message, stacklevel=2)
    result = summary.of_splits(name, scorer, plan, _score(scorer, plan, partial(no_progress, "")))
    copies = _copies(protocol, plan, None) if isinstance(protocol, Dataset) else 0
    return replace(result, identical_files=copies)


def evaluate_scores(
    matrix: ArrayLike,
    probe_labels: ArrayLike,
    reference_labels: ArrayLike | None = None,
    *,
    distances: bool = False,
    name: str = "scores",
    normalize: bool = False,
    resamples: int = RESAMPLES,
    seed: int = 0,
) -> Result:
    """Measure scores that were computed elsewhere.

    Args:
        matrix, probe_labels, reference_labels, distances: As in `Scores`.
        name: The result's name.
        normalize, resamples, seed: As in `evaluate`.

    Returns:
        The figures and the scores.

    Raises:
        InputError: An argument is wrong.
    """
    summary = _Summary(normalize, resamples, seed)
    scores = Scores(matrix, probe_labels, reference_labels, distances=distances)
    return summary.of_scores(name, [(Scored(scores, scores), None)], scores.acquired())


# Each split's scores, with those of its development split if it has one.
Repeats = Sequence[tuple[Scored, Scored | None]]


@dataclass(frozen=True)
class _Summary:
    """How scores become a result."""

    normalize: bool | None
    resamples: int
    seed: int

    def __post_init__(self) -> None:
        if self.normalize is not None:
            flag(self.normalize, "normalize")
        whole_number(self.resamples, "resamples", 0, 10**5)
        whole_number(self.seed, "seed", 0)

    def of_splits(self, title: str, scorer: SplitScorer, plan: Protocol, scored: Repeats) -> Result:
        method, encoded = scorer.method, scorer.encoded
        used = np.zeros(len(plan.labels), np.bool_)
        for split in plan.splits:
            used[split.probes] = used[split.references] = True
        summary = replace(self, normalize=method.per_palm) if self.normalize is None else self
        result = summary.of_scores(title, scored, encoded.acquired[used], method.threshold)
        failures = tuple(failure for failure in encoded.failures if used[failure.image])
        return replace(result, failures=failures, geometry=encoded.geometry)

    def of_scores(
        self, title: str, repeats: Repeats, acquired: Mask, threshold: float | None = None
    ) -> Result:
        instance_of(title, "name", str)
        if self.normalize:
            repeats = [(test.normalized(), dev and dev.normalized()) for test, dev in repeats]
            threshold = None
        elif threshold is not None:
            real_number(threshold, "a method's threshold")
        draws = self.resamples if len(repeats) == 1 else 0
        measured = [measure(test, dev, threshold, draws, self.seed) for test, dev in repeats]
        metrics, kept = map(over_repeats, zip(*measured, strict=True))
        scored, failed = tuple(test for test, _ in repeats), int((~acquired).sum())
        return Result(
            title, metrics, kept, scored, len(acquired), failed, normalized=bool(self.normalize)
        )


def _score(scorer: SplitScorer, plan: Protocol, advance: Advance) -> Repeats:
    tuning = [split.development for split in plan.splits if split.development]
    scored = scorer.score([*plan.splits, *tuning], advance)
    tuned = iter(scored[len(plan.splits) :])
    return [
        (test, next(tuned) if split.development else None)
        for test, split in zip(scored, plan.splits, strict=False)
    ]


def _copies(dataset: Dataset, plan: Protocol, train: Dataset | None) -> int:
    count = count_copies(digests(dataset.paths), plan, digests(train.paths) if train else ())
    if count:
        warnings.warn(copies_note(count), stacklevel=3)
    return count
