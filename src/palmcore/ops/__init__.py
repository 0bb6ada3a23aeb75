"""Checked NumPy-level functions over the C++ core."""

from palmcore.ops.filtering import orientation_map
from palmcore.ops.runtime import get_isa, get_threads, set_isa, set_threads, supported_isas

__all__ = ["get_isa", "get_threads", "orientation_map", "set_isa", "set_threads", "supported_isas"]
