"""Following one palm from frame to frame, while the detector rests."""

from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from palmcore.images import Picture, Pixels
from palmcore.ops.cropping import warp_to_grey
from palmcore.roi.finders.mediapipe import read_landmarks, view_of
from palmcore.roi.finders.network import SOME_PRESENCE, in_frame, judged
from palmcore.roi.hand import Finder, Hand, Window

# The landmarks are less exact once the hand has moved, turned or grown by this share of its view.
_MOST_DRIFT = 0.1
# For so many frames in a row, a hand that only slides takes its landmarks along with no network.
_MOST_SLIDES = 2
# Its thumbnail may then differ as much as after a shift of this share of a cell: 3% of the crop.
_MOST_CHANGE = 0.3
_CELLS, _THUMBNAIL_SPANS = 16, 1.7

_Thumbnail: TypeAlias = NDArray[np.float32]


class _Track(NamedTuple):
    hand: Hand
    view: Window
    shape: tuple[int, ...]
    thumbnail: _Thumbnail | None = None
    """As the network last saw the hand."""
    slides: int = 0


class Tracker:
    """A `Finder` that looks first where the palm was, and asks `search` only if it has gone."""

    def __init__(self, search: Finder) -> None:
        self._search = search
        self._track: _Track | None = None
        self.known_side: str | None = None
        """Set it once the hand is surely a palm, to spare the larger network's opinion."""

    def __call__(self, picture: Picture) -> Hand | str:
        pixels, track = picture.pixels, self._track
        self._track = track and self._follow(pixels, track)
        if self._track:
            return self._track.hand
        found = self._search(picture)
        if isinstance(found, Hand) and found.joints is not None:
            self._track = _Track(found, view_of(found.joints), pixels.shape)
        return found

    def let_go(self) -> None:
        """Search the whole of the next frame."""
        self._track = None

    def _follow(self, pixels: Pixels, track: _Track) -> _Track | None:
        if pixels.shape != track.shape:
            return None
        if track.slides < _MOST_SLIDES and (slid := _slid(pixels, track)):
            return slid
        landmarks = read_landmarks(pixels, track.view)
        if landmarks.presence < SOME_PRESENCE:
            return None
        view = view_of(landmarks.joints)
        drift = abs(view.centre - track.view.centre) + abs(view.across - track.view.across) / 2
        if drift > _MOST_DRIFT * view.side:
            landmarks = read_landmarks(pixels, view)
            view = view_of(landmarks.joints)
        if not isinstance(hand := judged(pixels, landmarks, known=self.known_side), Hand):
            return None
        return _Track(hand, view, pixels.shape, _thumbnail(pixels, _around_palm(hand)))


def _around_palm(hand: Hand) -> Window:
    span = hand.right - hand.left
    return Window.square((hand.left + hand.right) / 2 + 0.5j * span, _THUMBNAIL_SPANS * span)


def _thumbnail(pixels: Pixels, window: Window) -> _Thumbnail:
    return warp_to_grey(pixels, window, _CELLS).astype(np.float32)


def _slid(pixels: Pixels, track: _Track) -> _Track | None:
    """Move the hand by Lucas and Kanade's steps, if that is enough to explain the new frame."""
    if (before := track.thumbnail) is None:
        return None
    inner = before[1:-1, 1:-1]
    slope_x = (before[1:-1, 2:] - before[1:-1, :-2]).ravel() / 2
    slope_y = (before[2:, 1:-1] - before[:-2, 1:-1]).ravel() / 2
    xx, xy, yy = map(float, (slope_x.dot(slope_x), slope_x.dot(slope_y), slope_y.dot(slope_y)))
    window, shift = _around_palm(track.hand), 0j
    for _ in range(3):
        here = window._replace(corner=window.corner + shift)
        if shift and not all(in_frame(pixels, corner) for corner in here.corners()):
            break  # Its silhouette would not know what has left the picture.
        change = (inner - _thumbnail(pixels, here)[1:-1, 1:-1]).ravel()
        if change.dot(change) < _MOST_CHANGE**2 * (xx + yy):
            view = track.view._replace(corner=track.view.corner + shift)
            return _Track(track.hand.moved(shift), view, track.shape, before, track.slides + 1)
        x, y = float(slope_x.dot(change)), float(slope_y.dot(change))
        cells = complex(yy * x - xy * y, xx * y - xy * x) / (xx * yy - xy * xy + 1)
        shift += cells * window.across / _CELLS
    return None
