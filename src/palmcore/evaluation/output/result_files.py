"""The figures as files."""

import csv
import json
from typing import TextIO

from palmcore.evaluation.output.paths import (
    RESULT_FORMATS,
    FilePath,
    as_text,
    output_path,
    text_file,
)
from palmcore.evaluation.output.tables import all_tables, save_tables
from palmcore.evaluation.result_set import ResultSet


def save_results(evaluation: ResultSet, path: FilePath) -> None:
    file = output_path(path, RESULT_FORMATS)
    if file.suffix.lower() == ".json":
        with text_file(file) as text:
            text.write(json.dumps(evaluation.to_dict(), indent=2, allow_nan=False) + "\n")
    elif file.suffix.lower() == ".csv":
        with text_file(file) as sheet:
            _write_csv(evaluation, sheet)
    else:
        save_tables(all_tables(evaluation), file)


def _write_csv(evaluation: ResultSet, sheet: TextIO) -> None:
    write = csv.writer(sheet).writerow
    write(["method", "metric", "over", "value", "low", "high", "deviation", "acquired_only"])
    for result in evaluation.results:
        method = as_text(result.method)
        for name, metric in result.metrics.items():
            spread = *(metric.interval or (None, None)), metric.deviation
            acquired = result.acquired[name].value if name in result.acquired else None
            write([method, name, metric.over, metric.value, *spread, acquired])
        write([method, "failed_to_acquire", "images", result.failed_to_acquire, *[None] * 4])
        write([method, "identical_files", "probes", result.identical_files, *[None] * 4])
