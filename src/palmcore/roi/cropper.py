"""The caller's choices of how pictures become crops."""

from dataclasses import dataclass, replace

from palmcore.checks import flag, one_of
from palmcore.defaults import FINDERS
from palmcore.images import ImageSource
from palmcore.roi.extraction import extract_roi
from palmcore.roi.geometry import GEOMETRIES, option_for
from palmcore.roi.given import roi_from_crop
from palmcore.roi.record import Roi


@dataclass(frozen=True, slots=True)
class Cropper:
    """Call it with an image. Its options are checked once, before a batch begins."""

    cropped: bool = False
    finder: str = "auto"
    geometry: str = "palm"

    def __post_init__(self) -> None:
        flag(self.cropped, "cropped")
        one_of(self.finder, "finder", FINDERS)
        one_of(self.geometry, "geometry", GEOMETRIES)

    def __call__(self, image: ImageSource) -> Roi:
        if self.cropped:
            return roi_from_crop(image)
        return extract_roi(image, geometry=self.geometry, finder=self.finder)

    def suited_to(self, stored_geometry: str) -> "Cropper":
        """Return the cropper whose crops can be compared with a template of that geometry."""
        return replace(self, geometry=option_for(stored_geometry) or self.geometry)
