"""Random marks that a camera or a stencil lays over every palm, for fitting the matcher.

Each is the share of the light that it lets through, over the whole field.
"""

from collections.abc import Callable

import numpy as np
from fields import FIELD, Floats, X, Y, between, smooth
from numpy.random import Generator
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter, rotate


def mottling(rng: Generator) -> Floats:
    sigma = between(rng, 0.5, 5)
    stretch = between(rng, 0.3, 3) if rng.random() < 0.3 else 1
    field = smooth(rng, (sigma * stretch, sigma / stretch))
    if stretch != 1:
        field = rotate(field, rng.uniform(0, 90), reshape=False, order=1, mode="reflect")
    if rng.random() < 0.25:
        field = 0.6 * field + rng.uniform(0.5, 1.5) * smooth(rng, 2.5 * sigma)
    if rng.random() < 0.2:  # Stains, which only darken.
        field = -2 * np.maximum(field - rng.uniform(-0.5, 1.2), 0)
    return np.maximum(1 + between(rng, 0.008, 0.1) * field, 0.2)


def cracks(rng: Generator) -> Floats:
    """Wandering lines, which are the most like a palm's own."""
    sigma = between(rng, 2.5, 14)
    lines = np.exp(-((smooth(rng, sigma) * sigma / between(rng, 0.6, 2.5)) ** 2))
    if rng.random() < 0.5:
        lines *= np.clip(smooth(rng, between(rng, 3, 12)) + 0.3, 0, 1)
    return 1 + rng.choice([-1, -1, -1, 1]) * between(rng, 0.03, 0.35) * lines


def banding(rng: Generator) -> Floats:
    """A sensor's uneven rows and columns, or a mesh."""
    if rng.random() < 0.5:
        bands = gaussian_filter(rng.normal(size=(2, FIELD)), (0, between(rng, 0.4, 3)))
        rows, columns = bands / bands.std() * between(rng, 0.008, 0.06)
        return 1 + rows[:, None] + rng.random() * columns
    turn, pitch = np.exp(1j * rng.choice([0, rng.uniform(0, np.pi)])), between(rng, 6, 40)
    places = (X + 1j * Y) * turn + rng.choice([0, 2, 4]) * smooth(rng, 14)
    gaps = np.minimum(*(abs(part % pitch - pitch / 2) for part in (places.real, places.imag)))
    return 1 - between(rng, 0.04, 0.4) * np.exp(-((gaps / between(rng, 0.6, 2)) ** 2))


def specks(rng: Generator) -> Floats:
    dots = np.float32(rng.random((FIELD, FIELD)) < between(rng, 0.002, 0.04))
    sigma = between(rng, 0.6, 3)
    spots = np.minimum(gaussian_filter(dots, sigma) * 2 * np.pi * sigma**2, 1.5)
    return 1 + rng.choice([-1, -1, 1]) * between(rng, 0.04, 0.5) * spots


def drawing(rng: Generator, fine: bool = False) -> Floats:
    """Scratches, a stencil or writing."""
    page = Image.new("L", (2 * FIELD, 2 * FIELD))
    pen, kind, width = ImageDraw.Draw(page), rng.integers(5), int(between(rng, 1, 8))
    size, count, darkness = between(rng, 20, 200), between(rng, 8, 200), between(rng, 0.03, 0.45)
    if fine:
        size, count, darkness = between(rng, 20, 90), between(rng, 50, 260), between(rng, 0.04, 0.3)
    for x, y in rng.uniform(0, 2 * FIELD, (int(count), 2)):
        reach, start = size * rng.uniform(0.3, 1), rng.uniform(0, 360)
        box = x - reach, y - reach, x + reach, y + reach
        if kind == 0:
            pen.line(
                [x, y, x + 2 * reach * np.cos(start), y + 2 * reach * np.sin(start)], 255, width
            )
        elif kind == 3:
            pen.text((x, y), f"{start:.0f}AKE", 255, font_size=12 + size / 3)
        else:
            pen.arc(box, start, start + (120 if kind == 2 else 360), 255, width)
    ink = gaussian_filter(np.asarray(page.reduce(2), np.float32) / 255, rng.uniform(0, 1.2))
    return 1 + rng.choice([-1, -1, -1, 1]) * darkness * ink


def fine_drawing(rng: Generator) -> Floats:
    """Many small strokes, which pass for wrinkles."""
    return drawing(rng, fine=True)


def waves(rng: Generator) -> Floats:
    """Rings, stripes or a weave."""
    radius = np.hypot(X - rng.uniform(-100, 320), Y - rng.uniform(-100, 320))
    turn, pitch = rng.uniform(0, np.pi), between(rng, 0.15, 1.3)
    u, v = X * np.cos(turn) + Y * np.sin(turn), Y * np.cos(turn) - X * np.sin(turn)
    bend = rng.choice([0, 1, 3]) * smooth(rng, 14)
    phases = [
        [radius**2 / between(rng, 150, 1200)],
        [pitch * radius],
        [pitch * u],
        [pitch * u, pitch * v],
    ]
    wave = sum(np.sin(phase + bend) for phase in phases[rng.integers(4)])
    return 1 + between(rng, 0.01, 0.15) * wave


def shadows(rng: Generator) -> Floats:
    shade = np.float32(smooth(rng, between(rng, 3, 20)) > rng.uniform(-0.5, 1))
    return 1 - between(rng, 0.08, 0.6) * gaussian_filter(shade, between(rng, 0.5, 4))


# These are as often on the hand as on the camera.
ON_HANDS = [*[drawing] * 3, *[fine_drawing] * 5, cracks]
MARKS = [*[mottling] * 4, *[specks] * 2, *ON_HANDS, banding, waves, shadows]


def random_marks(rng: Generator, kinds: list[Callable[[Generator], Floats]]) -> Floats:
    field = np.prod([kind(rng) for kind in kinds], axis=0)
    if rng.random() < 0.15:
        field = 1 + (field - 1) * np.clip(3 * smooth(rng, 30) + 1, 0, 1)
    if rng.random() < 0.07:  # Drops and ridges have a bright side and a dark one.
        field = 1 + field - np.roll(field, rng.integers(1, 4, 2), (0, 1))
    return np.float32(field)


def bent(rng: Generator, marks: Floats, pixels: float) -> Floats:
    """Move each part of the marks by a little, as a stencil never lies quite the same."""
    if not pixels:
        return marks
    moves = rng.normal(0, pixels, (2, FIELD // 8, FIELD // 8)).repeat(8, 1).repeat(8, 2)
    return np.float32(marks + (moves * np.gradient(marks)).sum(axis=0))
