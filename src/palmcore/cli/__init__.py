"""The `palmcore` command: parsing and printing only.

It is built on Click because Typer's start-up alone takes longer than importing NumPy.
"""

import io
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Any

import click

from palmcore.cli.options import PATH, expand_patterns
from palmcore.cli.output import EXIT_ERROR, EXIT_INTERRUPTED, message
from palmcore.errors import PalmcoreError

# Each command is `<name>_command` in its module, and returns its exit status if that may not be 0.
COMMANDS = {
    "demo": "demo",
    "roi": "roi",
    "compare": "compare",
    "enroll": "enroll",
    "verify": "gallery",
    "identify": "gallery",
    "duplicates": "gallery",
    "serve": "serve",
    "list": "records",
    "show": "records",
    "set-data": "records",
    "rename": "records",
    "remove": "records",
    "backup": "upkeep",
    "restore": "upkeep",
    "merge": "upkeep",
    "export": "upkeep",
    "import": "upkeep",
    "encrypt": "upkeep",
    "upgrade": "upkeep",
    "evaluate": "evaluate",
    "reproduce": "reproduce",
    "info": "info",
}


class _LazyGroup(click.Group):
    """Imports only the command that was asked for."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module = import_module(f"{__name__}.{COMMANDS[cmd_name]}")
        command: click.Command = getattr(module, f"{cmd_name.replace('-', '_')}_command")
        for parameter in command.params:
            if parameter.type is PATH and parameter.nargs == -1:
                parameter.callback = expand_patterns
        return command


@click.group(
    cls=_LazyGroup,
    context_settings={
        "help_option_names": ["-h", "--help"],
        "show_default": True,
        "max_content_width": 100,
    },
)
def _palmcore() -> None:
    """Palmprint recognition. Exit status: 0 success or a match, 1 no match, 2 any error."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run one command and exit. No failure may exit with 1, which callers read as "no match"."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may not fit its encoding.
    status = EXIT_ERROR
    try:
        status = _run(arguments)
        if sys.stdout:
            sys.stdout.flush()
    except OSError:  # Nobody reads the output. Python would try once more to flush it on exit.
        status, sys.stdout = EXIT_ERROR, None
    sys.exit(status)


def _run(arguments: Sequence[str] | None) -> int:
    try:
        # Click's own expansion on Windows would also turn a name such as "*" or "~ana" into paths.
        options: dict[str, Any] = {"standalone_mode": False, "windows_expand_args": False}
        return _palmcore.main(arguments, prog_name="palmcore", **options) or 0
    except SystemExit as stop:  # Click and Rich answer a closed pipe with status 1.
        return EXIT_ERROR if stop.code else 0
    except click.ClickException as error:
        error.show()
    except click.Abort:
        return EXIT_INTERRUPTED
    except (PalmcoreError, OSError, MemoryError) as error:
        message(f"error: {str(error) or 'out of memory'}")
    except Exception:
        sys.excepthook(*sys.exc_info())
    return EXIT_ERROR
