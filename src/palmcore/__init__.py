"""Palmprint recognition: a photo of a hand in, a calibrated decision out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from palmcore.errors import (
    CaptureError,
    FormatError,
    ImageError,
    IncomparableError,
    InputError,
    InputTypeError,
    NewerReleaseError,
    NotFoundError,
    PalmcoreError,
    TooLargeError,
)

__all__ = [
    "Assessment", "Calibration", "Capture", "CaptureError", "Decision", "FormatError", "Gallery",
    "ImageError", "IncomparableError", "InputError", "InputTypeError", "LabelWarning",
    "NewerReleaseError", "NotFoundError", "PalmcoreError", "Roi", "Template", "TooLargeError",
    "assess", "calibrate", "codes", "compare", "compare_all", "datasets", "encode", "encode_batch",
    "evaluation", "extract_roi", "get_threads", "methods", "ops", "recipe", "set_threads", "verify",
]  # fmt: skip

if TYPE_CHECKING:
    from palmcore import codes, datasets, evaluation, methods, ops
    from palmcore.capture import Assessment, Capture, assess
    from palmcore.gallery import Gallery
    from palmcore.matching import (
        Calibration,
        Decision,
        LabelWarning,
        Template,
        calibrate,
        compare,
        compare_all,
        encode,
        encode_batch,
        verify,
    )
    from palmcore.methods import recipe
    from palmcore.ops import get_threads, set_threads
    from palmcore.roi import Roi, extract_roi
else:
    # Names load on first use, so that encoding never pays for SciPy or scikit-learn. Any that is
    # not listed here is the matcher's.
    _HOMES = {
        "Assessment": "capture",
        "Capture": "capture",
        "Gallery": "gallery",
        "Roi": "roi",
        "assess": "capture",
        "extract_roi": "roi",
        "get_threads": "ops",
        "recipe": "methods",
        "set_threads": "ops",
    }
    _PACKAGES = (
        "capture",
        "codes",
        "datasets",
        "evaluation",
        "gallery",
        "images",
        "matching",
        "methods",
        "ops",
        "roi",
        "service",
    )

    def __getattr__(name: str) -> Any:
        if name in _PACKAGES:
            return import_module(f"{__name__}.{name}")
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        home = import_module(f"{__name__}.{_HOMES.get(name, 'matching')}")
        value = globals()[name] = getattr(home, name)
        return value

    def __dir__() -> list[str]:
        return __all__
