"""Results go to stdout; messages and progress bars go to stderr."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from palmcore.progress import Progress

EXIT_NO_MATCH = 1
EXIT_ERROR = 2
EXIT_INTERRUPTED = 130


def printable(text: object) -> str:
    """Escape control characters, so that a name cannot steer the terminal or forge a line."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def about_file(path: str, text: str) -> str:
    """Name the file once: errors from reading it begin with its path, and others do not."""
    return text if text.startswith(path) else f"{path}: {text}"


def result(line: str = "") -> None:
    print(printable(line))


def message(line: str) -> None:
    print(printable(line), file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, allow_nan=False))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]], title: str = "") -> None:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(
            Text(printable(name)), justify="right" if index else "left", overflow="fold"
        )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    if title:
        result(title)
    Console(width=None if sys.stdout.isatty() else 10_000).print(table)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """Yield a callback that draws one bar for each stage."""
    from rich import progress as bars
    from rich.console import Console

    console = Console(stderr=True)
    display = bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(elapsed_when_finished=True),
        console=console,
        redirect_stdout=False,
    )
    tasks: dict[str, bars.TaskID] = {}

    def advance(stage: str, done: int, total: int) -> None:
        if stage not in tasks:
            display.start()
            tasks[stage] = display.add_task(printable(stage))
        display.update(tasks[stage], completed=done, total=total)

    try:
        yield advance
    finally:
        if tasks:
            display.stop()
