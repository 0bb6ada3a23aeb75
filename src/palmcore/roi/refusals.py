"""Why a picture gives no crop, in words for the person at the camera."""

from palmcore.errors import CaptureError

ADVICE = {
    "no_hand": "no hand found: show one open palm with all its fingers, well lit",
    "back_of_hand": "this is the back of the hand: turn the palm to the camera",
    "not_open": "the hand is not open: straighten the fingers and keep the thumb off the palm",
    "not_facing": "the palm is turned away: hold it flat, facing the camera",
    "too_small": "the hand is too far away: move closer",
    "too_close": "the hand is too close: move back until the whole palm is in view",
    "cut_off": "the palm is cut off: bring the whole hand to the centre of the picture",
}


def refusal(reason: str, remark: str = "") -> CaptureError:
    """`remark` is for the programmer, and stays out of the advice."""
    return CaptureError(reason, ADVICE[reason] + (remark and f" ({remark})"), ADVICE[reason])
