"""What a gallery keeps about a name and its templates."""

import json
import os
import time
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from palmcore.checks import excerpt, shown
from palmcore.errors import InputError, InputTypeError, TooLargeError
from palmcore.matching import Template
from palmcore.matching.sketching import sketches

LONGEST_NAME = 255
LONGEST_DATA = 65536
DEEPEST_DATA = 32
EPOCH = datetime.fromtimestamp(0, UTC)
MICROSECOND = timedelta(microseconds=1)


@dataclass(frozen=True)
class TemplateRecord:
    """One template of an identity. What is not known is None."""

    number: int
    """Counts from 1, in the order of enrolment, and stays the same when others are removed."""
    template: Template
    time: datetime | None = None
    """When it was enrolled, in UTC."""
    source: str | None = None
    """The full path of the picture, if it was given as a path."""

    @property
    def side(self) -> str | None:
        return self.template.side

    @property
    def quality(self) -> float | None:
        return self.template.quality


@dataclass(frozen=True)
class Record:
    """An identity: its name, the caller's JSON data and its templates."""

    id: str
    data: dict[str, Any]
    templates: tuple[TemplateRecord, ...]

    @property
    def side(self) -> str | None:
        """The hand, "left" or "right", if the templates that know it agree."""
        sides = {each.side for each in self.templates} - {None}
        return sides.pop() if len(sides) == 1 else None


class Entry(NamedTuple):
    """A template on its way into the file. What is not known is zero or empty."""

    name: str
    template: bytes
    sketch: bytes
    geometry: str
    time: int = 0  # microseconds since 1970
    source: str = ""


def entries(
    names: Sequence[str], templates: Sequence[Template], sources: Sequence[str]
) -> list[Entry]:
    now, rows = time.time_ns() // 1000, sketches(templates)
    return [
        Entry(name, template.to_bytes(), row.tobytes(), template.geometry, now, source)
        for name, template, row, source in zip(names, templates, rows, sources, strict=True)
    ]


def entries_of(name: str, held: Sequence[TemplateRecord]) -> list[Entry]:
    """Return entries that keep the times and sources of another gallery."""
    made = entries(
        [name] * len(held), [each.template for each in held], [each.source or "" for each in held]
    )
    times = [((each.time or EPOCH) - EPOCH) // MICROSECOND for each in held]
    return [entry._replace(time=when) for entry, when in zip(made, times, strict=True)]


def time_at(microseconds: int) -> datetime | None:
    return EPOCH + microseconds * MICROSECOND if microseconds else None


def source_of(palm: object) -> str:
    """A data URI is text too, but it is the picture itself and must not be kept."""
    if isinstance(palm, (str, os.PathLike)) and os.path.isfile(palm):  # noqa: PTH113
        return str(Path(os.fsdecode(palm)).absolute())
    return ""


def canonical(text: str) -> str:
    """Keyboards and file systems differ in whether "é" is one character or two."""
    return unicodedata.normalize("NFC", text)


def checked_name(name: object) -> str:
    if not isinstance(name, str):
        raise InputTypeError(f"an identity is named by a string, not by {type(name).__name__}")
    if not name.strip() or len(name) > LONGEST_NAME:
        raise InputError(f"a name must not be blank or longer than {LONGEST_NAME} characters")
    if not _is_text(name):
        raise InputError(f"the name {shown(name)} is not valid text")
    return str(name)


def checked_key(key: object) -> str | None:
    if key is None:
        return None
    if not isinstance(key, str):
        raise InputTypeError(f"a key is a passphrase, as a string, not {type(key).__name__}")
    if not key or not _is_text(key):
        raise InputError("a key must be valid text, and not empty")
    return canonical(key)


def data_text(data: object) -> str:
    """Return a name's data as JSON, or nothing for an empty dictionary."""
    if not isinstance(data, dict):
        raise InputTypeError(f"data must be a dictionary, not {type(data).__name__}")
    try:
        text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"data cannot be stored as JSON: {excerpt(str(error))}") from None
    if len(text) > LONGEST_DATA:
        raise TooLargeError(f"data may have {LONGEST_DATA:,} characters of JSON, not {len(text):,}")
    _check_keys(data, DEEPEST_DATA)
    return text if data else ""


def _check_keys(value: object, levels: int) -> None:
    """JSON would turn the key 7 into "7" without a word."""
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise InputTypeError("the keys of data must be strings")
        value = list(value.values())
    if isinstance(value, (list, tuple)):
        if not levels:
            raise TooLargeError(f"data may be nested {DEEPEST_DATA} deep")
        for each in value:
            _check_keys(each, levels - 1)


def _is_text(text: str) -> bool:
    return text.isprintable() or not any(c == "\0" or "\ud800" <= c <= "\udfff" for c in text)
