"""`palmcore reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from palmcore.cli.output import JsonFlag, message, print_json, print_table, progress_bars, result

if TYPE_CHECKING:
    from palmcore.evaluation.papers import Cell


def reproduce_command(
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The PolyU-I or PolyU-II database.")
    ],
    figures: Annotated[Path, typer.Option(help="The folder for the figures.")] = Path("figures"),
    repeats: Annotated[
        int, typer.Option(min=1, help="Random draws for each cell of Table 2.")
    ] = 10,
    seed: Annotated[int, typer.Option(min=0, help="The seed of those draws.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Print both papers' tables, with the published figures beside ours, and draw their figures."""
    from palmcore.datasets import load_dataset
    from palmcore.evaluation.papers import reproduce, save_figures

    dataset = load_dataset(folder)
    for line in (str(dataset), *dataset.notes):
        message(line)
    with progress_bars() as progress:
        results = reproduce(dataset, repeats=repeats, seed=seed, progress=progress)
    for failure in results.failures:
        message(f"not cropped, and a miss wherever it is probed: {failure.path}: {failure.message}")

    # The tables come first, so that a folder that cannot be written does not lose them.
    if as_json:
        print_json(results.describe())
    else:
        result("Each cell is ours (published).")
        for table in results.tables.values():
            result()
            rows = [[name, *map(_cell_text, cells)] for name, cells in table.rows.items()]
            print_table(["", *table.columns], rows, table.title)
            if table.note:
                result(table.note)
        result()
        result(f"{results.credit}.")
    for path in save_figures(results, figures):
        message(f"wrote {path}")


def _cell_text(cell: "Cell") -> str:
    show = ("{:.2f} s" if cell.unit == "seconds" else "{:.2%}").format
    deviation = "" if cell.deviation is None else f" +-{100 * cell.deviation:.1f}"
    published = "" if cell.published is None else f" ({show(cell.published)})"
    return show(cell.ours) + deviation + published
