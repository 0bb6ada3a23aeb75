"""The export file: JSON Lines, with a header and then one identity per line."""

import json
import os
from base64 import b64decode, b64encode
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from palmcore.checks import excerpt
from palmcore.errors import FormatError, NewerReleaseError
from palmcore.gallery.records import Record, TemplateRecord, checked_name, data_text
from palmcore.gallery.shapes import as_json
from palmcore.gallery.storage.files import drafting, storage_errors
from palmcore.gallery.storage.tables import Tables
from palmcore.matching import Template

FORMAT = "palmcore-records"
FORMAT_VERSION = 1
LONGEST_SOURCE = 32767


def write_records(tables: Tables, path: Path) -> int:
    names = tables.name_counts()
    with drafting(path) as draft, draft.open("w", encoding="ascii", newline="\n") as file:
        header = {"format": FORMAT, "version": FORMAT_VERSION, "identities": len(names)}
        print(json.dumps(header), file=file)
        for record in map(tables.record, names):
            line = as_json(record)
            for fields, each in zip(line["templates"], record.templates, strict=True):
                fields["template"] = b64encode(each.template.to_bytes()).decode()
            print(json.dumps(line), file=file)
    return len(names)


def read_records(path: Path) -> Iterator[Record]:
    number, expected = 0, None
    with storage_errors(path), path.open("rb") as file:
        try:
            for number, line in enumerate(file):
                if number:
                    yield _record(json.loads(line))
                else:
                    expected = _count(json.loads(line))
        except NewerReleaseError:
            raise
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            cause = f"{error} is missing" if isinstance(error, KeyError) else excerpt(str(error))
            raise FormatError(
                f"{path} is not a gallery's export: line {number + 1}: {cause}"
            ) from None
    if number != expected:
        raise FormatError(f"{path} does not hold as many identities as its first line says")


def _count(header: Any) -> Any:
    if header["format"] != FORMAT:
        raise ValueError("it has another format")
    if header["version"] > FORMAT_VERSION:
        raise NewerReleaseError("the export is from a newer release: upgrade palmcore")
    return header["identities"]


def _record(line: Any) -> Record:
    data_text(line["data"])
    if not (templates := tuple(map(_template, line["templates"]))):
        raise ValueError("an identity has no templates")
    return Record(checked_name(line["id"]), line["data"], templates)


def _template(fields: Any) -> TemplateRecord:
    template = Template.from_bytes(b64decode(fields["template"], validate=True))
    time, source = fields["time"], fields["source"]
    if source is not None and len(os.fsencode(source)) > LONGEST_SOURCE:
        raise ValueError("a source is too long for a path")
    time = None if time is None else datetime.fromisoformat(time).astimezone(UTC)
    return TemplateRecord(fields["number"], template, time, source)
