"""Pairs of duplicates as one HTML page, for a person to decide. It runs no script."""

import io
import json
import os
from base64 import b64encode
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image, ImageOps

from palmcore.defaults import FMR
from palmcore.errors import PalmcoreError
from palmcore.gallery.probes import Probe, score, with_mirrors
from palmcore.gallery.records import Record, TemplateRecord
from palmcore.gallery.storage.files import drafting
from palmcore.images import read_image
from palmcore.matching import Calibration, compare, threshold_for
from palmcore.matching.encoding import crop_and_encode
from palmcore.matching.explanation import explain
from palmcore.roi import Cropper, Roi
from palmcore.roi.geometry import GIVEN

PHOTO_SIDE = 480


class Side(NamedTuple):
    """One identity of a pair, and the template of it that matched best."""

    record: Record
    best: TemplateRecord
    photo: str | None = None
    crop: Roi | None = None
    remark: str = ""


class Pair(NamedTuple):
    score: float
    mirrored: bool
    sides: tuple[Side, Side]
    crops: str | None


def write_review(
    pairs: Iterable[tuple[Record, Record]], calibration: Calibration, title: str, path: Path
) -> None:
    pages = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined
    )
    pages.filters["text"] = _text
    shown: Iterator[Pair] = (_pair(first, second, calibration) for first, second in pairs)
    with drafting(path) as draft, draft.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(pages.get_template("page.html").generate(title=title, pairs=shown))


def _pair(first: Record, second: Record, calibration: Calibration) -> Pair:
    probes = with_mirrors([Probe(each.template) for each in first.templates])
    scores = score(probes, [each.template for each in second.templates], calibration)
    row, column = divmod(int(scores.argmax()), scores.shape[1])
    mirrored, row = divmod(row, len(first.templates))
    a, b = _side(first, first.templates[row]), _side(second, second.templates[column])
    crops = None
    if a.crop and b.crop:
        turned = replace(b.crop, image=b.crop.image[:, ::-1], mask=b.crop.mask[:, ::-1])
        crops = _embedded(explain(a.crop, turned if mirrored else b.crop))
    return Pair(float(scores.max()), bool(mirrored), (a, b), crops)


def _side(record: Record, best: TemplateRecord) -> Side:
    if best.source is None:
        return Side(record, best, remark="It was not enrolled from a file.")
    if not os.path.isfile(best.source):  # noqa: PTH113
        return Side(record, best, remark="The photo is no longer there.")
    geometry = best.template.geometry
    try:
        crop, template = crop_and_encode(
            best.source, Cropper(geometry == GIVEN).suited_to(geometry)
        )
        # Another person's picture may have been saved under the same name since.
        if compare(template, best.template) < threshold_for(FMR):
            return Side(record, best, remark="The file no longer shows the enrolled palm.")
        photo = Image.fromarray(np.ascontiguousarray(read_image(best.source, PHOTO_SIDE).pixels))
    except PalmcoreError as error:
        return Side(record, best, remark=f"The photo cannot be shown: {error}")
    return Side(record, best, _embedded(ImageOps.contain(photo, (PHOTO_SIDE, PHOTO_SIDE))), crop)


def _embedded(picture: Image.Image) -> str:
    picture.convert("RGB").save(file := io.BytesIO(), "JPEG", quality=85)
    return "data:image/jpeg;base64," + b64encode(file.getvalue()).decode()


def _text(value: object) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
