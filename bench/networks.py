"""Counts the arithmetic of the hand networks, which bounds the speed of finding a hand."""

import math
from functools import cache
from unittest.mock import patch

from palmcore.ops import networks
from palmcore.roi.finders import mediapipe


@cache
def _multiply_adds(name):
    interpreter = networks._load(name).interpreter
    shapes = {each["index"]: each["shape"].tolist() for each in interpreter.get_tensor_details()}
    total = 0
    for step in interpreter._get_ops_details():
        if step["op_name"] in ("CONV_2D", "DEPTHWISE_CONV_2D", "FULLY_CONNECTED"):
            positions, weights = shapes[step["outputs"][0]][:-1], shapes[step["inputs"][1]]
            total += math.prod(positions) * math.prod(weights)
    return total


def limit_of(call, items):
    """Return the `limit` of a race: the multiply-adds of the networks that `call` runs."""
    with patch.object(mediapipe, "run_network", wraps=networks.run_network) as run:
        call()
    total = sum(_multiply_adds(each.args[0]) for each in run.call_args_list)
    return "float32 multiply-adds", total / items
