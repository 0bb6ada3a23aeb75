"""The classic codes on OpenCV, scipy.fft and bit-packed NumPy, as fast as we could make them."""

from itertools import product

import cv2
import numpy as np
import scipy.fft

from palmcore.codes.descriptions import DESCRIPTIONS

CROSS = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


def encoders(name):
    """Return functions from a crop to its packed planes."""
    description = DESCRIPTIONS[name]
    bank, rule = description.filters().astype(np.float32), _rule(description)
    dense = description.rule in ("pixel_signs", "extreme")
    count, taps, _ = bank.shape
    side = next(size for size in (144, 160) if size >= 127 + taps)
    # Each filter is placed so that the wanted responses come first, at every fourth index.
    placed = np.zeros((count, side, side), np.float32)
    placed[:, :taps, :taps] = bank
    spectra = scipy.fft.rfft2(placed if dense else np.roll(placed, (2, 2), (1, 2))).conj()
    margins = 2 * (taps // 2, side - 128 - taps // 2)
    kernels = [_trimmed(kernel) for kernel in bank]

    def by_fft(crop):
        pixels = cv2.copyMakeBorder(crop, *margins, cv2.BORDER_REFLECT_101).astype(np.float32)
        products = scipy.fft.rfft2(pixels) * spectra
        if dense:
            return rule(scipy.fft.irfft2(products, overwrite_x=True)[:, :128, :128])
        # Folding a spectrum subsamples its image, at a quarter of the cost.
        folded = products.reshape(count, 4, side // 4, -1).sum(1)
        return rule(scipy.fft.irfft2(folded, overwrite_x=True)[:, :32, :128:4].copy())

    def by_opencv(crop):
        pixels, kept = crop.astype(np.float32), slice(None) if dense else slice(2, None, 4)
        return rule(np.array([cv2.filter2D(pixels, -1, each)[kept, kept] for each in kernels]))

    return {"scipy.fft": by_fft, "cv2.filter2D": by_opencv}


def _trimmed(kernel):
    margin = int((kernel.any(0) | kernel.any(1)).argmax())
    return kernel[margin : len(kernel) - margin, margin : len(kernel) - margin].copy()


def _rule(description):
    if description.bits:
        table = np.array([description.bits(*each) for each in np.ndindex(6, 6, 2)], np.uint8)
        table = table.reshape(6, 6, 2)
        masks = (1 << np.arange(int(table.max()).bit_length(), dtype=np.uint8))[:, None, None]
        seconds, sides = (np.ptp(table, axis).any() for axis in (1, 2))
    cells = np.arange(1024).reshape(32, 32)

    def pixel_signs(responses):
        bits = (responses[0] > 1e-2).view(np.uint8)
        changed = (cv2.morphologyEx(bits, op, CROSS) for op in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE))
        return np.array([bits, *changed])

    def extreme(responses):
        blocks = np.abs(responses).sum(0).reshape(32, 4, 32, 4).transpose(0, 2, 3, 1)
        across, down = np.divmod(blocks.reshape(32, 32, 16).argmax(2), 4)
        return responses[:, cells // 32 * 4 + down, cells % 32 * 4 + across] > 0

    def fragile(responses):
        sizes, last = np.abs(responses), description.weakest - 1
        limits = np.partition(sizes.reshape(6, -1), last)[:, last, None, None]
        return np.stack([responses > 0, sizes > limits], 1)

    def phase(responses):
        squares = responses * responses
        strongest = (squares[::2] + squares[1::2]).argmax(0) * 2048 + cells
        return responses.take([strongest, strongest + 1024]) > 0

    def ranks(responses):
        first, second, side = responses.argmin(0), 0, 0
        own = first * 1024 + cells
        if sides:
            after, before = (responses.take(own + step, mode="wrap") for step in (1024, -1024))
            side = (after < before).view(np.uint8)
        if seconds:
            responses.put(own, np.inf)
            second = responses.argmin(0)
        symbols = table.take(first * 12 + (second * 2 + side))
        if description.morphology == "none":
            return symbols & masks
        near = symbols.copy()
        for turned, own in (near, symbols), (near.T, symbols.T):
            turned[1:] |= own[:-1]
            turned[:-1] |= own[1:]
        return np.array([symbols & masks, near & masks])

    rules = {each.__name__: each for each in (pixel_signs, extreme, fragile, phase, ranks)}
    planes = rules.get(description.rule, lambda responses: responses > 0)
    return lambda responses: np.packbits(planes(responses))


def packed(planes):
    """Return (..., words, 1) uint64 of (..., rows, columns) bits."""
    return np.packbits(planes.reshape(*planes.shape[:-2], -1), -1).view(np.uint64)[..., None]


def comparer(name, probes, references, shift):
    """Return a function from a probe's index to its scores. All packing and shifting is done first.

    References, or the shifts for a single one, lie along the last axis, where NumPy is fastest.
    """
    description, side = DESCRIPTIONS[name], probes.shape[-1]
    gallery, shifted, single = np.concatenate(packed(references), -1), [], len(references) == 1
    for dy, dx in product(range(-shift, shift + 1), repeat=2):
        overlap = np.zeros((side, side), bool)
        overlap[max(dy, 0) : side + min(dy, 0), max(dx, 0) : side + min(dx, 0)] = True
        mask = packed(overlap)
        words = slice(None) if single else slice(*np.flatnonzero(mask)[[0, -1]] + [0, 1])
        moved = packed(np.roll(probes, (dy, dx), (2, 3)) & overlap)[:, :, words]
        shifted.append((moved, gallery[:, words], mask[words], np.float32(overlap.sum())))
    if single:
        moved, _, masks, cells = zip(*shifted, strict=True)
        shifted = [(np.concatenate(moved, -1), gallery, np.hstack(masks), np.array(cells))]
    measure, weights = MEASURES[description.measure], np.float32(description.weights)

    def scores(probe):
        found = [measure(a[probe], b, mask, cells, weights) for a, b, mask, cells in shifted]
        return 1 - (found[0].min() if single else np.min(found, 0))

    return scores


def _count(bits, mask=None):
    if mask is not None:
        bits &= mask
    return np.bitwise_count(bits).reshape(-1, bits.shape[-1]).sum(0, np.uint16)


def _any(bits):
    return np.bitwise_or.reduce(bits)


def _hamming(a, b, mask, cells, weights):
    return _count(a ^ b, mask) / (cells * len(a))


def _by_plane(a, b, mask, cells, weights):
    return weights @ [_count(x ^ y, mask) for x, y in zip(a, b, strict=True)] / cells


def _angle(a, b, mask, cells, weights):
    return _count(_any(a ^ b), mask) / cells


def _sided(a, b, mask, cells, weights):
    differ = _any(a[:3] ^ b[:3])
    return (_count(differ, mask) + _count(differ | (a[3] ^ b[3]), mask)) / (2 * cells)


def _two_angles(a, b, mask, cells, weights):
    def steps(x, y, z):
        either, both = x | y, x & y
        return either | z, both | (z & either), both & z

    p, q, r, s = (steps(*a[i : i + 3] ^ b[j : j + 3]) for i, j in [(0, 0), (3, 3), (0, 3), (3, 0)])
    s1, s2, c1, c2 = p[0] & q[0], p[1] & q[1], r[0] & s[0], r[1] & s[1]
    near = [s1 & c1, s2 & c2]
    straight, crossed = (c1 ^ near[0]) | (c2 ^ near[1]), (s1 ^ near[0]) | (s2 ^ near[1])
    far = [(p[i] | q[i] | crossed) & (r[i] | s[i] | straight) for i in (1, 2)]
    bits = [*near, (p[0] | q[0]) & (r[0] | s[0]), *far]
    return weights @ [_count(each, mask) for each in bits] / cells


def _fragile(a, b, mask, cells, weights):
    stable, differ = a[1::2] & b[1::2], a[::2] ^ b[::2]
    hamming = _count(differ, stable) / _count(stable).astype(np.float32)
    return weights[0] * hamming + weights[1] * _count(a[1::2] ^ b[1::2], mask) / (6 * cells)


def _area(a, b, mask, cells, weights):
    return 1 - np.maximum(_count(_any(a[:6] & b[6:])), _count(_any(a[6:] & b[:6]))) / cells


MEASURES = {
    each.__name__[1:]: each
    for each in (_hamming, _by_plane, _angle, _sided, _two_angles, _fragile, _area)
}
