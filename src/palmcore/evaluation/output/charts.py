"""The ROC, DET and CMC curves and the score histograms."""

import io
import textwrap
import warnings
from base64 import b64encode
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from scipy.special import ndtri

from palmcore.checks import one_of
from palmcore.errors import InputError
from palmcore.evaluation.copies import copies_note
from palmcore.evaluation.error_rates import ErrorRates, Values, without_failures
from palmcore.evaluation.method_result import Result
from palmcore.evaluation.output.paths import PLOT_FORMATS, FilePath, output_path, writing
from palmcore.evaluation.result_set import ResultSet
from palmcore.evaluation.standard_metrics import ALL_PAIRS, BEST_OF_IDENTITY, PREFIXES

STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "palmcore",
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e6e6",
}
# With ten colours, no two of the first thirty methods share a pen.
DASHES = ["-", "--", ":"]
GENUINE, IMPOSTOR = "#0072b2", "#d55e00"
DET_TICKS = np.array([1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8])
MAX_RANK = 20
LEGEND_ROWS, LABEL_WIDTH = 22, 40


class Line(NamedTuple):
    """One method's errors, with failures to acquire counted."""

    pen: int
    label: str
    far: Values
    frr: Values
    least_far: float
    least_frr: float


def save_plot(evaluation: ResultSet, path: FilePath, kind: str, over: str | None) -> None:
    file, results = output_path(path, PLOT_FORMATS), evaluation.results
    over = shared_kind(results) if over is None else one_of(over, "over", PREFIXES)
    with style():
        if one_of(kind, "kind", ("roc", "det", "cmc")) == "cmc":
            figure = cmc(results)
        else:
            lines = [line(index, r.method, r.rates(over)) for index, r in enumerate(results)]
            figure = (roc if kind == "roc" else det)(list(filter(None, lines)), over)
        if figure is None:
            raise InputError(f"these scores define no {kind.upper()} curve")
        if evaluation.identical_files:
            figure.supxlabel(copies_note(evaluation.identical_files), fontsize="small")
        with writing(file):
            figure.savefig(file, format=file.suffix[1:].lower(), dpi=200)


def shared_kind(results: Sequence[Result]) -> str:
    """Return the kind of rate that most of the methods have."""
    return max(
        (ALL_PAIRS, BEST_OF_IDENTITY),
        key=lambda over: sum(f"{PREFIXES[over]}eer" in result.metrics for result in results),
    )


def line(pen: int, label: str, rates: ErrorRates | None) -> Line | None:
    if not (rates and rates.acquired_only()):
        return None
    (_, fmr, fnmr), (mated, unmated) = rates.curve(), rates.failure_rates
    least = 1 / len(rates.impostor), 1 / len(rates.genuine)
    return Line(pen, label, fmr * (1 - unmated), mated + fnmr * (1 - mated), *least)


def roc(lines: Sequence[Line], over: str) -> Figure | None:
    if not lines:
        return None
    figure, axes = _axes(f"False accept rate ({over})", "Genuine accept rate", len(lines))
    left = min(1e-3, *(each.least_far for each in lines))
    for each in lines:
        axes.plot(each.far.clip(left / 2), 100 * (1 - each.frr), **_pen(each.pen))
    axes.set(xscale="log", xlim=(left, 1))
    _percent_up(axes, min(100 * (1 - each.frr[each.far <= left].min()) for each in lines))
    axes.xaxis.set_major_formatter(lambda rate, _: _tick(rate))
    axes.xaxis.set_minor_locator(NullLocator())
    return _with_legend(figure, axes, [each.label for each in lines])


def det(lines: Sequence[Line], over: str) -> Figure | None:
    if not lines:
        return None
    figure, axes = _axes(f"False accept rate ({over})", "False reject rate", len(lines))
    left = max(DET_TICKS[0], min(1e-3, *(each.least_far / 2 for each in lines)))
    bottom = max(DET_TICKS[0], min(1e-3, *(each.least_frr / 2 for each in lines)))
    top = 0.6 if max(each.frr[each.far > 0].max() for each in lines) < 0.6 else 0.95
    for each in lines:
        # A rate of zero has no place on these axes, so it runs along their edge.
        x, y = ndtri(each.far.clip(left, 0.999)), ndtri(each.frr.clip(bottom, 0.999))
        axes.plot(x, y, **_pen(each.pen))
    labels = [
        each.label + ("" if (each.far + each.frr).min() else ": no overlap") for each in lines
    ]
    axes.axline((0, 0), slope=1, color="#999999", linewidth=0.6)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(ndtri(DET_TICKS), list(map(_tick, DET_TICKS)))
    axes.tick_params("x", labelrotation=45)
    axes.set(xlim=(ndtri(left) - 0.05, ndtri(0.6)), ylim=(ndtri(bottom) - 0.05, ndtri(top)))
    return _with_legend(figure, axes, labels)


