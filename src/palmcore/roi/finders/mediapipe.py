"""What MediaPipe's palm detector and hand landmark network say, in the picture's own pixels."""

from typing import NamedTuple

import numpy as np

from palmcore.images import Pixels
from palmcore.ops.networks import run_network
from palmcore.roi.hand import Points, Window

_DETECTOR_SIDE, _LANDMARK_SIDE = 192, 224
_LEAST_LOGIT = -0.5  # a probability of 0.38
_MOST_HANDS = 4
# The landmark network was trained on squares of these sizes: around the detector's box, and around
# the landmarks of the palm and the lower joints.
_BOX_TO_VIEW, _PALM_TO_VIEW = 2.6, 2.0
_PALM_AND_LOWER_JOINTS = [0, 1, 2, 3, 5, 6, 9, 10, 13, 14, 17, 18]


def _anchors(cells: int, each: int) -> Points:
    steps = (np.arange(cells) + 0.5) / cells
    return np.repeat(steps + 1j * steps[:, None], each)


_ANCHORS = np.concatenate([_anchors(24, 2), _anchors(12, 6)])


class Landmarks(NamedTuple):
    joints: Points
    """The wrist, then four for each digit from the thumb on, each ending in its tip."""
    presence: float
    """The probability that there is a hand."""
    right: float
    """The probability that it is a right hand, whichever face it shows."""


def view_of(joints: Points) -> Window:
    """Return the window in which to look at this hand again."""
    points = joints.tolist()
    across = 1j * (points[9] / 2 + (points[5] + points[13]) / 4 - points[0])
    across = across / abs(across) if across else 1
    upright = [points[joint] / across for joint in _PALM_AND_LOWER_JOINTS]
    xs, ys = sorted([point.real for point in upright]), sorted([point.imag for point in upright])
    width, height = xs[-1] - xs[0], ys[-1] - ys[0]
    centre = complex(xs[0] + width / 2, ys[0] + 0.4 * height)
    return Window.square(centre * across, _PALM_TO_VIEW * max(width, height) * across)


def detect_hands(pixels: Pixels, margin: float) -> list[Window]:
    """Return a view of each likely hand, fingers up, largest first.

    The detector sees a square `margin` times the picture's longer side.
    """
    height, width = pixels.shape[:2]
    seen = Window.square(complex(width - 1, height - 1) / 2, complex(margin * max(width, height)))
    boxes, logits = run_network("palm_detection_lite", pixels, seen, black_outside=True)
    likely = np.flatnonzero(logits[:, 0] > _LEAST_LOGIT)
    likely = likely[np.argsort(-logits[likely, 0])]
    weights = 1 / (1 + np.exp(-logits[likely, 0]))
    # Each row is the box's centre, its size, and then the wrist and six more points.
    rows = boxes[likely].astype(np.float64).view(np.complex128) / _DETECTOR_SIDE
    centres, sizes, ups = rows[:, 0] + _ANCHORS[likely], rows[:, 1].real, rows[:, 4] - rows[:, 2]
    views: list[Window] = []
    for first in range(len(likely)):
        if weights[first] == 0 or sizes[first] <= 0 or len(views) == _MOST_HANDS:
            continue
        same = weights * (np.abs(centres - centres[first]) < sizes[first] / 2)
        weights, same = weights - same, same / same.sum()
        up = np.exp(1j * np.angle(same @ ups)) * (same @ sizes) * seen.across
        centre = seen.corner + (same @ centres) * seen.across + up / 2
        views.append(Window.square(centre, 1j * _BOX_TO_VIEW * up))
    return sorted(views, key=lambda view: -view.side)


def read_landmarks(pixels: Pixels, view: Window, thorough: bool = False) -> Landmarks:
    """`thorough` asks the larger network, which takes twice as long."""
    name = "hand_landmark_full" if thorough else "hand_landmark_lite"
    places, presence, right, _ = run_network(name, pixels, view)
    corner, across, down = view.corner, view.across / _LANDMARK_SIDE, view.down / _LANDMARK_SIDE
    joints = np.array(
        [corner + x * across + y * down for x, y, _ in places.reshape(21, 3).tolist()]
    )
    return Landmarks(joints, float(presence[0]), float(right[0]))
