"""stubtest compares names, but cannot read pybind11's parameters. They are in its docstrings."""

import ast
import re
from importlib import import_module
from pathlib import Path

import pytest

import palmcore

STUBS = sorted((Path(palmcore.__file__).parent / "_core").glob("[a-z]*.pyi"))


@pytest.mark.parametrize("stub", STUBS, ids=lambda stub: stub.stem)
def test_stubs_name_the_extensions_parameters(stub):
    module = import_module(f"palmcore._core.{stub.stem}")
    functions = [node for node in ast.parse(stub.read_bytes()).body if hasattr(node, "args")]
    for function in functions:
        declared = [parameter.arg for parameter in function.args.args]
        signatures = re.findall(
            rf"{function.name}\((?!\*args)(.*)\) ->", getattr(module, function.name).__doc__
        )
        assert signatures
        for signature in signatures:
            bound = re.findall(r"(\w+): ", signature)
            assert bound in (declared, [f"arg{n}" for n in range(len(declared))]), function.name
