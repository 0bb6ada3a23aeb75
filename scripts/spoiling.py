"""Random cameras and poses of the hand, for fitting the matcher."""

import io
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from fields import FIELD, SIDE, Floats, X, Y, as_bytes, between, smooth
from marks import MARKS, ON_HANDS, random_marks
from numpy.random import Generator
from numpy.typing import NDArray
from PIL import Image
from scipy.ndimage import gaussian_filter, grey_closing, uniform_filter

import palmcore as pc


def warp(image: Floats, centre: complex, step: complex, stretch: complex = 0) -> Floats:
    """Cut out a crop whose pixels lie `step` apart."""
    across, down = step + stretch, 1j * (step - stretch)
    corner = centre - (across + down) * SIDE / 2
    matrix = across.real, down.real, corner.real, across.imag, down.imag, corner.imag
    cut = Image.fromarray(image).transform((SIDE, SIDE), Image.AFFINE, matrix, Image.BICUBIC)
    return np.asarray(cut)


def corners_of(centre: complex, step: complex) -> NDArray[np.float64]:
    corners = centre + step * SIDE / 2 * np.array([-1 - 1j, 1 - 1j, 1 + 1j, -1 + 1j])
    return corners.view(float).reshape(4, 2)


def scatter(rng: Generator, size: float) -> complex:
    return complex(*rng.normal(0, size, 2))


@dataclass
class Camera:
    marks: Floats | None
    movement: float
    """Of the crop between captures, in pixels."""
    marks_on_camera: bool
    """If not, they move with the hand, and the crop's place says nothing of them."""
    knows_place: bool
    effects: list[Callable[[Generator, Floats], Floats]]
    blocks: int

    @classmethod
    def random(cls, rng: Generator, marked: bool) -> "Camera":
        blocks = int(rng.integers(4, 15)) if marked and rng.random() < 0.08 else 0
        kinds = list(rng.choice(MARKS, rng.choice([1, 1, 1, 2])))
        marks = random_marks(rng, kinds) if marked and not blocks else None
        movement = rng.choice([0, 0, 0.7, 2, 5, 10])
        on_camera = rng.random() < (0.4 if kinds[0] in ON_HANDS else 0.85)
        effects = random_effects(rng) if rng.random() < 0.65 else []
        knows_place = rng.random() < (0.9 if on_camera and movement else 0.4)
        return cls(marks, movement, on_camera, knows_place, effects, blocks)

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
        geometry = "palm-1" if self.knows_place else "given-1"
        return pc.Roi(as_bytes(light), mask, corners_of(centre, step), geometry)

    def _in_blocks(self, light: Floats, centre: complex, step: complex) -> Floats:
        places = centre + step * (X[:SIDE, :SIDE] + 1j * Y[:SIDE, :SIDE])
        cells = (places.real // self.blocks * 200 + places.imag // self.blocks).astype(int)
        cells -= cells.min()
        sums = np.bincount(cells.ravel(), light.ravel())
        return np.float32(sums[cells] / np.bincount(cells.ravel())[cells])


def random_effects(rng: Generator) -> list[Callable[[Generator, Floats], Floats]]:
    """What a camera and its light do to each capture afresh."""
    uneven, blur, noise = rng.uniform(0.03, 0.2), between(rng, 0.5, 2.2), between(rng, 0.5, 5)
    sharpening, quality = between(rng, 0.3, 1.5), int(between(rng, 15, 90))
    lights = 1 + uneven * smooth(rng, rng.uniform(9, 25), 2 * SIDE)

    def lit(rng: Generator, light: Floats) -> Floats:
        x, y = rng.integers(SIDE, size=2)
        return light * np.rot90(lights[y : y + SIDE, x : x + SIDE], y)

    def compressed(_: Generator, light: Floats, quality: int = quality) -> Floats:
        Image.fromarray(as_bytes(light)).save(file := io.BytesIO(), "JPEG", quality=quality)
        return np.float32(Image.open(file))

    def far(rng: Generator, light: Floats) -> Floats:
        small = Image.fromarray(np.float32(light)).resize((far_side,) * 2, Image.BILINEAR)
        small = compressed(rng, small + rng.normal(0, noise / 3, small.size), 60 + quality // 3)
        return np.asarray(Image.fromarray(small).resize((SIDE, SIDE), Image.BILINEAR))

    def denoised(_: Generator, light: Floats) -> Floats:
        """As a phone does it: only the main lines and the shading are left."""
        soft = gaussian_filter(light, 1.2)
        detail = soft - (ground := uniform_filter(uniform_filter(soft, 7), 7))
        return ground + detail**3 / (detail**2 + coring * detail.var() + 1e-6)

    coring = between(rng, 1, 10)
    far_side = int(between(rng, 40, 100))
    grain = rng.choice([0.3, 0.7, 1.1])
    chances = [
        (0.35, lit),
        (0.2, far),
        (0.15, denoised),
        (0.35, lambda rng, light: gaussian_filter(light, blur * rng.uniform(0.6, 1.2, 2))),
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

    def moved(plane: NDArray[np.generic]) -> Floats:
        return warp(np.pad(np.float32(plane), 48, "reflect"), *move)

    return moved(roi.image), roi.mask if roi.mask.all() else moved(roi.mask) > 0.5


def flexed(rng: Generator, light: Floats) -> Floats:
    """Fade or deepen the creases in places, as stretching or relaxing the hand does."""
    depth = grey_closing(soft := gaussian_filter(light, 0.8), 7) - soft
    creases = gaussian_filter(np.maximum(depth - np.quantile(depth, 0.7), 0), 0.8)
    return light + creases * np.clip(rng.normal(0.3, 0.6) + 0.6 * smooth(rng, 15, SIDE), -1, 1.6)


def flushed(rng: Generator, light: Floats) -> Floats:
    """Add the blotches of blood under the skin, which come and go."""
    return light * (1 + between(rng, 0.005, 0.035) * smooth(rng, between(rng, 2.5, 7), SIDE))


def harshly_lit(rng: Generator, light: Floats) -> Floats:
    """Darken it, and perhaps add the streaks of a light from the side."""
    light = light * between(rng, 0.08, 1)
    if rng.random() < 0.5:
        streaks = np.exp(-((smooth(rng, between(rng, 8, 40), SIDE) / between(rng, 0.05, 0.5)) ** 2))
        light = light * (1 + between(rng, 0.3, 8) * streaks)
    return light


def faded(light: Floats, contrast: float, keeps_shape: bool) -> Floats:
    """Change the contrast of the skin, and perhaps leave the shading of the hand's shape."""
    ground = uniform_filter(uniform_filter(light, 15), 15) if keeps_shape else light.mean()
    return ground + contrast * (light - ground)
