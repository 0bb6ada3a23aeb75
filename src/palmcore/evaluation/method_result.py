"""What an evaluation found for one method."""

from dataclasses import dataclass
from typing import Any

from palmcore.checks import one_of
from palmcore.evaluation.acquisition import Failure
from palmcore.evaluation.arguments import named
from palmcore.evaluation.copies import copies_note
from palmcore.evaluation.error_rates import ErrorRates
from palmcore.evaluation.score_matrix import Scores
from palmcore.evaluation.split_scoring import Scored
from palmcore.evaluation.standard_metrics import ALL_PAIRS, PREFIXES, Metrics, scores_over


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """One method's figures. `result["eer"]` is short for `result.metrics["eer"].value`."""

    method: str
    metrics: Metrics
    """A failure to acquire counts as a miss, except in the FMR and FNMR, by their definition."""
    acquired: Metrics
    """Over the acquired images alone."""
    scored: tuple[Scored, ...] = ()
    """One for each split of the protocol."""
    images: int = 0
    failed_to_acquire: int = 0
    failures: tuple[Failure, ...] = ()
    geometry: str | None = None
    seconds: float | None = None
    normalized: bool = False
    identical_files: int = 0
    """The probes that are byte-identical to an enrolled or training file."""
    listed: ErrorRates | None = None
    """Scores that came as bare lists, with no word of who was compared."""

    def __getitem__(self, name: str) -> float:
        return named(self.metrics, name, "metric").value

    def __repr__(self) -> str:
        figures = (f"{m.title} {m}" for name, m in self.metrics.items() if name in ("rank1", "eer"))
        note = f". {copies_note(self.identical_files)}" if self.identical_files else ""
        return f"<Result of {', '.join([self.method, *figures])}{note}>"

    @property
    def scores(self) -> tuple[Scores, ...]:
        """The method's own scores on each split. A classifier's have a column for each palm."""
        return tuple(each.own for each in self.scored)

    def rates(self, over: str = ALL_PAIRS) -> ErrorRates | None:
        """Return the first split's error rates over "all pairs" or the "best of an identity".

        The result is None where the method has no scores of that kind.
        """
        one_of(over, "over", PREFIXES)
        if not self.scored:
            return self.listed if over == ALL_PAIRS else None
        scores = scores_over(self.scored[0], over)
        return scores.rates() if scores else None

    def to_dict(self) -> dict[str, Any]:
        """Return plain values. Rates are fractions; `rank1` and `eer` are None where undefined."""
        genuine, impostor = self._comparisons()
        metrics = self.metrics.items()
        return {
            "method": self.method,
            **_values(self.metrics),
            "failed_to_acquire": self.failed_to_acquire,
            "failure_to_acquire_rate": self.failed_to_acquire / self.images
            if self.images
            else None,
            "identical_files": self.identical_files,
            "over": {name: metric.over for name, metric in metrics},
            "intervals": {name: list(m.interval) for name, m in metrics if m.interval},
            "deviations": {name: m.deviation for name, m in metrics if m.deviation is not None},
            "acquired_only": _values(self.acquired),
            "genuine_comparisons": genuine,
            "impostor_comparisons": impostor,
            "geometry": self.geometry,
            "normalized": self.normalized,
            "seconds": self.seconds,
            "failures": [
                {"path": str(failure.path), "reason": failure.reason, "message": failure.message}
                for failure in self.failures
            ],
        }

    def _comparisons(self) -> tuple[int | None, int | None]:
        """Count pairs of images, and never a probe with a palm, so that the keys hold one kind."""
        if self.listed:
            return len(self.listed.genuine), len(self.listed.impostor)
        pairs = self.scored[0].pairs if self.scored else None
        return pairs.counts() if pairs else (None, None)


def _values(metrics: Metrics) -> dict[str, float | None]:
    return {"rank1": None, "eer": None} | {name: metric.value for name, metric in metrics.items()}
