"""The papers' features as others would compute them. All of them standardise each crop first."""

import threading

import numpy as np
import pywt
from scipy import fft

from palmcore.ops.runtime import map_in_threads

MOST_CROPS = 16
_scratch = threading.local()


def in_chunks(function, images, size):
    """A chunk that stays in the cache is faster than the whole batch, and suits threads too."""
    chunks = [images[start : start + size] for start in range(0, len(images), size)]
    return np.concatenate(list(map_in_threads(function, chunks)))


def as_float32(crops):
    """Convert into a reused buffer that starts on a cache line, which doubles BLAS's speed."""
    if crops.dtype == np.float32:
        return crops
    if not hasattr(_scratch, "pixels"):
        room = np.empty(MOST_CROPS * crops[0].size + 16, np.float32)
        _scratch.pixels = room[-room.ctypes.data % 64 // 4 :]
    pixels = _scratch.pixels[: crops.size].reshape(crops.shape)
    np.copyto(pixels, crops)
    return pixels


def by_products(left, right):
    """`left @ image @ right.T`. It is linear, so only its small result is standardised.

    The operators keep all of a flat image, so the mean can be read from that result too.
    """
    left, right = left.astype(np.float32), np.ascontiguousarray(right.T, np.float32)
    response = np.outer(left.sum(axis=1), right.sum(axis=0))
    to_mean = response.ravel() / np.square(response).sum()

    def multiplied(crops, right_first):
        pixels = as_float32(crops)
        flat = pixels.reshape(len(crops), -1)
        squares = np.vecdot(flat, flat)
        if right_first:
            half = pixels.reshape(-1, len(right)) @ right
            products = left @ half.reshape(len(crops), -1, half.shape[1])
        else:
            half = (left @ pixels).reshape(-1, len(right))
            products = (half @ right).reshape(len(crops), len(left), -1)
        return products, squares

    def transform(crops, right_first, size):
        chunks = [crops[start : start + size] for start in range(0, len(crops), size)]
        parts = [multiplied(chunk, right_first) for chunk in chunks]
        products, squares = (
            map(np.concatenate, zip(*parts, strict=True)) if len(parts) > 1 else parts[0]
        )
        means = products.reshape(len(crops), -1) @ to_mean
        products -= means[:, None, None] * response
        products /= np.sqrt(squares / crops[0].size - means**2)[:, None, None]
        return products

    return transform


def fourier_magnitudes(products):
    """Combine the products of operators that stack 16 rows of cosines over 16 of sines."""
    real = products[:, :16, :16] - products[:, 16:, 16:]
    imaginary = products[:, 16:, :16] + products[:, :16, 16:]
    real *= real
    real += np.square(imaginary, out=imaginary)
    return np.sqrt(real, out=real)


def standardized(crops):
    flat = crops.astype(np.float32).reshape(len(crops), -1)
    flat -= flat.mean(axis=1, keepdims=True)
    flat *= np.sqrt(flat.shape[1] / np.vecdot(flat, flat))[:, None]
    return flat.reshape(crops.shape)


def pywavelets_subband(crops):
    return pywt.wavedec2(standardized(crops), "db4", "periodization", 3)[0]


def scipy_cosines(crops):
    return fft.dctn(standardized(crops), axes=(1, 2), norm="ortho", overwrite_x=True)[:, :16, :16]


def scipy_magnitudes(crops):
    return np.abs(fft.rfft2(standardized(crops), norm="ortho")[:, :16, :16])


def gabor_by_products(left, right):
    """Each filter is separable. One product applies every filter's vertical part."""
    count, rows = left.shape[0] * left.shape[1], left.shape[2]
    left = left.reshape(count * rows, -1).astype(np.float32)
    right = np.ascontiguousarray(right.reshape(count, rows, -1).mT, np.float32)

    def transform(crops):
        half = (left @ standardized(crops)).reshape(len(crops), count, rows, -1)
        products = (half @ right).reshape(len(crops), 3, 7, rows, rows)
        mirrored = products[:, :, 5:0:-1].copy()
        mirrored[..., 16:] *= -1
        both = np.concatenate([products, mirrored], axis=2)
        return fourier_magnitudes(both.reshape(-1, rows, rows)).reshape(len(crops), -1)

    return transform


def gabor_by_scipy():
    y, x = np.mgrid[-32:33, -32:33]
    k = (np.pi / 2 / 2 ** (np.arange(36) // 12 / 2))[:, None, None]
    turn = (np.pi / 12 * (np.arange(36) % 12))[:, None, None]
    bank = (k / 2 / np.pi) ** 2 * np.exp(
        -((k / 2 / np.pi) ** 2) * (x**2 + y**2) / 2 + 1j * k * (x * np.cos(turn) + y * np.sin(turn))
    )
    spectra = fft.fft2(np.roll(np.pad(bank, [(0, 0), (0, 127), (0, 127)]), -68, (1, 2)))
    spectra = spectra.astype(np.complex64) / 64

    def transform(crops):
        # Folding the spectrum subsamples the response, and leaves 64 times less to invert.
        (image,) = standardized(crops)
        product = spectra * fft.fft2(np.pad(image, 32, "reflect"))
        folded = product.reshape(36, 8, -1).sum(axis=1).reshape(36, 24, 8, 24).sum(axis=2)
        return np.abs(fft.ifft2(folded)[:, :16, :16]).reshape(1, -1)

    return transform
