"""Taking a method through the splits of a protocol, to matrices of scores."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from palmcore.checks import fits_in_memory, real_array
from palmcore.errors import InputError
from palmcore.evaluation.acquisition import Encoded
from palmcore.evaluation.error_rates import Values
from palmcore.evaluation.labels import Indices, palm_codes, positions
from palmcore.evaluation.methods.interface import Features, Method, blamed
from palmcore.evaluation.protocols import Split
from palmcore.evaluation.score_matrix import Scores

Advance = Callable[[int, int], None]

FOLDS = 5
PROBES_PER_STEP = 256


def _silent(done: int, total: int) -> None:
    pass


class Scored(NamedTuple):
    """A method's own scores on one split, and those of each probe with each reference, if any."""

    own: Scores
    pairs: Scores | None

    def normalized(self) -> "Scored":
        own = self.own.normalized()
        return Scored(
            own, own if self.pairs is self.own else self.pairs and self.pairs.normalized()
        )


@dataclass(frozen=True, eq=False)
class SplitScorer:
    """A method with the features and labels of a dataset's images."""

    method: Method
    encoded: Encoded
    labels: Values
    trained: bool = False
    with_pairs: bool = True
    """Whether a method that scores palms is also made to score pairs of images."""

    def trained_on(self, encoded: Encoded, labels: Values) -> "SplitScorer":
        """Return the scorer of a method that has learnt from those images, and learns no more."""
        return self._fitted(encoded.features[encoded.acquired], labels[encoded.acquired])

    def score(self, splits: Sequence[Split], advance: Advance = _silent) -> list[Scored]:
        """Score each split. A fixed, symmetric method makes no comparison twice if that is less."""
        count, method = len(self.labels), self.method
        pairs = sum(len(split.probes) * len(split.references) for split in splits)
        if method.symmetric and not (method.per_palm or self._untrained) and pairs > count**2 / 2:
            everything = np.arange(count)
            whole = self._within(everything, advance)
            return [
                self._pairs(
                    whole
                    if np.array_equal(split.probes, everything)
                    else whole[np.ix_(split.probes, split.references)],
                    split,
                )
                for split in splits
            ]
        return [
            self._split(split, partial(_part, advance, index, len(splits)))
            for index, split in enumerate(splits)
        ]

    @property
    def _untrained(self) -> bool:
        return self.method.learns and not self.trained

    def _split(self, split: Split, advance: Advance) -> Scored:
        scorer, features = self, self.encoded.features
        if self._untrained and split.training is not None:
            training = self._acquired(split.training)
            scorer = self._fitted(features[training], self.labels[training])
        if self.method.per_palm:
            return scorer._by_palm(split, advance)
        if split.all_pairs and scorer._untrained:
            raise InputError(
                "all pairs leaves no image to learn from: choose another protocol, or pass train="
            )
        if split.all_pairs and self.method.symmetric:
            return self._pairs(scorer._within(split.probes, advance), split)
        matrix = _Unscored(len(split.probes), len(split.references))
        if len(columns := np.flatnonzero(self.encoded.acquired[split.references])):
            rows = np.arange(len(split.probes))
            for some, block in scorer._blocks(split, rows, columns, advance):
                matrix.put(some, columns, block)
        return self._pairs(matrix.values, split)

    def _by_palm(self, split: Split, advance: Advance) -> Scored:
        """All pairs leave nothing to enrol, so each fold of images is probed against the others."""
        if not len(probes := classified_probes(split, self.labels)):
            raise InputError("a recipe needs a palm with two images, to enrol one and probe one")
        split, folded = Split(split.references, probes), split.all_pairs
        palms, codes = palm_codes(self.labels[split.references])
        folds = positions(self.labels[probes]) % (FOLDS if folded else 1)
        compared = np.ones((len(probes), len(codes)), np.bool_) if folded else None
        by_palm, parts = _Unscored(len(probes), len(palms)), []
        for fold in range(count := folds.max() + 1):
            rows = np.flatnonzero(folds == fold)
            others = ~np.isin(split.references, probes[rows])
            if compared is not None:
                compared[rows] = others
            columns = np.flatnonzero(others & self.encoded.acquired[split.references])
            if len(present := np.unique(codes[columns])) < 2:
                raise InputError("a recipe needs enrolled images of at least two palms")
            part = partial(_part, advance, fold, count + self.with_pairs)
            for some, block in self._blocks(split, rows, columns, part):
                by_palm.put(some, present, block)
            parts.append((rows, columns))
        labels, pairs = self.labels[probes], None
        own = Scores(by_palm.values, labels, palms)
        if len(palms) == len(codes):
            pairs = own
        elif self.with_pairs and (matrix := self._by_image(split, parts)) is not None:
            pairs = Scores(matrix, labels, self.labels[split.references], compared=compared)
        advance(1, 1)
        return Scored(own, pairs)

    def _by_image(self, split: Split, parts: list[tuple[Indices, Indices]]) -> Values | None:
        """Score pairs of images by enrolling one image per palm: all first images, and so on.

        Returns None for a method that cannot learn from one image per palm.
        """
        matrix = _Unscored(len(split.probes), len(split.references))
        codes = palm_codes(self.labels[split.references])[1]
        for rows, columns in parts:
            by_palm = columns[np.argsort(codes[columns], kind="stable")]
            _, starts, sizes = np.unique(codes[by_palm], return_index=True, return_counts=True)
            for turn in range(sizes.max()):
                # A palm that has run out of images stays enrolled, as a rival to the others.
                enrolled, new = by_palm[starts + turn % sizes], turn < sizes
                try:
                    with warnings.catch_warnings():
                        warnings.filterwarnings("ignore", "The number of unique classes")
                        for some, block in self._blocks(split, rows, enrolled, _silent):
                            matrix.put(some, enrolled[new], block[:, new])
                except InputError:
                    return None
        return matrix.values

    def _blocks(
        self, split: Split, rows: Indices, columns: Indices, advance: Advance
    ) -> Iterator[tuple[Indices, Values]]:
        """Enrol the references in `columns`, and yield the scores of some `rows` at a time."""
        images, codes = split.references[columns], palm_codes(self.labels[split.references])[1]
        present, palms = np.unique(codes[columns], return_inverse=True)
        references = self.encoded.features[images]
        method = (self._fitted(references, self.labels[images]) if self._untrained else self).method
        with blamed(method):
            enrolled = method.enroll(references, palms)
        width = len(present if method.per_palm else columns)
        rows = rows[self.encoded.acquired[split.probes[rows]]]
        for start in range(0, len(rows), PROBES_PER_STEP):
            some = rows[start : start + PROBES_PER_STEP]
            yield some, _block(method, self.encoded.features[split.probes[some]], enrolled, width)
            advance(start + len(some), len(rows))

    def _within(self, images: Indices, advance: Advance) -> Values:
        """Compare a set with itself: compute a triangle in steps of rows, and mirror it."""
        matrix, features = _Unscored(len(images), len(images)), self.encoded.features
        rows = np.flatnonzero(self.encoded.acquired[images])
        for start in range(0, len(rows), PROBES_PER_STEP):
            some, rest = np.split(rows[start:], [PROBES_PER_STEP])
            probes = features[images[some]]
            # Given one object twice, the matcher does half the work.
            block = self._against(probes, probes, images[some])
            matrix.put(some, some, np.triu(block) + np.triu(block, 1).T)
            if len(rest):
                block = self._against(probes, features[images[rest]], images[rest])
                matrix.put(some, rest, block)
                matrix.put(rest, some, block.T)
            advance(len(rows) ** 2 - len(rest) ** 2, len(rows) ** 2)
        return matrix.values

    def _against(self, probes: Features, references: Features, images: Indices) -> Values:
        with blamed(self.method):
            enrolled = self.method.enroll(references, palm_codes(self.labels[images])[1])
        return _block(self.method, probes, enrolled, len(images))

    def _fitted(self, features: Features, labels: Values) -> "SplitScorer":
        if not len(labels):
            raise InputError("every training image failed to acquire")
        with blamed(self.method):
            method = deepcopy(self.method)
            method.fit(features, labels)
        return replace(self, method=method, trained=True)

    def _acquired(self, images: Indices) -> Indices:
        return images[self.encoded.acquired[images]]

    def _pairs(self, matrix: Values, split: Split) -> Scored:
        enrolled = None if split.all_pairs else self.labels[split.references]
        scores = Scores(matrix, self.labels[split.probes], enrolled)
        return Scored(scores, scores)


