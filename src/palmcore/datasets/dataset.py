"""Images on disk with the palm and capture session of each."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from palmcore.checks import listed, shown
from palmcore.errors import InputError
from palmcore.plurals import counted


class DatasetError(InputError):
    """A folder, manifest or list cannot be read as labelled palms."""


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """`paths`, `labels` and `sessions` have one entry per image. A label names one palm."""

    root: Path
    layout: str
    paths: tuple[Path, ...]
    labels: NDArray[np.str_]
    sessions: NDArray[np.int64] | None
    cropped: bool
    notes: tuple[str, ...] = ()  # what was left out, and why

    def __len__(self) -> int:
        return len(self.paths)

    def __repr__(self) -> str:
        return f"<Dataset {self}>"

    def __str__(self) -> str:
        found = self.describe()
        sessions = found["sessions"]
        return ", ".join(
            [
                f"{self.layout}: {counted(len(self), 'crop' if self.cropped else 'whole hand')}",
                counted(found["palms"], "palm"),
                counted(sessions, "capture session") if sessions else "capture sessions unknown",
            ]
        )

    @property
    def palms(self) -> list[str]:
        """The distinct labels, in order."""
        return list(dict.fromkeys(self.labels.tolist()))

    def describe(self) -> dict[str, Any]:
        """Return what was found, as plain values."""
        return {
            "path": str(self.root),
            "layout": self.layout,
            "images": len(self),
            "palms": len(self.palms),
            "sessions": None if self.sessions is None else len(set(self.sessions.tolist())),
            "cropped": self.cropped,
            "notes": list(self.notes),
        }

    def subset(self, images: ArrayLike | slice) -> Self:
        """Return the images chosen by indices, a boolean mask or a slice."""
        try:
            chosen = np.arange(len(self))[images if isinstance(images, slice) else np.ravel(images)]
        except (IndexError, TypeError, ValueError, OverflowError, RuntimeError) as error:
            raise InputError(f"those images cannot be chosen: {error}") from None
        return replace(
            self,
            paths=tuple(self.paths[index] for index in chosen.tolist()),
            labels=self.labels[chosen],
            sessions=None if self.sessions is None else self.sessions[chosen],
        )

    def merge(self, groups: Iterable[Iterable[str]]) -> Self:
        """Return the dataset with each group of labels made one palm, under its first label."""
        merged = {palm: palm for palm in self.palms}
        for group in listed(groups, "the groups to merge"):
            names = [group] if isinstance(group, str) else listed(group, "a group to merge")
            if len(names) < 2:
                raise InputError(f"a group to merge holds two labels or more, not {shown(group)}")
            for name in names:
                if not isinstance(name, str) or name not in merged:
                    like = shown(next(iter(merged), ""))
                    raise InputError(f"no palm is labelled {shown(name)}; labels look like {like}")
            kept, joined = merged[names[0]], {merged[name] for name in names}
            merged = {old: kept if new in joined else new for old, new in merged.items()}
        return replace(self, labels=np.array([merged[label] for label in self.labels.tolist()]))
