"""A labelled matrix of scores, read a block of rows at a time so that it is never copied."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.checks import flag, real_array, whole_number
from palmcore.errors import InputError
from palmcore.evaluation.error_rates import FAILED, ErrorRates, IdentificationRates, Values
from palmcore.evaluation.labels import Indices, label_array, palm_codes

Mask = NDArray[np.bool_]
BLOCK = 2**18  # scores


class Block(NamedTuple):
    """Some probes' scores, and which of them count as genuine and as impostor comparisons."""

    probes: Indices
    values: Values
    genuine: Mask
    impostor: Mask


class Scores:
    """A matrix with a row for each probe and a column for each reference.

    Args:
        matrix: Scores, where higher is more alike. NaN marks a failure to acquire.
        probe_labels: The palm of each row.
        reference_labels: The palm of each column. Without them the matrix compares the probes with
            each other, and its diagonal is ignored.
        distances: Whether lower is more alike.
        compared: False for each pair that the protocol leaves out, and so is no failure.

    Raises:
        InputError: The shapes do not agree, or a label is missing.
    """

    def __init__(
        self,
        matrix: ArrayLike,
        probe_labels: ArrayLike,
        reference_labels: ArrayLike | None = None,
        *,
        distances: bool = False,
        compared: ArrayLike | None = None,
    ) -> None:
        self.matrix = real_array(matrix, "the score matrix", 2)
        self.distances = flag(distances, "distances")
        self.within_one_set = reference_labels is None
        rows, columns = self.matrix.shape
        if self.within_one_set and rows != columns:
            raise InputError(f"a matrix of {rows:,} by {columns:,} needs reference_labels too")
        self._compared = None if compared is None else real_array(compared, "compared", 2) != 0
        if self._compared is not None and self._compared.shape != (rows, columns):
            raise InputError(f"compared must have the matrix's shape, not {self._compared.shape}")
        self.probe_labels = label_array(probe_labels, "probe_labels", rows)
        self.reference_labels = label_array(
            probe_labels if reference_labels is None else reference_labels,
            "reference_labels",
            columns,
        )
        try:
            _, codes = palm_codes(np.concatenate([self.reference_labels, self.probe_labels]))
        except TypeError:
            raise InputError("probe_labels and reference_labels must be of one kind") from None
        self._reference_codes, self.probe_codes = np.split(codes.astype(np.int32), [columns])
        enrolled = np.bincount(self._reference_codes, minlength=codes.max() + 1)
        self.mated: Mask = enrolled[self.probe_codes] > self.within_one_set
        self.dtype = np.result_type(self.matrix, np.float32)

    def __repr__(self) -> str:
        return "<Scores of {:,} probes and {:,} references>".format(*self.matrix.shape)

    @property
    def one_column_per_palm(self) -> bool:
        """Whether each enrolled palm has exactly one column."""
        return not self.within_one_set and self._reference_codes[-1] + 1 == self.matrix.shape[1]

    @cached_property
    def symmetric(self) -> bool:
        """Whether each pair stands twice in the matrix, and so must count once."""
        tiles = [slice(start, start + 256) for start in range(0, len(self.matrix), 256)]
        return self.within_one_set and all(
            np.array_equal(self.matrix[a, b], self.matrix[b, a].T, equal_nan=True)
            for index, a in enumerate(tiles)
            for b in tiles[index:]
        )

    def blocks(self, probes: Indices | None = None, *, once: bool = True) -> Iterator[Block]:
        """Yield the rows of `probes`, or all. With `once`, a symmetric pair counts one way only."""
        for rows, values in self._rows(probes):
            genuine = self.probe_codes[rows, None] == self._reference_codes
            impostor = ~genuine
            genuine[~self.mated[rows]] = False
            if self.within_one_set:
                genuine[np.arange(len(rows)), rows] = False
            if self._compared is not None:
                genuine &= self._compared[rows]
                impostor &= self._compared[rows]
            if once and self.symmetric:
                later = rows.astype(np.int32)[:, None] < np.arange(values.shape[1], dtype=np.int32)
                genuine &= later
                impostor &= later
            yield Block(rows, values, genuine, impostor)

    def counts(self) -> tuple[int, int]:
        """Return the numbers of genuine and of impostor comparisons."""
        if self._compared is not None:
            sums = [(block.genuine.sum(), block.impostor.sum()) for block in self.blocks()]
            genuine, impostor = np.sum(sums, 0).tolist()
            return genuine, impostor
        enrolled = np.bincount(self._reference_codes, minlength=self.probe_codes.max() + 1)
        same = enrolled[self.probe_codes]
        genuine = int((same - self.within_one_set)[self.mated].sum())
        impostor = self.matrix.size - int(same.sum())
        return (genuine // 2, impostor // 2) if self.symmetric else (genuine, impostor)

    def rates(self) -> ErrorRates:
        """Return the error rates over all pairs of a probe and a reference."""
        sides = [np.empty(count, self.dtype) for count in self.counts()]
        unfilled = list(sides)
        for block in self.blocks():
            for side, mask in enumerate([block.genuine, block.impostor]):
                chosen = block.values[mask]
                unfilled[side][: len(chosen)] = chosen
                unfilled[side] = unfilled[side][len(chosen) :]
        return ErrorRates.adopt(*sides)

    def normalized(self) -> "Scores":
        """Return each probe's scores less their mean, over their deviation (T-norm).

        This uses no labels and keeps every rank. It lets one threshold serve every probe.
        """
        matrix = np.empty(self.matrix.shape, self.dtype)
        for rows, values in self._rows():
            made = values > FAILED
            counts = np.maximum(made.sum(1, keepdims=True), 1)
            gaps = np.where(made, values, 0).astype(np.float64)
            gaps = made * (gaps - gaps.sum(1, keepdims=True) / counts)
            deviations = np.sqrt(np.vecdot(gaps, gaps)[:, None] / counts)
            matrix[rows] = np.where(made, gaps / np.where(deviations, deviations, 1), np.nan)
        references = None if self.within_one_set else self.reference_labels
        return Scores(matrix, self.probe_labels, references, compared=self._compared)

    def best_of_identity(self) -> "Scores":
        """Return each probe's best score against each enrolled palm."""
        return self if self.one_column_per_palm else self._best_of_identity

    def ranks(self) -> Values:
        """Return the place of each probe's own palm, from 1: infinite if it failed or is absent.

        Of palms with equal scores, the one enrolled first comes first.
        """
        return self.best_of_identity()._standings[0]

    def cmc(self, max_rank: int | None = None) -> Values:
        """Return the share of enrolled palms' probes found within rank 1, 2 and so on."""
        palms = int(self._reference_codes.max()) + 1
        depth = palms if max_rank is None else whole_number(max_rank, "max_rank", 1, 10**7)
        if not self.mated.any():
            raise InputError("no probe comes from an enrolled palm")
        ranks = np.sort(self.ranks()[self.mated])
        return ranks.searchsorted(np.arange(1, depth + 1), "right") / len(ranks)

    def open_set_rates(self, *, acquired_only: bool = False) -> ErrorRates:
        """Return identification errors: the result's FMR is the FPIR, and its FNMR the FNIR."""
        if self.mated.all():
            raise InputError("no probe comes from a stranger: use an open-set protocol")
        ranks, best = self.best_of_identity()._standings
        mates, strangers = self.mated, ~self.mated
        if flag(acquired_only, "acquired_only"):
            mates, strangers = np.isfinite(ranks), strangers & (best > FAILED)
        return IdentificationRates.adopt(np.where(ranks == 1, best, FAILED)[mates], best[strangers])

    def hardest(self, count: int, *, genuine: bool) -> list[tuple[int, int, float]]:
        """Return (row, column, score) of the lowest genuine or the highest impostor scores.

        Each palm's probes give at most one, so that a single bad image cannot fill the list.
        """
        count, sign = whole_number(count, "count", 0), -1 if flag(genuine, "genuine") else 1
        found: list[tuple[float, int, int]] = []
        for block in self.blocks():
            among = (block.genuine if genuine else block.impostor) & (block.values > FAILED)
            hardness = np.where(among, sign * block.values, FAILED)
            worst = hardness.max(1), block.probes, hardness.argmax(1)
            found += zip(*(each.tolist() for each in worst), strict=True)
        found.sort(key=lambda pair: -pair[0])
        hardest: dict[int, tuple[int, int, float]] = {}
        for by, row, column in found:
            if by > FAILED and len(hardest) < count:
                hardest.setdefault(self.probe_codes[row], (row, column, sign * by))
        return list(hardest.values())

    def acquired(self) -> Mask:
        """Return, for each probe and then each reference, whether it has any score at all."""
        probes, references = [], np.zeros(self.matrix.shape[1], np.bool_)
        for _, values in self._rows():
            made = values > FAILED
            probes.append(made.any(1))
            references |= made.any(0)
        return np.concatenate(probes if self.within_one_set else [*probes, references])

    def _rows(self, probes: Indices | None = None) -> Iterator[tuple[Indices, Values]]:
        step = max(1, BLOCK // self.matrix.shape[1])
        order = np.arange(len(self.matrix)) if probes is None else probes
        for start in range(0, len(order), step):
            rows = order[start : start + step]
            values = self.matrix[rows].astype(self.dtype, copy=False)
            if self.distances:
                np.negative(values, out=values)
            if self.within_one_set:
                values[np.arange(len(rows)), rows] = FAILED
            if self._compared is not None:
                values[~self._compared[rows]] = FAILED
            if np.isnan(values.max()):
                values[np.isnan(values)] = FAILED
            yield rows, values

    @cached_property
    def _best_of_identity(self) -> "Scores":
        order = np.argsort(self._reference_codes, kind="stable")
        _, starts, sizes = np.unique(
            self._reference_codes[order], return_index=True, return_counts=True
        )
        best = np.empty((len(self.matrix), len(starts)), self.dtype)
        for rows, values in self._rows():
            best[rows] = _group_maxima(values, order, starts, sizes)
        reduced = Scores(best, self.probe_labels, self.reference_labels[order[starts]])
        reduced.mated = self.mated
        return reduced

    @cached_property
    def _standings(self) -> tuple[Values, Values]:
        """Each probe's rank and its best score, where a column is a palm."""
        ranks, best = np.full(len(self.matrix), np.inf), np.empty(len(self.matrix), self.dtype)
        palms = np.arange(self.matrix.shape[1], dtype=np.int32)
        for rows, values in self._rows():
            best[rows] = values.max(1)
            column = np.minimum(self.probe_codes[rows], palms[-1])[:, None]
            own = np.take_along_axis(values, column, 1)
            ahead = (values > own) | ((values == own) & (palms < column))
            found = self.mated[rows] & (own[:, 0] > FAILED)
            ranks[rows[found]] = 1 + ahead.sum(1, dtype=np.int32)[found]
        return ranks, best


def _group_maxima(values: Values, order: Indices, starts: Indices, sizes: Indices) -> NDArray[Any]:
    if sizes.max() > 32:
        return np.maximum.reduceat(values.take(order, 1), starts, 1)
    # reduceat pays for every group of every row; a few gathers of whole columns cost far less.
    best = values.take(order[starts], 1)
    for member in range(1, sizes.max()):
        np.maximum(best, values.take(order[starts + np.minimum(member, sizes - 1)], 1), out=best)
    return best
