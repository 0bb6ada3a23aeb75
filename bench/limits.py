"""What one core of this machine can do at most, with the instruction set that palmcore is using."""

import ctypes
import subprocess
import tempfile
import timeit
from functools import cache, partial
from pathlib import Path

import numpy as np

import palmcore as pc

SOURCE = Path(__file__).with_suffix(".cpp")
ISA_FLAGS = {
    "avx2": ["-mavx2", "-mfma"],
    "avx512": ["-mavx512bw", "-mfma"],
    "avx512icl": ["-mavx512bw", "-mavx512vnni", "-mfma"],
}


@cache
def _loops(isa):
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/limits.so"
        flags = ["-std=c++20", "-O2", "-ffp-contract=fast", "-shared", "-fPIC"]
        core = [f"-I{SOURCE.parents[1] / 'cpp'}", f"-DPALMCORE_ISA={isa}", *ISA_FLAGS.get(isa, [])]
        subprocess.run(["c++", *flags, *core, SOURCE, "-o", library], check=True)
        return ctypes.CDLL(library)


def _rate(name):
    loop = getattr(_loops(pc.ops.get_isa()), name)
    loop.restype = ctypes.c_double
    return loop() / min(timeit.repeat(loop, number=1, repeat=30))


def _bytes_read():
    memory = np.ones(2**29, np.uint8)
    return memory.size / min(timeit.repeat(memory.max, number=1, repeat=2))


# Each measures its limit, in operations per second.
LIMITS = {
    "float32 multiply-adds": partial(_rate, "float32"),
    "float64 multiply-adds": partial(_rate, "float64"),
    "int16 multiply-adds": partial(_rate, "int16"),
    "bytes added from the first cache": partial(_rate, "byte_additions"),
    "bytes read from memory": _bytes_read,
}
