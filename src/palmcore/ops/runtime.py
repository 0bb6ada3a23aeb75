"""The core's threads and instruction set."""

import math
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from palmcore._core import runtime as core
from palmcore.checks import container_limit, excerpt, one_of, whole_number
from palmcore.errors import InputError, PalmcoreError

Item = TypeVar("Item")
Result = TypeVar("Result")


def get_threads() -> int:
    """Return the number of threads that batch calls use."""
    return core.thread_count()


def set_threads(count: int | None) -> None:
    """Set the number of threads; None means every processor that this process may use.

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


def map_in_threads(
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result | PalmcoreError]:
    """Yield, in order, each item's result or its refusal. Only a few items are held at a time."""

    def attempt(item: Item) -> Result | PalmcoreError:
        try:
            return function(item)
        except PalmcoreError as error:
            # Its frames, and those of its causes, would keep whole decoded images alive.
            error.__cause__ = error.__context__ = None
            return error.with_traceback(None)

    threads = get_threads()
    if threads == 1 or (isinstance(items, list) and len(items) < 2):
        yield from map(attempt, items)
        return

    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    pending: deque[Future[Result | PalmcoreError]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(attempt, item))
            if len(pending) >= 4 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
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
