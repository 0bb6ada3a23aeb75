"""Runs blocks of work here, or on a Dask cluster. Dask is imported only by whoever has a client."""

import warnings
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice, starmap
from typing import TYPE_CHECKING, Any, TypeVar

from palmcore.gallery.errors import NoWorkersError

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")

TASKS_PER_THREAD = 4
POLL_SECONDS = 1.0
POLLS_WITHOUT_WORKERS = 20


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def run_blocks(
    function: Callable[..., Result], calls: Iterable[tuple[Any, ...]], client: "Client | None"
) -> Iterator[Result]:
    """Yield `function(*arguments)` for each call, in order, with a few calls in flight."""
    if client is None:
        yield from starmap(function, calls)
        return
    window = TASKS_PER_THREAD * max(sum(_threads(client).values()), 1)
    pending: deque[Any] = deque()
    try:
        for arguments in calls:
            pending.append(submit(client, function, *arguments))
            if len(pending) > window:
                yield _result(client, pending[0])
                pending.popleft()
        while pending:
            yield _result(client, pending[0])
            pending.popleft()
    finally:
        for future in pending:
            future.cancel()


def submit(client: "Client", function: Callable[..., Any], *arguments: Any) -> Any:
    """Send data as part of its task: unlike scattered data, that outlives a worker's death."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        return client.submit(function, *arguments, pure=False)


def _result(client: "Client", future: Any) -> Any:
    """Wait for a task. Workers that restart, or start on demand, have a while to appear."""
    idle_polls = 0
    while idle_polls < POLLS_WITHOUT_WORKERS:
        try:
            return future.result(POLL_SECONDS)
        except TimeoutError:
            if future.status == "error":
                raise
            idle_polls = 0 if _threads(client) else idle_polls + 1
    raise NoWorkersError(
        f"the Dask cluster has had no workers for {POLLS_WITHOUT_WORKERS * POLL_SECONDS:g} s: "
        "start some, or wait for them first with client.wait_for_workers(1)"
    )


def _threads(client: Any) -> dict[str, int]:
    return dict(client.nthreads())
