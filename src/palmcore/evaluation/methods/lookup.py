"""Names and users' objects to methods."""

import inspect
from collections.abc import Iterable, Mapping
from pkgutil import resolve_name
from typing import Any

import numpy as np

from palmcore.checks import listed, real_array, shown
from palmcore.codes import NAMES, Code
from palmcore.errors import InputError, InputTypeError
from palmcore.evaluation.methods.classic_code import ClassicCode
from palmcore.evaluation.methods.interface import Method, blamed
from palmcore.evaluation.methods.matcher import Matcher
from palmcore.evaluation.methods.own import Embedding, PairScorer
from palmcore.matching import Calibration

MATCHER = "matcher"
# What "all" stands for: the matcher, the method that each paper proposes, and the classic codes.
ALL = (MATCHER, "dwt-kpca-wed", "directional-pca-src", *NAMES)


def build_methods(
    methods: Any, components: int | None, calibration: Calibration | None
) -> list[tuple[str, Method]]:
    """Make every method first, so that a misspelt name stops the run before it starts."""
    if not isinstance(methods, Mapping):
        several = isinstance(methods, Iterable) and not isinstance(methods, str)
        names = listed(methods, "methods") if several else [methods]
        if not all(isinstance(name, str) for name in names):
            raise InputTypeError('give a method of your own a title: {"mine": method}')
        methods = {each: each for name in names for each in (ALL if name == "all" else [name])}
    if not methods:
        raise InputError("there is no method to evaluate")
    names = [method for method in methods.values() if isinstance(method, str)]
    if components is not None and not any(map(_is_recipe, names)):
        raise InputError("the number of components applies to recipes, and no method is one")
    if calibration is not None and MATCHER not in names:
        raise InputError("a calibration applies to the matcher, which is not among the methods")
    built = []
    for title, method in methods.items():
        with blamed(str(title)):
            found = _named(method, components, calibration) if isinstance(method, str) else method
            built.append((str(title), _as_method(found)))
    return built


def _is_recipe(name: str) -> bool:
    return name not in (MATCHER, *NAMES) and ":" not in name


def _named(name: str, components: int | None, calibration: Calibration | None) -> Any:
    if _is_recipe(name):
        from palmcore.methods import recipe  # This loads scikit-learn.

        try:
            return recipe(name, components)
        except InputError as error:
            if "pca" in name:
                raise
            others = ", ".join([MATCHER, *NAMES, "all", "package.module:name"])
            raise InputError(f"{error}. The other methods are {others}") from None
    if name in NAMES:
        return Code(name)
    return Matcher(calibration) if name == MATCHER else resolve_name(name)


def _as_method(method: Any) -> Method:
    if isinstance(method, type):
        method = method()
    if isinstance(method, Method):
        return method
    if isinstance(method, Code):
        return ClassicCode(method)
    if hasattr(method, "fit") and hasattr(method, "get_params"):
        from palmcore.evaluation.methods.classifier import Classifier  # This loads scikit-learn.

        return Classifier(method)
    if callable(method):
        return PairScorer(method) if _required_arguments(method) == 2 else Embedding(method)
    if np.ndim(method) == 0:
        raise InputTypeError(f"{shown(method)} is not a method, a classifier or embeddings")
    rows, columns = real_array(method, "embeddings", 2).shape
    if rows == columns:
        raise InputError(
            "a square array may hold scores or embeddings: "
            "pass ScoreMatrix(array) or Embedding(array)"
        )
    return Embedding(method)


def _required_arguments(function: Any) -> int | None:
    try:
        parameters = inspect.signature(function).parameters.values()
    except ValueError:
        return None  # Compiled functions may not say.
    return sum(p.default is p.empty and p.kind <= p.POSITIONAL_OR_KEYWORD for p in parameters)
