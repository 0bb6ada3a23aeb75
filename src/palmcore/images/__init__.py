"""Any image source to upright 8-bit pixels."""

from palmcore.images.listing import find_images, image_files, is_image
from palmcore.images.pixels import Pixels
from palmcore.images.reading import ImageSource, Picture, image_size, read_image, rereadable

__all__ = [
    "ImageSource",
    "Picture",
    "Pixels",
    "find_images",
    "image_files",
    "image_size",
    "is_image",
    "read_image",
    "rereadable",
]
