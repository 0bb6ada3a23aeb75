"""The stages that a paper's experiments share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.base import clone

from palmcore.errors import InputError
from palmcore.evaluation.acquisition import Crops
from palmcore.evaluation.protocols import Split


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
        self._references = subspace.fit_transform(features[references]), labels[references]
        self._probes = subspace.transform(features[probes]), labels[probes]
        self._attempts = len(split.probes)
        self.rank: int = self._references[0].shape[1]

    def rank1(self, classifier: Any, length: int | None = None) -> float:
        """Return the share of probes identified from the first `length` components, or all."""
        (references, enrolled), (probes, truth) = self._references, self._probes
        fitted = clone(classifier).fit(references[:, :length], enrolled)
        return int(np.sum(fitted.predict(probes[:, :length]) == truth)) / self._attempts

    def sweep(self, classifier: Any, lengths: Iterable[int]) -> dict[int, float]:
        """Return `rank1` at each length, those past the rank being cut to it."""
        capped = dict.fromkeys(min(length, self.rank) for length in lengths)
        return {length: self.rank1(classifier, length) for length in capped}
