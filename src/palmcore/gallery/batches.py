"""Turning many named images into templates, here or on a cluster."""

import os
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from palmcore.errors import InputTypeError, PalmcoreError
from palmcore.gallery.cluster import batched, run_blocks
from palmcore.gallery.probes import best_frame
from palmcore.gallery.records import checked_name, source_of
from palmcore.images import read_image, rereadable
from palmcore.matching import Template, TemplateSource, encode_each
from palmcore.progress import Progress, no_progress
from palmcore.roi import Cropper, Roi

if TYPE_CHECKING:
    from distributed import Client

IMAGES_PER_BLOCK = 32


class Encoded(NamedTuple):
    name: str
    outcome: Template | PalmcoreError
    source: str


@dataclass
class _Block:
    """Opaque to Dask, which would search plain lists and tuples for tasks."""

    pairs: list[tuple[str, Any]]
    crop: Cropper

    def encode(self) -> list[Encoded]:
        names, palms = zip(*self.pairs, strict=True)
        ready = all(isinstance(palm, Template) for palm in palms)  # Then not worth threads.
        outcomes = palms if ready else encode_each(palms, self.crop)
        return [*map(Encoded, names, outcomes, map(source_of, palms))]


def encode_pairs(
    pairs: Iterable[tuple[str, TemplateSource]],
    crop: Cropper,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> Iterator[Encoded]:
    """Yield each name with its template or its refusal, in order."""
    checked = (
        (name, _portable(palm) if client else palm) for name, palm in map(checked_pair, pairs)
    )
    calls = ((_Block(batch, crop),) for batch in batched(checked, IMAGES_PER_BLOCK))
    done = 0
    for outcomes in run_blocks(_Block.encode, calls, client):
        yield from outcomes
        done += len(outcomes)
        progress("Encoding", done, len(pairs) if isinstance(pairs, Sized) else done)


def check_client(client: object) -> None:
    if client is not None and not hasattr(client, "nthreads"):
        raise InputTypeError(f"client must be a Dask Client, not {type(client).__name__}")


def checked_pair(pair: Any) -> tuple[str, TemplateSource]:
    if not isinstance(pair, (tuple, list)) or len(pair) != 2:
        raise InputTypeError("each item must be a pair of a name and an image or template")
    return checked_name(pair[0]), best_frame(pair[1])


def _portable(palm: Any) -> Any:
    """Return what a worker can be sent in its place, or else the refusal that it would get."""
    try:
        palm = rereadable(palm)
        if isinstance(palm, (str, os.PathLike)):
            return source_of(palm) or os.fsdecode(palm)  # A worker has another working folder.
        if isinstance(palm, (bytes, bytearray, memoryview)):
            return bytes(palm)
        return palm if isinstance(palm, (Template, Roi, PalmcoreError)) else read_image(palm).pixels
    except PalmcoreError as error:
        return error
