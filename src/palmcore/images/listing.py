"""Which files are images, and finding them in a folder."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from palmcore.checks import excerpt, listed, path_text
from palmcore.errors import ImageError, NotFoundError

IMAGE_SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".heic", ".heif", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".pgm", ".png", ".pnm", ".ppm", ".tga", ".tif", ".tiff", ".webp"),
)
SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}


def is_image(name: str) -> bool:
    """Judge a file by its name."""
    return path_text(name, "an image").lower().endswith(IMAGE_SUFFIXES)


def find_images(root: Path) -> list[str]:
    """Return the images under `root` as relative paths, leaving out hidden and system files."""
    name = path_text(root, "a folder")
    try:
        return sorted(_walk(Path(name)))
    except FileNotFoundError:
        raise NotFoundError(f"{excerpt(name)} does not exist") from None
    except (OSError, ValueError) as error:
        place, cause = getattr(error, "filename", name), getattr(error, "strerror", error)
        raise ImageError(f"{excerpt(str(place))} cannot be listed: {cause}") from None


def _walk(root: Path) -> Iterator[str]:
    pending = [("", frozenset([root.resolve()]))]
    while pending:
        folder, above = pending.pop()
        with os.scandir(root / folder) as children:
            for child in children:
                if child.name.startswith(".") or child.name in SYSTEM_FOLDERS:
                    continue
                if not child.is_dir():
                    if child.name.lower().endswith(IMAGE_SUFFIXES):
                        yield folder + child.name
                elif not child.is_symlink():
                    pending.append((f"{folder}{child.name}/", above))
                elif (target := Path(child).resolve()) not in above:  # a link may lead in a circle
                    real = (root / folder).resolve()
                    if not real.is_relative_to(target):
                        pending.append((f"{folder}{child.name}/", above | {target}))


def image_files(places: Iterable[Path]) -> Iterator[Path]:
    """Yield each file, and for each folder the images under it. It must hold some."""
    for given in listed(places, "the files and folders"):
        place = Path(path_text(given, "a file or folder"))
        if not os.path.isdir(place):  # noqa: PTH112  It never raises.
            yield place
        elif images := find_images(place):
            yield from (place / image for image in images)
        else:
            raise NotFoundError(f"no images in {place}")
