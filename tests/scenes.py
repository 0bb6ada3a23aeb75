"""The photos of people in rooms, and hands pasted into them."""

import csv
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

from palmcore.images import read_image

NEAR = 260  # pixels of hand


class Room(NamedTuple):
    name: str
    pixels: np.ndarray
    box: np.ndarray
    """The raised hand's left, top, right and bottom."""

    @property
    def near(self):
        return max(self.box[2:] - self.box[:2]) >= NEAR

    @property
    def above_the_hand(self):
        return self.pixels[: max(int(self.box[1]), 1)]

    def holds(self, roi):
        centre = roi.corners.mean(axis=0)
        return bool((self.box[:2] < centre).all() and (centre < self.box[2:]).all())


def rooms(data_dir):
    with (data_dir / "rooms/boxes.csv").open() as file:
        for name, *shares in list(csv.reader(file))[1:]:
            pixels = read_image(data_dir / "rooms" / name).pixels
            x, y, width, height = map(float, shares)
            box = np.array([x, y, x + width, y + height]) * (pixels.shape[1::-1] * 2)
            yield Room(name, pixels, box)


def cut_out(pixels):
    """Return where the hand is in a photo on white or black, by a rule that is not palmcore's."""
    red, green, blue = np.moveaxis(as_colour(pixels), 2, 0)
    if np.median(red[:, 0]) > 150:
        skin = red - np.maximum(green, blue) > 12
    else:
        skin = red > (0.25 if pixels.ndim == 3 else 0.55) * np.percentile(red, 95)
    parts = ndimage.label(skin)[0]
    hand = parts == np.bincount(parts[skin]).argmax()
    holes = ndimage.label(~hand)[0]
    return hand | (np.bincount(holes.ravel())[holes] < 0.01 * hand.sum())


def as_colour(pixels):
    return np.broadcast_to(np.atleast_3d(pixels), (*pixels.shape[:2], 3)).astype(np.float32)


def pasted(pixels, scene):
    backdrop = np.asarray(Image.fromarray(scene).resize(pixels.shape[1::-1]))
    return np.where(cut_out(pixels)[..., None], pixels, backdrop)
