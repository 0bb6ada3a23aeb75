"""Results and scores as files."""

import csv
import json
import os
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from palmcore.errors import InputError, NotFoundError
from palmcore.evaluation.rates import FAILED
from palmcore.evaluation.results import Evaluation
from palmcore.evaluation.scores import Scores

RESULT_FORMATS = (".json", ".csv")
SCORE_FORMATS = (".csv", ".json", ".npz")
REPORT_FORMATS = (".html", ".htm")


def output_path(path: str | os.PathLike[str], formats: Collection[str]) -> Path:
    """Check a file's name and folder, which is worth doing before a long run."""
    file = Path(path)
    if file.suffix.lower() not in formats or file.is_dir():
        raise InputError(f"{file} must be a file whose name ends in {' or '.join(formats)}")
    if not file.parent.is_dir():
        raise NotFoundError(f"the folder {file.parent} does not exist")
    return file


def save_results(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    file = output_path(path, RESULT_FORMATS)
    if file.suffix.lower() == ".json":
        file.write_text(json.dumps(evaluation.to_dict(), indent=2, allow_nan=False) + "\n")
        return
    with _spreadsheet(file) as sheet:
        write = csv.writer(sheet).writerow
        write(["method", "metric", "over", "value", "low", "high", "deviation", "acquired_only"])
        for result in evaluation.results:
            method = _as_text(result.method)
            for name, metric in result.metrics.items():
                spread = *(metric.interval or (None, None)), metric.deviation
                acquired = result.acquired[name].value if name in result.acquired else None
                write([method, name, metric.over, metric.value, *spread, acquired])
            write([method, "failed_to_acquire", "images", result.failed_to_acquire, *[None] * 4])


def save_scores(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    file = output_path(path, SCORE_FORMATS)
    if file.suffix.lower() == ".npz":
        arrays: dict[str, Any] = {}
        for scores, about in _matrices(evaluation):
            prefix = "{}/{}/".format(about.pop("method"), about.pop("repeat"))
            about["scores"] = (
                -scores.matrix.astype(scores.dtype) if scores.distances else scores.matrix
            )
            arrays |= {prefix + name: values for name, values in about.items()}
        with file.open("wb") as archive:
            np.savez(archive, **arrays)
    elif file.suffix.lower() == ".json":
        with file.open("w") as text:
            for index, (scores, about) in enumerate(_matrices(evaluation)):
                text.write(("," if index else "[") + json.dumps(about)[:-1] + ', "scores": [')
                _write_json_rows(text, scores)
                text.write("]}")
            text.write("]\n")
    else:
        with _spreadsheet(file) as sheet:
            sheet.write("method,repeat,probe,probe_palm,reference,reference_palm,genuine,score\n")
            for scores, about in _matrices(evaluation):
                _write_csv_rows(sheet, scores, about)


def _matrices(evaluation: Evaluation) -> Iterator[tuple[Scores, dict[str, Any]]]:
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


def _write_csv_rows(sheet: IO[str], scores: Scores, about: dict[str, Any]) -> None:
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
                f"{start},{references[column]},{same},{number % score if score > FAILED else ''}\n"
                for column, same, score in cells
            )
            sheet.write("".join(lines))


def _number_format(scores: Scores) -> str:
    return "%.9g" if scores.dtype == np.float32 else "%r"


def _spreadsheet(file: Path) -> IO[str]:
    return file.open("w", encoding="utf-8", errors="backslashreplace", newline="")


def _as_text(value: object) -> str:
    """Keep a spreadsheet from running a name as a formula."""
    formula = isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{value}" if formula else str(value)


def _quoted(value: object) -> str:
    return '"{}"'.format(_as_text(value).replace('"', '""'))
