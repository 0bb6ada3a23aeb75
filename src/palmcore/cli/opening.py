"""How the gallery's commands open it, and print what it answers."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from palmcore.cli.output import print_json, result
from palmcore.errors import PalmcoreError

if TYPE_CHECKING:
    from palmcore.gallery import Gallery

# Keys come from the environment, since every user of a machine can read a command's arguments.
KEY = "PALMCORE_KEY"
OTHER_KEY = "PALMCORE_OTHER_KEY"
NEW_KEY = "PALMCORE_NEW_KEY"


def existing(path: Path) -> "Gallery":
    from palmcore.gallery import Gallery

    return Gallery(path, key=os.environ.get(KEY), create=False)


@contextmanager
def existing_or_new(path: Path) -> Iterator["Gallery"]:
    """A new gallery that nobody gets into is not kept."""
    from palmcore.gallery import Gallery

    is_new = not path.exists()
    with Gallery(path, key=os.environ.get(KEY)) as gallery:
        try:
            yield gallery
        finally:
            if is_new:
                with suppress(PalmcoreError):
                    gallery.delete_if_empty()


def print_outcome(outcome: object, **more: Any) -> None:
    from palmcore.gallery import as_json

    print_json(as_json(outcome, **more))


def report(as_json: bool, line: str, **fields: Any) -> None:
    if as_json:
        print_json(fields)
    else:
        result(line)
