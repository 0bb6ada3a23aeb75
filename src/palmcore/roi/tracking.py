"""Following one palm from frame to frame, while the detector rests."""

from palmcore.images import Picture, Pixels
from palmcore.roi.finders.mediapipe import read_landmarks, view_of
from palmcore.roi.finders.network import SOME_PRESENCE, judged
from palmcore.roi.hand import Finder, Hand, Window

# The landmarks are less exact once the hand has moved, turned or grown by this share of its view.
_MOST_DRIFT = 0.1


class Tracker:
    """A `Finder` that looks first where the palm was, and asks `search` only if it has gone."""

    def __init__(self, search: Finder) -> None:
        self._search = search
        self._view: Window | None = None
        self._shape: tuple[int, ...] = ()
        self.known_side: str | None = None
        """Set it once the hand is surely a palm, to spare the larger network's opinion."""

    def __call__(self, picture: Picture) -> Hand | str:
        pixels, view = picture.pixels, self._view
        self._view, same_size = None, pixels.shape == self._shape
        self._shape = pixels.shape
        if view and same_size and (hand := self._follow(pixels, view)):
            return hand
        found = self._search(picture)
        if isinstance(found, Hand) and found.joints is not None:
            self._view = view_of(found.joints)
        return found

    def let_go(self) -> None:
        """Search the whole of the next frame."""
        self._view = None

    def _follow(self, pixels: Pixels, view: Window) -> Hand | None:
        landmarks = read_landmarks(pixels, view)
        if landmarks.presence < SOME_PRESENCE:
            return None
        now = view_of(landmarks.joints)
        if (
            abs(now.centre - view.centre) + abs(now.across - view.across) / 2
            > _MOST_DRIFT * now.side
        ):
            landmarks = read_landmarks(pixels, now)
            now = view_of(landmarks.joints)
        if not isinstance(hand := judged(pixels, landmarks, known=self.known_side), Hand):
            return None
        self._view = now
        return hand
