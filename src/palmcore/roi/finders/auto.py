"""The networks for any scene, and the outline where it knows better."""

import numpy as np

from palmcore.images import Picture, Pixels
from palmcore.roi.finders.network import find_by_network
from palmcore.roi.finders.outline import proven_outline
from palmcore.roi.hand import Hand

_WHOLE_FINGERS = 1.05  # palm radii
# What an outline must prove when the networks have looked and seen no hand.
_UNCONFIRMED_PROOF = 2.5
_RIM_POINTS = 16  # on each side
_PLAIN_LEVELS, _PLAIN_SHARE = 24, 0.65
_SCANNER_BLACK = 32


def find_either_way(picture: Picture) -> Hand | str:
    pixels = picture.pixels
    rim = _rim(pixels)
    background = np.sort(rim, axis=0)[len(rim) // 2]
    plain = np.mean(np.abs(rim - background).max(axis=1) <= _PLAIN_LEVELS) >= _PLAIN_SHARE
    outline = proven_outline(pixels) if plain else None
    # A scanner shows only the stumps of the fingers, and the networks seldom know them for a hand.
    stumps = outline is not None and outline.fingers < _WHOLE_FINGERS
    if outline and stumps and background.max() <= _SCANNER_BLACK and _is_grey(pixels):
        return outline.hand
    found = find_by_network(picture, outline)
    if found != "no_hand":
        return found
    outline = outline if plain else proven_outline(pixels)
    return outline.hand if outline and outline.proof > _UNCONFIRMED_PROOF else found


def _rim(pixels: Pixels) -> np.ndarray:
    """Return a row of channels for each of some points along the picture's edges."""
    rows, columns = (np.arange(_RIM_POINTS) * side // _RIM_POINTS for side in pixels.shape[:2])
    edges = pixels[0, columns], pixels[-1, columns], pixels[rows, 0], pixels[rows, -1]
    return np.concatenate(edges).reshape(4 * _RIM_POINTS, -1).astype(np.int16)


def _is_grey(pixels: Pixels) -> bool:
    return pixels.ndim == 2 or bool(np.ptp(pixels[::16, ::16], axis=2).max() <= 2)
