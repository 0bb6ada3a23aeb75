"""Score files as pyeer and the CompNet family write them."""

import warnings
from pathlib import Path

import numpy as np

from palmcore.checks import excerpt, flag
from palmcore.errors import InputError, NotFoundError
from palmcore.evaluation.arguments import instance_of
from palmcore.evaluation.error_rates import ErrorRates, Values
from palmcore.evaluation.method_result import Result
from palmcore.evaluation.output.paths import FilePath, as_path
from palmcore.evaluation.standard_metrics import ALL_PAIRS, verification


def evaluate_score_files(
    path: FilePath,
    impostor_path: FilePath | None = None,
    *,
    distances: bool | None = None,
    name: str | None = None,
) -> Result:
    """Measure scores in text files. They name no palms, so there are no ranks or intervals.

    Args:
        path: Alone, a file in CompNet's form: each line holds a distance, then 1 for a genuine
            pair and -1 (or 0) for an impostor. Otherwise the genuine scores in pyeer's form: the
            last field of each line.
        impostor_path: The impostor scores in pyeer's form.
        distances: Whether lower is more alike. By default it is in CompNet's form, not in pyeer's.
        name: The result's name. By default the first file's.

    Returns:
        The verification figures.

    Raises:
        NotFoundError: A file does not exist.
        InputError: A file is not in that form.
    """
    file = as_path(path)
    title = file.stem if name is None else instance_of(name, "name", str)
    lower = impostor_path is None if distances is None else flag(distances, "distances")
    if impostor_path is None:
        table = _read(file, None)
        if table.shape[1] != 2 or not np.isin(table[:, 1], (1, 0, -1)).all():
            raise InputError(
                f"each line of {file} must hold a score and then 1 or -1; "
                "for pyeer's form, give the genuine file and the impostor file"
            )
        genuine, impostor = table[table[:, 1] == 1, 0], table[table[:, 1] != 1, 0]
    else:
        genuine, impostor = (_read(each, -1)[:, 0] for each in (file, as_path(impostor_path)))
    rates = ErrorRates(genuine, impostor, distances=lower)
    return Result(title, *verification(rates, ALL_PAIRS, None), listed=rates)


def _read(file: Path, column: int | None) -> Values:
    try:
        with file.open(encoding="utf-8-sig") as lines, warnings.catch_warnings():
            warnings.simplefilter("error", UserWarning)  # NumPy only warns of an empty file.
            return np.loadtxt(lines, usecols=column, ndmin=2, comments=None)
    except FileNotFoundError:
        raise NotFoundError(f"{excerpt(str(file))} does not exist") from None
    except UserWarning:
        raise InputError(f"{excerpt(str(file))} holds no scores") from None
    except (OSError, ValueError) as error:
        cause = excerpt(str(error))
        raise InputError(f"{excerpt(str(file))} cannot be read as scores: {cause}") from None
