"""The map from the matcher's similarity to a score that bounds the false match rate."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property, lru_cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.checks import excerpt, real_array, real_number, whole_number
from palmcore.errors import FormatError, InputTypeError, NewerReleaseError
from palmcore.matching.encoders import CURRENT, encoder_named

FORMAT = "palmcore-calibration"
FORMAT_VERSION = 1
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
    encoder: str = CURRENT.name
    """Whose similarities it was fitted on."""

    def __post_init__(self) -> None:
        encoder_named(self.encoder, "the calibration")
        knots = real_array(self.knots, "knots", 2)
        finite = knots.shape[1] == 2 and (np.abs(knots) < 1e9).all()
        if not (finite and len(knots) > 1 and (np.diff(knots.astype(float), axis=0) > 0).all()):
            raise FormatError("a calibration's knots must rise, and be finite and below 1e9")
        whole_number(self.impostor_pairs, "impostor_pairs", 0)
        if knots[0, 1] != 0 or not 0 <= real_number(self.measured_score, "measured_score") < 20:
            raise FormatError("a calibration's scores must start at 0, as must its measured range")

    @cached_property
    def _curve(self) -> tuple[NDArray[np.float64], ...]:
        return tuple(np.array(self.knots, np.float64).T.copy())

    def scores(self, similarities: ArrayLike) -> NDArray[np.float32]:
        """Return the score of each similarity."""
        return self.rescale(
            np.array(real_array(similarities, "similarities", 0, 1, 2), np.float32, order="C")
        )

    def rescale(self, similarities: NDArray[np.float32]) -> NDArray[np.float32]:
        """Turn a contiguous array of similarities into scores, in place. One in doubt gets 0."""
        flat, (known, scores) = similarities.reshape(-1), self._curve
        for begin in range(0, flat.size, _CHUNK):
            chunk = flat[begin : begin + _CHUNK]
            chunk[:] = np.fmax(np.interp(chunk, known, scores), 0)
        return similarities

    def similarity_at(self, score: float) -> float:
        """Return the similarity that earns `score`."""
        similarities, scores = self._curve
        return float(np.interp(real_number(score, "score"), scores, similarities))

    def for_encoder(self, encoder: str) -> "Calibration":
        """Carry this calibration over to another encoder's similarities.

        Where it is stricter than its own encoder's default, it is as much stricter than the
        other's. Where it is laxer, the other's default holds: nothing was measured for that one.
        """
        return self if encoder == self.encoder else _carried_over(self, encoder)

    def to_bytes(self) -> bytes:
        """Return the stored form, JSON that every later release reads."""
        fields = {"format": FORMAT, "version": FORMAT_VERSION, **asdict(self)}
        return json.dumps(fields).encode() + b"\n"

    @classmethod
    def from_bytes(cls, data: bytes) -> "Calibration":
        """Read the stored form. Damaged, foreign or newer bytes raise `FormatError`."""
        try:
            fields = json.loads(data)
            if fields["format"] != FORMAT:
                raise ValueError(f"its format is {fields['format']!r}")
            if fields["version"] > FORMAT_VERSION:
                raise NewerReleaseError("the calibration is from a newer release: upgrade palmcore")
            knots = tuple((float(x), float(y)) for x, y in fields["knots"])
            counts = float(fields["measured_score"]), int(fields["impostor_pairs"])
            return cls(knots, *counts, fields["encoder"])
        except NewerReleaseError:
            raise
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise FormatError(
                f"this is not a calibration that palmcore reads: {excerpt(str(error))}"
            ) from None

    def __reduce__(self) -> tuple[Any, ...]:
        return Calibration.from_bytes, (self.to_bytes(),)

    def __repr__(self) -> str:
        return (
            f"Calibration(measured_score={self.measured_score:g}, "
            f"impostor_pairs={self.impostor_pairs})"
        )


@cache
def default_calibration(encoder: str = CURRENT.name) -> Calibration:
    """Return the calibration that ships with palmcore."""
    return Calibration.from_bytes(encoder_named(encoder, "it").calibration_file.read_bytes())


@lru_cache(16)
def _carried_over(calibration: Calibration, encoder: str) -> Calibration:
    source, target = default_calibration(calibration.encoder), default_calibration(encoder)
    if calibration == source:
        return target
    similarities, scores = target._curve
    own = calibration.scores([source.similarity_at(score) for score in scores])
    # The steps keep the knots rising where the calibration is flat.
    strictest = np.minimum(own + 1e-6 * np.arange(len(own)), scores)
    knots = tuple(zip(similarities.tolist(), strictest.tolist(), strict=True))
    return replace(calibration, knots=knots, encoder=encoder)


def chosen_calibration(calibration: Calibration | None) -> Calibration:
    if calibration is None:
        return default_calibration()
    if not isinstance(calibration, Calibration):
        raise InputTypeError(
            f"calibration must come from palmcore.calibrate, not be a {type(calibration).__name__}"
        )
    return calibration
