"""The files that results are written to."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from palmcore.checks import excerpt, path_text, shown
from palmcore.errors import InputError, NotFoundError

FilePath = str | os.PathLike[str]

TABLE_FORMATS = (".md", ".tex")
RESULT_FORMATS = (".json", ".csv", *TABLE_FORMATS)
SCORE_FORMATS = (".csv", ".json", ".npz", ".txt")
PLOT_FORMATS = (".pdf", ".svg", ".png")
REPORT_FORMATS = (".html", ".htm")


class WriteError(InputError, OSError):
    """A file cannot be written."""


def as_path(path: FilePath) -> Path:
    if "\0" in (text := path_text(path, "a file")):
        raise InputError(f"{shown(text)} is not a path")
    return Path(text)


def output_path(path: FilePath, formats: Collection[str]) -> Path:
    """Check a file's name and folder, which is worth doing before a long run."""
    with writing(file := as_path(path)):
        if file.suffix.lower() not in formats or file.is_dir():
            endings = " or ".join(formats)
            raise InputError(f"{excerpt(str(file))} must be a file whose name ends in {endings}")
        exists = file.parent.is_dir()
    if not exists:
        raise NotFoundError(f"the folder {excerpt(str(file.parent))} does not exist")
    return file


@contextmanager
def writing(file: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise WriteError(f"{excerpt(str(file))} cannot be written: {error.strerror}") from None
    except UnicodeEncodeError:
        raise WriteError(f"{shown(str(file))} is no name for a file here") from None


@contextmanager
def text_file(file: Path) -> Iterator[TextIO]:
    with (
        writing(file),
        file.open("w", encoding="utf-8", errors="backslashreplace", newline="") as f,
    ):
        yield f


def as_text(value: object) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if formula else str(value)
