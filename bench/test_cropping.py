import io
import os

import cv2
import numpy as np
import pytest
from ai_edge_litert.interpreter import Interpreter
from PIL import Image

import palmcore as pc
from palmcore.ops import networks
from palmcore.roi import roi_from_crop
from tests import scenes

one_thread = pytest.mark.parametrize("threads", [1], indirect=True)


@one_thread
def test_crop_a_scan(race, data_dir):
    scans = [
        np.asarray(Image.open(path)) for path in sorted((data_dir / "polyu1").glob("*.bmp"))[::25]
    ]
    crops = [pc.extract_roi(scan).image.astype(np.float32) for scan in scans]
    bank = np.random.default_rng(0).normal(size=(12, 25, 25)).astype(np.float32)
    race(
        "Crop a decoded 384x284 scan",
        lambda: [pc.extract_roi(scan) for scan in scans],
        {
            "cv2.filter2D, 12 filters": lambda: [
                cv2.filter2D(c, -1, f) is None for c in crops for f in bank
            ]
        },
        target=1,
        items=len(scans),
    )


@one_thread
@pytest.mark.parametrize("background", ["a room", "white"])
def test_frame_to_template(race, data_dir, background):
    """Beside one run of each of MediaPipe's larger networks, with nothing before or after them."""
    if not (detector := os.environ.get("PALMCORE_FULL_DETECTOR")):
        pytest.skip("set PALMCORE_FULL_DETECTOR to palm_detection_full.tflite from MediaPipe")
    peers = [Interpreter(detector, num_threads=1), networks._load("hand_landmark_full").interpreter]
    peers[0].allocate_tensors()
    paths = sorted((data_dir / "hands/11k").glob("*/*"))[::19]
    frames = [np.asarray(Image.open(path).resize((640, 480))) for path in paths]
    if background == "a room":
        room = max(scenes.rooms(data_dir), key=lambda room: room.box[1]).above_the_hand
        frames = [scenes.pasted(frame, room) for frame in frames]
    race(
        f"A decoded 640x480 frame to template, before {background}",
        lambda: [pc.encode(frame) for frame in frames],
        {"the full networks alone": lambda: [peer.invoke() for _ in frames for peer in peers]},
        target=1,
        items=len(frames),
        rounds=6,
    )


@one_thread
@pytest.mark.parametrize("grain", [0, 3])
def test_photo_to_template(race, data_dir, grain):
    """An enlarged photo, with and without the sensor noise that makes a file slow to decode."""
    photo = Image.open(sorted((data_dir / "hands/11k").glob("*/*"))[40]).resize((4000, 3000))
    noise = np.random.default_rng(0).standard_normal((3000, 4000, 1), np.float32) * grain
    buffer = io.BytesIO()
    Image.fromarray((photo + noise).clip(0, 255).astype(np.uint8)).save(buffer, "JPEG", quality=90)
    data = buffer.getvalue()
    race(
        f"12-megapixel JPEG of {len(data) / 1e6:.1f} MB to template",
        lambda: pc.encode(data),
        {"Pillow's full decode": lambda: Image.open(io.BytesIO(data)).load()},
        target=1,
    )


@one_thread
def test_resize_a_crop(race, data_dir):
    crops = [
        np.asarray(Image.open(path))
        for path in sorted((data_dir / "iitd-roi").rglob("*.bmp"))[::20]
    ]
    size, method = (128, 128), Image.Resampling.BILINEAR
    race(
        "Check and resize a 150x150 crop",
        lambda: [roi_from_crop(crop) for crop in crops],
        {
            "Pillow's resize": lambda: [
                np.asarray(Image.fromarray(c).resize(size, method)) for c in crops
            ]
        },
        items=len(crops),
    )
