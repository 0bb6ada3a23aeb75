"""An evaluation as one HTML page that needs no other file and runs no script."""

import os
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from palmcore.evaluation.exports import REPORT_FORMATS, output_path
from palmcore.evaluation.report import charts
from palmcore.evaluation.report.pairs import hardest_pairs
from palmcore.evaluation.results import Evaluation

# The owners of these databases ask for a line wherever results are shown.
CREDITS = {
    "PolyU": "Portions of the work tested on the PolyU Palmprint Database.",
    "IITD": "Portions of the work tested on the IITD Touchless Palmprint Database version 1.0.",
}


def save_report(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    file = output_path(path, REPORT_FORMATS)
    templates = Environment(
        loader=PackageLoader(__name__, "."), autoescape=True, undefined=StrictUndefined
    )
    layout = evaluation.dataset.layout if evaluation.dataset else ""
    page = templates.get_template("page.html").render(
        evaluation=evaluation,
        charts=charts.draw(evaluation.results),
        pairs=[hardest_pairs(evaluation, result) for result in evaluation.results],
        credits=[line for owner, line in CREDITS.items() if layout.startswith(owner)],
        version=version("palmcore"),
    )
    file.write_text(page, encoding="utf-8", errors="backslashreplace")
