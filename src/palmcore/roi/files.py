"""Crop image files into a folder."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from PIL import Image

from palmcore.errors import InputError, NotFoundError, PalmcoreError
from palmcore.images import image_files
from palmcore.roi.extraction import crop_hand, find_hand, read_for
from palmcore.roi.geometry import Geometry
from palmcore.roi.hand import Finder
from palmcore.roi.overlay import draw_overlay
from palmcore.roi.record import Roi


def plan_crops(paths: Sequence[Path], out: Path) -> list[tuple[Path, Path]]:
    """Pair each image with its own PNG under `out`, keeping the layout of their folders."""
    images = dict.fromkeys(image for path in paths for image in _inputs(path, out))
    if not images:
        raise NotFoundError(f"no images in {', '.join(map(str, paths))}")
    root = os.path.commonpath([_absolute(p if p.is_dir() else p.parent) for p in paths])
    sources = {os.path.realpath(image) for image in images}
    taken: set[str] = set()
    plan = []
    for image in images:
        crop = (out / _absolute(image).relative_to(root)).with_suffix(".png")
        while str(crop).casefold() in taken:
            crop = crop.with_stem(f"{crop.stem}-{image.suffix[1:]}")
        for written in (crop, overlay_path(crop)):
            if os.path.realpath(written) in sources:
                raise InputError(f"{written} is an input: choose another output folder")
            taken.add(str(written).casefold())
        plan.append((image, crop))
    return plan


def overlay_path(crop: Path) -> Path:
    return crop.with_suffix(".overlay.png")


def crop_file(source: Path, crop: Path, rule: Geometry, finder: Finder, overlay: bool) -> Roi:
    picture = read_for(source, rule)
    hand = find_hand(picture, finder)
    if overlay:  # First, so that it can explain a refusal.
        _save(draw_overlay(picture, hand, rule.place(hand)[1]), overlay_path(crop))
    roi = crop_hand(source, picture, hand, rule)
    _save(Image.fromarray(roi.image), crop)
    return roi


def _inputs(path: Path, out: Path) -> Iterator[Path]:
    """Leave out an earlier run's crops, where `out` lies inside the folder."""
    results, folder = out.resolve(), path.resolve()
    inside = results != folder and results.is_relative_to(folder)
    for image in image_files([path]):
        if not (inside and image.resolve().is_relative_to(results)):
            yield image


def _absolute(path: Path) -> Path:
    return Path(os.path.normpath(path.absolute()))


def _save(image: Image.Image, path: Path) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path, compress_level=1)
    except OSError as error:
        raise PalmcoreError(f"cannot write {path}: {error.strerror or error}") from None
