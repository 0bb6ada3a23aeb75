"""Anyone's method: embeddings, a function that scores a pair, or a matrix of scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.checks import flag, one_of, real_array
from palmcore.errors import InputError
from palmcore.evaluation.acquisition import Encoded, Images
from palmcore.evaluation.arguments import function
from palmcore.evaluation.methods.interface import Features, Method

# |a|^2 + |b|^2 - 2ab has lost half of its digits below this share of |a|^2 + |b|^2.
CANCELLED = 1e-8


class Embedding(Method):
    """One vector for each image, compared in double precision.

    Args:
        source: A function from (n, 128, 128) uint8 crops to n vectors, or an array with a row for
            each image of the dataset. A row that holds NaN failed to acquire.
        metric: "cosine" or "euclidean".

    Raises:
        InputError: `source` or `metric` is neither.
    """

    symmetric = True

    def __init__(
        self, source: Callable[[NDArray[np.uint8]], Any] | ArrayLike, metric: str = "cosine"
    ) -> None:
        self._cosine = one_of(metric, "metric", ("cosine", "euclidean")) == "cosine"
        self._source: Any = source if callable(source) else self._vectors(source)

    def encode(self, crops: NDArray[np.uint8]) -> Features:
        return self._vectors(self._source(crops))

    def acquire(self, images: Images) -> Encoded:
        return super().acquire(images) if callable(self._source) else self.rows(len(images.dataset))

    def rows(self, count: int) -> Encoded:
        """Return the array that was given, which must describe `count` images."""
        if len(vectors := self._source) != count:
            raise InputError(
                f"embeddings need a row for each of {count:,} images, not {vectors.shape}"
            )
        return Encoded(vectors, np.isfinite(vectors).all(1))

    def score(self, probes: Features, references: Features) -> ArrayLike:
        return probes @ references.T if self._cosine else -_distances(probes, references)

    def _vectors(self, embeddings: Any) -> Features:
        vectors = real_array(embeddings, "embeddings", 2).astype(np.float64)
        if not vectors.size:
            raise InputError(f"the embeddings are empty: their shape is {vectors.shape}")
        if self._cosine:
            with np.errstate(invalid="ignore"):  # A zero vector has no direction, and so fails.
                vectors /= np.abs(vectors).max(1, keepdims=True)
            vectors /= np.sqrt(np.vecdot(vectors, vectors))[:, None]
        return vectors


class PairScorer(Method):
    """A function that scores one pair of images.

    Args:
        score: Takes a probe and a reference, and returns a number.
        encode: Turns one 128x128 uint8 crop into what `score` takes, or into None for a failure
            to acquire. Without it, `score` takes crops.
        distances: Whether lower is more alike.
        symmetric: Whether the two arguments can swap places, which halves the work of all pairs.

    Raises:
        InputTypeError: An argument has the wrong type.
    """

    def __init__(
        self,
        score: Callable[[Any, Any], float],
        encode: Callable[[NDArray[np.uint8]], Any] | None = None,
        *,
        distances: bool = False,
        symmetric: bool = False,
    ) -> None:
        self._score = function(score, "score")
        self._encode = None if encode is None else function(encode, "encode")
        self._sign = -1 if flag(distances, "distances") else 1
        self.symmetric = flag(symmetric, "symmetric")

    def encode(self, crops: NDArray[np.uint8]) -> Any:
        return crops if self._encode is None else [self._encode(crop) for crop in crops]

    def score(self, probes: Features, references: Features) -> ArrayLike:
        rows = [[float(self._score(a, b)) for b in references] for a in probes]
        return np.asarray(self._sign * np.array(rows))


class ScoreMatrix(Method):
    """Scores that were computed elsewhere. Only the cells that the protocol uses are read.

    Args:
        matrix: A row for each image of the dataset as a probe, and a column for each as a
            reference. An image with NaN throughout its row and column failed to acquire.
        distances: Whether lower is more alike.

    Raises:
        InputError: The matrix is not square.
    """

    def __init__(self, matrix: ArrayLike, *, distances: bool = False) -> None:
        self._matrix = real_array(matrix, "the score matrix", 2)
        self._sign = np.float32(-1 if flag(distances, "distances") else 1)
        if len(set(self._matrix.shape)) > 1:
            raise InputError(
                f"the score matrix must be square, not {self._matrix.shape}: "
                "evaluate_scores takes one of probes against references"
            )

    def acquire(self, images: Images) -> Encoded:
        if len(self._matrix) != (count := len(images.dataset)):
            raise InputError(
                f"the score matrix needs a row for each of {count:,} images, "
                f"not {len(self._matrix):,}"
            )
        scored = ~np.isnan(self._matrix)
        np.fill_diagonal(scored, False)
        return Encoded(np.arange(count), np.asarray(scored.any(0) | scored.any(1)))

    def score(self, probes: Features, references: Features) -> ArrayLike:
        return np.asarray(self._sign * self._matrix[np.ix_(probes, references)])


def _distances(a: Features, b: Features) -> Features:
    """Use one matrix product, and subtract directly only where that loses precision."""
    from scipy.spatial.distance import cdist

    # A power of two is exact, and keeps the squares from overflow and underflow.
    unit = np.ldexp(1.0, np.frexp(max(np.abs(a).max(), np.abs(b).max()))[1] - 1)
    a, b = a / unit, b / unit
    near, far = (each - a.mean(0) for each in (a, b))
    sizes = np.vecdot(near, near)[:, None] + np.vecdot(far, far)
    squared = sizes - 2 * near @ far.T
    doubtful = (squared < CANCELLED * sizes).any(1)
    squared[doubtful] = cdist(a[doubtful], b, "sqeuclidean")
    return np.asarray(unit * np.sqrt(squared))
