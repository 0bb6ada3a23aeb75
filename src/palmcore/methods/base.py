"""What the estimators share: checks that raise palmcore's errors, and two base classes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import exceptions
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d, validate_data

from palmcore.errors import InputError, InputTypeError, PalmcoreError
from palmcore.ops.precision import Array, readable

_LONGEST_MESSAGE = 400


class NotFittedError(PalmcoreError, exceptions.NotFittedError):
    """An estimator was used before `fit`."""


@contextmanager
def as_input_errors() -> Iterator[None]:
    """Turn scikit-learn's refusals into palmcore's."""
    try:
        yield
    except PalmcoreError:
        raise
    except (TypeError, ValueError, OverflowError, RuntimeError) as error:
        # Its messages print whole arrays, on lines of their own.
        prose = (
            line for line in str(error).split("\n") if not line.startswith(("array", " ", "["))
        )
        kind = InputTypeError if isinstance(error, TypeError) else InputError
        raise kind("\n".join(prose)[:_LONGEST_MESSAGE]) from None


def require_fitted(estimator: Any, attribute: str) -> None:
    if not hasattr(estimator, attribute):
        raise NotFittedError(f"this {type(estimator).__name__} is not fitted yet: call fit first")


def checked_rows(estimator: Any, X: Any, *, fitting: bool) -> Array:
    """Return X as uint8, float32 or float64 rows, flattening images, and track `n_features_in_`.

    NaN and infinity are left to the ops, which find them without another pass.
    """
    if not fitting:
        require_fitted(estimator, "n_features_in_")
    if isinstance(X, list | tuple):
        with as_input_errors():
            X = np.asarray(X)
    if isinstance(X, np.ndarray) and X.ndim == 3:
        X = X.reshape(len(X), X.shape[1] * X.shape[2])
    # scikit-learn's checks take longer than one probe does, so the usual case skips them.
    usual = (
        not fitting
        and type(X) is np.ndarray
        and X.shape[1:] == (estimator.n_features_in_,)
        and X.dtype.kind != "O"
        and not hasattr(estimator, "feature_names_in_")
    )
    if not usual:
        with as_input_errors():
            X = validate_data(estimator, X, reset=fitting, ensure_all_finite=False)
    return readable(X, "X", 2)


def checked_images(estimator: Any, X: ArrayLike, *, fitting: bool) -> Array:
    """Return X as (n, h, w) uint8, float32 or float64 images, and track `image_shape_`."""
    images = readable(X, "the batch of grey crops (n, height, width)", 3)
    if 0 in images.shape[1:]:
        raise InputError(f"the crops have no pixels: their shape is {images.shape}")
    if fitting:
        estimator.image_shape_ = images.shape[1:]
    require_fitted(estimator, "image_shape_")
    if images.shape[1:] != estimator.image_shape_:
        raise InputError(
            f"the crops have shape {images.shape[1:]}, but {type(estimator).__name__} "
            f"was fitted on {estimator.image_shape_}"
        )
    return images


class Estimator(BaseEstimator):
    def set_params(self, **params: Any) -> Self:
        with as_input_errors():
            super().set_params(**params)
        return self


class Transformer(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    """Gives float64 for float64 input, and float32 for uint8 and float32.

    scikit-learn may wrap `transform` to return a data frame, so no method here builds on it.
    """

    def get_feature_names_out(self, input_features: ArrayLike | None = None) -> Array:
        require_fitted(self, "_n_features_out")
        with as_input_errors():
            return np.asarray(super().get_feature_names_out(input_features))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags


class Classifier(ClassifierMixin, Estimator):
    """Predicts the class with the highest score."""

    classes_: Array

    def class_scores(self, X: ArrayLike) -> Array:
        """Return (n, n_classes) scores in the order of `classes_`; higher is more alike."""
        raise NotImplementedError

    def predict(self, X: ArrayLike) -> Array:
        best: Array = self.class_scores(X).argmax(axis=1)
        return self.classes_[best]

    def decision_function(self, X: ArrayLike) -> Array:
        """Return `class_scores`, or for two classes the second's lead, as scikit-learn expects."""
        scores = self.class_scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the fraction of X that is given its label in y."""
        with as_input_errors():
            return float(super().score(X, y, sample_weight))

    def _training_set(self, X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
        """Set `classes_`, and return the rows with each one's index into it."""
        rows = checked_rows(self, X, fitting=True)
        if y is None:
            raise InputError("a classifier requires y to be passed, but the target y is None")
        with as_input_errors():
            labels = column_or_1d(y, warn=True)
            # Integers and strings are labels. The check would warn if most classes had one image.
            if labels.dtype.kind not in "biuUS" and not all(isinstance(v, str) for v in labels):
                check_classification_targets(labels)
            if len(labels) != len(rows):
                raise InputError(f"X has {len(rows)} rows, but y has {len(labels)} labels")
            self.classes_, members = np.unique(labels, return_inverse=True)
        return rows, members
