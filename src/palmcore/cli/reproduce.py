"""`palmcore reproduce`."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from palmcore.cli.options import PATH, finder_option, json_flag
from palmcore.cli.output import message, print_json, print_table, progress_bars, result

if TYPE_CHECKING:
    from palmcore.evaluation.papers import Cell


@click.command("reproduce")
@click.argument("folder", metavar="DIR", type=PATH)
@click.option("--figures", default="figures", type=PATH, help="The folder for the figures.")
@click.option(
    "--repeats", default=10, type=click.IntRange(1), help="Random draws for each cell of Table 2."
)
@click.option("--seed", default=0, type=click.IntRange(0), help="The seed of those draws.")
@click.option(
    "--unaligned", is_flag=True, help="Also run Ekinci and Aykut's own condition: unrotated crops."
)
@click.option("--label-column", help="A manifest's column of labels, if several could be.")
@finder_option
@json_flag
def reproduce_command(
    folder: Path, figures: Path, label_column: str | None, as_json: bool, **options: Any
) -> None:
    """Print both papers' tables beside ours, and draw their figures.

    DIR is the PolyU-I or PolyU-II database.
    """
    from palmcore.datasets import load_dataset
    from palmcore.evaluation.papers import reproduce, save_figures

    dataset = load_dataset(folder, label_column=label_column)
    for line in (str(dataset), *dataset.notes):
        message(line)
    with progress_bars() as progress:
        results = reproduce(dataset, progress=progress, **options)
    for failure in results.failures:
        message(f"not cropped, and a miss wherever it is probed: {failure.path}: {failure.message}")

    # The tables come first, so that a folder that cannot be written does not lose them.
    if as_json:
        print_json(results.describe())
    else:
        for line in (*results.caveats, "Each cell is ours (published)."):
            result(line)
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
