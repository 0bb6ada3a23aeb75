"""The codes' filter banks, as (filters, rows, columns). A filter's angle is that of its normal."""

import numpy as np
from numpy.typing import NDArray

Bank = NDArray[np.float64]

SIDE = 17
SIX_ANGLES = np.arange(6) * np.pi / 6


def circular_gabor(*angles: float) -> Bank:
    """PalmCode's complex filter: each angle's real part, then its imaginary part."""
    across, along = _axes(SIDE, np.array(angles))
    waves = np.exp(-(across**2 + along**2) / (2 * 5.6179**2) + 2j * np.pi * 0.0916 * across)
    return _zero_mean(np.stack([waves.real, waves.imag], 1).reshape(-1, SIDE, SIDE))


def line_gabor() -> Bank:
    """CompCode's six real filters. A dark line gives the least response at its own angle."""
    omega, kappa = 0.5, 2
    across, along = _axes(SIDE, SIX_ANGLES)
    envelope = np.exp(-(omega**2) * (4 * across**2 + along**2) / (8 * kappa**2))
    return _zero_mean(envelope * (np.cos(omega * across) - np.exp(-(kappa**2) / 2)))


def line_gabor_contrast() -> Bank:
    """Positive where the horizontal line filter wins over the vertical one."""
    bank = line_gabor()
    return np.asarray(bank[:1] - bank[3:4])


def smoothed_line_gabor() -> Bank:
    across, along = _axes(5, np.zeros(1))
    return _convolved(line_gabor(), np.exp(-(across**2 + along**2) / 2))


def line_gabor_of_two_orders() -> Bank:
    """The six filters, then each applied twice. Only signs are kept, so each peaks at 1."""
    once = line_gabor()
    margin = (SIDE // 2, SIDE // 2)
    bank = np.concatenate([np.pad(once, [(0, 0), margin, margin]), _convolved(once, once)])
    return np.asarray(bank / np.abs(bank).max((1, 2), keepdims=True))


def crossed_gaussians() -> Bank:
    """OrdinalCode's three filters: an elongated Gaussian minus the one at right angles to it."""
    across, along = _axes(SIDE, SIX_ANGLES)
    lobes = np.exp(-((across / 3) ** 2) - (along / 9) ** 2)
    return np.asarray(lobes[:3] - lobes[3:])


def radon_lines() -> Bank:
    """RLOC's modified finite Radon transform: six lines of 16 by 4 pixels."""
    across, _ = _axes(16, SIX_ANGLES)
    # Measured along the nearer axis, every line holds the same number of pixels.
    slant = np.maximum(np.abs(np.cos(SIX_ANGLES)), np.abs(np.sin(SIX_ANGLES)))[:, None, None]
    return np.asarray(np.abs(across / slant) < 2, np.float64)


def opposed_wedges() -> Bank:
    """DoN's filter: 1 above and below the centre, and -1 to its left and right."""
    across, along = _axes(13, np.zeros(1))
    return np.asarray(np.sign(np.abs(along) - np.abs(across)))


def _axes(side: int, angles: Bank) -> tuple[Bank, Bank]:
    y, x = np.indices((side, side)) - (side - 1) / 2
    cos, sin = np.cos(angles)[:, None, None], np.sin(angles)[:, None, None]
    return x * cos + y * sin, y * cos - x * sin


def _zero_mean(bank: Bank) -> Bank:
    return np.asarray(bank - bank.mean((1, 2), keepdims=True))


def _convolved(first: Bank, second: Bank) -> Bank:
    """Filtering twice is filtering once with the convolution of the two."""
    shape = 2 * (first.shape[-1] + second.shape[-1] - 1,)
    return np.fft.irfft2(np.fft.rfft2(first, shape) * np.fft.rfft2(second, shape), shape)
