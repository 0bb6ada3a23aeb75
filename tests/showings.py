"""Showings: a photographed hand enters a room, is held nearly still, and leaves."""

import io
from fractions import Fraction
from functools import cache, lru_cache

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

import palmcore as pc
from palmcore.datasets import draw_hand
from palmcore.images import read_image
from tests import scenes

SIZE = (640, 480)
ENTRY, HOLD, EXIT = 8, 15, 6
SHUTTER = 0.5  # of the time between frames


def _cut_out(pixels, mask):
    """Return the hand alone, on a transparent ground."""
    image = Image.fromarray(scenes.as_colour(pixels).astype(np.uint8))
    image.putalpha(Image.fromarray(mask * np.uint8(255)).filter(ImageFilter.BoxBlur(1)))
    return image.crop(image.getbbox())


def _sized(hand, length):
    size = [round(side * length / max(hand.size)) for side in hand.size]
    return hand.resize(size, Image.Resampling.LANCZOS)


@lru_cache(1)
def _from_photo(path):
    pixels = read_image(path, least_side=600).pixels
    return _cut_out(pixels, scenes.cut_out(pixels))


def photographed(path, length=380):
    return _sized(_from_photo(path), length)


@cache
def synthetic(palm, capture=0):
    hand = draw_hand(palm, capture, colour=True, size=(600, 600))
    return _sized(_cut_out(hand.image, hand.mask), 380)


def empty_rooms(data_dir, count=20):
    tallest = sorted(scenes.rooms(data_dir), key=lambda room: -room.box[1])[:count]
    return [np.asarray(Image.fromarray(room.above_the_hand).resize(SIZE)) for room in tallest]


@cache
def wall():
    """A scene for tests that have no photos: blocks of dull colours."""
    blocks = np.random.default_rng(0).integers(40, 130, (6, 8, 3), np.uint8)
    return np.asarray(Image.fromarray(blocks).resize(SIZE, Image.Resampling.NEAREST))


@cache
def _grain():
    return np.random.default_rng(0).standard_normal((2 * SIZE[1], SIZE[0], 3), np.float32)


def smeared(pixels, smear):
    """Blur a whole picture, as by moving `smear` pixels while the shutter is open."""
    reach = int(abs(smear) / 2) + 1
    path, kernel = smear * np.linspace(-0.5, 0.5, 100), np.zeros((2 * reach + 1,) * 2, np.float32)
    np.add.at(kernel, tuple(np.rint([path.imag, path.real]).astype(int) + reach), 0.01)
    blurred = ndimage.convolve(np.atleast_3d(pixels).astype(np.float32), kernel[..., None])
    return blurred.reshape(pixels.shape)


def frame(hand, scene, place=0j, *, turn=0.0, smear=0j, light=1.0, noise=3.0, seed=0):
    """Draw the hand `place` pixels from the middle, moving by `smear` while the shutter is open."""
    backdrop, total = Image.fromarray(scene).convert("RGB").resize(SIZE), 0
    steps = min(int(abs(smear)) + 1, 32) if hand else 1
    if hand:
        back = np.exp(-1j * np.radians(turn))
        origin = complex(*hand.size) / 2 - (complex(*SIZE) / 2 + place) * back
        matrix = back.real, -back.imag, origin.real, back.imag, back.real, origin.imag
        layer = hand.transform(SIZE, Image.Transform.AFFINE, matrix, Image.Resampling.BICUBIC)
    for shift in smear * ((np.arange(steps) + 0.5) / steps - 0.5):
        exposure = backdrop.copy()
        if hand:
            exposure.paste(layer, (round(shift.real), round(shift.imag)), layer)
        total = total + np.asarray(exposure).astype(np.uint16)
    total = total * np.float32(light / steps)
    top = np.random.default_rng(seed).integers(SIZE[1])
    return (total + noise * _grain()[top : top + SIZE[1]]).clip(0, 255).astype(np.uint8)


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


def first_decision(gallery, frames):
    """Return the answer or refusal once the capture is done, and the frames held still by then."""
    capture, count = pc.Capture(), 0
    for count, each in enumerate(frames, 1 - ENTRY):  # noqa: B007
        if capture.add(each).done:
            break
    try:
        return gallery.identify(capture), count
    except pc.CaptureError as refusal:
        return refusal, count


def jpeg(pixels):
    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=90)
    return file.getvalue()
