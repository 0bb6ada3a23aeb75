"""The comparisons that a method found hardest, with their crops."""

import io
from base64 import b64encode
from typing import NamedTuple

import numpy as np
from PIL import Image

from palmcore.errors import PalmcoreError
from palmcore.evaluation.method_result import Result
from palmcore.evaluation.result_set import ResultSet
from palmcore.roi import Cropper

SHOWN = 4


class Side(NamedTuple):
    name: str
    palm: str
    picture: str | None


class Shown(NamedTuple):
    score: float
    sides: tuple[Side, Side]


def hardest_pairs(evaluation: ResultSet, result: Result) -> dict[str, list[Shown]]:
    scores = result.scores[0]
    rows, columns = evaluation.image_indices(result)

    def side(image: int, palm: object, name: str = "") -> Side:
        picture = _picture(evaluation, result.geometry, image)
        return Side(name or evaluation.image_name(image), str(palm), picture)

    def show(row: int, column: int, score: float) -> Shown:
        probe, palm = side(rows[row], scores.probe_labels[row]), scores.reference_labels[column]
        if columns:
            return Shown(score, (probe, side(columns[column], palm)))
        assert evaluation.protocol is not None
        enrolled = evaluation.protocol.splits[0].references
        examples = enrolled[
            (evaluation.protocol.labels[enrolled] == palm) & (enrolled != rows[row])
        ]
        name = "one of its enrolled images"
        return Shown(score, (probe, side(int(np.append(examples, rows[row])[0]), palm, name)))

    return {
        title: [show(*pair) for pair in scores.hardest(SHOWN, genuine=genuine)]
        for title, genuine in [("Lowest genuine scores", True), ("Highest impostor scores", False)]
    }


def _picture(evaluation: ResultSet, geometry: str | None, image: int) -> str | None:
    if (dataset := evaluation.dataset) is None:
        return None
    try:
        cropper = Cropper(dataset.cropped, evaluation.finder, geometry or "palm")
        crop = cropper(dataset.paths[image]).image
    except PalmcoreError:
        return None
    file = io.BytesIO()
    Image.fromarray(crop).save(file, "PNG")
    return "data:image/png;base64," + b64encode(file.getvalue()).decode()
