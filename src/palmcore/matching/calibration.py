"""The map from the matcher's similarity to a score that bounds the false match rate."""

import json
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.errors import FormatError, InputTypeError
from palmcore.matching.template import ENCODER

FORMAT = "palmcore-calibration"
FORMAT_VERSION = 1
DEFAULT_FILE = Path(__file__).with_name("default_calibration.json")
# No two codes are more alike than this. The last knot stands here.
MOST_SIMILARITY = 8.0
_CHUNK = 1 << 16


@dataclass(frozen=True, repr=False)
class Calibration:
    """A score s promises a false match rate of at most 10**-s for one comparison."""

    knots: tuple[tuple[float, float], ...]
    """Rising (similarity, score) points, joined by straight lines."""
    measured_score: float
    """Scores above this are extrapolated."""
    impostor_pairs: int

    def __post_init__(self) -> None:
        steps = [(b[0] - a[0], b[1] - a[1]) for a, b in pairwise(self.knots)]
        if not (steps and np.all(np.greater(steps, 0)) and np.all(np.abs(self.knots) < 1e9)):
            raise FormatError("a calibration's knots must rise, and be finite and below 1e9")
        if self.knots[0][1] != 0 or not 0 <= self.measured_score < 20:
            raise FormatError("a calibration's scores must start at 0, as must its measured range")

    def scores(self, similarities: ArrayLike) -> NDArray[np.float32]:
        """Return the score of each similarity."""
        return self.rescale(np.array(similarities, np.float32, order="C"))

    def rescale(self, similarities: NDArray[np.float32]) -> NDArray[np.float32]:
        """Turn a contiguous array of similarities into scores, in place."""
        flat, (known, scores) = similarities.reshape(-1), zip(*self.knots, strict=True)
        for begin in range(0, flat.size, _CHUNK):
            chunk = flat[begin : begin + _CHUNK]
            chunk[:] = np.interp(chunk, known, scores)
        return similarities

    def similarity_at(self, score: float) -> float:
        """Return the similarity that earns `score`."""
        similarities, scores = zip(*self.knots, strict=True)
        return float(np.interp(score, scores, similarities))

    def to_bytes(self) -> bytes:
        """Return the stored form, JSON that every later release reads."""
        fields = {"format": FORMAT, "version": FORMAT_VERSION, "encoder": ENCODER, **vars(self)}
        return json.dumps(fields).encode() + b"\n"

    @classmethod
    def from_bytes(cls, data: bytes) -> "Calibration":
        """Read the stored form. Damaged, foreign or newer bytes raise `FormatError`."""
        try:
            fields = json.loads(data)
            if fields["format"] != FORMAT:
                raise ValueError(f"its format is {fields['format']!r}")
            if (fields["version"], fields["encoder"]) != (FORMAT_VERSION, ENCODER):
                raise ValueError("it is from a newer release, so upgrade palmcore")
            knots = tuple((float(x), float(y)) for x, y in fields["knots"])
            return cls(knots, float(fields["measured_score"]), int(fields["impostor_pairs"]))
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise FormatError(f"this is not a calibration that palmcore reads: {error}") from None

    def __reduce__(self) -> tuple[Any, ...]:
        return Calibration.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return (
            f"Calibration(measured_score={self.measured_score:g}, "
            f"impostor_pairs={self.impostor_pairs})"
        )


@cache
def default_calibration() -> Calibration:
    """Return the calibration that ships with palmcore."""
    return Calibration.from_bytes(DEFAULT_FILE.read_bytes())


def chosen_calibration(calibration: Calibration | None) -> Calibration:
    if calibration is None:
        return default_calibration()
    if not isinstance(calibration, Calibration):
        raise InputTypeError(
            f"calibration must come from palmcore.calibrate, not be a {type(calibration).__name__}"
        )
    return calibration
