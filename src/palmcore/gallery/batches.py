"""Turning many named images into templates, here or on a cluster."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any, NamedTuple

from palmcore.errors import InputTypeError, PalmcoreError
from palmcore.gallery.cluster import batched, run_blocks
from palmcore.gallery.probes import best_frame
from palmcore.gallery.records import checked_name, source_of
from palmcore.matching import Template, TemplateSource, encode_each
from palmcore.matching.encoding import snapshot
from palmcore.progress import Progress, no_progress
from palmcore.roi import Cropper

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
        return list(_encoded(self.pairs, self.crop))


def _encoded(pairs: Iterable[tuple[str, Any]], crop: Cropper) -> Iterator[Encoded]:
    for ready, run in groupby(pairs, lambda pair: isinstance(pair[1], Template)):
        if ready:  # Then threads are not worth their cost.
            yield from (Encoded(name, template, "") for name, template in run)
        else:
            yield from _encoded_in_threads(run, crop)


def _encoded_in_threads(pairs: Iterable[tuple[str, Any]], crop: Cropper) -> Iterator[Encoded]:
    waiting: deque[tuple[str, str]] = deque()

    def palms() -> Iterator[Any]:
        for name, palm in pairs:
            waiting.append((name, source_of(palm)))
            yield palm

    for outcome in encode_each(palms(), crop):
        name, source = waiting.popleft()
        yield Encoded(name, outcome, source)


def encode_pairs(
    pairs: Iterable[tuple[str, TemplateSource]],
    crop: Cropper,
    client: "Client | None" = None,
    progress: Progress = no_progress,
) -> Iterator[Encoded]:
    """Yield each name with its template or its refusal, in order."""
    checked = map(checked_pair, pairs)
    blocks: Iterable[list[Encoded]]
    if client:
        portable = ((name, _portable(palm)) for name, palm in checked)
        calls = ((_Block(batch, crop),) for batch in batched(portable, IMAGES_PER_BLOCK))
        blocks = run_blocks(_Block.encode, calls, client)
    else:
        blocks = batched(_encoded(checked, crop), IMAGES_PER_BLOCK)
    done = 0
    for outcomes in blocks:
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
    if isinstance(palm, (str, os.PathLike)):
        return source_of(palm) or os.fsdecode(palm)  # A worker has another working folder.
    return snapshot(palm)
