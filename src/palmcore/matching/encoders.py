"""The encoders that this release knows. Templates, calibrations and galleries name theirs."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from palmcore.errors import NewerReleaseError
from palmcore.matching import gate
from palmcore.ops import matching, search
from palmcore.ops.matching import Quality
from palmcore.roi import Roi


@dataclass(frozen=True, eq=False)
class Encoder:
    """All that depends on what a code's bytes mean. It also reads the codes of older encoders."""

    name: str
    code_bytes: int
    encode: Callable[[NDArray[np.uint8], NDArray[np.bool_]], tuple[bytes, Quality]]
    gate: Callable[[Quality], None]
    """Raises `CaptureError` for a crop that is not good enough."""
    similarities: Callable[[Sequence[bytes], Sequence[bytes]], NDArray[np.float32]]
    """A pair that is in doubt has no similarity: NaN."""
    sketches: Callable[[Iterable[bytes]], NDArray[np.uint8]]
    mirror: Callable[[bytes], bytes]

    @property
    def calibration_file(self) -> Path:
        return Path(__file__).with_name("calibrations") / f"{self.name}.json"

    def code(self, roi: Roi) -> bytes:
        code, quality = self.encode(roi.image, roi.mask)
        self.gate(quality)
        return code


SIGNS_1 = Encoder(
    "signs-1",
    matching.CODE_BYTES,
    matching.encode_crop,
    gate.check,
    matching.similarities,
    search.sketches,
    matching.mirrored,
)

# Oldest first. The newer encoder of a pair compares it, and the newest makes new templates.
ENCODERS = {encoder.name: encoder for encoder in (SIGNS_1,)}
CURRENT = SIGNS_1


def encoder_named(name: str, what: str) -> Encoder:
    """`what` is the stored thing that names the encoder, for the message."""
    if not isinstance(name, str) or name not in ENCODERS:
        raise NewerReleaseError(
            f"{what} was made with the encoder {name!r:.40}, from a newer release: upgrade palmcore"
        )
    return ENCODERS[name]


def newest(names: Iterable[str]) -> Encoder:
    return ENCODERS[max(names, key=list(ENCODERS).index, default=CURRENT.name)]
