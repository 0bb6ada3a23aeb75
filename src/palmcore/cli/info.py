"""`palmcore info`."""

import platform

from palmcore.cli.output import JsonFlag, print_json, result


def info_command(as_json: JsonFlag = False) -> None:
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
