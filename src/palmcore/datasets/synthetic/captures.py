"""One picture of a synthetic palm: its pose, lighting and noise."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from palmcore.checks import (
    fits_in_memory,
    flag,
    listed,
    one_of,
    real_array,
    real_number,
    shown,
    whole_number,
)
from palmcore.datasets.synthetic.outline import GAPS, Outline
from palmcore.datasets.synthetic.skin import ORIGIN, PIXELS_PER_UNIT, TILE, Floats, skin_tile
from palmcore.errors import InputError

Colour = float | tuple[float, float, float]

LUMA = np.array([0.299, 0.587, 0.114], np.float32)
LIGHT_SKIN, DARK_SKIN = np.array([[228, 182, 160], [122, 80, 60]], np.float32)
CROP_CORNERS = np.array([[-0.6, 0.25], [-0.6, 1.45], [0.6, 1.45], [0.6, 0.25]])
HAND_CENTRE = np.array([0.3, 0.3])
_LARGEST = 2**24


@dataclass(frozen=True)
class DrawnHand:
    """A synthetic picture and the truth about it. Points are (x, y) in pixels."""

    image: NDArray[np.uint8]
    mask: NDArray[np.bool_]
    gaps: Floats  # index-middle, middle-ring, ring-little
    fingertips: Floats  # thumb first
    wrist: Floats


def synthetic_crop(
    palm: int, capture: int = 0, *, seed: int = 0, size: int = 128, noise: float = 1.0
) -> NDArray[np.uint8]:
    """Draw a palm crop, fingers up.

    Args:
        palm: The number of the palm. The same number always gives the same palm.
        capture: The number of the picture, which sets its pose, lighting and noise.
        seed: Chooses another population of palms.
        size: The width and height in pixels.
        noise: The deviation of the sensor's noise, in grey levels.

    Returns:
        The grey pixels.

    Raises:
        InputError: An argument is of the wrong type or out of range.
    """
    rng = _capture_rng(palm, capture, seed)
    size = whole_number(size, "size", 8, 4096)
    corners = CROP_CORNERS + rng.normal(0, 0.008, 2) + rng.normal(0, 0.009, (4, 2))
    quad = (corners * PIXELS_PER_UNIT + ORIGIN).ravel().tolist()
    skin = _warp(skin_tile(palm, seed), (size, size), Image.Transform.QUAD, quad)
    # Skin never lies twice the same way, so some of its relief belongs to the capture.
    relief = _enlarge(rng.normal(0, 0.012, (24, 24)), (size, size))
    light = _enlarge(rng.normal(0, 0.06, (3, 3)), (size, size))
    return _expose(rng, rng.uniform(115, 150) * np.exp(skin + relief + light), noise)


def synthetic_hand(palm: int, capture: int = 0, **options: Any) -> NDArray[np.uint8]:
    """Draw a picture of a whole hand.

    Args:
        palm: The number of the palm. The same number always gives the same palm.
        capture: The number of the picture, which sets its pose, lighting and noise.
        options: Those of `draw_hand`.

    Returns:
        The pixels, which are grey unless `colour` is true.

    Raises:
        InputError: An argument is of the wrong type or out of range.
    """
    for option in options:
        one_of(option, "an option", draw_hand.__kwdefaults__ or ())
    return draw_hand(palm, capture, **options).image


def synthetic_scan(palm: int, capture: int = 0, *, seed: int = 0) -> NDArray[np.uint8]:
    """Draw a picture like the PolyU scanner's, with the fingers to the left and partly hidden.

    Args:
        palm: The number of the palm. The same number always gives the same palm.
        capture: The number of the picture, which sets its pose, lighting and noise.
        seed: Chooses another population of palms.

    Returns:
        384x284 grey pixels.

    Raises:
        InputError: An argument is of the wrong type or out of range.
    """
    hand = draw_hand(
        palm, capture, seed=seed, size=(384, 284), scale=118, rotation=90, offset=(-65, -35),
        spread=1.1, background=0, jitter=0.3,
    )  # fmt: skip
    scan = hand.image
    scan[:, :35] = scan[:, 315:] = scan[108:176, :105] = scan[:4] = scan[-4:] = 0
    return scan


def draw_hand(
    palm: int,
    capture: int = 0,
    *,
    seed: int = 0,
    size: tuple[int, int] = (480, 480),
    side: str = "right",
    rotation: float = 0.0,
    scale: float | None = None,
    offset: tuple[float, float] = (0, 0),
    spread: float = 0.8,
    tone: float = 0.2,
    background: Colour = 20,
    colour: bool = False,
    noise: float = 1.0,
    jitter: float = 1.0,
) -> DrawnHand:
    """Draw a whole hand, palm towards the camera, and return it with its true landmarks.

    `palm` and `seed` choose the hand, and `capture` the pose, lighting and noise.

    size: width and height in pixels.
    side: "right", or "left" for its mirror image.
    rotation: degrees anticlockwise from fingers up.
    scale: pixels between the outer finger gaps. By default the hand fits at any rotation.
    offset: pixels from the middle of the picture to the middle of the hand.
    spread: 0 for closed fingers, 1 for wide open.
    tone: 0 for light skin, 1 for dark.
    background: a grey level or an RGB triple.
    colour: whether to return RGB.
    noise: the sensor's deviation in grey levels.
    jitter: how much the pose varies between captures; 0 gives exactly the pose asked for.
    """
    rng = _capture_rng(palm, capture, seed)
    width, height = (
        whole_number(n, "the width or height", 8, _LARGEST) for n in _pair(size, "size")
    )
    size, centre_offset = (
        (width, height),
        [_amount(n, "offset", -_LARGEST) for n in _pair(offset, "offset")],
    )
    fits_in_memory(64 * size[0] * size[1], "the picture")
    turn, zoom, opening, *shift = rng.uniform(-1, 1, 5) * _amount(jitter, "jitter", most=100)
    scale = _amount(min(size) / 5.2 if scale is None else scale, "scale", 1e-3) * 1.04**zoom
    angle = math.radians(real_number(rotation, "rotation") + 5 * turn)
    cos, sin = scale * math.cos(angle), scale * math.sin(angle)
    mirror = -1 if one_of(side, "side", ("left", "right")) == "left" else 1
    axes = np.array([[mirror * cos, -mirror * sin], [sin, cos]])
    centre = np.divide(size, 2) + centre_offset + 0.08 * scale * np.array(shift)
    origin = centre - HAND_CENTRE @ axes

    outline = Outline.posed(palm, seed, _amount(spread, "spread") * 1.1**opening)
    distance, brightness = _render(outline, skin_tile(palm, seed), axes, origin, size)
    cover = (0.5 - distance * scale).clip(0, 1)
    light = rng.uniform(0.85, 1) * np.exp(_enlarge(rng.normal(0, 0.04, (3, 3)), size))
    skin = LIGHT_SKIN + real_number(tone, "tone", least=0) * (DARK_SKIN - LIGHT_SKIN)
    backdrop = real_array(background, "background", 0, 1).astype(np.float32)
    if backdrop.size not in (1, 3):
        raise InputError(f"background is a grey level or an RGB triple, not {shown(background)}")
    paints = np.stack([skin, np.broadcast_to(backdrop, 3)])
    amounts = np.stack([cover * brightness * light, 1 - cover], -1)
    image = _expose(rng, amounts @ (paints if flag(colour, "colour") else paints @ LUMA), noise)
    points = np.vstack([GAPS, outline.fingertips, [0, 2.1]]) @ axes + origin - 0.5
    return DrawnHand(image, distance < 0, points[:3], points[3:8], points[8])


def _pair(values: Any, name: str) -> list[Any]:
    if len(pair := listed(values, name)) != 2:
        raise InputError(f"{name} is a pair, x first, not {shown(values)}")
    return pair


def _amount(value: Any, name: str, least: float = 0, most: float = _LARGEST) -> float:
    if (amount := real_number(value, name, least=least)) > most:
        raise InputError(f"{name} must be at most {most:,}, not {amount:g}")
    return amount


def _render(
    outline: Outline, tile: Floats, axes: Floats, origin: Floats, size: tuple[int, int]
) -> tuple[Floats, Floats]:
    """Return each pixel's distance from the outline and its brightness."""
    to_hand = np.linalg.inv(axes)
    # Outline and shading are smooth, so a grid of 45 points a hand unit holds them.
    step = max(1.0, math.hypot(*axes[0]) / 45)
    counts = [math.ceil(side / step) for side in size]
    columns, rows = (
        ((np.arange(count) + 0.5) * side / count - start).astype(np.float32)
        for count, side, start in zip(counts, size, origin, strict=True)
    )
    x, y = (columns * a + rows[:, None] * b for a, b in to_hand.T.tolist())
    distance, joints = outline.surface(x, y)
    shading = (1 - 0.45 * np.exp(np.minimum(distance, 0) / 0.07)) * (1 - 0.2 * joints)
    off_palm = np.maximum(np.abs(x) - 1.0, np.abs(y - 0.95) - 1.05)
    contrast = (1 - 5 * off_palm).clip(0.35, 1)

    to_tile = to_hand * PIXELS_PER_UNIT
    affine = np.column_stack([to_tile.T, ORIGIN + TILE - origin @ to_tile]).ravel().tolist()
    skin = _warp(np.tile(tile, (3, 3)), size, Image.Transform.AFFINE, affine)
    brightness = _enlarge(shading, size) * np.exp(skin * _enlarge(contrast, size))
    return _enlarge(distance, size), brightness


def _capture_rng(palm: int, capture: int, seed: int) -> np.random.Generator:
    numbers = {"seed": seed, "palm": palm, "capture": capture}
    return np.random.default_rng([*(whole_number(n, name, 0) for name, n in numbers.items()), 2])


def _warp(field: Floats, size: tuple[int, int], kind: Image.Transform, data: list[float]) -> Floats:
    return np.asarray(Image.fromarray(field).transform(size, kind, data, Image.Resampling.BILINEAR))


def _enlarge(field: Floats, size: tuple[int, int]) -> Floats:
    picture = Image.fromarray(field.astype(np.float32))
    return np.asarray(picture.resize(size, Image.Resampling.BICUBIC))


def _expose(rng: np.random.Generator, light: Floats, noise: float) -> NDArray[np.uint8]:
    grain = real_number(noise, "noise", least=0) * rng.standard_normal(light.shape, np.float32)
    return np.asarray(np.rint(light + grain).clip(0, 255), np.uint8)
