"""An evaluation as one HTML page that needs no other file and runs no script."""

from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from palmcore.evaluation.output import charts
from palmcore.evaluation.output.hardest_pairs import hardest_pairs
from palmcore.evaluation.output.paths import REPORT_FORMATS, FilePath, output_path, text_file
from palmcore.evaluation.output.tables import all_tables
from palmcore.evaluation.result_set import ResultSet


def save_report(evaluation: ResultSet, path: FilePath) -> None:
    file, results = output_path(path, REPORT_FORMATS), evaluation.results
    over, lines, histograms = charts.shared_kind(results), [], []
    with charts.style():
        for index, result in enumerate(results):
            rates = result.rates(over)
            histograms.append(charts.data_uri(charts.histogram(rates, over)))
            if line := charts.line(index, result.method, rates):
                lines.append(line)
        figures = {
            "det": charts.det(lines, over),
            "roc": charts.roc(lines, over),
            "cmc": charts.cmc(results),
        }
        curves = {name: charts.data_uri(figure) for name, figure in figures.items()}
    loader = PackageLoader("palmcore.evaluation.output", ".")
    templates = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
    page = templates.get_template("page.html").render(
        evaluation=evaluation,
        tables=all_tables(evaluation),
        curves=curves,
        histograms=histograms,
        pairs=[hardest_pairs(evaluation, result) if result.scored else {} for result in results],
        version=version("palmcore"),
    )
    with text_file(file) as text:
        text.write(page)
