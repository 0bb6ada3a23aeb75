"""The text of a CSV manifest or a `path label` list, as rows."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from palmcore.checks import excerpt, shown
from palmcore.datasets.dataset import DatasetError
from palmcore.datasets.names import words
from palmcore.images import is_image
from palmcore.images.listing import IMAGE_SUFFIXES

# Each column's headings, most telling first, without case, spaces or punctuation.
HEADINGS = {
    "path": ["path", "filepath", "imagepath", "file", "filename", "image", "img", "photo"],
    "session": ["session", "capturesession", "visit", "split"],
    "hand": ["hand", "side"],
}
PALM_HEADINGS = {"palm", "palmid", "identity", "subject", "subjectid", "person", "personid"}
LABEL_HEADINGS = {"label", *PALM_HEADINGS, "class", "name", "id"}
NAMING_ENDS = ("id", "name", "number", "no")  # as in "Student ID" and "Surname"
HEADER_WITHIN = 30  # lines, which leaves room for a title
_SWALLOWED_ROW = re.compile(rf"\n.*({'|'.join(map(re.escape, IMAGE_SUFFIXES))})\b", re.IGNORECASE)

Line = tuple[int, list[str]]


class Row(NamedTuple):
    where: str
    path: str
    label: str
    session: str = ""
    hand: str = ""


class Table(NamedTuple):
    header: list[str]
    lines: list[Line]


def find_table(text: str, label_column: str | None) -> Table | None:
    """Return what follows a header with a path and a label, or two columns that have no header."""
    for delimiter in ",;\t|":
        lines = _lines(text, delimiter)
        for _, header in islice(lines, HEADER_WITHIN):
            if "path" in _columns(header) and _label_columns(header, label_column):
                return Table(header, [line for line in lines if line[1] != header])
    for delimiter in ",;\t" if label_column is None else "":
        _, first = next(_lines(text, delimiter), (0, []))
        if _width(first) == 2 and is_image(first[0]):
            return Table(["path", "label"], list(_lines(text, delimiter)))
    return None


def starts_with_an_image(table: Table) -> bool:
    return any(is_image(cell) for _, cells in table.lines[:1] for cell in cells)


def table_rows(table: Table, name: str, label_column: str | None) -> Iterator[Row]:
    """Yield the rows of the file `name`, and refuse any whose label is in doubt."""
    columns = _columns(table.header)
    keys = _keys(table.header)
    if keys.count(keys[columns["path"]]) > 1:
        raise DatasetError(f"{name} has several columns of images: give each image its own row")
    columns["label"] = _choose_label(table, name, label_column)
    width = _width(table.header)
    usual = max(len(table.header), min((len(cells) for _, cells in table.lines), default=0))
    for line, cells in table.lines:
        where = f"line {line} of {name}"
        # Where a third column may be empty, a split name pushes only an empty cell off the end.
        if _width(cells) > width or (width > 2 and len(cells) > usual):
            raise DatasetError(
                f"{where} has more cells than the {width} columns: "
                'put a cell that holds the separator in quotes, as in "Silva, Ana"'
            )
        if any(_SWALLOWED_ROW.search(cell) for cell in cells if "\n" in cell):
            raise DatasetError(f"a quote that opens on {where} is not closed")
        yield Row(where, **{key: _cell(cells, at) for key, at in columns.items()})


def list_rows(text: str, name: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if (line := line.strip()) and not line.startswith("#"):
            # The path ends at its extension, so that both it and the label may hold spaces.
            ends = (m.end() for m in re.finditer(r"\.\w+(?=\s)", line) if is_image(m[0]))
            end = next(ends, len(line))
            yield Row(f"line {number} of {name}", line[:end], line[end:].strip())


def _lines(text: str, delimiter: str) -> Iterator[Line]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    first_line = 1
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield first_line, cells
        first_line = reader.line_num + 1


def _cell(cells: list[str], at: int) -> str:
    return cells[at] if at < len(cells) else ""


def _width(cells: list[str]) -> int:
    return max((at + 1 for at, cell in enumerate(cells) if cell), default=0)


def _keys(header: list[str]) -> list[str]:
    return ["".join(words(cell)) for cell in header]


def _columns(header: list[str]) -> dict[str, int]:
    keys = _keys(header)
    return {
        column: keys.index(heading)
        for column, headings in HEADINGS.items()
        for heading in reversed(headings)
        if heading in keys
    }


def _label_columns(header: list[str], label_column: str | None) -> list[int]:
    if label_column is not None:
        wanted = label_column.casefold().split()
        return [at for at, cell in enumerate(header) if cell and cell.casefold().split() == wanted]
    keys = _keys(header)
    headings = {"label"} if "label" in keys else LABEL_HEADINGS
    return [at for at, key in enumerate(keys) if key in headings]


def _choose_label(table: Table, name: str, label_column: str | None) -> int:
    """Never guess between columns: the wrong one enrols several people as one."""
    found = _label_columns(table.header, label_column)
    if label_column is None:
        found = _with_rivals(found, table)
    if len(found) > 1:
        headings = excerpt(", ".join(shown(table.header[at]) for at in found))
        raise DatasetError(
            f"several columns of {name} could say whose palm each image is ({headings}): "
            "choose one with label_column (--label-column), or make it the only one headed label"
        )
    return found[0]


def _with_rivals(found: list[int], table: Table) -> list[int]:
    keys = _keys(table.header)
    headings = {keys[at] for at in found}
    if headings & {"label", *PALM_HEADINGS}:
        # Beside a heading that is plainly the palm's, an id that counts the rows names nobody.
        return [at for at in found if len(found) > 2 or keys[at] != "id" or not _counts(table, at)]
    taken = {heading for others in HEADINGS.values() for heading in others}
    # A class is a palm in machine learning, but anywhere else it is a group of people.
    return [
        at
        for at, key in enumerate(keys)
        if key and key not in taken and ("class" in headings or key.endswith(NAMING_ENDS))
    ]


def _counts(table: Table, at: int) -> bool:
    values = [_cell(cells, at) for _, cells in table.lines]
    return any(values == [str(n + first) for n in range(len(values))] for first in (0, 1))
