"""Several methods' results with what they share: all that tables, files and charts read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from palmcore.checks import listed, whole_number
from palmcore.datasets import Dataset
from palmcore.errors import InputError
from palmcore.evaluation.arguments import instance_of, named
from palmcore.evaluation.copies import copies_note
from palmcore.evaluation.method_result import Result
from palmcore.evaluation.protocols import Protocol
from palmcore.evaluation.split_scoring import classified_probes

# The owners of these databases ask for a line wherever results are shown.
CREDITS = {
    "PolyU": "Portions of the work tested on the PolyU Palmprint Database.",
    "IITD": "Portions of the work tested on the IITD Touchless Palmprint Database version 1.0.",
}


@dataclass(frozen=True, eq=False)
class ResultSet:
    """Results under names of their own: a second "scores" becomes "scores (2)"."""

    results: Sequence[Result]
    dataset: Dataset | None = None
    protocol: Protocol | None = None
    training: Dataset | None = None
    finder: str = "auto"

    def __post_init__(self) -> None:
        results = [
            instance_of(result, "each result", Result) for result in listed(self.results, "results")
        ]
        if not results:
            raise InputError("an evaluation needs a result")
        for name, kind in ("dataset", Dataset), ("protocol", Protocol), ("training", Dataset):
            if (value := getattr(self, name)) is not None:
                instance_of(value, name, kind)
        object.__setattr__(self, "results", _named_apart(results))

    def __getitem__(self, method: str) -> Result:
        return named({result.method: result for result in self.results}, method, "method")

    @property
    def identical_files(self) -> int:
        """The probes that are byte-identical to an enrolled or training file."""
        return max(result.identical_files for result in self.results)

    def caveats(self) -> list[str]:
        """Return what a reader must know to compare the figures."""
        notes = [copies_note(self.identical_files)] if self.identical_files else []
        if len(crops := {result.geometry for result in self.results} - {None}) > 1:
            notes.append(
                f"The methods got different crops: {' and '.join(sorted(map(str, crops)))}."
            )
        if names := [result.method for result in self.results if result.normalized]:
            notes.append(f"Scores are normalised for each probe (T-norm): {', '.join(names)}.")
        if self.training:
            notes.append(f"Methods that learn were fitted on {self.training.root.name}.")
        return notes

    def credits(self) -> list[str]:
        layouts = [each.layout for each in (self.dataset, self.training) if each]
        return [line for owner, line in CREDITS.items() if any(owner in each for each in layouts)]

    def to_dict(self) -> dict[str, Any]:
        """Return the first method's figures, and every method's under "results"."""
        results = [result.to_dict() for result in self.results]
        return {
            **results[0],
            "dataset": self.dataset and self.dataset.describe(),
            "training": self.training and self.training.describe(),
            "protocol": self.protocol and self.protocol.describe(),
            "caveats": self.caveats(),
            "results": results,
        }

    def image_indices(self, result: Result, repeat: int = 0) -> tuple[list[int], list[int] | None]:
        """Return the images behind the rows and the columns; None where a column is a palm."""
        repeats = instance_of(result, "result", Result).scores
        rows, columns = repeats[whole_number(repeat, "repeat", 0, len(repeats) - 1)].matrix.shape
        if self.protocol is None:
            return list(range(rows)), list(range(columns))
        split = self.protocol.splits[repeat]
        probes = split.probes
        if len(probes) != rows:
            probes = classified_probes(split, self.protocol.labels)
        references = split.references.tolist() if len(split.references) == columns else None
        return probes.tolist(), references

    def image_name(self, index: int) -> str:
        if self.dataset is None:
            return str(whole_number(index, "index", 0, 2**63))
        root = self.dataset.root
        path = self.dataset.paths[whole_number(index, "index", 0, len(self.dataset) - 1)]
        folder = root.absolute().parent if root.is_file() else root
        return (path.relative_to(folder) if path.is_relative_to(folder) else path).as_posix()


def _named_apart(results: list[Result]) -> list[Result]:
    given = {result.method for result in results}
    kept: dict[str, Result] = {}
    for result in results:
        name, number = result.method, 1
        while name in kept or (number > 1 and name in given):
            number += 1
            name = f"{result.method} ({number})"
        kept[name] = result if number == 1 else replace(result, method=name)
    return list(kept.values())
