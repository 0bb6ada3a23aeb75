"""`load_dataset`: recognise a layout, and tell crops from whole hands."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from palmcore.checks import excerpt, flag, path_text, shown
from palmcore.datasets.databases import read_database
from palmcore.datasets.dataset import Dataset, DatasetError
from palmcore.datasets.folders import read_palm_folders
from palmcore.datasets.manifests import find_manifests, read_manifests
from palmcore.datasets.names import Listing
from palmcore.errors import CaptureError, InputTypeError, NotFoundError, TooLargeError
from palmcore.images import find_images, image_size
from palmcore.roi import extract_roi

LARGEST_SURE_CROP = 200  # pixels; a whole hand this small has no usable print
WIDEST_CROP = 1.2


def load_dataset(
    path: str | os.PathLike[str],
    *more: str | os.PathLike[str],
    cropped: bool | None = None,
    part: str | None = None,
    label_column: str | None = None,
) -> Dataset:
    """List the labelled images in a folder, a CSV manifest, or `path label` lists.

    Args:
        path: The folder, manifest or list.
        more: Further manifests or lists. Each file is then one capture session.
        cropped: Whether the images are palm crops. By default a few are looked at.
        part: The version to load from a database that holds each capture more than once, such as
            "NIR" or "whole hands".
        label_column: The heading of the manifest's column that says whose palm each image is.

    Returns:
        The images' paths, labels and capture sessions.

    Raises:
        NotFoundError: A path does not exist, or none of a manifest's images does.
        DatasetError: The labels cannot be read, or could be read in more than one way.
    """
    sources = [_existing(source) for source in (path, *more)]
    for name, value in ("part", part), ("label_column", label_column):
        if not isinstance(value, str | None):
            raise InputTypeError(f"{name} must be text, not {shown(value)}")
    cropped = None if cropped is None else flag(cropped, "cropped")
    root = sources[0]
    if more and any(source.is_dir() for source in sources):
        raise DatasetError("give one folder, or one manifest or list for each capture session")
    try:
        if manifests := find_manifests(root, label_column) if root.is_dir() else sources:
            listing = read_manifests(manifests, label_column)
        elif label_column is None:
            listing = _read_folder(root, part, cropped)
        else:
            raise DatasetError(f"{root} holds no manifest with the column {shown(label_column)}")
    except NotFoundError:
        raise
    except OSError as error:
        raise DatasetError(f"{error.filename or root} cannot be read: {error.strerror}") from None
    names, labels, sessions = zip(*listing.entries, strict=True)
    paths = tuple(map(Path, names)) if manifests else _under(root, names)
    return Dataset(
        root,
        listing.layout,
        paths,
        np.array(labels),
        None if None in sessions else np.array(sessions, np.int64),
        _are_crops(paths) if cropped is None else cropped,
        listing.notes,
    )


def _existing(source: str | os.PathLike[str]) -> Path:
    # Unlike those of Path, these calls take any text: too long, or with an unknown user's "~".
    name = os.path.expanduser(path_text(source, "a dataset"))  # noqa: PTH111
    if not os.path.exists(name):  # noqa: PTH110
        raise NotFoundError(f"{excerpt(name) or 'an empty path'} does not exist")
    return Path(name)


def _read_folder(root: Path, part: str | None, cropped: bool | None) -> Listing:
    if not (images := find_images(root)):
        raise DatasetError(f"{root} holds no images")
    listing = read_database(root.resolve().name, images, part, cropped) or read_palm_folders(images)
    if not listing.entries:
        raise DatasetError(
            f"the names in {root}, such as {images[0]}, do not say whose palm each image is: "
            "put each palm in a folder of its own, or add a manifest.csv with path and label"
        )
    return listing


def _under(root: Path, names: Sequence[str]) -> tuple[Path, ...]:
    folder = cache(root.joinpath)  # parsing paths is most of the time that loading takes
    return tuple(folder(above) / name for above, _, name in (n.rpartition("/") for n in names))


def _are_crops(paths: Sequence[Path]) -> bool:
    votes = []
    for path in paths[:: len(paths) // 5 + 1]:
        # Whoever reads an unreadable image later reports it.
        with suppress(OSError, ValueError):
            votes.append(_is_crop(path))
    return 2 * sum(votes) > len(votes)


def _is_crop(path: Path) -> bool:
    try:
        short, long = sorted(image_size(path))
    except TooLargeError:
        return False
    if long <= LARGEST_SURE_CROP or long > WIDEST_CROP * short:
        return long <= LARGEST_SURE_CROP
    try:
        extract_roi(path)
    except CaptureError as error:
        return error.reason == "no_hand"
    return False
