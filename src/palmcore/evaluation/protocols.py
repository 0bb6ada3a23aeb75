"""Which images are enrolled and which are probed."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.checks import listed, rate, real_array, whole_number
from palmcore.datasets import Dataset
from palmcore.errors import InputError
from palmcore.evaluation.arguments import instance_of
from palmcore.evaluation.labels import Indices, label_array, palm_codes, positions

MOST_ENROLLED = 10**9


@dataclass(frozen=True, eq=False)
class Split:
    """Indices of the enrolled and the probed images. For all pairs, both are the same images."""

    references: Indices
    probes: Indices
    training: Indices | None = None
    """What methods learn from. By default the references."""
    development: "Split | None" = None
    """The split on which a threshold is chosen for this one."""

    def __post_init__(self) -> None:
        for name in "references", "probes", *(["training"] if self.training is not None else []):
            images = real_array(getattr(self, name), name, 1)
            if len(images) and (images.dtype.kind not in "iu" or images.min() < 0):
                raise InputError(f"{name} must be indices of images")
            object.__setattr__(self, name, images.astype(np.intp, copy=False))
        if self.development is not None:
            instance_of(self.development, "development", Split)

    @property
    def all_pairs(self) -> bool:
        """Whether one set of images is compared with itself."""
        return np.array_equal(self.references, self.probes)

    def held_apart(self) -> Indices:
        """Return the images of training and development, which may never be probed."""
        parts = [self.probes[:0] if self.training is None else self.training]
        if self.development:
            parts += [self.development.seen(), self.development.probes]
        return np.unique(np.concatenate(parts))

    def seen(self) -> Indices:
        """Return the images that are enrolled, learnt from or tuned on."""
        return np.union1d(self.references, self.held_apart())


@dataclass(frozen=True, eq=False, repr=False)
class Protocol:
    """One split of the images that carry `labels`, or several random repeats."""

    name: str
    description: str
    labels: NDArray[Any]
    splits: tuple[Split, ...]

    def __post_init__(self) -> None:
        for name in "name", "description":
            instance_of(getattr(self, name), name, str)
        object.__setattr__(self, "labels", label_array(self.labels, "labels"))
        object.__setattr__(self, "splits", tuple(listed(self.splits, "splits")))
        if not self.splits:
            raise InputError("a protocol needs a split")
        for split in self.splits:
            self._check(instance_of(split, "each split", Split))

    def _check(self, split: Split) -> None:
        if not (len(split.references) and len(split.probes)):
            missing = "probe" if len(split.references) else "enrol"
            raise InputError(f"no image is left to {missing} with {self.description}")
        seen = split.seen()
        if max(seen.max(), split.probes.max()) >= len(self.labels):
            raise InputError(f"a split names an image past the last of {len(self.labels):,}")
        if np.isin(split.probes, split.held_apart() if split.all_pairs else seen).any():
            raise InputError(
                "an image cannot be both enrolled and probed, or learnt from and probed"
            )
        if split.development:
            self._check(split.development)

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
    """Split by capture session where two are known, and otherwise use all pairs.

    Args:
        data: A dataset, or the label of each image.

    Returns:
        The protocol, to pass to `evaluate`.

    Raises:
        InputError: There are no labels, or one is missing.
    """
    return by_session(data) if _has_sessions(data) else all_pairs(data)


def all_pairs(data: Dataset | ArrayLike) -> Protocol:
    """Compare every image with every other.

    Args:
        data: A dataset, or the label of each image.

    Returns:
        The protocol, to pass to `evaluate`.

    Raises:
        InputError: There are no labels, or one is missing.
    """
    labels = _labels(data)
    everything = np.arange(len(labels))
    return Protocol("all-pairs", "all pairs of images", labels, (Split(everything, everything),))


def by_session(
    data: Dataset | ArrayLike, k: int | None = None, *, sessions: ArrayLike | None = None
) -> Protocol:
    """Enrol the first capture session, and probe the later ones.

    Args:
        data: A dataset, or the label of each image.
        k: Enrol only each palm's first `k` images of that session. By default all are enrolled.
        sessions: The capture session of each image. By default they are the dataset's.

    Returns:
        The protocol, to pass to `evaluate`.

    Raises:
        InputError: The sessions are unknown, or no image is left to enrol or to probe.
    """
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
        references = references[
            positions(labels[references]) < whole_number(k, "k", 1, MOST_ENROLLED)
        ]
        description = f"{k} per palm from {description}"
    return Protocol("session", description, labels, (Split(references, np.flatnonzero(~first)),))


def first_k(data: Dataset | ArrayLike, k: int) -> Protocol:
    """Enrol each palm's first `k` images and probe the rest.

    Args:
        data: A dataset, or the label of each image.
        k: The number of images to enrol for each palm.

    Returns:
        The protocol, to pass to `evaluate`.

    Raises:
        InputError: An argument is wrong, or no image is left to enrol or to probe.
    """
    labels = _labels(data)
    split = _split(positions(labels) < whole_number(k, "k", 1, MOST_ENROLLED))
    return Protocol(
        "first-k", f"the first {k} per palm enrolled and the rest probed", labels, (split,)
    )


def random_k(data: Dataset | ArrayLike, k: int, *, seed: int = 0, repeats: int = 10) -> Protocol:
    """Enrol `k` random images of each palm and probe the rest, `repeats` times.

    Args:
        data: A dataset, or the label of each image.
        k: The number of images to enrol for each palm.
        seed: Seeds the random draws.
        repeats: The number of draws, each of which gives one split.

    Returns:
        The protocol, to pass to `evaluate`.

    Raises:
        InputError: An argument is wrong, or no image is left to enrol or to probe.
    """
    labels, k = _labels(data), whole_number(k, "k", 1, MOST_ENROLLED)
    splits = []
    for rng in _generators(seed, repeats):
        order = rng.permutation(len(labels))
        splits.append(_split((positions(labels[order]) < k)[np.argsort(order)]))
    description = f"{k} per palm enrolled at random and the rest probed, {_draws(seed, repeats)}"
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

    Args:
        data: A dataset, or the label of each image.
        k: The number of images to enrol for each palm.
        strangers: The share of the palms that are not enrolled.
        seed: Seeds the random draws.
        repeats: The number of draws, each of which gives one split.

    Returns:
        The protocol, to pass to `evaluate`.

    Raises:
        InputError: An argument is wrong, or no image is left to enrol or to probe.
    """
    closed = by_session(data, k) if _has_sessions(data) else first_k(data, 1 if k is None else k)
    split = closed.splits[0]
    splits = []
    for left_out in _palm_draws(closed.labels, rate(strangers, "strangers"), seed, repeats):
        splits.append(Split(split.references[~left_out[split.references]], split.probes))
    role = _role(closed.labels, left_out, "left as strangers", seed, repeats)
    return Protocol("open-set", closed.description + role, closed.labels, tuple(splits))


