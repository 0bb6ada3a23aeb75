"""`palmcore info`."""

import platform

import click

from palmcore.cli.options import (
    json_flag,
)
from palmcore.cli.output import print_json, result


@click.command("info")
@json_flag
def info_command(as_json: bool) -> None:
    """Show the version, the instruction set and the number of threads in use."""
    from importlib.metadata import version

    from palmcore import ops

    facts = {
        "version": version("palmcore"),
        "python": platform.python_version(),
        "machine": platform.machine(),
        "isa": ops.get_isa(),
        "supported_isas": ops.supported_isas(),
        "threads": ops.get_threads(),
    }
    if as_json:
        print_json(facts)
        return
    for name, value in facts.items():
        result(f"{name}: {', '.join(value) if isinstance(value, list) else value}")
