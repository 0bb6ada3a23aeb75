"""A whole hand to an aligned palm crop."""

from palmcore.roi.cropper import Cropper
from palmcore.roi.extraction import extract_roi
from palmcore.roi.given import roi_from_crop
from palmcore.roi.record import SIZE, Roi

__all__ = ["SIZE", "Cropper", "Roi", "extract_roi", "roi_from_crop"]
