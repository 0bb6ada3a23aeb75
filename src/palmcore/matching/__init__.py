"""The template matcher: a photo in, a calibrated decision out."""

from palmcore.matching.calibration import Calibration, default_calibration
from palmcore.matching.encoding import (
    TemplateSource,
    as_template,
    encode,
    encode_batch,
    encode_each,
)
from palmcore.matching.fitting import calibrate
from palmcore.matching.label_faults import LabelWarning
from palmcore.matching.scoring import Decision, compare, compare_all, threshold_for, verify
from palmcore.matching.template import Template

__all__ = [
    "Calibration",
    "Decision",
    "LabelWarning",
    "Template",
    "TemplateSource",
    "as_template",
    "calibrate",
    "compare",
    "compare_all",
    "default_calibration",
    "encode",
    "encode_batch",
    "encode_each",
    "threshold_for",
    "verify",
]
