"""The encoders that this release knows. Templates, calibrations and galleries name theirs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from palmcore.checks import shown
from palmcore.errors import NewerReleaseError
from palmcore.matching import gate, notes
from palmcore.matching.quality import quality_of
from palmcore.ops import matching, search
from palmcore.ops.cropping import measure_detail
from palmcore.roi import Roi


@dataclass(frozen=True, eq=False)
class Encoder:
    """All that depends on what a code's bytes mean. It also reads the codes of older encoders."""

    name: str
    code_bytes: int
    similarities: Callable[[Sequence[bytes], Sequence[bytes]], NDArray[np.float32]]
    """A pair that is in doubt has no similarity: NaN."""
    sketches: Callable[[Iterable[bytes]], NDArray[np.uint8]]
    mirror: Callable[[bytes], bytes]
    side: Callable[[bytes], str | None] = lambda code: None
    quality: Callable[[bytes], float | None] = lambda code: None

    @property
    def calibration_file(self) -> Path:
        return Path(__file__).with_name("calibrations") / f"{self.name}.json"


# The core tells the two apart by the length of their codes.
SIGNS_1 = Encoder(
    "signs-1", matching.SIGN_BYTES, matching.similarities, search.sketches, matching.mirrored
)
STROKES_1 = replace(
    SIGNS_1,
    name="strokes-1",
    code_bytes=matching.CODE_BYTES,
    side=notes.side_in,
    quality=notes.quality_in,
)

# Oldest first. The newer encoder of a pair compares it, and the newest makes new templates.
ENCODERS = {encoder.name: encoder for encoder in (SIGNS_1, STROKES_1)}
CURRENT = STROKES_1


def current_code(roi: Roi, encoded: tuple[bytes, matching.Quality] | None = None) -> bytes:
    """Encode a crop, or raise `CaptureError` if it is not good enough.

    `encoded` is what `encode_crop` gives for it, if a batch has worked that out already.
    """
    code, measures = encoded or matching.encode_crop(roi.image, roi.mask)
    gate.check(measures)
    # The edge of a painted border runs one way, as a smear does.
    painted = measures.black or measures.white or measures.flat
    detail = measure_detail(roi.image, matching.skin_of(code) if painted else roi.mask)
    gate.check_motion(detail, quality := quality_of(detail, measures.usable))
    return notes.with_notes(code, roi, quality)


def encoder_named(name: str, what: str) -> Encoder:
    """`what` is the stored thing that names the encoder, for the message."""
    if not isinstance(name, str) or name not in ENCODERS:
        raise NewerReleaseError(
            f"{what} has the encoder {shown(name)}, from a newer release: upgrade palmcore"
        )
    return ENCODERS[name]


def newest(names: Iterable[str]) -> Encoder:
    return ENCODERS[max(names, key=list(ENCODERS).index, default=CURRENT.name)]
