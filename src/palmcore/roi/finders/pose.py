"""How a hand is held, from its 21 landmarks and those of a mean hand.

It runs for every live frame, and on so few points Python's own numbers are faster than NumPy's.
"""

from collections.abc import Iterable
from operator import mul
from typing import NamedTuple

import numpy as np

from palmcore.roi.hand import Points

WRIST, THUMB_TIP = 0, 4
KNUCKLES, TIPS = [5, 9, 13, 17], [8, 12, 16, 20]
# A left palm, fingers up, in a frame where its outer finger gaps lie at -0.5 and 0.5.
MEAN_HAND = np.array([
    0.46 + 2.07j,
    -0.29 + 1.93j, -0.90 + 1.46j, -1.32 + 0.99j, -1.71 + 0.75j,
    -0.60 + 0.35j, -0.93 - 0.34j, -1.09 - 0.78j, -1.21 - 1.15j,
    -0.18 + 0.16j, -0.40 - 0.65j, -0.53 - 1.14j, -0.64 - 1.55j,
    0.25 + 0.15j, 0.13 - 0.60j, 0.05 - 1.07j, -0.04 - 1.47j,
    0.69 + 0.28j, 0.72 - 0.33j, 0.71 - 0.69j, 0.65 - 1.02j,
])  # fmt: skip
_PALM = [WRIST, 1, 2, *KNUCKLES]
_PALM_CENTRE = complex(MEAN_HAND[_PALM].mean())
_CENTRED = MEAN_HAND[_PALM] - _PALM_CENTRE
_FIT = np.linalg.pinv(np.column_stack([_CENTRED, _CENTRED.conj()]))
_TURN_WEIGHTS, _SKEW_WEIGHTS = _FIT.tolist()
_GAPS, _FOREARM = (-0.5 + 0j, 0.5 + 0j), complex(MEAN_HAND[WRIST] + 0.25j)
_MEAN_KNUCKLES, _MEAN_TIPS = MEAN_HAND[KNUCKLES].tolist(), MEAN_HAND[TIPS].tolist()

# Hands differ in shape by about this much skew, so only what lies beyond it is taken for tilt.
_USUAL_SKEW = 0.06
_MOST_SKEW = 0.24  # a turn of 52 degrees
# Of the mean hand's length. The network shortens a finger whose tip is cut off.
_LEAST_FINGER, _LEAST_CUT_FINGER = 0.7, 0.35
_THUMB_ON_PALM = -0.3


class Pose(NamedTuple):
    """The affine map from the mean hand, mirrored for a right palm, to the picture."""

    side: str
    centre: complex
    turn: complex
    """The scale and rotation."""
    skew: complex
    """0 for the mean hand seen face on. Its size is 0.17 at a tilt of 45 degrees."""

    @classmethod
    def of(cls, joints: Points) -> "Pose":
        side, points = side_of(joints), joints.tolist()
        palm = [points[joint] for joint in _PALM]
        centre = sum(palm) / len(palm)
        # A right palm is a left one in the mirror.
        palm = [each - centre if side == "left" else (centre - each).conjugate() for each in palm]
        turn, skew = sum(map(mul, _TURN_WEIGHTS, palm)), sum(map(mul, _SKEW_WEIGHTS, palm))
        if side == "right":
            turn, skew = turn.conjugate(), skew.conjugate()
        return cls(side, centre, turn, skew / turn if turn else 1)

    def place(self, points: Iterable[complex]) -> list[complex]:
        """Return where points of the mean hand lie in the picture."""
        direct, mirrored = self.turn, self.turn * self.skew
        if self.side == "right":
            direct, mirrored = -mirrored, -direct
        origin = self.centre - direct * _PALM_CENTRE - mirrored * _PALM_CENTRE.conjugate()
        return [origin + direct * point + mirrored * point.conjugate() for point in points]

    def gaps(self) -> tuple[complex, complex]:
        """Return the outer finger gaps, left and right as seen with the fingers up."""
        index, little = self.place(_GAPS)
        return (index, little) if self.side == "left" else (little, index)

    @property
    def forearm(self) -> complex:
        """A point a little beyond the wrist."""
        return self.place([_FOREARM])[0]

    @property
    def tips(self) -> list[complex]:
        """Where the mean hand's fingers would end."""
        return self.place(_MEAN_TIPS)

    @property
    def finger_roots(self) -> list[complex]:
        """Where the mean hand's knuckles and the joints above them would lie."""
        return self.place(MEAN_HAND[KNUCKLES + [joint + 1 for joint in KNUCKLES]].tolist())

    def unsquashed(self) -> "Pose":
        """Go by the gaps alone: the network squashes a hand whose wrist it cannot see."""
        if self.skew.real <= 0:
            return self
        left, right = self.gaps()
        level = self._replace(turn=right - left, skew=0j)
        return level._replace(centre=level.centre + left - level.gaps()[0])

    def tilted_only(self) -> "Pose":
        """Leave out as much skew as the hand's own shape may explain."""
        excess = max(abs(self.skew) - _USUAL_SKEW, 0)
        return self._replace(skew=self.skew * min(1.5 * excess / abs(self.skew or 1), 1))

    @property
    def tilt(self) -> complex:
        """As in `Hand`."""
        return 1j * (1 - self.skew) / (1 + self.skew)

    def fault(self, joints: Points, whole_fingers: bool = True) -> str | None:
        """Return the reason why this is no open, flat hand."""
        if abs(self.skew) > _MOST_SKEW:
            return "not_facing"
        points, curled = joints.tolist(), False
        least = _LEAST_FINGER if whole_fingers else _LEAST_CUT_FINGER
        fingers = zip(KNUCKLES, TIPS, self.place(_MEAN_KNUCKLES), self.tips, strict=True)
        for knuckle, tip, mean_knuckle, mean_tip in fingers:
            outward = points[knuckle] - points[WRIST]
            reach = ((points[tip] - points[knuckle]) * outward.conjugate()).real
            curled |= reach < least * abs(mean_tip - mean_knuckle) * abs(outward)
        left, right = self.place(_GAPS)
        thumb = ((points[THUMB_TIP] - left) / (right - left)).real - 0.5
        return "not_open" if curled or thumb > _THUMB_ON_PALM else None


def side_of(joints: Points) -> str:
    """Return which hand this is if it shows its palm: a left one has the index on the left."""
    wrist, index, middle, _, little = map(joints.item, [WRIST, *KNUCKLES])
    return "left" if ((little - index) * (middle - wrist).conjugate()).imag > 0 else "right"
