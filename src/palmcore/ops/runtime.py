"""The core's threads and instruction set."""

import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from operator import length_hint
from typing import TypeVar

from palmcore._core import runtime as core
from palmcore.checks import container_limit, excerpt, one_of, whole_number
from palmcore.errors import InputError, PalmcoreError

Item = TypeVar("Item")
Result = TypeVar("Result")

_CHUNK_SECONDS, _LARGEST_CHUNK = 0.01, 48


def get_threads() -> int:
    """Return the number of threads that batch calls use."""
    return core.thread_count()


def set_threads(count: int | None) -> None:
    """Set the number of threads that batch calls use, for the whole process.

    Args:
        count: The number, or None for every processor that this process may use.

    Raises:
        InputError: The count is not a whole number from 1 to 1,024.
    """
    core.set_thread_count(
        0 if count is None else whole_number(count, "the number of threads", 1, core.MAX_THREADS)
    )


def supported_isas() -> list[str]:
    """Return the instruction sets that this processor runs, slowest first."""
    return core.supported_isas()


def get_isa() -> str:
    """Return the instruction set in use."""
    return core.active_isa()


def set_isa(name: str) -> None:
    """Force one of `supported_isas()`."""
    core.set_isa(one_of(name, "the instruction set on this processor", supported_isas()))


def attempt(function: Callable[[Item], Result], item: Item) -> Result | PalmcoreError:
    """Return the item's result, or its refusal."""
    try:
        return function(item)
    except PalmcoreError as error:
        # Its frames, and those of its causes, would keep whole decoded images alive.
        error.__cause__ = error.__context__ = None
        return error.with_traceback(None)


def map_in_threads(
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result | PalmcoreError]:
    """Yield, in order, each item's result or its refusal. Only a few items are held at a time."""
    return map_chunks(lambda chunk: [attempt(function, item) for item in chunk], items)


def map_chunks(
    function: Callable[[list[Item]], list[Result]], items: Iterable[Item]
) -> Iterator[Result]:
    """Yield, in order, the results of a function that takes a list of items, on all threads.

    Handing a thread its task costs as much as encoding a crop, so quick items go several at a time.
    """
    threads = get_threads()
    if threads == 1 or (isinstance(items, list) and len(items) < 2):
        for item in items:
            yield from function([item])
        return

    from concurrent.futures import Future, ThreadPoolExecutor

    remaining, worthwhile = iter(items), 1

    def timed(chunk: list[Item]) -> list[Result]:
        nonlocal worthwhile
        start = time.perf_counter()
        results = function(chunk)
        seconds_each = (time.perf_counter() - start) / len(chunk)
        worthwhile = math.ceil(_CHUNK_SECONDS / max(seconds_each, _CHUNK_SECONDS / _LARGEST_CHUNK))
        return results

    def next_chunk() -> list[Item]:
        # The last chunks shrink, so that the threads finish together.
        share = length_hint(remaining, threads * _LARGEST_CHUNK) // threads
        return list(islice(remaining, max(min(worthwhile, share), 1)))

    pool, pending = ThreadPoolExecutor(threads), deque[Future[list[Result]]]()
    try:
        while chunk := next_chunk():
            pending.append(pool.submit(timed, chunk))
            while len(pending) >= (4 if len(chunk) == 1 else 2) * threads:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def _apply_environment(variable: str, apply: Callable[[str], None]) -> None:
    if value := os.environ.get(variable):
        try:
            apply(value)
        except ValueError as error:
            raise InputError(f"{variable}={excerpt(value)} cannot be used: {error}") from None


_quota = container_limit("cpu", "cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us")
core.set_processor_quota(math.ceil(min(_quota, core.MAX_THREADS)))
_apply_environment("PALMCORE_THREADS", lambda value: set_threads(int(value)))
_apply_environment("PALMCORE_ISA", set_isa)
