import json
import os
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from palmcore import ops
from palmcore.cli import main

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=40,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real palm databases."""
    folder = Path(os.environ.get("PALMCORE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        assert "PALMCORE_DATA" not in os.environ, f"PALMCORE_DATA names no folder: {folder}"
        pytest.skip("no real palm images: set PALMCORE_DATA to their folder")
    return folder


@pytest.fixture(params=ops.supported_isas())
def isa(request):
    """Run the test on each instruction set that this processor supports."""
    before = ops.get_isa()
    ops.set_isa(request.param)
    yield request.param
    ops.set_isa(before)


@pytest.fixture(params=[1, 3], ids="{}threads".format)
def threads(request):
    before = ops.get_threads()
    ops.set_threads(request.param)
    yield request.param
    ops.set_threads(before)


@dataclass
class Outcome:
    status: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture
def cli(capsys):
    """Run the `palmcore` command in this process."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert "Traceback" not in printed.err, printed.err
        return Outcome(stop.value.code, printed.out, printed.err)

    return run
