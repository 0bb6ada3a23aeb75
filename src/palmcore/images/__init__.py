"""Any image source to upright 8-bit pixels."""

from palmcore.images.pixels import Pixels
from palmcore.images.reading import (
    IMAGE_SUFFIXES,
    ImageSource,
    Picture,
    is_image_file,
    read_image,
    rereadable,
)

__all__ = [
    "IMAGE_SUFFIXES",
    "ImageSource",
    "Picture",
    "Pixels",
    "is_image_file",
    "read_image",
    "rereadable",
]
