"""The real databases as the calibration and the accuracy figures use them."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import palmcore as pc
from palmcore.datasets import Dataset, load_dataset

# Model-labelled: these stand under two labels each in our copy of IITD.
IITD_DOUBLES = [(24, 75), (25, 115), (30, 72), (41, 55), (54, 88), (77, 123), (78, 166), (84, 85)]


@dataclass(frozen=True)
class Encoded:
    dataset: Dataset
    templates: list[pc.Template]
    """Those that were acquired."""
    acquired: NDArray[np.bool_]

    @property
    def labels(self) -> NDArray[np.str_]:
        return self.dataset.labels[self.acquired]


def iitd(data: Path) -> Dataset:
    pairs = [(f"{a:03}-left", f"{b:03}-left") for a, b in IITD_DOUBLES]
    return load_dataset(data / "iitd-roi").merge(pairs)


def halves(dataset: Dataset) -> tuple[Dataset, Dataset]:
    """Split into the first half of the palms, which is fitted, and the second, which is not."""
    palms = list(dict.fromkeys(dataset.labels))
    first = np.isin(dataset.labels, palms[: len(palms) // 2])
    return dataset.subset(first), dataset.subset(~first)


def fitted_parts(data: Path) -> list[Dataset]:
    """Return all the real palms that anything in the matcher is fitted on."""
    others = "polyu1", "nir-roi", "hands/coep", "hands/11k"
    whole = [load_dataset(data / "tongji-roi"), iitd(data)]
    whole += [load_dataset(data / name) for name in others]
    return [halves(dataset)[0] for dataset in whole]


def encode(dataset: Dataset) -> Encoded:
    results = pc.encode_batch(dataset.paths, cropped=dataset.cropped)
    acquired = np.array([isinstance(result, pc.Template) for result in results])
    return Encoded(dataset, [t for t in results if isinstance(t, pc.Template)], acquired)