def classified_probes(split: Split, labels: Values) -> Indices:
    """Return a classifier's probes. In all pairs, a palm's only image is just enrolled."""
    if not split.all_pairs:
        return split.probes
    _, codes = palm_codes(labels[split.probes])
    return np.asarray(split.probes[np.bincount(codes)[codes] > 1])


class _Unscored:
    """A matrix of NaN, in the precision of the first scores that are put in it."""

    def __init__(self, rows: int, columns: int) -> None:
        self._shape = rows, columns
        self._values: Values | None = None

    @property
    def values(self) -> Values:
        return self._allocated(np.float32)

    def put(self, rows: Indices, columns: Indices, block: Values) -> None:
        # Slices serve where nothing failed, and are several times faster.
        spans = tuple(slice(each[0], each[-1] + 1) for each in (rows, columns))
        unbroken = all((np.diff(each) == 1).all() for each in (rows, columns))
        cells = spans if unbroken else np.ix_(rows, columns)
        self._allocated(np.result_type(block, np.float32))[cells] = block

    def _allocated(self, dtype: Any) -> Values:
        if self._values is None:
            rows, columns = self._shape
            size = 2 * rows * columns * np.dtype(dtype).itemsize  # The metrics sort a copy.
            fits_in_memory(size, f"{rows:,} by {columns:,} scores")
            self._values = np.full(self._shape, np.nan, dtype)
        return self._values


def _block(method: Method, probes: Features, enrolled: Any, columns: int) -> Values:
    with blamed(method):
        block = real_array(method.score(probes, enrolled), "a method's scores", 2)
    if block.shape != (len(probes), columns):
        raise InputError(
            f"{type(method).__name__}.score must return {len(probes)} rows and {columns} columns "
            f"here, not the shape {block.shape}"
        )
    return block


def _part(advance: Advance, index: int, parts: int, done: int, total: int) -> None:
    advance(index * total + done, parts * total)
