"""What counts as public: each package's `__all__`, and the members that have no underscore."""

import ast
import inspect
import textwrap
from importlib import import_module

PACKAGES = [
    "", ".capture", ".codes", ".datasets", ".evaluation", ".evaluation.papers", ".gallery",
    ".images", ".matching", ".methods", ".ops", ".roi", ".service",
]  # fmt: skip


def public_names():
    """Yield each public name with its value."""
    for package in PACKAGES:
        module = import_module(f"palmcore{package}")
        yield from ((name, getattr(module, name)) for name in module.__all__)


def is_ours(value):
    return getattr(value, "__module__", "").startswith("palmcore")


def parameters(function):
    return set(inspect.signature(function).parameters) - {"self", "cls"}


def own_members(cls):
    """Return the members that a class's own source defines, and its methods' parameters."""
    [definition] = ast.parse(textwrap.dedent(inspect.getsource(cls))).body
    names = set()
    for statement in definition.body:
        if not isinstance(statement, ast.FunctionDef):
            names |= {node.id for node in stored(statement, ast.Name)}
        elif statement.name == "__init__" and issubclass(cls, Exception):
            continue  # Users catch errors and never construct them.
        elif statement.name == "__init__" or not statement.name.startswith("_"):
            arguments = (node for node in ast.walk(statement.args) if isinstance(node, ast.arg))
            names |= {statement.name, *(argument.arg for argument in arguments)}
    for node in stored(definition, ast.Attribute):
        if getattr(node.value, "id", None) == "self":
            names.add(node.attr)
    return {name for name in names if not name.startswith("_")} - {"self", "cls"}


def stored(tree, kind):
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, kind) and isinstance(node.ctx, ast.Store)
    ]
