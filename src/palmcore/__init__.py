"""Palmprint recognition: a photo of a hand in, a calibrated decision out."""

from importlib import import_module
from typing import Any

# Names load on first use, so that encoding never pays for SciPy or scikit-learn.
_EXPORTS = {
    "errors": [
        "CaptureError",
        "FormatError",
        "ImageError",
        "InputError",
        "InputTypeError",
        "NotFoundError",
        "PalmcoreError",
        "TooLargeError",
    ],
    "ops": ["get_threads", "set_threads"],
    "roi": ["Roi", "extract_roi"],
    "matching": [
        "Calibration",
        "Decision",
        "Template",
        "calibrate",
        "compare",
        "compare_all",
        "encode",
        "encode_batch",
        "verify",
    ],
    "gallery": ["Gallery"],
    "methods": ["recipe"],
    "datasets": [],
    "evaluation": [],
    "images": [],
}
_HOME = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_HOME)


def __getattr__(name: str) -> Any:
    if name in _EXPORTS:
        return import_module(f"{__name__}.{name}")
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"{__name__}.{_HOME[name]}"), name)
    return value


def __dir__() -> list[str]:
    return sorted([*_HOME, *_EXPORTS])
