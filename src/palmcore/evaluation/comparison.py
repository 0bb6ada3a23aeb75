"""`Evaluation`: several methods' results, with every way to write them out."""

from palmcore.evaluation.output import result_files, score_files, tables
from palmcore.evaluation.output.paths import FilePath
from palmcore.evaluation.result_set import ResultSet


class Evaluation(ResultSet):
    """Several methods' results. `evaluation["matcher"]` is one of them.

    Each `save` method takes its format from the file's name. It raises `InputError` for a name of
    another format or a file that cannot be written, and `NotFoundError` for a missing folder.

    Args:
        results: What `evaluate_scores` and its like return. Equal names get a number.
        dataset, protocol: What the results share, if known.
    """

    def tables(self, *, acquired: bool = False) -> list[tables.Table]:
        """Return a table for each kind of rate; with `acquired`, over acquired images only."""
        return tables.result_tables(self, acquired)

    def save(self, path: FilePath) -> None:
        """Write the figures as .json or .csv, or their tables as .md or .tex."""
        result_files.save_results(self, path)

    def save_scores(self, path: FilePath) -> None:
        """Write every score as .csv, .json or .npz, or one method's as CompNet's .txt."""
        score_files.save_scores(self, path)

    def save_plot(self, path: FilePath, kind: str = "roc", *, over: str | None = None) -> None:
        """Draw the "roc", "det" or "cmc" curves as .pdf, .svg or .png.

        The first two are `over` "all pairs" or the "best of an identity". By default they are over
        all pairs if every method has such scores.
        """
        from palmcore.evaluation.output.charts import save_plot  # This loads Matplotlib.

        save_plot(self, path, kind, over)

    def save_report(self, path: FilePath) -> None:
        """Write one self-contained HTML page."""
        from palmcore.evaluation.output.report import save_report

        save_report(self, path)
