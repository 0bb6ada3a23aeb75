"""Which images are enrolled and which are probed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.checks import rate, whole_number
from palmcore.datasets import Dataset
from palmcore.errors import InputError
from palmcore.evaluation.labels import Indices, label_array, palm_codes, positions


@dataclass(frozen=True, eq=False)
class Split:
    """Indices of the enrolled and the probed images. For all pairs, both are every image."""

    references: Indices
    probes: Indices

    @property
    def all_pairs(self) -> bool:
        return np.array_equal(self.references, self.probes)


@dataclass(frozen=True, eq=False, repr=False)
class Protocol:
    """One split of the images that carry `labels`, or several random repeats."""

    name: str
    description: str
    labels: NDArray[Any]
    splits: tuple[Split, ...]

    def __post_init__(self) -> None:
        for split in self.splits:
            if not (len(split.references) and len(split.probes)):
                missing = "probe" if len(split.references) else "enrol"
                raise InputError(f"no image is left to {missing} with {self.description}")
            if not split.all_pairs and len(np.intersect1d(split.references, split.probes)):
                raise InputError("an image cannot be both enrolled and probed")

    def __repr__(self) -> str:
        return f"<Protocol {self.description}>"

    def describe(self) -> dict[str, Any]:
        """Return the protocol and the sizes of its first split, as plain values."""
        return {
            "name": self.name,
            "description": self.description,
            "repeats": len(self.splits),
            "references": len(self.splits[0].references),
            "probes": len(self.splits[0].probes),
        }


def default_protocol(data: Dataset | ArrayLike) -> Protocol:
    """Split by capture session where two are known, and otherwise use all pairs."""
    return by_session(data) if _has_sessions(data) else all_pairs(data)


def all_pairs(data: Dataset | ArrayLike) -> Protocol:
    """Compare every image with every other. `data` is a dataset or its labels."""
    labels = _labels(data)
    everything = np.arange(len(labels))
    return Protocol("all-pairs", "all pairs of images", labels, (Split(everything, everything),))


def by_session(
    data: Dataset | ArrayLike, k: int | None = None, *, sessions: ArrayLike | None = None
) -> Protocol:
    """Enrol the first capture session, or each palm's first `k` of it, and probe the later ones."""
    labels = _labels(data)
    if sessions is None and isinstance(data, Dataset):
        sessions = data.sessions
    if sessions is None:
        raise InputError("the capture sessions are unknown: choose another protocol")
    visits = label_array(sessions, "sessions", len(labels))
    first = visits == np.unique(visits)[0]
    references = np.flatnonzero(first)
    description = "the first capture session enrolled and the rest probed"
    if k is not None:
        references = references[positions(labels[references]) < whole_number(k, "k")]
        description = f"{k} a palm from {description}"
    return Protocol("session", description, labels, (Split(references, np.flatnonzero(~first)),))


def first_k(data: Dataset | ArrayLike, k: int) -> Protocol:
    """Enrol each palm's first `k` images and probe the rest."""
    labels = _labels(data)
    split = _split(positions(labels) < whole_number(k, "k"))
    return Protocol(
        "first-k", f"the first {k} a palm enrolled and the rest probed", labels, (split,)
    )


def random_k(data: Dataset | ArrayLike, k: int, *, seed: int = 0, repeats: int = 10) -> Protocol:
    """Enrol `k` random images of each palm and probe the rest, `repeats` times."""
    labels, k = _labels(data), whole_number(k, "k")
    splits = []
    for rng in _generators(seed, repeats):
        order = rng.permutation(len(labels))
        splits.append(_split((positions(labels[order]) < k)[np.argsort(order)]))
    description = f"{k} a palm enrolled at random and the rest probed, {_draws(seed, repeats)}"
    return Protocol("random-k", description, labels, tuple(splits))


def open_set(
    data: Dataset | ArrayLike,
    k: int | None = None,
    *,
    strangers: float = 0.5,
    seed: int = 0,
    repeats: int = 1,
) -> Protocol:
    """Leave a random share of the palms unenrolled, so that their probes come from strangers.

    The split is `by_session` where the sessions are known, and otherwise `first_k` (1 by default).
    """
    closed = by_session(data, k) if _has_sessions(data) else first_k(data, 1 if k is None else k)
    palms, codes = palm_codes(closed.labels)
    count = max(1, round(rate(strangers, "strangers") * len(palms)))
    references, probes = closed.splits[0].references, closed.splits[0].probes
    splits = tuple(
        Split(references[rng.permutation(len(palms))[codes[references]] >= count], probes)
        for rng in _generators(seed, repeats)
    )
    description = (
        f"{closed.description}, with {count} of {len(palms)} palms left as strangers, "
        f"{_draws(seed, repeats)}"
    )
    return Protocol("open-set", description, closed.labels, splits)


def _labels(data: Dataset | ArrayLike) -> NDArray[Any]:
    return label_array(data.labels if isinstance(data, Dataset) else data, "labels")


def _has_sessions(data: Dataset | ArrayLike) -> bool:
    return isinstance(data, Dataset) and data.sessions is not None and len(set(data.sessions)) > 1


def _split(enrolled: NDArray[np.bool_]) -> Split:
    return Split(np.flatnonzero(enrolled), np.flatnonzero(~enrolled))


def _generators(seed: int, repeats: int) -> list[np.random.Generator]:
    rng = np.random.default_rng(whole_number(seed, "seed", 0))
    return rng.spawn(whole_number(repeats, "repeats", 1, 10_000))


def _draws(seed: int, repeats: int) -> str:
    return f"seed {seed}" if repeats == 1 else f"{repeats} repeats from seed {seed}"
