"""The `palmcore` command: parsing and printing only.

It is built on Click because Typer's start-up alone takes longer than importing NumPy.
"""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

import click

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
    "list": "gallery",
    "remove": "gallery",
    "duplicates": "gallery",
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
        command: click.Command = getattr(module, f"{cmd_name}_command")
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
        status = _palmcore.main(arguments, prog_name="palmcore", standalone_mode=False) or 0
    except click.ClickException as error:
        error.show()
    except click.Abort:
        status = EXIT_INTERRUPTED
    except (PalmcoreError, OSError, MemoryError) as error:
        message(f"error: {str(error) or 'out of memory'}")
    except Exception:
        sys.excepthook(*sys.exc_info())
    sys.exit(status)
