"""The orientation map as others would compute it. Each function prepares for one shape of image."""

import cv2
import numpy as np
from scipy import fft

from tests.filters import anisotropic_bank

BANK = anisotropic_bank().astype(np.float32)


def first_least(responses):
    """argmin over the first axis; NumPy's own transposes the array and is slower."""
    least, winners = responses[0].copy(), np.zeros(responses[0].shape, np.uint8)
    for index in range(1, len(responses)):
        better = (responses[index] < least).view(np.uint8)
        np.maximum(winners, better * np.uint8(index), out=winners)
        np.minimum(least, responses[index], out=least)
    return winners


def by_scipy(height, width):
    size = [fft.next_fast_len(side + 24, real=True) for side in (height, width)]
    spectra = fft.rfft2(BANK, size)

    def directions(image):
        pixels = np.pad(image.astype(np.float32), 12, "reflect")
        full = fft.irfft2(fft.rfft2(pixels, size) * spectra, size, overwrite_x=True)
        return first_least(full[:, 24 : 24 + height, 24 : 24 + width])

    return directions


def by_opencv(height, width):
    rows, cols = (cv2.getOptimalDFTSize(side + 24) for side in (height, width))
    spectra = [cv2.dft(np.pad(taps, [(0, rows - 25), (0, cols - 25)])) for taps in BANK]
    border = 12, rows - height - 12, 12, cols - width - 12, cv2.BORDER_REFLECT_101
    flags = cv2.DFT_INVERSE | cv2.DFT_REAL_OUTPUT

    def directions(image):
        spectrum = cv2.dft(cv2.copyMakeBorder(image.astype(np.float32), *border))
        full = (cv2.dft(cv2.mulSpectrums(spectrum, each, 0), flags=flags) for each in spectra)
        return first_least([each[24 : 24 + height, 24 : 24 + width] for each in full])

    return directions


def by_matrix_products(height, width):
    """A reflected border makes the cosine transform diagonalise each even part of a filter.

    An odd part turns cosines into sines. The filters at t and pi - t share both parts, and
    subtracting the first filter from the others saves one more.
    """

    def waves(wave, side, places):
        return wave(np.pi / (side - 1) * np.outer(places, np.arange(side))).astype(np.float32)

    def analysis(side):
        ends = np.r_[0.5, np.ones(side - 2), 0.5].astype(np.float32)
        return waves(np.cos, side, np.arange(side)) * np.outer(ends, ends) * (2 / (side - 1))

    def part(wave, filters):
        down, across = (waves(wave, side, np.arange(-12, 13)) for side in (height, width))
        spectra = np.ascontiguousarray((down.T @ filters @ across).transpose(1, 0, 2))
        left, right = (waves(wave, side, np.arange(side)) for side in (height, width))

        def responses(spectrum):
            half = left @ (spectra * spectrum[:, None]).reshape(height, -1)
            return (half.reshape(-1, width) @ right).reshape(height, -1, width).transpose(1, 0, 2)

        return responses

    down, across = analysis(height), analysis(width)
    even, odd = part(np.cos, BANK[1:7] - BANK[0]), part(np.sin, BANK[1:6])

    def directions(image):
        spectrum = down @ image.astype(np.float32) @ across
        evens, odds = even(spectrum), odd(spectrum)
        responses = np.empty((12, height, width), np.float32)
        responses[0], responses[6] = 0, evens[5]
        np.add(evens[:5], odds, out=responses[1:6])
        np.subtract(evens[:5], odds, out=responses[:6:-1])
        return first_least(responses)

    return directions
