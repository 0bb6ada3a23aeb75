"""Finds the nearest open palm in any scene, with two neural networks."""

from functools import partial

from palmcore.images import Picture, Pixels
from palmcore.roi.finders.mediapipe import Landmarks, detect_hands, read_landmarks, view_of
from palmcore.roi.finders.outline import Outline
from palmcore.roi.finders.pose import Pose
from palmcore.roi.finders.skin import skin_around
from palmcore.roi.hand import BREADTH_PER_SPAN, Hand, Window

# The detector misses a hand that fills the picture, unless it is shown with a margin.
_MARGINS = (1.0, 1.7)
SOME_PRESENCE, _LEAST_PRESENCE = 0.3, 0.8
# The network's handedness agrees with the order of the fingers for a palm, and not for a back.
# Past the first disagreement, the larger network is asked.
_SURE_PALM, _BACK = 0.35, 0.55
# An outline's window is rougher than the detector's, and may flatter a back.
_SURE_AT_A_GLANCE = 0.12
# An outline's breadth already allows for a slight turn.
_OUTLINE_SKEW = 0.16
# A hand is taller than the picture once its finger gaps span this share of it.
_FILLS_PICTURE = 0.3
# The detector's sizes are this rough.
_CLEARLY_NEARER = 1.3
# Beside a hand whose window takes this share of the picture, the detector need not look for more.
_NO_ROOM_FOR_NEARER = 0.8
# A second look gains nothing if its window would differ from the first by under this share.
_SAME_VIEW = 0.15


def find_by_network(picture: Picture, outline: Outline | None = None) -> Hand | str:
    """`outline` shows one more place to look, and its finger gaps are the more exact."""
    if outline and outline.view().side > _NO_ROOM_FOR_NEARER * max(picture.pixels.shape[:2]):
        landmarks = read_landmarks(picture.pixels, outline.view())
        side = Pose.of(landmarks.joints).side
        if _disagreement(landmarks.right, side) > _SURE_AT_A_GLANCE:
            landmarks = read_landmarks(picture.pixels, view_of(landmarks.joints))
        confirmed = _confirms(landmarks, outline)
        if confirmed and isinstance(hand := judged(picture.pixels, landmarks, outline), Hand):
            return hand
    reason = "no_hand"
    for margin in _MARGINS:
        views = detect_hands(picture.pixels, margin)
        if outline and not any(_overlap(view, outline.view()) for view in views):
            views = sorted([*views, outline.view()], key=lambda view: -view.side)
        palms: list[tuple[Window, Hand]] = []
        for view in views:
            if palms and palms[0][0].side > _CLEARLY_NEARER * view.side:
                break
            here = outline if outline and _overlap(view, outline.view()) else None
            found = _hand_in_view(picture.pixels, view, here)
            if isinstance(found, Hand):
                palms.append((view, found))
            elif reason == "no_hand":
                reason = found
        if palms:
            return max((hand for _, hand in palms), key=_area)
    return reason


def _overlap(first: Window, second: Window) -> bool:
    return abs(first.centre - second.centre) < max(first.side, second.side) / 4


def _hand_in_view(pixels: Pixels, view: Window, outline: Outline | None) -> Hand | str:
    """Look again if the first landmarks give a better window than the detector's."""
    first = read_landmarks(pixels, view)
    if outline and not _confirms(first, outline) and view != outline.view():
        second = read_landmarks(pixels, outline.view())
        first = second if _confirms(second, outline) else first
    if first.presence < SOME_PRESENCE:
        return "no_hand"
    better = view_of(first.joints)
    change = abs(better.centre - view.centre) + abs(better.across - view.across) / 2
    settled = _confirms(first, outline) if outline else change < _SAME_VIEW * view.side
    if settled and isinstance(hand := judged(pixels, first, outline), Hand):
        return hand
    return judged(pixels, read_landmarks(pixels, better), outline)


def _confirms(landmarks: Landmarks, outline: Outline) -> bool:
    present = landmarks.presence >= _LEAST_PRESENCE
    return present and outline.has_gaps_at(*Pose.of(landmarks.joints).gaps())


def judged(
    pixels: Pixels, landmarks: Landmarks, outline: Outline | None = None, known: str | None = None
) -> Hand | str:
    """Return the hand if these are the landmarks of an open palm.

    `known` is the side of a palm that earlier frames have shown here. A hand that turns over
    reverses the order of its fingers, so one of that side is still no back.
    """
    if landmarks.presence < _LEAST_PRESENCE:
        return "no_hand"
    seen = Pose.of(landmarks.joints)
    outline = outline if outline and outline.has_gaps_at(*seen.gaps()) else None
    visible = partial(in_frame, pixels)
    if not (outline.hand.silhouette.holds if outline else visible)(seen.forearm):
        seen = seen.unsquashed()
    # An outline has proved its fingers already.
    whole_fingers = not outline and all(map(visible, seen.tips))
    if fault := seen.fault(landmarks.joints, whole_fingers):
        # The network only guesses at what lies outside the picture.
        if all(map(visible, seen.finger_roots)):
            return fault
        return "too_close" if abs(seen.turn) > _FILLS_PICTURE * min(pixels.shape[:2]) else "cut_off"
    if seen.side != known and _shows_back(pixels, landmarks, seen.side):
        return "back_of_hand"
    pose = seen.tilted_only()
    if outline:
        tilt = pose.tilt if abs(seen.skew) > _OUTLINE_SKEW else None
        return outline.hand._replace(side=pose.side, tilt=tilt, joints=landmarks.joints)
    left, right = pose.gaps()
    breadth = BREADTH_PER_SPAN * abs(right - left)
    skin = skin_around(pixels, pose)
    return Hand(skin, left, right, breadth, pose.side, pose.tilt, landmarks.joints)


def in_frame(pixels: Pixels, point: complex) -> bool:
    height, width = pixels.shape[:2]
    return bool(-0.5 <= point.real < width - 0.5 and -0.5 <= point.imag < height - 0.5)


def _disagreement(right: float, side: str) -> float:
    return right if side == "left" else 1 - right


def _shows_back(pixels: Pixels, landmarks: Landmarks, side: str) -> bool:
    if _disagreement(landmarks.right, side) <= _SURE_PALM:
        return False
    view = view_of(landmarks.joints)
    direct, mirrored = (read_landmarks(pixels, each, True) for each in (view, view.mirrored()))
    _, median, _ = sorted([landmarks.right, direct.right, 1 - mirrored.right])
    return _disagreement(median, side) > _BACK


def _area(hand: Hand) -> float:
    return hand.breadth**2 * abs(hand.tilt or 1)
