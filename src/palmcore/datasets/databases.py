"""The layouts of public databases, recognised from their file names."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from palmcore.checks import shown
from palmcore.datasets.dataset import DatasetError
from palmcore.datasets.names import HANDS, Entry, Listing, natural_key


class Shot(NamedTuple):
    """One capture. A database may hold it in several parts: bands, or whole and cropped."""

    palm: str
    session: int | None
    sample: tuple[int, ...]
    part: str = ""


class Layout(NamedTuple):
    name: str
    pattern: str  # matches the end of "/folder/relative path", less the extension
    read: Callable[..., Shot]  # takes the pattern's groups


@lru_cache(maxsize=64)
def _number(digits: str | int, width: int) -> str:
    return f"{int(digits):0{width}}"


def _polyu1(palm: str, sample: str) -> Shot:
    return Shot(_number(palm, 2), 1 if int(sample) <= 3 else 2, (int(sample),))


def _polyu2(*groups: str) -> Shot:
    palm, visit, sample = groups[:3] if groups[0] else (groups[4], groups[3], groups[5])
    return Shot(_number(palm, 3), 1 if visit in "Ff" else 2, (int(sample),))


def _multispectral(band: str, palm: str, session: str, sample: str) -> Shot:
    return Shot(_number(palm, 4), int(session), (int(sample),), band)


def _tongji(folder: str, session: str, number: str, whole: str) -> Shot:
    part = folder.partition("/")[2] + ("whole hands" if whole else "crops")
    index = int(number)
    return Shot(_number((index + 9) // 10, 3), int(session) if session else None, (index,), part)


def _iitd(side: str, whole: str, subject: str, sample: str) -> Shot:
    part = "whole hands" if whole else "crops"
    return Shot(f"{_number(subject, 3)}-{side.lower()}", None, (int(sample),), part)


def _casia(subject: str, side: str, sample: str) -> Shot:
    return Shot(f"{_number(subject, 4)}-{HANDS[side.lower()]}", None, (int(sample),))


def _casia_bands(subject: str, side: str, band: str, sample: str) -> Shot:
    session = 1 if int(sample) <= 3 else 2
    return _casia(subject, side, sample)._replace(session=session, part=band.upper())


def _mpd(subject: str, session: str, device: str, side: str, sample: str) -> Shot:
    palm = f"{_number(subject, 3)}-{HANDS[side.lower()]}"
    return Shot(palm, int(session), (ord(device.lower()), int(sample)))


def _numbered(palm: str, sample: str) -> Shot:
    return Shot(_number(palm, 3), None, (int(sample),))


# Names that anyone might choose count only directly in the folder given, or in a folder so named.
TOP = r"^(?:/[^/]*)?"
END = r"\.\w+$"
TIFF = r"\.(?:(tiff?)|\w+)$"
BAND = r"(?:[3-9]|1\d)\d\d(?:nm)?|wht|white|blue|green|red|n?ir"  # a wavelength, or its name
LAYOUTS = [
    Layout("PolyU-I", rf"/PolyU_(\d+)_(\d+){END}", _polyu1),
    Layout("PolyU-II", rf"/(?:PolyU_(\d+)_([FS])_(\d+)|P_([FS])_(\d+)_(\d+)){END}", _polyu2),
    Layout(
        "PolyU multispectral",
        rf"/((?:blue|green|red|nir)(?=/\d+/[12]_\d+\.)|[^/]*(?=/\d+/[12]_\d+_s))"
        rf"/(\d+)/([12])_(\d+)(?:_s)?{END}",
        _multispectral,
    ),
    Layout("Tongji", rf"{TOP}/()session[ _]?(\d)/(\d+){TIFF}", _tongji),
    Layout("Tongji", rf"^/((?:[^/]*/)*)session[ _]?(\d)/(\d{{5}}){TIFF}", _tongji),
    Layout("Tongji", r"^/[^/]*/()()(\d{5})\.(?:(tiff?)|bmp)$", _tongji),
    Layout(
        "IITD",
        rf"(?:{TOP}|/segmented|(?=/\w+ +hand/))/(left|right)([ _]*hand)?/(\d+)_(\d+){END}",
        _iitd,
    ),
    Layout("CASIA", rf"/(\d+)_[mf]_([lr])_(\d+){END}", _casia),
    Layout("CASIA multispectral", rf"/(\d+)_([lr])_({BAND})_(\d+){END}", _casia_bands),
    Layout("MPD", rf"/(\d+)_(\d)_([a-z])_([lr])_(\d+){END}", _mpd),
    Layout("palm_sample names", rf"^/[^/]*/(\d{{1,5}})_(\d{{1,3}}){END}", _numbered),
]


def read_database(
    folder: str, images: Sequence[str], part: str | None, cropped: bool | None
) -> Listing | None:
    """Label `images` by the layout that most of their names follow, if there is one."""
    some = [f"/{folder}/{image}" for image in images[:: len(images) // 32 + 1]]
    finders = [re.compile(layout.pattern, re.IGNORECASE | re.ASCII).search for layout in LAYOUTS]
    votes = [sum(find(name) is not None for name in some) for find in finders]
    if 2 * max(votes) < len(some):
        return None
    best = votes.index(max(votes))
    layout, find = LAYOUTS[best], finders[best]

    parts: dict[str, list[tuple[Shot, str]]] = defaultdict(list)
    for image in images:
        if match := find(f"/{folder}/{image}"):
            shot = layout.read(*match.groups())
            parts[shot.part].append((shot, image))
    names = sorted(parts, key=natural_key)
    chosen = _choose_part(names, part, cropped)
    others = ", ".join(repr(name) for name in names if name != chosen)
    notes = [f"loaded the part {chosen!r}; `part` chooses {others}"] if others else []
    if strays := len(images) - sum(map(len, parts.values())):
        example = next(image for image in images if not find(f"/{folder}/{image}"))
        notes.append(f"left out {strays} not named as in {layout.name}, such as {example}")
    return Listing(layout.name, _in_order(parts[chosen]), tuple(notes))


def _choose_part(names: list[str], part: str | None, cropped: bool | None) -> str:
    if part is None:
        wanted = "whole hands" if cropped is False else "crops"
        return next((name for name in names if name.endswith(wanted)), names[0])
    for name in names:
        if name.casefold() == part.casefold():
            return name
    raise DatasetError(
        f"there is no part {shown(part)}; the parts are {', '.join(names) or 'none'}"
    )


def _in_order(shots: list[tuple[Shot, str]]) -> list[Entry]:
    keys = {palm: natural_key(palm) for palm in {shot.palm for shot, _ in shots}}
    seen: dict[Shot, str] = {}
    for shot, image in shots:
        # A copy of a capture would match its original and flatter every result.
        if seen.setdefault(shot, image) != image:
            raise DatasetError(
                f"{seen[shot]} and {image} name the same capture: "
                "load a folder that holds only one of them"
            )
    ordered = sorted(seen, key=lambda shot: (keys[shot.palm], shot.session, shot.sample))
    return [Entry(seen[shot], shot.palm, shot.session) for shot in ordered]
