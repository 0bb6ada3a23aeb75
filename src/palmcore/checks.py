"""Argument checks whose messages name the argument and the cause."""

import io
import math
import numbers
import os
import reprlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.errors import InputError, InputTypeError, TooLargeError
from palmcore.progress import Progress

_PROCESS, _GROUPS = Path("/proc/self"), Path("/sys/fs/cgroup")
_LINE = 160  # characters, which holds any ordinary path


class _Brief(reprlib.Repr):
    def repr_int(self, value: int, level: int) -> str:
        # Python refuses to print thousands of digits.
        return repr(value) if value.bit_length() <= 128 else "a huge number"


_BRIEF = _Brief()
_BRIEF.maxstring = _BRIEF.maxother = 80


def excerpt(text: str) -> str:
    """Return text for a message: one line, which loses its middle if it is long."""
    if len(text) > _LINE:
        text = f"{text[:40]}...{text[-60:]}"
    return " ".join(text.splitlines())


def shown(value: object) -> str:
    """Return `repr(value)` for a message, as one short line however large the value is."""
    return excerpt(_BRIEF.repr(value))


def flag(value: Any, name: str) -> bool:
    """Refuse text and arrays, of which "no" would count as true."""
    if isinstance(value, (int, np.bool_, np.integer)) and value in (0, 1):
        return bool(value)
    raise InputTypeError(f"{name} must be True or False, not {shown(value)}")


def whole_number(value: Any, name: str, least: int = 1, most: float = math.inf) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)):
        raise InputTypeError(f"{name} must be a whole number, not {shown(value)}")
    if not least <= value <= most:
        span = f"at least {least}" if most == math.inf else f"between {least} and {most}"
        raise InputError(f"{name} must be {span}, not {shown(int(value))}")
    return int(value)


def real_number(
    value: Any, name: str, *, above: float = -math.inf, least: float = -math.inf
) -> float:
    if isinstance(value, bool) or not isinstance(value, (float, int, numbers.Real)):
        raise InputTypeError(f"{name} must be a number, not {shown(value)}")
    try:
        finite = math.isfinite(value)
    except OverflowError:
        raise InputError(f"{name} is too large: {shown(value)}") from None
    if not finite:
        raise InputError(f"{name} must be finite, not {value}")
    if value <= above:
        raise InputError(f"{name} must be above {above:g}, not {value}")
    if value < least:
        raise InputError(f"{name} must be at least {least:g}, not {value}")
    return float(value)


def rate(value: Any, name: str) -> float:
    fraction = real_number(value, name, above=0)
    if fraction >= 1:
        raise InputError(f"{name} is a fraction between 0 and 1, such as 1e-6, not {value}")
    return fraction


def one_of(value: Any, name: str, choices: Collection[str]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise InputError(f"{name} must be one of {', '.join(choices)}, not {shown(value)}")
    return value


def check_collection(values: object, name: str) -> None:
    one_thing = isinstance(values, (str, bytes, os.PathLike, io.IOBase))
    if one_thing or not isinstance(values, Iterable) or getattr(values, "ndim", 1) == 0:
        raise InputTypeError(f"{name} must be a list, not one {type(values).__name__}")


def progress_callback(progress: Progress) -> Progress:
    if not callable(progress):
        raise InputTypeError(f"progress must be a function, not {shown(progress)}")

    def report(stage: str, done: int, total: int) -> None:
        try:
            progress(stage, done, total)
        except TypeError as error:
            raise InputTypeError(f"progress must take (stage, done, total): {error}") from error

    return report


def listed(values: Any, name: str) -> list[Any]:
    check_collection(values, name)
    try:
        return list(values)
    except (TypeError, ValueError) as error:  # as from a closed file, or an array of no dimensions
        raise InputTypeError(f"{name} must be a list: {excerpt(str(error))}") from None


def path_text(value: Any, name: str) -> str:
    if not isinstance(value, (str, os.PathLike)):
        raise InputTypeError(f"{name} is given by its path, not by a {type(value).__name__}")
    return os.fsdecode(value)


def any_array(values: Any, name: str) -> NDArray[Any]:
    try:
        return np.asarray(values)
    except ValueError as error:
        raise InputError(f"{name} is not a rectangular array: {excerpt(str(error))}") from None
    except (TypeError, RuntimeError) as error:  # as from a tensor on a graphics card
        raise InputTypeError(f"{name} cannot be made an array: {excerpt(str(error))}") from None


def real_array(values: ArrayLike, name: str, *ndims: int) -> NDArray[Any]:
    """Return an aligned array of real numbers in native byte order, copying only if it must."""
    array = any_array(values, name)
    if array.dtype.kind not in "buif":
        raise InputTypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim not in ndims:
        wanted = " or ".join(map(str, ndims))
        raise InputError(f"{name} must have {wanted} dimensions, but its shape is {array.shape}")
    if array.flags.aligned and array.dtype.isnative:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def fits_in_memory(size: int, what: str) -> None:
    """Refuse a result of `size` bytes at once, where the system would grant it and then swap."""
    if size < 2**26 or not hasattr(os, "sysconf"):
        return  # Windows does not overcommit: its allocation fails at once.
    page = os.sysconf("SC_PAGE_SIZE")
    room, owner = os.sysconf("SC_PHYS_PAGES") * page, "this machine has"
    if (limit := container_limit("memory", "memory.max", "memory.limit_in_bytes")) < room:
        # A container kills the process at its limit, so what is held already counts too.
        _, resident, shared = map(int, (_PROCESS / "statm").read_text().split()[:3])
        room, owner = int(limit) - (resident - shared) * page, "its container leaves this process"
    if size > room:
        raise TooLargeError(f"{what} needs {size / 1e9:,.1f} GB, and {owner} {room / 1e9:,.1f} GB")


def container_limit(controller: str, version_2: str, *version_1: str) -> float:
    """Return the tightest limit of this process's Linux control groups, or infinity.

    The files named for each version hold an amount, and perhaps the period that it is spread over.
    """
    try:
        groups = [line.split(":", 2) for line in (_PROCESS / "cgroup").read_text().splitlines()]
    except (OSError, ValueError):
        return math.inf
    limits = [math.inf]
    for _, controllers, group in groups:
        if controllers and controller not in controllers.split(","):
            continue
        root, names = (_GROUPS / controller, version_1) if controllers else (_GROUPS, (version_2,))
        # A container may see its own group as the root, and a parent's limit binds too.
        for folder in (own := Path(group.lstrip("/"))), *own.parents:
            with suppress(OSError, ValueError):  # No such file, or "max".
                text = " ".join((root / folder / name).read_text() for name in names)
                amount, period = map(int, [*text.split(), "1"][:2])
                limits.append(amount / period if amount > 0 else math.inf)
    return min(limits)
