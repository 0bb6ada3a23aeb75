"""Tables with a row for each method and one kind of rate, as text, Markdown and LaTeX."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from palmcore.checks import flag
from palmcore.errors import InputError
from palmcore.evaluation.arguments import instance_of
from palmcore.evaluation.method_result import Result
from palmcore.evaluation.output.paths import TABLE_FORMATS, FilePath, output_path, text_file
from palmcore.evaluation.paired import PairedTest
from palmcore.evaluation.result_set import ResultSet
from palmcore.evaluation.standard_metrics import (
    ALL_PAIRS,
    BEST_OF_IDENTITY,
    FMRS,
    FPIRS,
    PREFIXES,
    RANKS,
    Metric,
    Metrics,
    percent,
)

OPERATING_POINTS = 3  # The strictest that were measured. Files hold the rest.
_LATEX = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # After a line break, these two would be read as its options.
    "*": "{*}",
    "±": r"$\pm$",
}


class Table(NamedTuple):
    """Cells of plain text, with the notes that belong under them."""

    title: str
    header: list[str]
    rows: list[list[str]]
    notes: Sequence[str] = ()

    def to_markdown(self) -> str:
        """Return the title, a pipe table and the notes."""
        lines = ["| " + " | ".join(map(_markdown, row)) + " |" for row in [self.header, *self.rows]]
        lines.insert(1, "|---|" + "--:|" * (len(self.header) - 1))
        parts = [f"**{_markdown(self.title)}**", "\n".join(lines), _markdown(" ".join(self.notes))]
        return "\n\n".join(filter(None, parts)) + "\n"

    def to_latex(self) -> str:
        """Return a `table` environment, which needs the booktabs package."""
        head, *body = (" & ".join(map(_latex, row)) + r" \\" for row in [self.header, *self.rows])
        lines = [
            r"\begin{table}",
            r"\centering",
            rf"\caption{{{_latex(' '.join([f'{self.title}.', *self.notes]))}}}",
            rf"\begin{{tabular}}{{l{'r' * (len(self.header) - 1)}}}",
            *[r"\toprule", head, r"\midrule", *body, r"\bottomrule"],
            r"\end{tabular}",
            r"\end{table}",
        ]
        return "\n".join(lines) + "\n"

    def save(self, path: FilePath) -> None:
        """Write the table as .md or .tex."""
        save_tables([self], path)


def save_tables(tables: Sequence[Table], path: FilePath) -> None:
    file = output_path(path, TABLE_FORMATS)
    render = Table.to_markdown if file.suffix.lower() == ".md" else Table.to_latex
    with text_file(file) as text:
        text.write("\n".join(map(render, tables)))


def all_tables(evaluation: ResultSet) -> list[Table]:
    """Return the headline tables, and where an image failed, those without it."""
    failed = any(
        result.failed_to_acquire or (result.listed and any(result.listed.failure_rates))
        for result in evaluation.results
    )
    return result_tables(evaluation, False) + (result_tables(evaluation, True) if failed else [])


def result_tables(evaluation: ResultSet, acquired: bool) -> list[Table]:
    results, acquired = evaluation.results, flag(acquired, "acquired")
    metrics = [result.acquired if acquired else result.metrics for result in results]
    ranks = [*(f"rank{rank}" for rank in RANKS), *(f"fnir_at_{name}" for name in FPIRS)]
    kinds = {"Identification": ranks}
    for over in _distinct_kinds(results):
        kinds[f"Verification over {'all pairs' if over == ALL_PAIRS else f'the {over}'}"] = (
            _verification_names(metrics, PREFIXES[over], acquired)
        )
    notes = [*evaluation.caveats(), *evaluation.credits()]
    tables: list[Table] = []
    for title, names in kinds.items():
        if titles := {name: m[name].title for name in names for m in metrics if name in m}:
            header = ["Method", *titles.values()]
            rows = [
                [result.method, *(_cell(each.get(name), name == names[0]) for name in titles)]
                for result, each in zip(results, metrics, strict=True)
            ]
            scope = ", acquired images only" if acquired else ""
            tables.append(Table(title + scope, header, rows, notes))
    if tables and not acquired:
        _add_conditions(tables[0], results)
    return tables


def summary_table(evaluations: Mapping[str, ResultSet]) -> Table:
    """Set several databases side by side.

    Args:
        evaluations: What `evaluate` returned, under the name of each database.

    Returns:
        Each method's rank-1 and its EER over all pairs, with failures to acquire as misses.

    Raises:
        InputError: `evaluations` holds something else, or nothing.
    """
    if not instance_of(evaluations, "evaluations", Mapping):  # type: ignore[type-abstract]
        raise InputError("there is no evaluation to summarise")
    header, columns, notes, credits = ["Method"], [], [], []
    runs = [instance_of(each, "each evaluation", ResultSet) for each in evaluations.values()]
    shared = [note for note in runs[0].caveats() if all(note in run.caveats() for run in runs)]
    for database, evaluation in evaluations.items():
        results = evaluation.results
        for name, title in ("rank1", "rank-1"), ("eer", "EER"):
            header.append(f"{database} {title}")
            columns.append({r.method: _cell(r.metrics.get(name), False) for r in results})
        protocol = [f"{evaluation.protocol.description}."] if evaluation.protocol else []
        if failed := [f"{r.failed_to_acquire:,} for {r.method}" for r in results if r.failures]:
            protocol.append(f"Images that failed to acquire: {', '.join(failed)}.")
        if said := protocol + [note for note in evaluation.caveats() if note not in shared]:
            notes.append(" ".join([f"{database}:", *said]))
        credits += evaluation.credits()
    methods = dict.fromkeys(method for column in columns for method in column)
    rows = [[method, *(column.get(method, "") for column in columns)] for method in methods]
    notes += [*shared, *dict.fromkeys(credits)]
    return Table("Rank-1, and EER over all pairs", header, rows, notes)


def paired_table(tests: Sequence[PairedTest]) -> Table:
    def points(fraction: float) -> str:
        return "-" * (fraction < -1e-12) + percent(abs(fraction))

    rows = [
        [
            f"{test.first} minus {test.second}",
            test.metric,
            points(test.difference),
            " to ".join(map(points, test.interval or ())),
            f"{test.p_value:.2g}",
        ]
        for test in tests
    ]
    return Table("Paired tests", ["Methods", "Metric", "Difference", "95% interval", "p"], rows)


def _distinct_kinds(results: Sequence[Result]) -> list[str]:
    """With one enrolled image for each palm, a pair is the best of its identity."""
    same = all(s.pairs is s.own and s.own.one_column_per_palm for r in results for s in r.scored)
    return [ALL_PAIRS] if same else [ALL_PAIRS, BEST_OF_IDENTITY]


def _verification_names(metrics: list[Metrics], prefix: str, acquired: bool) -> list[str]:
    accept, reject = ("fmr", "fnmr") if acquired else ("far", "frr")
    points = [f"{reject}_at_{name}" for name in FMRS]
    measured = [name for name in points if any(prefix + name in each for each in metrics)]
    decided = [f"{accept}_at_threshold", f"{reject}_at_threshold", "hter", "test_far", "test_frr"]
    return [prefix + name for name in ["eer", *measured[-OPERATING_POINTS:], *decided, "d_prime"]]


def _add_conditions(table: Table, results: Sequence[Result]) -> None:
    cropped = any(result.geometry for result in results)
    table.header.extend(["Failed to acquire", "Crop"][: 1 + cropped])
    for row, result in zip(table.rows, results, strict=True):
        failed = f"{result.failed_to_acquire:,} of {result.images:,}" if result.images else ""
        row.extend([failed, result.geometry or ""][: 1 + cropped])


def _cell(metric: Metric | None, with_interval: bool) -> str:
    if metric is None:
        return ""
    return str(metric if with_interval else metric._replace(interval=None))


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.split()))


def _latex(text: str) -> str:
    return "".join(_LATEX.get(c, c) for c in " ".join(text.split()) if c.isprintable())
