"""Argument checks that only evaluation needs."""

from collections.abc import Mapping
from typing import Any, TypeVar

from palmcore.checks import excerpt, shown
from palmcore.errors import InputError, InputTypeError

Kind = TypeVar("Kind")


class UnknownNameError(InputError, KeyError):
    """No method or metric has that name."""

    __str__ = Exception.__str__  # KeyError would put the message in quotes.


def instance_of(value: object, name: str, kind: type[Kind]) -> Kind:
    if not isinstance(value, kind):
        wanted = "text" if kind is str else f"a {kind.__name__}"
        raise InputTypeError(f"{name} must be {wanted}, not {shown(value)}")
    return value


def function(value: Kind, name: str) -> Kind:
    if not callable(value):
        raise InputTypeError(f"{name} must be a function, not {shown(value)}")
    return value


def named(entries: Mapping[str, Kind], name: Any, noun: str) -> Kind:
    if not isinstance(name, str) or name not in entries:
        known = excerpt(", ".join(entries))
        raise UnknownNameError(f"there is no {noun} named {shown(name)}, only {known}")
    return entries[name]
