"""The stages that a paper's experiments share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from palmcore.errors import InputError
from palmcore.evaluation.acquisition import Crops, Encoded
from palmcore.evaluation.methods.classifier import Classifier
from palmcore.evaluation.protocols import Split
from palmcore.evaluation.split_scoring import SplitScorer


class Trial:
    """One decomposition of one split, which then serves every classifier and feature length.

    `features` has a row for each crop. A probe that failed to crop counts as a miss.
    """

    def __init__(
        self,
        crops: Crops,
        labels: NDArray[Any],
        features: NDArray[Any],
        subspace: Any,
        split: Split,
    ) -> None:
        references = split.references[crops.acquired[split.references]]
        probes = split.probes[crops.acquired[split.probes]]
        if len(np.unique(labels[references])) < 2 or not len(probes):
            raise InputError(
                "the experiments need two enrolled palms and a probe; "
                f"{len(crops.failures)} of the {len(labels)} images failed to crop"
            )
        subspace = clone(subspace)
        learnt = subspace.fit_transform(features[references])
        self.rank: int = learnt.shape[1]
        self._features = np.zeros((len(labels), self.rank), learnt.dtype)
        self._features[references] = learnt
        self._features[probes] = subspace.transform(features[probes])
        self._acquired, self._labels, self._split = crops.acquired, labels, split

    def rank1(self, classifier: Any, length: int | None = None) -> float:
        """Return the share of probes identified from the first `length` components, or all."""
        encoded = Encoded(self._features[:, :length], self._acquired)
        scorer = SplitScorer(Classifier(classifier), encoded, self._labels, with_pairs=False)
        [(scores, _)] = scorer.score([self._split])
        return float(np.mean(scores.ranks() == 1))

    def sweep(self, classifier: Any, lengths: Iterable[int]) -> dict[int, float]:
        """Return `rank1` at each length, those past the rank being cut to it."""
        capped = dict.fromkeys(min(length, self.rank) for length in lengths)
        return {length: self.rank1(classifier, length) for length in capped}
