"""Any image source to upright 8-bit pixels."""

from palmcore.images.pixels import Pixels
from palmcore.images.reading import ImageSource, Picture, is_image_file, read_image, rereadable

__all__ = ["ImageSource", "Picture", "Pixels", "is_image_file", "read_image", "rereadable"]
