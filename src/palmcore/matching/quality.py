"""How well a crop will match, and whether the hand moved while it was taken.

Both are logistic models of `measure_detail`, which `python -m bench.quality DATA --fit` fits.
"""

import json
import math
from operator import mul
from pathlib import Path

WEIGHTS_FILE = Path(__file__).with_name("calibrations") / "quality.json"
_WEIGHTS: dict[str, list[float]] = json.loads(WEIGHTS_FILE.read_bytes())


def quality_of(detail: list[float], usable: float) -> float:
    """Return the chance of a clear match. `usable` is the share of the crop that shows texture."""
    return _chance([*detail, usable], *_WEIGHTS["quality"])


def smear_of(detail: list[float]) -> float:
    """Return the chance that the hand moved by a fourteenth of the crop or more."""
    return _chance(detail, *_WEIGHTS["smear"])


def _chance(features: list[float], intercept: float, *weights: float) -> float:
    return 0.5 + 0.5 * math.tanh(sum(map(mul, features, weights), intercept) / 2)
