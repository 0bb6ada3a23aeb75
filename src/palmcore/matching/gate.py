"""Refuses crops that hold too little of a palm to be told from another."""

from palmcore.errors import CaptureError
from palmcore.matching.quality import smear_of
from palmcore.ops.matching import Quality

# Real palms lie well inside each limit; docs/matching.md gives their range.
LEAST_USABLE = 0.25
COARSE_TO_FINE = (1.55, 4.4)
LEAST_FINE_TO_GRAIN = 1.8
MOST_REPETITION = 0.75
MOST_STEEPNESS = 1.6
# Skin with hardly a crease still has grain. Smoothed noise has neither.
LEAST_UNEVENNESS = 0.11
LEAST_UNEVENNESS_WITHOUT_GRAIN = 0.19
GRAINLESS = 35
# A smeared crop of less quality fails as often as it matches. `assess` asks for more.
MOST_SMEAR, LEAST_SMEARED_QUALITY = 0.9, 0.1

MESSAGES = {
    "blank": "the picture shows no skin texture: hold the palm in front of the camera, in focus",
    "overexposed": "the palm is over-exposed: use less light",
    "underexposed": "the palm is too dark: use more light",
    "obstructed": "the palm is partly hidden: show all of it",
    "blurred": "the palm is blurred: hold it still, in focus and evenly lit",
    "blocky": "the picture is made of coarse blocks: use a larger one that is less compressed",
    "not_palm": "this is not a palm's texture, or noise or a pattern drowns it: use more light",
}


def check(quality: Quality) -> None:
    if reason := refusal_reason(quality):
        raise CaptureError(reason, MESSAGES[reason])


def check_motion(detail: list[float], quality: float) -> None:
    if quality < LEAST_SMEARED_QUALITY and smear_of(detail) > MOST_SMEAR:
        raise CaptureError("blurred", MESSAGES["blurred"])


def refusal_reason(quality: Quality) -> str | None:
    if quality.usable < LEAST_USABLE:
        lost = {"blank": quality.flat, "overexposed": quality.white, "underexposed": quality.black}
        lost["obstructed"] = 1 - quality.usable - sum(lost.values())
        return max(lost, key=lost.__getitem__)
    if quality.repetition > MOST_REPETITION:
        return "not_palm"
    if quality.coarse_to_fine > COARSE_TO_FINE[1]:
        return "blurred"
    if quality.steepness > MOST_STEEPNESS:
        return "blocky"
    noisy = (
        quality.coarse_to_fine < COARSE_TO_FINE[0] or quality.fine_to_grain < LEAST_FINE_TO_GRAIN
    )
    grainless = quality.fine_to_grain > GRAINLESS
    least = LEAST_UNEVENNESS_WITHOUT_GRAIN if grainless else LEAST_UNEVENNESS
    return "not_palm" if noisy or quality.unevenness < least else None
