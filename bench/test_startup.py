"""From the start of a process to its answer, beside importing NumPy alone."""

import subprocess
import sys

import pytest

pytestmark = pytest.mark.parametrize("threads", [2], indirect=True)


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


NUMPY = {"import numpy": python("-c", "import numpy")}


def test_import(race):
    race("import palmcore", python("-c", "import palmcore"), NUMPY, target=1 / 1.5)


def test_import_of_the_kernels(race):
    race("import palmcore.ops", python("-c", "import palmcore.ops"), NUMPY)


def test_compare_command(race, data_dir):
    scans = [data_dir / "polyu1" / f"PolyU_01_{sample}.bmp" for sample in (1, 4)]
    command = python("-m", "palmcore", "compare", *scans)
    race("palmcore compare on two scans", command, NUMPY, target=1 / 3)
