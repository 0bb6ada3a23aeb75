"""The JSON of results and refusals, which the commands print and a service can send."""

from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

from palmcore.errors import InputTypeError, PalmcoreError
from palmcore.gallery.errors import DuplicatePalmError
from palmcore.gallery.records import Record, TemplateRecord
from palmcore.gallery.results import Refusal


def as_json(outcome: object, **more: Any) -> dict[str, Any]:
    """Return a gallery's result, decision or refusal as plain values, ready for `json.dumps`.

    Args:
        outcome: What a gallery returned, or the `PalmcoreError` that it raised. A result gives
            its fields. An error gives `reason`, a stable code, and `message`; that of a
            duplicate adds `other` and `score`.
        **more: Fields to put first, such as the `id` that was verified.
    """
    if not isinstance(plain := _plain(outcome), dict):
        raise InputTypeError(f"as_json takes one result or error, not {type(outcome).__name__}")
    return {**_plain(more), **plain}


def _plain(value: Any) -> Any:
    if isinstance(value, PalmcoreError):
        details = _named(value, "other", "score") if isinstance(value, DuplicatePalmError) else {}
        return {"reason": value.reason, "message": str(value), **details}
    if isinstance(value, Refusal):
        return as_json(value.error, position=value.position, id=value.id)
    if isinstance(value, Record):
        return _named(value, "id", "data", "side", "templates")
    if isinstance(value, TemplateRecord):
        return _named(value, "number", "time", "side", "quality", "source")
    if isinstance(value, datetime):
        return value.isoformat()
    if is_dataclass(value):
        return _named(value, *(field.name for field in fields(value)))
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, dict):
        return {name: _plain(each) for name, each in value.items()}
    return [*map(_plain, value)] if isinstance(value, (list, tuple)) else value


def _named(value: object, *names: str) -> dict[str, Any]:
    return {name: _plain(getattr(value, name)) for name in names}
