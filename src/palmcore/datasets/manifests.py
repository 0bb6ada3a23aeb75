"""Files that list images and their labels: CSV manifests and `path label` lists."""

import csv
import io
import os
import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from palmcore.datasets.dataset import DatasetError
from palmcore.datasets.names import HALVES, HANDS, Entry, Listing, natural_key, words
from palmcore.errors import NotFoundError
from palmcore.images import is_image

# Each column's headings, most telling first, without case, spaces or punctuation.
HEADINGS = {
    "path": ["path", "filepath", "imagepath", "file", "filename", "image", "img", "photo"],
    "label": [
        *["label", "palm", "palmid", "identity", "subject", "subjectid", "person", "personid"],
        *["class", "name", "id"],
    ],
    "session": ["session", "capturesession", "visit", "split"],
    "hand": ["hand", "side"],
}
HEADER_WITHIN = 30  # lines, which leaves room for a title


class Row(NamedTuple):
    where: str
    path: str
    label: str
    session: str = ""
    hand: str = ""


def find_manifests(folder: Path) -> list[Path]:
    """Return the manifest in `folder`, or its training and test lists, or nothing."""
    with os.scandir(folder) as children:
        tables = [c for c in children if c.name.lower().endswith((".csv", ".tsv", ".txt"))]
    files = sorted(Path(c) for c in tables if c.is_file() and not c.name.startswith((".", "~$")))
    if named := [file for file in files if file.stem.lower() == "manifest"]:
        return named[:1]
    files = [file for file in files if _lists_images(file)]
    halves = {HALVES[word]: file for file in files for word in words(file.stem) if word in HALVES}
    if len(files) == 2 and len(set(halves.values())) == 2:
        return [halves[1], halves[2]]
    if len(files) > 1:
        names = ", ".join(file.name for file in files)
        raise DatasetError(f"{folder} holds several lists of images ({names}): name those to load")
    return files


def read_manifests(files: Sequence[Path]) -> Listing:
    """Read one file, or several, each of which is then a capture session."""
    entries: dict[Path, tuple[Row, Entry]] = {}
    for number, file in enumerate(files, 1):
        layout, rows = _read(file)
        base = _base_folder(file, rows)
        sessions = _number_sessions(rows) if len(files) == 1 else [number] * len(rows)
        for row, session in zip(rows, sessions, strict=True):
            path = base / row.path
            entry = Entry(str(path), _label(row), session)
            earlier, first = entries.setdefault(path, (row, entry))
            if first != entry:
                raise DatasetError(
                    f"{row.path} has one palm or session on {earlier.where} "
                    f"and another on {row.where}"
                )
    return Listing(layout, [entry for _, entry in entries.values()])


def _lists_images(file: Path) -> bool:
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        start = lines.read(4096)
    try:
        layout, rows = _parse(start, file.name)
        # Prose may mention a picture, so a plain list must begin with one.
        return any(is_image(row.path) for row in islice(rows, 1)) and (
            layout == "manifest" or file.suffix.lower() == ".txt"
        )
    except csv.Error:
        return False


def _read(file: Path) -> tuple[str, list[Row]]:
    try:
        layout, parsed = _parse(file.read_text(encoding="utf-8-sig"), file.name)
        rows = [row._replace(path=row.path.replace("\\", "/")) for row in parsed]
    except (UnicodeDecodeError, csv.Error) as error:
        raise DatasetError(
            f"{file} is not a UTF-8 list of images; save it as one ({error})"
        ) from None
    if not any(is_image(row.path) for row in rows):
        raise DatasetError(
            f"{file} lists no images: a manifest has the columns path and label, "
            "and a list has a path, a space and a label on each line"
        )
    for row in rows:
        if not (row.path and row.label):
            raise DatasetError(f"{row.where} has no {'label' if row.path else 'path'}")
    return layout, rows


def _parse(text: str, name: str) -> tuple[str, Iterator[Row]]:
    for delimiter in ",;\t|":
        lines = _cells(text, delimiter)
        for _, cells in islice(lines, HEADER_WITHIN):
            if columns := _columns(cells):
                return "manifest", _table_rows(lines, columns, cells, name)
    for delimiter in ",;\t":
        _, first = next(_cells(text, delimiter), (0, []))
        if len(first) == 2 and is_image(first[0]):
            return "manifest", _table_rows(
                _cells(text, delimiter), {"path": 0, "label": 1}, [], name
            )
    return "list", _list_rows(text, name)


def _cells(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def _columns(cells: list[str]) -> dict[str, int] | None:
    names = ["".join(words(cell)) for cell in cells]
    columns = {
        column: names.index(heading)
        for column, headings in HEADINGS.items()
        for heading in reversed(headings)
        if heading in names
    }
    return columns if "path" in columns and "label" in columns else None


def _table_rows(
    lines: Iterator[tuple[int, list[str]]], columns: dict[str, int], header: list[str], name: str
) -> Iterator[Row]:
    for line, cells in lines:
        if cells != header:
            values = {key: cells[at] if at < len(cells) else "" for key, at in columns.items()}
            yield Row(f"line {line} of {name}", **values)


def _list_rows(text: str, name: str) -> Iterator[Row]:
    for number, line in enumerate(text.split("\n"), 1):
        if (line := line.strip()) and not line.startswith("#"):
            # The path ends at its extension, so that both it and the label may hold spaces.
            ends = (m.end() for m in re.finditer(r"\.\w+(?=\s)", line) if is_image(m[0]))
            end = next(ends, len(line))
            yield Row(f"line {number} of {name}", line[:end], line[end:].strip())


def _base_folder(file: Path, rows: list[Row]) -> Path:
    """Return the folder that paths start from. Lists often sit in a folder beside the images."""
    folder = file.absolute().parent
    for base in folder, folder.parent, Path.cwd():
        if any((base / row.path).is_file() for row in rows):
            return base
    raise NotFoundError(f"no image in {file} exists; the first is {folder / rows[0].path}")


def _label(row: Row) -> str:
    hand = HANDS.get(row.hand.lower(), row.hand)
    # Labels that look the same on the screen must be one palm.
    label = " ".join(unicodedata.normalize("NFC", row.label).split())
    return f"{label}-{hand}" if hand and not label.endswith(f"-{hand}") else label


def _number_sessions(rows: list[Row]) -> Sequence[int | None]:
    """Return each row's capture session, counted from 1 in the natural order of their names."""
    examples = {row.session: row for row in reversed(rows)}
    if set(examples) == {""}:
        return [None] * len(rows)
    for session, row in examples.items():
        if not session:
            raise DatasetError(f"{row.where} has no session, and other lines do")
        if re.match(r"\d\d?[/.-]\d\d?[/.-]\d", session):
            raise DatasetError(
                f"the session {session} on {row.where} may have its day or month first: "
                "number the sessions, or write dates as 2024-02-01"
            )
    spellings = {name: unicodedata.normalize("NFKC", name).lower() for name in examples}
    keys = {name: natural_key(str(HALVES.get(text, text))) for name, text in spellings.items()}
    numbered = [name for name, key in keys.items() if len(key) > 1]
    for name, key in keys.items():
        if numbered and key[::2] != keys[numbered[-1]][::2]:
            one, other = examples[name], examples[numbered[-1]]
            raise DatasetError(
                f"the session is {one.session} on {one.where} but {other.session} on "
                f"{other.where}: name all sessions one way, such as 1 and 2"
            )
    numbers = {key: number for number, key in enumerate(sorted(set(keys.values())), 1)}
    return [numbers[keys[row.session]] for row in rows]
