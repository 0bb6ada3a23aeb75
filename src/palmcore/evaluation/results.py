"""What an evaluation found."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any

from palmcore.datasets import Dataset
from palmcore.evaluation.acquisition import Failure
from palmcore.evaluation.metrics import Metrics
from palmcore.evaluation.protocols import Protocol
from palmcore.evaluation.scores import Scores
from palmcore.evaluation.scoring import classified_probes

Table = tuple[list[str], list[list[str]]]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One method's figures. `result["eer"]` is short for `result.metrics["eer"].value`."""

    method: str
    metrics: Metrics
    """Over every image, with each failure to acquire counted as a miss."""
    acquired: Metrics
    """Over the acquired images alone."""
    scores: tuple[Scores, ...]
    """One for each split of the protocol."""
    images: int
    failed_to_acquire: int
    failures: tuple[Failure, ...] = ()
    geometry: str | None = None
    seconds: float | None = None

    def __getitem__(self, name: str) -> float:
        return self.metrics[name].value

    def __repr__(self) -> str:
        figures = (f"{m.title} {m}" for name, m in self.metrics.items() if name in ("rank1", "eer"))
        return f"<Result of {', '.join([self.method, *figures])}>"

    def to_dict(self) -> dict[str, Any]:
        """Return plain values. Rates are fractions; `rank1` and `eer` are None where undefined."""
        genuine, impostor = self.scores[0].counts()
        metrics = self.metrics.items()
        return {
            "method": self.method,
            **_values(self.metrics),
            "failed_to_acquire": self.failed_to_acquire,
            "failure_to_acquire_rate": self.failed_to_acquire / self.images,
            "over": {name: metric.over for name, metric in metrics},
            "intervals": {name: list(m.interval) for name, m in metrics if m.interval},
            "deviations": {name: m.deviation for name, m in metrics if m.deviation is not None},
            "acquired_only": _values(self.acquired),
            "genuine_comparisons": genuine,
            "impostor_comparisons": impostor,
            "geometry": self.geometry,
            "seconds": self.seconds,
            "failures": [
                {"path": str(failure.path), "reason": failure.reason, "message": failure.message}
                for failure in self.failures
            ],
        }


@dataclass(frozen=True, eq=False)
class Evaluation:
    """Several methods' results, with the dataset and protocol that they share, if known."""

    results: Sequence[Result]
    dataset: Dataset | None = None
    protocol: Protocol | None = None

    def __getitem__(self, method: str) -> Result:
        return {result.method: result for result in self.results}[method]

    def to_dict(self) -> dict[str, Any]:
        """Return the first method's figures, and every method's under "results"."""
        results = [result.to_dict() for result in self.results]
        return {
            **results[0],
            "dataset": self.dataset and self.dataset.describe(),
            "protocol": self.protocol and self.protocol.describe(),
            "results": results,
        }

    def table(self, *, acquired: bool = False) -> Table:
        """Return a header and rows of text: a row a metric and a column a method."""
        columns = [
            {(m.title, m.over): str(m) for m in (r.acquired if acquired else r.metrics).values()}
            for r in self.results
        ]
        keys = dict.fromkeys(key for column in sorted(columns, key=len)[::-1] for key in column)
        rows = [[*key, *(column.get(key, "") for column in columns)] for key in keys]
        if not acquired:
            failed = [f"{r.failed_to_acquire:,} of {r.images:,}" for r in self.results]
            rows.append(["Failed to acquire", "images", *failed])
        return ["Metric", "Over", *(result.method for result in self.results)], rows

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the figures as .json or .csv."""
        from palmcore.evaluation.exports import save_results

        save_results(self, path)

    def save_scores(self, path: str | os.PathLike[str]) -> None:
        """Write every score as .csv, .json or .npz."""
        from palmcore.evaluation.exports import save_scores

        save_scores(self, path)

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from palmcore.evaluation.report import save_report

        save_report(self, path)

    def image_indices(self, result: Result, repeat: int = 0) -> tuple[list[int], list[int] | None]:
        """Return the images behind the rows and the columns; None where a column is a palm."""
        rows, columns = result.scores[repeat].matrix.shape
        if self.protocol is None:
            return list(range(rows)), list(range(columns))
        split = self.protocol.splits[repeat]
        scores = result.scores[repeat]
        probes = split.probes
        if scores.one_column_a_palm:
            probes = classified_probes(split, self.protocol.labels)
        references = split.references.tolist() if len(split.references) == columns else None
        return probes.tolist(), references

    def image_name(self, index: int) -> str:
        if self.dataset is None:
            return str(index)
        root, path = self.dataset.root, self.dataset.paths[index]
        folder = root.absolute().parent if root.is_file() else root
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def over_repeats(repeats: Sequence[Metrics]) -> Metrics:
    """Return the mean and sample deviation of each metric that every repeat has."""
    if len(repeats) == 1:
        return repeats[0]
    combined = {}
    for name, metric in repeats[0].items():
        if all(name in repeat for repeat in repeats):
            values = [repeat[name].value for repeat in repeats]
            combined[name] = metric._replace(value=fmean(values), deviation=stdev(values))
    return combined


def _values(metrics: Metrics) -> dict[str, float | None]:
    return {"rank1": None, "eer": None} | {name: metric.value for name, metric in metrics.items()}
