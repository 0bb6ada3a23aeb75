"""Showings: a photographed hand enters a room, is held nearly still, and leaves."""

from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageFilter

import palmcore as pc
from palmcore.datasets import draw_hand
from palmcore.images import read_image
from tests import scenes

SIZE = (640, 480)
ENTRY, HOLD, EXIT = 8, 15, 6
SHUTTER = 0.5  # of the time between frames


class Cutout(NamedTuple):
    """A hand on nothing, and a point in the middle of it."""

    image: Image.Image
    centre: complex

    @classmethod
    def of(cls, pixels, mask, length):
        rows, columns = np.nonzero(mask)
        scale = length / max(np.ptp(rows), np.ptp(columns))
        image = Image.fromarray(scenes.as_colour(pixels).astype(np.uint8))
        image.putalpha(Image.fromarray(mask * np.uint8(255)).filter(ImageFilter.BoxBlur(1)))
        image = image.crop((columns.min(), rows.min(), columns.max(), rows.max()))
        size = [round(side * scale) for side in image.size]
        return cls(image.resize(size, Image.Resampling.LANCZOS), complex(*size) / 2)


def photographed(path, length=380):
    pixels = read_image(path, least_side=600).pixels
    return Cutout.of(pixels, scenes.cut_out(pixels), length)


@cache
def synthetic(palm, capture=0, length=380):
    hand = draw_hand(palm, capture, colour=True, size=(600, 600))
    return Cutout.of(hand.image, hand.mask, length)


@cache
def wall():
    """A scene for tests that have no photos: blocks of dull colours."""
    blocks = np.random.default_rng(0).integers(40, 130, (6, 8, 3), np.uint8)
    return np.asarray(Image.fromarray(blocks).resize(SIZE, Image.Resampling.NEAREST))


@cache
def _grain():
    return np.random.default_rng(0).standard_normal((2 * SIZE[1], SIZE[0], 3), np.float32)


def frame(hand, scene, place=0j, *, turn=0.0, smear=0j, light=1.0, noise=3.0, seed=0):
    """Draw the hand `place` pixels from the middle, moving by `smear` while the shutter is open."""
    backdrop = Image.fromarray(scene).convert("RGB").resize(SIZE)
    steps = min(int(abs(smear)) + 1, 24)
    total = np.zeros((SIZE[1], SIZE[0], 3), np.float32)
    if hand is None:
        total += backdrop
    else:
        back = np.exp(-1j * np.radians(turn))
        origin = hand.centre - (complex(*SIZE) / 2 + place) * back
        matrix = back.real, -back.imag, origin.real, back.imag, back.real, origin.imag
        layer = hand.image.transform(SIZE, Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
        for shift in smear * ((np.arange(steps) + 0.5) / steps - 0.5):
            exposure = backdrop.copy()
            exposure.paste(layer, (round(shift.real), round(shift.imag)), layer)
            total += exposure
        total /= steps
    top = np.random.default_rng(seed).integers(SIZE[1])
    return (total * light + noise * _grain()[top : top + SIZE[1]]).clip(0, 255).astype(np.uint8)


def showing(hand, scene, seed=0, *, entry=ENTRY, hold=HOLD, exit=EXIT, noise=3.0):
    """Yield the frames. The hand is held still from frame `entry` on, with a slight tremor."""
    rng = np.random.default_rng(seed)
    rest = complex(*rng.uniform(-1, 1, 2) * (70, 20))
    come, go = 480 * np.exp(2j * np.pi * rng.random(2))
    tremor = np.cumsum(rng.normal(0, 0.8, (hold, 2)) @ [1, 1j])
    coming, going = np.linspace(1, 0, entry + 1)[:-1] ** 2, np.linspace(0, 1, exit + 1)[1:] ** 2
    places = rest + np.concatenate([come * coming, tremor, go * going])
    turns = rng.uniform(-20, 20) + np.cumsum(rng.normal(0, 0.3, len(places)))
    smears = SHUTTER * np.diff(places, prepend=places[0])
    light = rng.uniform(0.7, 1.05)
    for place, turn, smear in zip(places, turns, smears, strict=True):
        yield frame(hand, scene, place, turn=turn, smear=smear, light=light, noise=noise, seed=rng)


def write_video(path, frames, codec="mpeg4", aspect=1):
    """`aspect` is how many times wider than high the stored pixels are."""
    import av

    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=30)
        coder = stream.codec_context
        coder.width, coder.height, coder.bit_rate = SIZE[0] // aspect, SIZE[1], 8_000_000
        coder.sample_aspect_ratio = Fraction(aspect)
        for pixels in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, "rgb24")))
        container.mux(stream.encode())
    return path


@cache
def held(palm, count=6):
    """Frames of a synthetic hand that is held still. Palms 0 and 1 are the tests' ana and ben."""
    hand = synthetic(palm, capture=1)
    return [frame(hand, wall(), 1.3 * step, turn=0.4 * step, seed=step) for step in range(count)]


@cache
def empty():
    return frame(None, wall())


def captured(frames, **options):
    capture = pc.Capture(**options)
    for each in frames:
        capture.add(each)
    return capture
