"""Files that list images and their labels: CSV manifests and `path label` lists."""

import csv
import os
import re
import unicodedata
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from palmcore.checks import excerpt, shown
from palmcore.datasets.dataset import DatasetError
from palmcore.datasets.names import HALVES, HANDS, Entry, Listing, natural_key, words
from palmcore.datasets.tables import Row, find_table, list_rows, starts_with_an_image, table_rows
from palmcore.errors import NotFoundError
from palmcore.images import is_image

_LOST_LABEL = re.compile(r"#N/A|#NAME\?|#[A-Z/0]+!|\d[.,]\d+E\+\d+")


def find_manifests(folder: Path, label_column: str | None) -> list[Path]:
    """Return the manifest in `folder`, or its training and test lists, or nothing."""
    with os.scandir(folder) as children:
        tables = [c for c in children if c.name.lower().endswith((".csv", ".tsv", ".txt"))]
    files = sorted(Path(c) for c in tables if c.is_file() and not c.name.startswith((".", "~$")))
    if named := [file for file in files if file.stem.lower() == "manifest"]:
        return named[:1]
    files = [file for file in files if _lists_images(file, label_column)]
    halves = {HALVES[word]: file for file in files for word in words(file.stem) if word in HALVES}
    if len(files) == 2 and len(set(halves.values())) == 2:
        return [halves[1], halves[2]]
    if len(files) > 1:
        names = ", ".join(file.name for file in files)
        raise DatasetError(
            f"{folder} holds several lists of images ({excerpt(names)}): name those to load"
        )
    return files


def read_manifests(files: Sequence[Path], label_column: str | None) -> Listing:
    """Read one file, or several, each of which is then a capture session."""
    entries: dict[Path, tuple[Row, Entry]] = {}
    for number, file in enumerate(files, 1):
        layout, rows = _read(file, label_column)
        base = _base_folder(file, rows)
        sessions = _number_sessions(rows) if len(files) == 1 else [number] * len(rows)
        for row, session in zip(rows, sessions, strict=True):
            path = base / row.path
            entry = Entry(str(path), _label(row), session)
            earlier, first = entries.setdefault(path, (row, entry))
            if first != entry:
                raise DatasetError(
                    f"{excerpt(row.path)} has one palm or session on {earlier.where} "
                    f"and another on {row.where}"
                )
    return Listing(layout, [entry for _, entry in entries.values()])


def _lists_images(file: Path, label_column: str | None) -> bool:
    with file.open(encoding="utf-8-sig", errors="replace") as lines:
        start = lines.read(4096)
    try:
        if table := find_table(start, label_column) or find_table(start, None):
            return starts_with_an_image(table)
    except csv.Error:
        return False
    # Prose may mention a picture, so a plain list must begin with one.
    first = islice(list_rows(start, file.name), 1)
    return file.suffix.lower() == ".txt" and any(is_image(row.path) for row in first)


def _read(file: Path, label_column: str | None) -> tuple[str, list[Row]]:
    try:
        text = file.read_text(encoding="utf-8-sig")
        table = find_table(text, label_column)
    except (UnicodeDecodeError, csv.Error) as error:
        raise DatasetError(
            f"{file} is not a UTF-8 list of images; save it as one ({error})"
        ) from None
    if label_column is not None and not table:
        raise DatasetError(f"{file} has no header with the columns path and {shown(label_column)}")
    parsed = table_rows(table, file.name, label_column) if table else list_rows(text, file.name)
    rows = [row._replace(path=row.path.replace("\\", "/")) for row in parsed]
    if not any(is_image(row.path) for row in rows):
        raise DatasetError(
            f"{file} lists no images: a manifest has the columns path and label (or the one that "
            "label_column names), and a list has a path, a space and a label on each line"
        )
    for row in rows:
        if not (row.path and row.label):
            raise DatasetError(f"{row.where} has no {'label' if row.path else 'path'}")
        if _LOST_LABEL.fullmatch(row.label):
            raise DatasetError(
                f"the label {shown(row.label)} on {row.where} is a spreadsheet's error or rounded "
                "number, which several people may share: store the labels as text"
            )
    return "manifest" if table else "list", rows


def _base_folder(file: Path, rows: list[Row]) -> Path:
    """Return the folder that paths start from. Lists often sit in a folder beside the images."""
    folder = file.absolute().parent
    if ".." in folder.parts:  # The parent of "work/.." would be "work".
        folder = folder.resolve()
    for base in folder, folder.parent:
        if any(os.path.isfile(base / row.path) for row in rows):  # noqa: PTH113  It never raises.
            return base
    raise NotFoundError(
        f"no image in {file} exists beside it or in the folder above; "
        f"the first is {excerpt(str(folder / rows[0].path))}"
    )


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
                f"the session {excerpt(session)} on {row.where} may have its day or month "
                "first: number the sessions, or write dates as 2024-02-01"
            )
    spellings = {name: unicodedata.normalize("NFKC", name).lower() for name in examples}
    keys = {name: natural_key(str(HALVES.get(text, text))) for name, text in spellings.items()}
    numbered = [name for name, key in keys.items() if len(key) > 1]
    for name, key in keys.items():
        if numbered and key[::2] != keys[numbered[-1]][::2]:
            one, other = examples[name], examples[numbered[-1]]
            raise DatasetError(
                f"the session is {excerpt(one.session)} on {one.where} "
                f"but {excerpt(other.session)} on {other.where}: "
                "name all sessions one way, such as 1 and 2"
            )
    numbers = {key: number for number, key in enumerate(sorted(set(keys.values())), 1)}
    return [numbers[keys[row.session]] for row in rows]
