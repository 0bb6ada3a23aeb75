"""Arguments and options that several commands share."""

import glob
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from palmcore.defaults import FINDERS, FMR
from palmcore.errors import InputError

CONNECT_SECONDS = 10
SHELL_EXPANDS_PATTERNS = sys.platform != "win32"

# The library checks paths itself, so that a batch can carry on past one that it cannot read.
PATH = click.Path(readable=False, path_type=Path)


def json_object(text: str) -> dict[str, Any]:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"it is not JSON: {error}") from None
    if not isinstance(value, dict):
        raise click.BadParameter('it must be a JSON object, such as {"ward": 7}')
    return value


json_flag = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")
cropped_flag = click.option(
    "--cropped", is_flag=True, help="The images are palm crops, not whole hands."
)
finder_option = click.option(
    "--finder",
    type=click.Choice(FINDERS),
    default="auto",
    help="How the hand is found: by neural networks, by its outline, or by whichever suits.",
)
allow_duplicate_flag = click.option(
    "--allow-duplicate", is_flag=True, help="Accept a palm that has another name."
)
fmr_option = click.option(
    "--fmr", default=FMR, help="The chance that a stranger passes, a fraction."
)
gallery_argument = click.argument("path", metavar="GALLERY", type=PATH)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Share the work among this Dask scheduler's workers."
)


def expand_patterns(
    context: object, parameter: object, paths: tuple[Path, ...]
) -> tuple[Path, ...]:
    """Turn *.jpg in a list of files into those that it matches, where the shell has not."""
    if SHELL_EXPANDS_PATTERNS:
        return paths
    found: list[Path] = []
    for path in paths:
        matches = [] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207
        found += sorted(map(Path, matches)) or [path]
    return tuple(found)


@contextmanager
def cluster_client(address: str | None) -> Iterator[Any]:
    """Connect to the scheduler that --scheduler names, if any."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'palmcore[dask]'") from None
    try:
        client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        yield client