def unseen_palms(
    data: Dataset | ArrayLike,
    k: int | None = None,
    *,
    training: float = 0.5,
    seed: int = 0,
    repeats: int = 1,
) -> Protocol:
    """Fit methods on a random share of the palms, and enrol and probe only the others.

    The split is `by_session` where the sessions are known, or else `first_k`, or with no `k`
    `all_pairs`.

    Args:
        data: A dataset, or the label of each image.
        k: The number of images to enrol for each palm.
        training: The share of the palms that methods learn from.
        seed: Seeds the random draws.
        repeats: The number of draws, each of which gives one split.

    Returns:
        The protocol, to pass to `evaluate`.

    Raises:
        InputError: An argument is wrong, or no image is left to enrol or to probe.
    """
    base, splits = _base(data, k), []
    for apart in _palm_draws(base.labels, rate(training, "training"), seed, repeats):
        splits.append(replace(_among(base.splits[0], ~apart), training=np.flatnonzero(apart)))
    role = _role(base.labels, apart, "kept for training", seed, repeats)
    return Protocol("unseen-palms", base.description + role, base.labels, tuple(splits))


def dev_test(
    data: Dataset | ArrayLike,
    k: int | None = None,
    *,
    development: float = 0.5,
    seed: int = 0,
    repeats: int = 1,
) -> Protocol:
    """Choose the threshold of the EER on a random share of the palms, and test it on the others.

    Each share is split as in `unseen_palms`. The results gain the half total error rate, `hter`.

    Args:
        data: A dataset, or the label of each image.
        k: The number of images to enrol for each palm.
        development: The share of the palms on which the threshold is chosen.
        seed: Seeds the random draws.
        repeats: The number of draws, each of which gives one split.

    Returns:
        The protocol, to pass to `evaluate`.

    Raises:
        InputError: An argument is wrong, or no image is left to enrol or to probe.
    """
    base, splits = _base(data, k), []
    for apart in _palm_draws(base.labels, rate(development, "development"), seed, repeats):
        test, tuning = (_among(base.splits[0], chosen) for chosen in (~apart, apart))
        splits.append(replace(test, development=tuning))
    role = _role(base.labels, apart, "kept to choose the threshold", seed, repeats)
    return Protocol("dev-test", base.description + role, base.labels, tuple(splits))


def _base(data: Dataset | ArrayLike, k: int | None) -> Protocol:
    if _has_sessions(data):
        return by_session(data, k)
    return all_pairs(data) if k is None else first_k(data, k)


def _among(split: Split, chosen: NDArray[np.bool_]) -> Split:
    return Split(split.references[chosen[split.references]], split.probes[chosen[split.probes]])


def _palm_draws(
    labels: NDArray[Any], share: float, seed: int, repeats: int
) -> Iterator[NDArray[np.bool_]]:
    """Yield, for each repeat, which images belong to a random share of the palms."""
    palms, codes = palm_codes(labels)
    for rng in _generators(seed, repeats):
        yield rng.permutation(len(palms))[codes] < max(1, round(share * len(palms)))


def _role(
    labels: NDArray[Any], drawn: NDArray[np.bool_], role: str, seed: int, repeats: int
) -> str:
    count, palms = len(np.unique(labels[drawn])), len(np.unique(labels))
    return f", with {count} of {palms} palms {role}, {_draws(seed, repeats)}"


def _labels(data: Dataset | ArrayLike) -> NDArray[Any]:
    return label_array(data.labels if isinstance(data, Dataset) else data, "labels")


def _has_sessions(data: Dataset | ArrayLike) -> bool:
    return isinstance(data, Dataset) and data.sessions is not None and len(set(data.sessions)) > 1


def _split(enrolled: NDArray[np.bool_]) -> Split:
    return Split(np.flatnonzero(enrolled), np.flatnonzero(~enrolled))


def _generators(seed: int, repeats: int) -> list[np.random.Generator]:
    rng = np.random.default_rng(whole_number(seed, "seed", 0, 2**128))
    return rng.spawn(whole_number(repeats, "repeats", 1, 10_000))


def _draws(seed: int, repeats: int) -> str:
    return f"seed {seed}" if repeats == 1 else f"{repeats} repeats from seed {seed}"
