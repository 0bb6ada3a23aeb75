"""Runs the hand networks that the wheel carries, on LiteRT."""

import os
import threading
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from palmcore._core import __file__ as core_file
from palmcore.ops.cropping import Bytes, Place, warp_to_warm

FOLDER = Path(core_file).with_name("mediapipe")
_GREETING = b"INFO: Created TensorFlow Lite"


class _Loaded(NamedTuple):
    interpreter: Any
    input: int
    outputs: list[int]


# An interpreter serves one thread at a time, and outlives it for the next.
_idle: defaultdict[str, list[_Loaded]] = defaultdict(list)
_loading = threading.Lock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release
    )


def run_network(
    name: str, pixels: Bytes, window: Place, black_outside: bool = False
) -> list[NDArray[np.float32]]:
    """Show a window of the picture to a network, and return its outputs in order of their names."""
    try:
        network = _idle[name].pop()
    except IndexError:
        network = _load(name)
    interpreter = network.interpreter
    warp_to_warm(pixels, window, interpreter.tensor(network.input)()[0], black_outside)
    interpreter.invoke()
    outputs = [interpreter.get_tensor(index)[0] for index in network.outputs]
    _idle[name].append(network)
    return outputs


def _load(name: str) -> _Loaded:
    # As bytes, because LiteRT cannot open a path in every script on Windows.
    weights = (FOLDER / f"{name}.tflite").read_bytes()
    with _loading:  # A child that was forked in the middle of the import would wait for ever.
        from ai_edge_litert.interpreter import Interpreter

        interpreter = Interpreter(model_content=weights, num_threads=1)
        with _without_greeting():
            interpreter.allocate_tensors()
    outputs = sorted(interpreter.get_output_details(), key=lambda output: output["name"])
    first = interpreter.get_input_details()[0]["index"]
    return _Loaded(interpreter, first, [output["index"] for output in outputs])


@contextmanager
def _without_greeting() -> Iterator[None]:
    """LiteRT announces itself on stderr, with no switch to stop it. All else is passed on."""
    import tempfile

    with ExitStack() as stack:
        with suppress(OSError):  # There may be no stderr, or nowhere to write.
            stderr = stack.enter_context(os.fdopen(os.dup(2), "wb"))
            held = stack.enter_context(tempfile.TemporaryFile())

            @stack.callback
            def pass_on() -> None:
                os.dup2(stderr.fileno(), 2)
                held.seek(0)
                stderr.writelines(line for line in held if not line.startswith(_GREETING))

            os.dup2(held.fileno(), 2)
        yield
