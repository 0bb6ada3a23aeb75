"""What a reproduction yields. Rates are fractions."""

from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from palmcore.datasets import Dataset
from palmcore.evaluation.acquisition import Failure


@dataclass(frozen=True)
class Cell:
    """Our figure and the paper's. `deviation` is ours, over random repeats."""

    ours: float
    published: float | None = None
    deviation: float | None = None
    unit: str = "fraction"


@dataclass(frozen=True)
class Table:
    """Each row has one cell for each column."""

    title: str
    columns: list[str]
    rows: dict[str, list[Cell]]
    note: str = ""


@dataclass(frozen=True)
class Sweep:
    """Rank-1 over feature length, for each method."""

    title: str
    ours: dict[str, dict[int, float]]
    published: dict[str, dict[int, float]]


@dataclass(frozen=True)
class Relit:
    """Captures in different light, each with its orientation map."""

    title: str
    panels: dict[str, tuple[NDArray[np.uint8], NDArray[np.uint8]]]


@dataclass(frozen=True)
class Reproduction:
    """Tables and figures, under names such as "ekinci-table-1" and "li-figure-5"."""

    dataset: Dataset
    failures: tuple[Failure, ...]
    caveats: tuple[str, ...] = ()
    """Why the figures may not be comparable with the published ones."""
    identical_files: int = 0
    tables: dict[str, Table] = field(default_factory=dict)
    figures: dict[str, Sweep | Relit] = field(default_factory=dict)
    credit: str = "Portions of the work tested on the PolyU Palmprint Database"

    def describe(self) -> dict[str, Any]:
        """Return everything but the pictures, as plain values."""
        return {
            "dataset": self.dataset.describe(),
            "failed_to_acquire": len(self.failures),
            "caveats": list(self.caveats),
            "identical_files": self.identical_files,
            "tables": {name: asdict(table) for name, table in self.tables.items()},
            "figures": {
                name: asdict(figure)
                for name, figure in self.figures.items()
                if isinstance(figure, Sweep)
            },
            "credit": self.credit,
        }
