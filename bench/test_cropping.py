"""From pictures to crops and templates. No library finds a palm, so most rows have only a time."""

import io

import cv2
import numpy as np
import pytest
from PIL import Image

import palmcore as pc
from bench.networks import limit_of
from palmcore.images import read_image
from palmcore.roi import roi_from_crop
from tests import scenes

one_thread = pytest.mark.parametrize("threads", [1], indirect=True)


def decoded(paths):
    return [np.asarray(Image.open(path)) for path in paths]


@one_thread
def test_crop_a_scan(race, data_dir):
    scans = decoded(sorted(data_dir.glob("polyu1/*.bmp"))[::25])
    race(
        "Crop a decoded 384x284 scan",
        lambda: [pc.extract_roi(scan) for scan in scans],
        items=len(scans),
    )


@one_thread
@pytest.mark.parametrize("background", ["a room", "white"])
def test_frame_to_template(race, data_dir, background):
    paths = sorted(data_dir.glob("hands/11k/*/*"))[::19]
    frames = [np.asarray(Image.open(path).resize((640, 480))) for path in paths]
    if background == "a room":
        room = max(scenes.rooms(data_dir), key=lambda room: room.box[1]).above_the_hand
        frames = [scenes.pasted(frame, room) for frame in frames]

    def encode():
        return [pc.encode(frame) for frame in frames]

    race(
        f"A decoded 640x480 frame to template, before {background}",
        encode,
        limit=limit_of(encode, len(frames)),
        items=len(frames),
        rounds=6,
    )


@pytest.fixture(scope="module", params=[0, 3], ids="grain{}".format)
def photo(request, data_dir):
    """An enlarged photo, with and without the sensor noise that makes a file slow to decode."""
    image = Image.open(sorted(data_dir.glob("hands/11k/*/*"))[40]).resize((4000, 3000))
    noise = np.random.default_rng(0).standard_normal((3000, 4000, 1), np.float32) * request.param
    buffer = io.BytesIO()
    Image.fromarray((image + noise).clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=90)
    return buffer.getvalue()


@one_thread
def test_photo_to_template(race, photo):
    race(f"12-megapixel JPEG of {len(photo) / 1e6:.1f} MB to template", lambda: pc.encode(photo))


@one_thread
def test_decode_a_photo(race, photo):
    def pillow(side=None):
        image = Image.open(io.BytesIO(photo))
        image.draft(None, side and (side, side))
        return np.asarray(image)

    def opencv():
        return cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_REDUCED_COLOR_4)

    assert read_image(photo, 600).pixels.shape == pillow(600).shape == opencv().shape
    race(
        f"Decode a 12-megapixel JPEG of {len(photo) / 1e6:.1f} MB at a quarter of its size",
        lambda: read_image(photo, 600),
        {"Pillow's draft mode": lambda: pillow(600), "cv2.imdecode, reduced": opencv},
        usual={"Pillow's full decode": pillow},
    )


@one_thread
def test_resize_a_crop(race, data_dir):
    """It takes every crop, because the rare one that looks like a hand costs a hundred others."""
    crops = decoded(sorted(data_dir.glob("iitd-roi/*/*.bmp")))
    size, triangle = (128, 128), Image.Resampling.BILINEAR

    def pillow():
        return [np.asarray(Image.fromarray(crop).resize(size, triangle)) for crop in crops]

    def opencv():  # Its other filters do not smooth before they shrink.
        return [cv2.resize(crop, size, interpolation=cv2.INTER_AREA) for crop in crops]

    race(
        "Check and resize a 150x150 crop",
        lambda: [roi_from_crop(crop) for crop in crops],
        {"cv2.resize by area": opencv},
        usual={"Pillow's resize": pillow},
        target=1,
        items=len(crops),
    )


# Each batch takes about a quarter of a second on one thread.
BATCHES = {
    "decoded 128x128 crops": ("tongji-roi/*/*", 2400),
    "decoded 150x150 crops": ("iitd-roi/*/*", 1600),
    "PNG files of crops": ("tongji-roi/*/*", 700),
    "BMP files of crops": ("iitd-roi/*/*", 1400),
    "JPEG files of crops": ("nir-roi/*/*/*", 1080),
    "BMP files of scans": ("polyu1/*.bmp", 200),
    "2-megapixel photos": ("hands/11k/*/*", 24),
}


@pytest.mark.parametrize("threads", [2], indirect=True)
@pytest.mark.parametrize("kind", BATCHES)
def test_encode_batch_on_two_threads(race, data_dir, kind):
    pattern, count = BATCHES[kind]
    paths = np.resize(sorted(data_dir.glob(pattern)), count).tolist()
    images = decoded(paths) if "decoded" in kind else paths

    def encode(threads):
        pc.set_threads(threads)
        return pc.encode_batch(images, cropped="crops" in kind)

    race(
        f"encode_batch of {kind}",
        lambda: encode(2),
        {"itself on one thread": lambda: encode(1)},
        target=1.8,
        items=count,
    )
