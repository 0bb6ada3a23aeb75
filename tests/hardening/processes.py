"""Runs code in a new interpreter."""

import subprocess
import sys
from pathlib import Path
from textwrap import dedent


def run_python(code, *arguments):
    """Return what the code prints. It must exit cleanly, with nothing on stderr."""
    done = subprocess.run(
        [sys.executable, "-c", dedent(code), *map(str, arguments)],
        cwd=Path(__file__).parents[2],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (done.returncode, done.stderr) == (0, ""), f"status {done.returncode}: {done.stderr}"
    return done.stdout
