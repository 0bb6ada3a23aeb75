"""The `palmcore` command: parsing and printing only."""

import sys
from collections.abc import Sequence
from importlib import import_module

import typer

from palmcore.cli.output import EXIT_ERROR, message
from palmcore.errors import PalmcoreError

# Each command is `<name>_command` in its module. Only the one asked for is imported.
COMMANDS = {
    "demo": "demo",
    "roi": "roi",
    "compare": "compare",
    "enroll": "gallery",
    "verify": "gallery",
    "identify": "gallery",
    "list": "gallery",
    "remove": "gallery",
    "duplicates": "gallery",
    "evaluate": "evaluate",
    "reproduce": "reproduce",
    "info": "info",
}


def _overview() -> None:
    """Palmprint recognition. Exit status: 0 success or a match, 1 no match, 2 any error."""


def _build_app(arguments: Sequence[str]) -> typer.Typer:
    app = typer.Typer(
        callback=_overview,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
    )
    for name in [name for name in arguments[:1] if name in COMMANDS] or COMMANDS:
        module = import_module(f"{__name__}.{COMMANDS[name]}")
        app.command(name)(getattr(module, f"{name}_command"))
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit."""
    arguments = sys.argv[1:] if arguments is None else list(arguments)
    try:
        _build_app(arguments)(arguments, prog_name="palmcore")
    except (PalmcoreError, OSError, MemoryError) as error:
        message(f"error: {str(error) or 'out of memory'}")
        sys.exit(EXIT_ERROR)
    except Exception:
        # Python's own status for a crash is 1, which callers would read as "no match".
        sys.excepthook(*sys.exc_info())
        sys.exit(EXIT_ERROR)
