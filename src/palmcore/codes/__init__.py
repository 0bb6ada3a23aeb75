"""The classic coding methods, as baselines to compare with."""

from palmcore.codes.code import Code
from palmcore.codes.descriptions import NAMES

__all__ = ["NAMES", "Code"]
