"""The template matcher as a method."""

import numpy as np
from numpy.typing import ArrayLike

from palmcore.defaults import FMR
from palmcore.evaluation.acquisition import Encoded, Failure, Images, successes
from palmcore.evaluation.methods.interface import Features, Method
from palmcore.matching import Calibration, compare_all, encode_each, threshold_for
from palmcore.matching.calibration import chosen_calibration


class Matcher(Method):
    """The matcher behind `verify`, with its quality gate and its default threshold.

    Args:
        calibration: What `calibrate` returned, or None for the one that ships with palmcore.

    Raises:
        InputTypeError: `calibration` is something else.
    """

    geometry = "palm"
    symmetric = True
    threshold = threshold_for(FMR)

    def __init__(self, calibration: Calibration | None = None) -> None:
        self._calibration = chosen_calibration(calibration)

    def acquire(self, images: Images) -> Encoded:
        dataset, cropper = images.dataset, images.cropper(self.geometry)
        templates, acquired = np.empty(len(dataset), object), np.zeros(len(dataset), np.bool_)
        outcomes, failures = encode_each(dataset.paths, cropper), list[Failure]()
        for index, template in successes(dataset, outcomes, failures, "Encoding", images.progress):
            templates[index], acquired[index] = template, True
        geometry = None if cropper.cropped else cropper.geometry
        return Encoded(templates, acquired, tuple(failures), geometry)

    def score(self, probes: Features, references: Features) -> ArrayLike:
        return compare_all(probes, references, self._calibration)
