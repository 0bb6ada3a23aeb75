"""Ekinci and Aykut (2007): wavelet subband, kernel PCA and weighted Euclidean distance."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from palmcore.datasets import Dataset
from palmcore.evaluation.acquisition import Crops
from palmcore.evaluation.papers import published
from palmcore.evaluation.papers.reproduction import Cell, Reproduction, Sweep, Table
from palmcore.evaluation.papers.trials import Trial
from palmcore.evaluation.protocols import Split, by_session, first_k, random_k
from palmcore.methods import DCT, DWT, FFT, LED, PCA, SVM, WED, KernelPCA, Pixels
from palmcore.progress import Progress

PAPER = "Ekinci and Aykut"
PROPOSED = "DWT+KPCA"
CLASSIFIERS = {"LED": LED(), "WED": WED()}


class Methods:
    """The paper's methods, by the names in its tables, over features that are computed once."""

    def __init__(self, dataset: Dataset, crops: Crops, subband: int, progress: Progress) -> None:
        self._labels, self._crops, self._progress = dataset.labels, crops, progress
        transforms = {"": Pixels(), "DCT": DCT(), "FFT": FFT(), "DWT": DWT(size=subband)}
        self._features: dict[str, NDArray[Any]] = {
            name: transform.fit_transform(crops.images) for name, transform in transforms.items()
        }

    def trials(
        self, stage: str, methods: list[str], splits: list[Split], length: int | None
    ) -> Iterator[tuple[str, Trial]]:
        """Yield each method's name and its trial, split by split."""
        jobs = [(method, split) for split in splits for method in methods]
        for done, (method, split) in enumerate(jobs, 1):
            transform, _, kind = method.rpartition("+")
            subspace = {"PCA": PCA, "KPCA": KernelPCA}[kind](n_components=length)
            features = self._features[transform]
            yield method, Trial(self._crops, self._labels, features, subspace, split)
            self._progress(f"{PAPER}, {stage}", done, len(jobs))


def on_polyu1(
    results: Reproduction,
    crops: Crops,
    repeats: int,
    seed: int,
    progress: Progress,
    *,
    aligned: bool = True,
) -> None:
    """Add Tables 1 and 2 and Figure 4."""
    dataset = results.dataset
    methods = Methods(dataset, crops, 32, progress)
    table, figure = _across_sessions(
        methods,
        by_session(dataset).splits[0],
        ("Table 1", "Figure 4"),
        published.EKINCI_1,
        published.EKINCI_1_LENGTHS,
        SVM(C=100, gamma=0.5, tol=0.1),
    )
    note = "The paper did not align its crops, and ours are aligned."
    if not aligned:
        note = f"Our crops are unaligned, like the paper's; {len(crops.failures)} failed."
    tables = {
        "ekinci-table-1": replace(table, note=f"{note} {table.note}".strip()),
        "ekinci-table-2": _random_samples(methods, dataset, repeats, seed, note),
    }
    if aligned:
        results.tables.update(tables)
        results.figures["ekinci-figure-4"] = figure
    else:
        for name, each in tables.items():
            results.tables[f"{name}-unaligned"] = replace(each, title=f"{each.title}, unaligned")


def on_polyu2(results: Reproduction, crops: Crops, progress: Progress) -> None:
    """Add Tables 3 and 4 and Figure 6."""
    methods = Methods(results.dataset, crops, 16, progress)
    sessions = by_session(results.dataset).splits[0]
    results.tables["ekinci-table-3"], results.figures["ekinci-figure-6"] = _across_sessions(
        methods,
        sessions,
        ("Table 3", "Figure 6"),
        published.EKINCI_3,
        published.EKINCI_3_LENGTHS,
        SVM(C=100, gamma=0.55, tol=0.001),
    )
    first = sessions.references
    within = first_k(results.dataset.labels[first], 4).splits[0]
    results.tables["ekinci-table-4"] = _within_session(
        methods, Split(first[within.references], first[within.probes])
    )


def _across_sessions(
    methods: Methods,
    split: Split,
    names: tuple[str, str],
    paper: dict[str, list[float]],
    lengths: list[int],
    svm: SVM,
) -> tuple[Table, Sweep]:
    trials = dict(methods.trials(names[0], list(paper), [split], max(lengths)))
    rows = {name: _cells(trials[name], WED(), lengths, rates) for name, rates in paper.items()}
    title = f"{PAPER}, {names[0]}: rank-1 across capture sessions with WED, by feature length"
    swept = sorted({10, *lengths, *range(25, max(lengths), 25)})
    curves = {"WED": WED(), "SVM": svm}
    return Table(title, list(map(str, lengths)), rows, _rank_note(trials, max(lengths))), Sweep(
        f"{PAPER}, {names[1]}: {PROPOSED}",
        {name: trials[PROPOSED].sweep(classifier, swept) for name, classifier in curves.items()},
        {"WED": dict(zip(lengths, paper[PROPOSED], strict=True))},
    )


def _random_samples(
    methods: Methods, dataset: Dataset, repeats: int, seed: int, note: str
) -> Table:
    paper, samples = published.EKINCI_2, published.EKINCI_2_SAMPLES
    splits = [
        split for k in samples for split in random_k(dataset, k, seed=seed, repeats=repeats).splits
    ]
    rates: dict[str, list[float]] = {name: [] for name in paper}
    for method, trial in methods.trials("Table 2", _without_classifier(paper), splits, None):
        for name, classifier in CLASSIFIERS.items():
            rates[f"{method}+{name}"].append(trial.rank1(classifier))
    rows = {
        name: [
            Cell(float(draws.mean()), theirs, float(draws.std(ddof=1)) if repeats > 1 else None)
            for draws, theirs in zip(np.reshape(rates[name], (-1, repeats)), row, strict=True)
        ]
        for name, row in paper.items()
    }
    return Table(
        f"{PAPER}, Table 2: rank-1 at full rank, by random training samples per palm",
        list(map(str, samples)),
        rows,
        f"Ours is the mean and deviation of {repeats} draws from seed {seed}. {note}",
    )


def _within_session(methods: Methods, split: Split) -> Table:
    paper, lengths = published.EKINCI_4, published.EKINCI_4_LENGTHS
    trials = dict(methods.trials("Table 4", _without_classifier(paper), [split], max(lengths)))
    rows = {}
    for name, rates in paper.items():
        method, _, classifier = name.rpartition("+")
        rows[name] = _cells(trials[method], CLASSIFIERS[classifier], lengths, rates)
    title = f"{PAPER}, Table 4: rank-1 in the first capture session, 4 enrolled, by feature length"
    return Table(title, list(map(str, lengths)), rows, _rank_note(trials, max(lengths)))


def _without_classifier(paper: dict[str, list[float]]) -> list[str]:
    return list(dict.fromkeys(name.rpartition("+")[0] for name in paper))


def _cells(trial: Trial, classifier: Any, lengths: list[int], rates: list[float]) -> list[Cell]:
    return [
        Cell(trial.rank1(classifier, length), theirs)
        for length, theirs in zip(lengths, rates, strict=True)
    ]


def _rank_note(trials: dict[str, Trial], length: int) -> str:
    capped = [f"{name} {trial.rank}" for name, trial in trials.items() if trial.rank < length]
    return f"Feature lengths are capped at the rank: {', '.join(capped)}." if capped else ""
