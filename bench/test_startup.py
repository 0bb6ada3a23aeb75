"""From the start of a process to its answer. Importing NumPy alone is the least it can take."""

import os
import subprocess
import sys

import pytest

pytestmark = pytest.mark.parametrize("threads", [2], indirect=True)


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Run Python with compiled bytecode, as pip leaves it, whatever this environment says."""
    cache = {"PYTHONPYCACHEPREFIX": str(tmp_path_factory.mktemp("bytecode"))}
    options = {"env": os.environ | cache | {"PYTHONDONTWRITEBYTECODE": ""}, "capture_output": True}
    return lambda *words: lambda: subprocess.run([sys.executable, *words], check=True, **options)


@pytest.mark.parametrize("module", ["numpy", "palmcore", "palmcore.ops"])
def test_import(race, python, module):
    race(f"import {module}", python("-c", f"import {module}"), rounds=8)


@pytest.mark.parametrize(
    ("pictures", "pattern"),
    [("scans", "polyu1/PolyU_01_[14].bmp"), ("2-megapixel photos", "hands/11k/0000-left/*")],
)
def test_compare_command(race, python, data_dir, pictures, pattern):
    command = python("-m", "palmcore", "compare", *sorted(data_dir.glob(pattern))[:2])
    race(f"palmcore compare on two {pictures}", command, rounds=8)
