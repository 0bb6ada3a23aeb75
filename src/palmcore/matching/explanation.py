"""A picture of why two crops do or do not match."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFont, ImageOps

from palmcore.matching.encoding import encode
from palmcore.ops.matching import alignment
from palmcore.roi import SIZE, Roi

_ZOOM = 3
_PANEL = SIZE * _ZOOM
_MARGIN = 12
_LINE = 28
_BLOCK = 16  # cells
_GRID_COLOUR = (255, 200, 0)
# Orange and blue stay apart for colour-blind readers.
_AGREES, _DISAGREES = (0, 120, 255), (255, 110, 0)
_FULL_AGREEMENT = 2.5


def explain(a: Roi, b: Roi, title: str = "") -> Image.Image:
    """Draw both crops with the blocks that were aligned, and a map of where they agree."""
    first_moves, places, agreement = alignment(encode(a).code, encode(b).code)
    panels = [_enlarged(a), _enlarged(b)]
    moving, fixed = panels if first_moves else panels[::-1]
    panels.append(_tinted(moving, agreement))
    _draw_blocks(moving, np.indices(agreement.shape)[::-1].transpose(1, 2, 0))
    _draw_blocks(fixed, places)

    page = Image.new("RGB", (3 * _PANEL + 4 * _MARGIN, _PANEL + 2 * _LINE + _MARGIN), "white")
    pen, font = ImageDraw.Draw(page), ImageFont.load_default(16)
    pen.text((_MARGIN, 6), title, "black", font)
    captions = ["A", "B", f"On {'A' if first_moves else 'B'}: blue agrees, orange disagrees"]
    for index, (panel, caption) in enumerate(zip(panels, captions, strict=True)):
        left = _MARGIN + index * (_PANEL + _MARGIN)
        pen.text((left, _LINE + 4), caption, "black", font)
        page.paste(panel, (left, 2 * _LINE))
    return page


def _enlarged(roi: Roi) -> Image.Image:
    image = ImageOps.autocontrast(Image.fromarray(roi.image), cutoff=0.2)
    return image.resize((_PANEL, _PANEL), Image.Resampling.BICUBIC).convert("RGB")


def _draw_blocks(panel: Image.Image, places: NDArray[np.integer]) -> None:
    pen, last = ImageDraw.Draw(panel), _BLOCK - 1
    for top in range(0, len(places), _BLOCK):
        for left in range(0, len(places), _BLOCK):
            corners = places[
                [top, top, top + last, top + last], [left, left + last, left + last, left]
            ]
            pen.polygon(((corners + 0.5) * 2 * _ZOOM).ravel().tolist(), outline=_GRID_COLOUR)


def _tinted(panel: Image.Image, agreement: NDArray[np.int8]) -> Image.Image:
    local = sliding_window_view(np.pad(agreement, 3), (7, 7)).mean(axis=(2, 3))
    colours = np.where(local[..., None] > 0, _AGREES, _DISAGREES)
    opacity = np.minimum(np.abs(local) / _FULL_AGREEMENT, 1) * 150
    tint = Image.fromarray(np.dstack([colours, opacity]).astype(np.uint8))
    tint = tint.resize(panel.size, Image.Resampling.BILINEAR)
    return Image.alpha_composite(panel.convert("RGBA"), tint).convert("RGB")
