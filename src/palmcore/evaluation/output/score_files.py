"""Every score as a file."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from palmcore.errors import InputError
from palmcore.evaluation.error_rates import FAILED
from palmcore.evaluation.output.paths import (
    SCORE_FORMATS,
    FilePath,
    as_text,
    output_path,
    text_file,
    writing,
)
from palmcore.evaluation.result_set import ResultSet
from palmcore.evaluation.score_matrix import Scores

LINES_PER_STEP = 2**16


def save_scores(evaluation: ResultSet, path: FilePath) -> None:
    file = output_path(path, SCORE_FORMATS)
    if file.suffix.lower() != ".txt" and not all(result.scored for result in evaluation.results):
        raise InputError("scores that came as bare lists can be saved only as .txt")
    savers = {".npz": _save_npz, ".json": _save_json, ".csv": _save_csv, ".txt": _save_list}
    savers[file.suffix.lower()](evaluation, file)


def _save_npz(evaluation: ResultSet, file: Path) -> None:
    arrays: dict[str, Any] = {}
    for scores, about in _matrices(evaluation):
        # A name in a ZIP file ends at its first null character.
        prefix = "{}/{}/".format(about.pop("method").replace("\0", "\\0"), about.pop("repeat"))
        about["scores"] = -scores.matrix.astype(scores.dtype) if scores.distances else scores.matrix
        arrays |= {prefix + name: values for name, values in about.items()}
    with writing(file), file.open("wb") as archive:
        np.savez(archive, **arrays)


def _save_json(evaluation: ResultSet, file: Path) -> None:
    with text_file(file) as text:
        for index, (scores, about) in enumerate(_matrices(evaluation)):
            text.write(("," if index else "[") + json.dumps(about, default=str)[:-1])
            text.write(', "scores": [')
            _write_json_rows(text, scores)
            text.write("]}")
        text.write("]\n")


def _save_csv(evaluation: ResultSet, file: Path) -> None:
    copies = evaluation.identical_files
    with text_file(file) as sheet:
        sheet.write("method,repeat,probe,probe_palm,reference,reference_palm,genuine,score")
        sheet.write(",identical_files\n" if copies else "\n")
        for scores, about in _matrices(evaluation):
            _write_csv_rows(sheet, scores, about, f",{copies}\n" if copies else "\n")


def _save_list(evaluation: ResultSet, file: Path) -> None:
    """Write CompNet's form: a distance, then 1 for a genuine pair and -1 for an impostor."""
    first, *others = evaluation.results
    if others or len(first.scored) > 1 or not (rates := first.rates()):
        raise InputError("a .txt file holds the scores of all pairs, for one method and one repeat")
    with text_file(file) as text:
        for scores, label in (rates.genuine, 1), (rates.impostor, -1):
            for start in range(0, len(scores), LINES_PER_STEP):
                distances = (0 - scores[start : start + LINES_PER_STEP]).tolist()
                text.write("".join(f"{distance!r} {label}\n" for distance in distances))


def _matrices(evaluation: ResultSet) -> Iterator[tuple[Scores, dict[str, Any]]]:
    for result in evaluation.results:
        for repeat, scores in enumerate(result.scores):
            rows, columns = evaluation.image_indices(result, repeat)
            palms = scores.reference_labels.tolist()
            names = map(evaluation.image_name, columns) if columns else [""] * len(palms)
            yield (
                scores,
                {
                    "method": result.method,
                    "repeat": repeat + 1,
                    "identical_files": result.identical_files,
                    "probes": list(map(evaluation.image_name, rows)),
                    "probe_palms": scores.probe_labels.tolist(),
                    "references": list(names),
                    "reference_palms": palms,
                },
            )


def _write_json_rows(text: IO[str], scores: Scores) -> None:
    rows = (row for block in scores.blocks() for row in block.values)
    for index, row in enumerate(rows):
        numbers = ",".join([_number_format(scores)] * len(row)) % tuple(row.tolist())
        text.write(f"{',' if index else ''}\n[{numbers.replace('-inf', 'null')}]")


def _write_csv_rows(sheet: IO[str], scores: Scores, about: dict[str, Any], end: str) -> None:
    """Quote each name once: through csv.writer, millions of rows take several times longer."""
    probes, references = (
        [f"{_quoted(name)},{_quoted(palm)}" for name, palm in zip(*columns, strict=True)]
        for columns in [
            (about["probes"], about["probe_palms"]),
            (about["references"], about["reference_palms"]),
        ]
    )
    number = _number_format(scores)
    for block in scores.blocks():
        for probe, values, genuine, impostor in zip(*block, strict=True):
            start = f"{_quoted(about['method'])},{about['repeat']},{probes[probe]}"
            chosen = np.flatnonzero(genuine | impostor)
            cells = zip(
                *(c.tolist() for c in (chosen, genuine[chosen] + 0, values[chosen])), strict=True
            )
            lines = (
                f"{start},{references[column]},{same},"
                f"{number % score if score > FAILED else ''}{end}"
                for column, same, score in cells
            )
            sheet.write("".join(lines))


def _number_format(scores: Scores) -> str:
    return "%.9g" if scores.dtype == np.float32 else "%r"


def _quoted(value: object) -> str:
    return '"{}"'.format(as_text(value).replace('"', '""'))
