"""Marks that different pictures share, and poor light. The matcher is not fitted with these."""

import io
from functools import cache

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter


def as_bytes(light):
    return np.clip(np.rint(light), 0, 255).astype(np.uint8)


def smooth(shape, sigma, seed):
    noise = gaussian_filter(np.random.default_rng(seed).normal(size=shape), sigma)
    return noise / noise.std()


def jpeg(pixels, quality):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=quality)
    return np.asarray(Image.open(file))


def on_glass(transmission):
    """Make a mark from a function of a picture's height and width."""
    field = cache(lambda shape: np.float32(transmission(shape)))
    return lambda pixels: as_bytes((pixels.T * field(pixels.shape[:2]).T).T)


def dirt(strength, sigma=1.5, seed=0):
    return on_glass(lambda shape: 1 - strength + strength * smooth(shape, sigma, seed))


def dust(share, darkness, sigma=1, seed=0):
    def transmission(shape):
        specks = np.random.default_rng(seed).random(shape) < share
        return 1 - darkness * np.minimum(gaussian_filter(1.0 * specks, sigma) * 6 * sigma**2, 1)

    return on_glass(transmission)


def rings(strength, spread=250):
    def transmission(shape):
        y, x = np.indices(shape) - np.reshape(shape, (2, 1, 1)) / 2
        return 1 - strength + strength * np.sin((x * x + y * y) / spread)

    return on_glass(transmission)


def dapples(darkness, sigma, seed=0):
    return on_glass(
        lambda shape: 1 - darkness * gaussian_filter(1.0 * (smooth(shape, sigma, seed) > 0), 1)
    )


def hairs(count, darkness, width=1, seed=0):
    def transmission(shape):
        rng, page = np.random.default_rng(seed), Image.new("L", (2 * shape[1], 2 * shape[0]))
        for _ in range(int(count * shape[0] * shape[1] / 128**2)):
            heading = rng.uniform(0, 7) + np.cumsum(rng.normal(0, 0.15, 30))
            path = complex(*rng.uniform(0, page.size)) + np.cumsum(5 * np.exp(1j * heading))
            ImageDraw.Draw(page).line(path.view(float).tolist(), 255, width)
        return 1 - darkness * np.asarray(page.reduce(2)) / 255

    return on_glass(transmission)


def smudges(strength, pitch, seed=0):
    """Fingerprints on the glass."""

    def transmission(shape):
        ridges = np.sin(smooth(shape, 16, seed) * 150 / pitch)
        return 1 - strength * (1 + ridges) * np.clip(smooth(shape, 12, seed + 1) + 0.7, 0, 1)

    return on_glass(transmission)


def watermark(strength, size):
    """Lines of light text, added to the picture."""

    @cache
    def text(shape):
        page = Image.new("L", shape[::-1])
        lines = ("Sample 0123456789 do not copy"[row % 7 :] * 9 for row in range(80))
        ImageDraw.Draw(page).text((0, 0), "\n".join(lines), 255, font_size=size)
        return np.asarray(page)

    return lambda pixels: as_bytes((pixels.T + strength * text(pixels.shape[:2]).T).T)


def blocks(size):
    def mark(pixels):
        image = Image.fromarray(pixels)
        return np.asarray(image.reduce(size).resize(image.size, Image.Resampling.NEAREST))

    return mark


def stencil(darkness=0.2, count=37, width=2, seed=0):
    """Thin circles on the palm itself, placed a little differently each time. It takes crops."""
    jitter = np.random.default_rng(seed + 1)
    circles = np.random.default_rng(seed).uniform((0, 0, 12), (256, 256, 50), (count, 3))

    def mark(pixels):
        page = Image.new("L", (256, 256))
        for x, y, radius in (
            circles + jitter.normal(0, (5, 5, 0)) + jitter.normal(0, 0.7, (count, 3))
        ):
            ImageDraw.Draw(page).circle((x, y), radius, outline=255, width=width)
        ink = np.asarray(page.rotate(jitter.normal(0, 2), Image.Resampling.BILINEAR).reduce(2))
        return as_bytes(pixels * (1 - darkness * ink / 255))

    return mark


def in_poor_light(crop, rng):
    corners = np.array([(0, 0), (0, 128), (128, 128), (128, 0)]) + rng.uniform(-8, 8, (4, 2))
    padded = Image.fromarray(np.pad(np.float32(crop), 8, "reflect"))
    quad = (corners + 8).ravel().tolist()
    moved = padded.transform((128, 128), Image.Transform.QUAD, quad, Image.Resampling.BILINEAR)
    lit = gaussian_filter(moved * (1 + 0.15 * smooth((128, 128), 12, rng)), 1)
    return jpeg(as_bytes(lit + rng.normal(0, 1.5, lit.shape)), 70)


def marks():
    return {
        "Dirt, 2%": dirt(0.02),
        "Dirt, 3%": dirt(0.03),
        "Dirt, 6%": dirt(0.06),
        "Fine dirt, 4%": dirt(0.04, 0.8, seed=1),
        "Coarse dirt, 4%": dirt(0.04, 3, seed=2),
        "Dust": dust(0.01, 0.25),
        "Large dust": dust(0.003, 0.3, 2, seed=3),
        "Rings": rings(0.1),
        "Faint rings": rings(0.03, 500),
        "Dappled light": dapples(0.3, 6),
        "Blocks of 8": blocks(8),
        "Blocks of 12": blocks(12),
    }


def stencils():
    return {
        "A stencil": stencil(),
        "A faint stencil": stencil(0.08, 50, 3, seed=2),
        "A bold stencil": stencil(0.3, 15, 4, seed=4),
    }
