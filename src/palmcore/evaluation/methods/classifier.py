"""Recipes and other scikit-learn classifiers of crops as methods."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import clone
from sklearn.pipeline import Pipeline

from palmcore.errors import InputError
from palmcore.evaluation.methods.interface import Features, Method


class Classifier(Method):
    """Fitting trains a pipeline's steps before the last, and enrolling trains the last."""

    per_palm = True

    def __init__(self, model: Any) -> None:
        _refuse_fitted(model)
        several = isinstance(model, Pipeline) and len(model) > 1
        self._front: Any = clone(model[:-1]) if several else None
        self._last = model[-1] if several else model
        # The same images are projected to fit, and again to enrol them.
        self._latest: tuple[Features | None, Any] = None, None

    @property
    def learns(self) -> bool:
        return self._front is not None

    def fit(self, features: Features, labels: NDArray[Any]) -> object:
        codes = np.unique(labels, return_inverse=True)[1]
        self._latest = features, self._front.fit_transform(features, codes)
        return self

    def enroll(self, references: Features, palms: NDArray[np.intp]) -> Any:
        return clone(self._last).fit(self._project(references), palms)

    def score(self, probes: Features, references: Any) -> ArrayLike:
        return _class_scores(references, self._project(probes))

    def _project(self, features: Features) -> Any:
        if self._front is None:
            return features
        if features is not self._latest[0]:
            self._latest = features, self._front.transform(features)
        return self._latest[1]


def _refuse_fitted(model: Any) -> None:
    """A clone forgets what its model learnt. A frozen step is its own clone, and so may stay."""
    parts, blanks = ({"": each, **each.get_params()} for each in (model, clone(model)))
    for name, part in parts.items():
        if hasattr(part, "get_params") and not isinstance(part, type):
            learnt = vars(part).keys() - vars(blanks[name]).keys()
            if any(key.endswith("_") for key in learnt):
                raise InputError(
                    f"this {type(part).__name__} is already fitted, and evaluate would fit it "
                    "again: pass sklearn.base.clone(model) for that, or keep what it learnt with "
                    "Embedding(model.transform) or sklearn's FrozenEstimator"
                )


def _class_scores(model: Any, features: Any) -> NDArray[Any]:
    if isinstance(model, Pipeline):
        projected = model[:-1].transform(features) if len(model) > 1 else features
        return _class_scores(model[-1], projected)
    for name in "class_scores", "decision_function", "predict_proba":
        if hasattr(model, name):
            scores = np.asarray(getattr(model, name)(features))
            return np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
    raise InputError(
        f"{type(model).__name__} has no class_scores, decision_function or predict_proba"
    )
