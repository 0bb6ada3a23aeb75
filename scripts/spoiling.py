"""Random cameras, and random marks that they lay over every palm, for fitting the matcher."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import fft
from scipy.ndimage import fourier_gaussian, gaussian_filter

import palmcore as pc

Floats = NDArray[np.float32]
SIDE, FIELD = 128, 224  # The crop moves within the field that the marks cover.
Y, X = np.indices((FIELD, FIELD), np.float32)


def between(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def smooth(rng: Generator, sigma: float | tuple[float, float], side: int = FIELD) -> Floats:
    spectrum = fft.rfft2(rng.standard_normal((side, side), np.float32))
    noise = fft.irfft2(fourier_gaussian(spectrum, sigma, side))
    return noise / noise.std()


def mottling(rng: Generator) -> Floats:
    sigma = between(rng, 0.6, 5)
    stretch = between(rng, 0.3, 3) if rng.random() < 0.3 else 1
    return 1 + between(rng, 0.01, 0.1) * smooth(rng, (sigma * stretch, sigma / stretch))


def specks(rng: Generator) -> Floats:
    dots = np.float32(rng.random((FIELD, FIELD)) < between(rng, 0.002, 0.04))
    sigma = between(rng, 0.6, 3)
    spots = np.minimum(gaussian_filter(dots, sigma) * 2 * np.pi * sigma**2, 1.5)
    return 1 + rng.choice([-1, -1, 1]) * between(rng, 0.04, 0.5) * spots


def drawing(rng: Generator) -> Floats:
    """Scratches, a stencil or writing."""
    page = Image.new("L", (2 * FIELD, 2 * FIELD))
    pen, kind, width = ImageDraw.Draw(page), rng.integers(4), int(between(rng, 1.5, 8))
    size = between(rng, 20, 200)
    for x, y in rng.uniform(0, 2 * FIELD, (int(between(rng, 8, 200)), 2)):
        reach, start = size * rng.uniform(0.3, 1), rng.uniform(0, 360)
        box = x - reach, y - reach, x + reach, y + reach
        if kind == 0:
            pen.line(
                [x, y, x + 2 * reach * np.cos(start), y + 2 * reach * np.sin(start)], 255, width
            )
        elif kind == 3:
            pen.text((x, y), f"{start:.0f}AKE", 255, font_size=12 + size / 3)
        else:
            pen.arc(box, start, start + (360 if kind == 1 else 120), 255, width)
    ink = gaussian_filter(np.asarray(page.reduce(2), np.float32) / 255, rng.uniform(0, 1.2))
    return 1 + rng.choice([-1, -1, -1, 1]) * between(rng, 0.03, 0.45) * ink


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


MARKS = [mottling, mottling, mottling, specks, drawing, drawing, drawing, waves, shadows]


def random_marks(rng: Generator, kinds: list[Callable[[Generator], Floats]]) -> Floats:
    field = np.prod([kind(rng) for kind in kinds], axis=0)
    if rng.random() < 0.15:
        field = 1 + (field - 1) * np.clip(3 * smooth(rng, 30) + 1, 0, 1)
    return np.float32(field)


def warp(image: Floats, centre: complex, step: complex, stretch: complex = 0) -> Floats:
    """Cut out a crop whose pixels lie `step` apart."""
    across, down = step + stretch, 1j * (step - stretch)
    corner = centre - (across + down) * SIDE / 2
    matrix = across.real, down.real, corner.real, across.imag, down.imag, corner.imag
    cut = Image.fromarray(image).transform((SIDE, SIDE), Image.AFFINE, matrix, Image.BICUBIC)
    return np.asarray(cut)


def scatter(rng: Generator, size: float) -> complex:
    return complex(*rng.normal(0, size, 2))


@dataclass
class Camera:
    marks: Floats | None
    movement: float
    """Of the crop between captures, in pixels."""
    marks_on_camera: bool
    """If not, they move with the hand, and the crop's place says nothing of them."""
    effects: list[Callable[[Generator, Floats], Floats]]
    blocks: int

    @classmethod
    def random(cls, rng: Generator, marked: bool) -> "Camera":
        blocks = int(rng.integers(4, 15)) if marked and rng.random() < 0.08 else 0
        kinds = list(rng.choice(MARKS, rng.choice([1, 1, 1, 2])))
        marks = random_marks(rng, kinds) if marked and not blocks else None
        movement = rng.choice([0, 0, 0.7, 2, 5, 10])
        on_camera = rng.random() < (0.4 if drawing in kinds else 0.8)
        effects = random_effects(rng) if rng.random() < 0.65 else []
        return cls(marks, movement, on_camera, effects, blocks)

    def capture(self, rng: Generator, crop: NDArray[np.uint8], mask: NDArray[np.bool_]) -> pc.Roi:
        centre = FIELD * (0.5 + 0.5j) + scatter(rng, self.movement)
        step = 1 + scatter(rng, self.movement / 150)
        light = np.float32(crop)
        if self.marks is not None:
            light = light * warp(self.marks, centre, step)
        if self.blocks:
            light = self._in_blocks(light, centre, step)
        for effect in self.effects:
            light = effect(rng, light)
        if not self.marks_on_camera:
            centre += scatter(rng, 30)
        corners = centre + step * SIDE / 2 * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
        geometry = "palm-1" if self.marks_on_camera or self.movement in (0, 2) else "given-1"
        return pc.Roi(as_bytes(light), mask, corners.view(float).reshape(4, 2), geometry)

    def _in_blocks(self, light: Floats, centre: complex, step: complex) -> Floats:
        places = centre + step * (X[:SIDE, :SIDE] + 1j * Y[:SIDE, :SIDE])
        cells = (places.real // self.blocks * 200 + places.imag // self.blocks).astype(int)
        cells -= cells.min()
        sums = np.bincount(cells.ravel(), light.ravel())
        return np.float32(sums[cells] / np.bincount(cells.ravel())[cells])


def as_bytes(light: Floats) -> NDArray[np.uint8]:
    return np.clip(np.rint(light), 0, 255).astype(np.uint8)


def random_effects(rng: Generator) -> list[Callable[[Generator, Floats], Floats]]:
    """What a camera and its light do to each capture afresh."""
    uneven, blur, noise = rng.uniform(0.03, 0.2), between(rng, 0.5, 2.2), between(rng, 0.5, 5)
    sharpening, quality = between(rng, 0.3, 1.5), int(between(rng, 15, 90))
    lights = 1 + uneven * smooth(rng, rng.uniform(9, 25), 2 * SIDE)

    def lit(rng: Generator, light: Floats) -> Floats:
        x, y = rng.integers(SIDE, size=2)
        return light * np.rot90(lights[y : y + SIDE, x : x + SIDE], y)

    def compressed(_: Generator, light: Floats) -> Floats:
        Image.fromarray(as_bytes(light)).save(file := io.BytesIO(), "JPEG", quality=quality)
        return np.float32(Image.open(file))

    grain = rng.choice([0.3, 0.7, 1.1])
    chances = [
        (0.35, lit),
        (0.45, lambda rng, light: gaussian_filter(light, blur * rng.uniform(0.6, 1.2, 2))),
        (0.5, lambda rng, light: light + noise / (1 + grain) * smooth(rng, grain, SIDE)),
        (0.15, lambda _, light: light + sharpening * (light - gaussian_filter(light, 1.5))),
        (0.35, compressed),
    ]
    return [effect for chance, effect in chances if rng.random() < chance]


def reposed(rng: Generator, roi: pc.Roi, amount: float) -> tuple[Floats, NDArray[np.bool_]]:
    """Move a crop as a rougher finder would, with mirrored skin beyond its edges."""
    if not amount:
        return np.float32(roi.image), roi.mask
    centre = (SIDE / 2 + 48) * (1 + 1j) + scatter(rng, 4 * amount)
    move = centre, 1 + scatter(rng, 0.04 * amount), scatter(rng, 0.025 * amount)
    light, mask = (warp(np.pad(np.float32(x), 48, "reflect"), *move) for x in (roi.image, roi.mask))
    return light, mask > 0.5
