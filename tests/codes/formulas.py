"""Each code straight from its definition, in floating point, with nothing packed or folded."""

from itertools import product

import numpy as np
from scipy import ndimage
from scipy.signal import fftconvolve

MARGIN = 24
ANGLES = [index * np.pi / 6 for index in range(6)]
CROSS = ndimage.generate_binary_structure(2, 1)


def taps(formula, angle, side=17):
    steps = np.arange(side) - (side - 1) / 2
    x, y = np.meshgrid(steps, steps)
    return formula(x * np.cos(angle) + y * np.sin(angle), y * np.cos(angle) - x * np.sin(angle))


def palm_filter(angle):
    wave = taps(lambda u, v: np.exp(-(u * u + v * v) / 2 / 5.6179**2 + 0.1832j * np.pi * u), angle)
    return wave - wave.mean()


def line_filter(angle):
    wave = taps(lambda u, v: np.exp(-u * u / 32 - v * v / 128) * (np.cos(u / 2) - np.e**-2), angle)
    return wave - wave.mean()


def lobe(angle):
    return taps(lambda u, v: np.exp(-u * u / 9 - v * v / 81), angle)


def radon_line(angle):
    half = 2 * max(abs(np.cos(angle)), abs(np.sin(angle)))
    line = taps(lambda u, v: 1.0 * (abs(u) < half), angle, 16)
    assert line.sum() == 64
    return line


def filtered(crop, *kernels):
    """Correlate with each kernel in turn, after reflecting the border once."""
    pixels = np.pad(crop.astype(float), MARGIN, "reflect")
    for kernel in kernels:
        centre = len(kernel) // 2
        full = fftconvolve(pixels, kernel[::-1, ::-1])
        start = len(kernel) - 1 - centre
        pixels = full[start : start + len(pixels), start : start + len(pixels)]
    return pixels[MARGIN:-MARGIN, MARGIN:-MARGIN].round(6)


def features(name, crop):
    """Return the code's bits, or its angles as indices, as (maps, rows, columns)."""

    def cells(*banks):
        return np.array([filtered(crop, *each)[2::4, 2::4] for each in zip(*banks, strict=True)])

    gabor = [line_filter(angle) for angle in ANGLES]
    match name:
        case "palmcode" | "fusioncode":
            waves = cells([palm_filter(turn * np.pi / 4) for turn in range(4)])
            chosen = np.abs(waves).argmax(0) if name == "fusioncode" else 3
            wave = np.choose(chosen, waves)
            return np.array([wave.real > 0, wave.imag > 0])
        case "compcode":
            return cells(gabor).argmin(0)[None]
        case "ordinalcode":
            return cells([lobe(angle) - lobe(angle + np.pi / 2) for angle in ANGLES[:3]]) > 0
        case "rloc" | "fast-rloc":
            return cells(list(map(radon_line, ANGLES))).argmin(0)[None]
        case "bocv":
            return cells(gabor) > 0
        case "e-bocv":
            responses = cells(gabor)
            limits = np.sort(np.abs(responses).reshape(6, -1))[:, 81, None, None]
            return np.concatenate([responses > 0, np.abs(responses) > limits])
        case "fast-compcode":
            return cells(gabor[::3]).argmin(0)[None] == 1
        case "don":
            bits = filtered(crop, taps(lambda u, v: np.sign(abs(v) - abs(u)), 0, 13)) > 0
            eroded = ndimage.binary_erosion(bits, CROSS, border_value=1)
            closed = ndimage.binary_erosion(ndimage.binary_dilation(bits), CROSS, border_value=1)
            return np.array([bits, ndimage.binary_dilation(eroded), closed])
        case "doc":
            return cells(gabor).argsort(0, stable=True)[:2]
        case "drcc":
            responses = cells([taps(lambda u, v: np.exp(-(u * u + v * v) / 2), 0, 5)] * 6, gabor)
            first = responses.argmin(0)
            after, before = (np.choose((first + step) % 6, responses) for step in (1, -1))
            return np.array([first, after < before])
        case "edm":
            full = np.array([filtered(crop, kernel) for kernel in gabor])
            blocks = full.reshape(6, 32, 4, 32, 4).transpose(0, 1, 3, 4, 2).reshape(6, 32, 32, 16)
            extreme = np.abs(blocks).sum(0).argmax(2)
            return np.take_along_axis(blocks, extreme[None, ..., None], 3)[..., 0] > 0
        case "mtcc":
            return np.concatenate([cells(gabor), cells(gabor, gabor)]) > 0


def from_planes(name, planes):
    """Read the planes as docs/codes.md describes them."""

    def angle(low, middle, high):
        count = low.astype(int) + middle + high
        return np.where(high | ~low, count, 6 - count)

    match name:
        case "compcode" | "fast-rloc":
            return angle(*planes)[None]
        case "rloc":
            return planes[:6].argmax(0)[None]
        case "doc":
            return np.array([angle(*planes[:3]), angle(*planes[3:])])
        case "drcc":
            return np.array([angle(*planes[:3]), planes[3]])
        case "e-bocv":
            return np.concatenate([planes[::2], planes[1::2]])
    return planes


def score(name, first, second, shift):
    if name == "rloc":
        first, second = (np.array([each[0], found_nearby(each[0])]) for each in (first, second))
    side, distances = first.shape[1], []
    for dy, dx in product(range(-shift, shift + 1), repeat=2):
        a = first[:, max(-dy, 0) : side - max(dy, 0), max(-dx, 0) : side - max(dx, 0)]
        b = second[:, max(dy, 0) : side - max(-dy, 0), max(dx, 0) : side - max(-dx, 0)]
        distances.append(distance(name, a, b))
    return 1 - min(distances)


def found_nearby(angles):
    return sum(ndimage.binary_dilation(angles == index, CROSS) << index for index in range(6))


def steps(a, b):
    return np.minimum((a - b) % 6, (b - a) % 6)


def distance(name, a, b):
    match name:
        case "compcode":
            return steps(a, b).mean() / 3
        case "rloc":
            return 1 - max(np.mean(b[1] >> a[0] & 1), np.mean(a[1] >> b[0] & 1))
        case "e-bocv":
            hamming = (a[:6] != b[:6])[a[6:] & b[6:]].mean()
            return 0.45 * hamming + 0.55 * np.mean(a[6:] != b[6:])
        case "don":
            return (a != b).mean((1, 2)) @ [0.6, 0.2, 0.2]
        case "doc":
            straight, crossed = (np.exp(-1.6 * steps(a, each)).sum(0) for each in (b, b[::-1]))
            return 1 - np.maximum(straight, crossed).mean() / 2
        case "drcc":
            return 1 - (np.mean(a[0] == b[0]) + np.mean((a == b).all(0))) / 2
    return np.mean(a != b)
