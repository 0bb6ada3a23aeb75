"""Turning many named images into what a gallery stores."""

import os
import pickle
import tempfile
from collections.abc import Iterable, Iterator, Sized
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from palmcore.errors import InputError, InputTypeError, PalmcoreError
from palmcore.gallery.cluster import batched, run_blocks
from palmcore.gallery.errors import StorageError
from palmcore.gallery.results import Refusal
from palmcore.gallery.tables import Entry, entries
from palmcore.images import read_image, rereadable
from palmcore.matching import Template, TemplateSource, encode_each
from palmcore.progress import Progress, no_progress
from palmcore.roi import Cropper, Roi

if TYPE_CHECKING:
    from distributed import Client

LONGEST_NAME = 255
IMAGES_A_BLOCK = 32
ENTRIES_A_WRITE = 2048
SPOOL_BYTES_IN_MEMORY = 64 << 20


def checked_name(name: object) -> str:
    if not isinstance(name, str):
        raise InputTypeError(f"an identity is named by a string, not by {type(name).__name__}")
    if not name.strip() or len(name) > LONGEST_NAME:
        raise InputError(f"a name must not be blank or longer than {LONGEST_NAME} characters")
    if not name.isprintable() and any(c == "\0" or "\ud800" <= c <= "\udfff" for c in name):
        raise InputError(f"the name {name!r} is not valid text")
    return str(name)


@dataclass
class _Block:
    """Opaque to Dask, which would search plain lists and tuples for tasks."""

    pairs: list[tuple[str, Any]]
    crop: Cropper

    def encode(self) -> list[tuple[str, Template | PalmcoreError]]:
        names, palms = zip(*self.pairs, strict=True)
        if all(isinstance(palm, Template) for palm in palms):
            return self.pairs  # Not worth threads.
        return list(zip(names, encode_each(palms, self.crop), strict=True))


def encode_pairs(
    pairs: Iterable[tuple[str, TemplateSource]],
    crop: Cropper,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> Iterator[tuple[str, Template | PalmcoreError]]:
    """Yield each name with its template or its refusal, in order."""
    checked = (
        (name, _portable(palm) if client else palm) for name, palm in map(checked_pair, pairs)
    )
    calls = ((_Block(batch, crop),) for batch in batched(checked, IMAGES_A_BLOCK))
    done = 0
    for outcomes in run_blocks(_Block.encode, calls, client):
        yield from outcomes
        done += len(outcomes)
        progress("Encoding", done, len(pairs) if isinstance(pairs, Sized) else done)


def checked_pair(pair: Any) -> tuple[str, TemplateSource]:
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise InputTypeError("each item must be a pair of a name and an image or template")
    return checked_name(pair[0]), pair[1]


def _portable(palm: Any) -> Any:
    """Return what a worker can be sent in its place, or else the refusal that it would get."""
    try:
        palm = rereadable(palm)
        if isinstance(palm, (str, os.PathLike)):
            return Path(os.fsdecode(palm)).absolute()  # A worker has another working folder.
        if isinstance(palm, (bytes, bytearray, memoryview)):
            return bytes(palm)
        return palm if isinstance(palm, (Template, Roi, PalmcoreError)) else read_image(palm).pixels
    except PalmcoreError as error:
        return error


class Spool:
    """Entries that wait to be written, so that a slow source holds no lock on the gallery."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file
        self._batches = 0
        self.size = 0
        self.refused: list[Refusal] = []

    def fill(self, outcomes: Iterable[tuple[str, Template | PalmcoreError]]) -> None:
        for batch in batched(self._accepted(outcomes), ENTRIES_A_WRITE):
            names, templates = zip(*batch, strict=True)
            try:
                pickle.dump(entries(names, templates), self._file)
                self._file.flush()
            except OSError as error:
                raise StorageError(f"nothing was enrolled: {error.strerror}") from None
            self._batches += 1
            self.size += len(batch)

    def __iter__(self) -> Iterator[list[Entry]]:
        self._file.seek(0)
        for _ in range(self._batches):
            yield pickle.load(self._file)

    def _accepted(
        self, outcomes: Iterable[tuple[str, Template | PalmcoreError]]
    ) -> Iterator[tuple[str, Template]]:
        for position, (name, outcome) in enumerate(outcomes):
            if isinstance(outcome, PalmcoreError):
                self.refused.append(Refusal(position, name, outcome))
            else:
                yield name, outcome


@contextmanager
def spool_beside(path: Path | None) -> Iterator[Spool]:
    """A large load overflows into a nameless private file, on the gallery's own disk."""
    limit, folder = (SPOOL_BYTES_IN_MEMORY, str(path.parent)) if path else (0, None)
    with tempfile.SpooledTemporaryFile(limit, dir=folder) as file:
        yield Spool(file)