def cmc(results: Sequence[Result]) -> Figure | None:
    ranked = {index: result for index, result in enumerate(results) if "rank1" in result.metrics}
    if not ranked:
        return None
    figure, axes = _axes("Rank", "Probes found within that rank", len(ranked))
    for index, result in ranked.items():
        depth = min(MAX_RANK, result.scores[0].best_of_identity().matrix.shape[1])
        found = np.mean([scores.cmc(depth) for scores in result.scores], 0)
        axes.plot(np.arange(1, depth + 1), 100 * found, marker=".", markersize=3, **_pen(index))
    _percent_up(axes, axes.dataLim.y0)
    axes.set_xticks([rank for rank in (1, 2, 3, 5, 10, 15, 20) if rank <= axes.dataLim.x1])
    return _with_legend(figure, axes, [result.method for result in ranked.values()])


def histogram(rates: ErrorRates | None, over: str) -> Figure | None:
    if not (rates and rates.acquired_only()):
        return None
    genuine, impostor = without_failures(rates.genuine), without_failures(rates.impostor)
    figure, axes = _axes(f"Score ({over}; higher is more alike)", "Comparisons", 2)
    edges = np.histogram_bin_edges(np.r_[genuine[[0, -1]], impostor[[0, -1]]].astype(float), 60)
    for scores, name, colour in (impostor, "Impostor", IMPOSTOR), (genuine, "Genuine", GENUINE):
        inner = scores.searchsorted(edges[1:-1].astype(scores.dtype))
        counts = np.diff(inner, prepend=0, append=len(scores))
        axes.stairs(
            counts, edges, fill=True, alpha=0.6, color=colour, label=f"{name} ({len(scores):,})"
        )
    axes.set(yscale="log", ylim=(0.5, 4 * max(len(genuine), len(impostor))))
    axes.yaxis.set_major_formatter("{x:,.0f}")
    axes.yaxis.set_minor_locator(NullLocator())
    figure.set_figheight(2.6)
    figure.legend(loc="outside right upper", frameon=False)
    return figure


def data_uri(figure: Figure | None) -> str | None:
    if figure is None:
        return None
    figure.savefig(file := io.BytesIO(), format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(file.getvalue()).decode()


@contextmanager
def style() -> Iterator[None]:
    """Figures must be both drawn and saved within this."""
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _axes(x: str, y: str, entries: int) -> tuple[Figure, Axes]:
    figure = Figure((5.6 + 1.9 * _legend_columns(entries), 4.4), layout="constrained")
    return figure, figure.add_subplot(xlabel=x, ylabel=y)


def _legend_columns(entries: int) -> int:
    return -(-entries // LEGEND_ROWS)


def _with_legend(figure: Figure, axes: Axes, labels: list[str]) -> Figure:
    """The legend stands beside the axes, where it covers no curve."""
    printable = ("".join(filter(str.isprintable, label)) for label in labels)
    figure.legend(
        axes.lines[: len(labels)],
        [textwrap.fill(label, LABEL_WIDTH) for label in printable],
        loc="outside right upper",
        ncols=_legend_columns(len(labels)),
        frameon=False,
        handlelength=3,
    )
    return figure


def _percent_up(axes: Axes, lowest: float) -> None:
    margin = (100 - min(lowest, 99.0)) / 25
    axes.set_ylim(min(lowest, 99.0) - margin, 100 + margin)
    axes.yaxis.set_major_formatter("{x:g}%")


def _tick(rate: float) -> str:
    return f"{100 * rate:.7f}".rstrip("0").rstrip(".") + "%"


def _pen(index: int) -> dict[str, Any]:
    return {"color": f"C{index}", "linestyle": DASHES[index % len(DASHES)], "linewidth": 1.3}
