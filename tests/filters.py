"""The anisotropic filters written out directly, in float64."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


def anisotropic_bank(alpha=5, beta=23, size=25, angles=12, zero_mean=True):
    y, x = np.indices((size, size)) - size // 2
    turn = np.arange(angles)[:, None, None] * np.pi / angles
    u = (x * np.cos(turn) + y * np.sin(turn)) / alpha
    v = (y * np.cos(turn) - x * np.sin(turn)) / beta
    bank = (4 * u**2 - 2) * np.exp(-(u**2) - v**2)
    return bank - zero_mean * bank.mean(axis=(1, 2), keepdims=True)


def responses(image, bank):
    padded = np.pad(np.asarray(image, float), bank.shape[1] // 2, mode="reflect")
    return np.tensordot(bank, sliding_window_view(padded, bank.shape[1:]), ([1, 2], [2, 3]))
