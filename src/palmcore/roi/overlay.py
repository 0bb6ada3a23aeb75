"""A picture of what the hand finder saw."""

import numpy as np
from PIL import Image, ImageDraw

from palmcore.images import Picture
from palmcore.roi.hand import Hand, Window

_LONGER_SIDE = 800
_OUTLINE, _GAPS, _SQUARE = (0, 200, 255), (0, 220, 0), (40, 90, 255)


def draw_overlay(picture: Picture, hand: Hand, square: Window) -> Image.Image:
    """Draw the outline, the finger gaps and the square, whose top edge is thicker."""
    height, width = picture.pixels.shape[:2]
    zoom = _LONGER_SIDE / max(width, height)
    size = max(round(width * zoom), 1), max(round(height * zoom), 1)
    canvas = Image.fromarray(picture.pixels).resize(size, Image.Resampling.BILINEAR).convert("RGB")

    frame = Window(-0.5 - 0.5j, max(width, height), 1j * max(width, height))
    inside = hand.silhouette.within(frame, _LONGER_SIDE)[: size[1], : size[0]]
    outline = (inside != np.roll(inside, 2, axis=0)) | (inside != np.roll(inside, 2, axis=1))
    outline[:2] = outline[:, :2] = False
    canvas.paste(_OUTLINE, mask=Image.fromarray(outline))

    def at(point: complex) -> tuple[float, float]:
        return (point.real + 0.5) * zoom, (point.imag + 0.5) * zoom

    pen = ImageDraw.Draw(canvas)
    corners = [at(corner) for corner in square.corners()]
    pen.line([*corners, corners[0]], _SQUARE, width=3)
    pen.line(corners[:2], _SQUARE, width=7)
    for gap in (hand.left, hand.right):
        pen.circle(at(gap), 6, _GAPS)
    return canvas
