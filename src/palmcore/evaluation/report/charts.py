"""The DET, CMC and score histograms, as SVG."""

import io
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

from palmcore.evaluation.metrics import basis
from palmcore.evaluation.rates import Curve, ErrorRates, without_failures
from palmcore.evaluation.results import Result

STYLE: dict[Any, Any] = {
    "svg.fonttype": "none",  # the browser draws the text, in any script
    "svg.hashsalt": "palmcore",
    "text.parse_math": False,
    "font.size": 9,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "grid.color": "#e6e6e6",
}
DASHES = ["-", "--", "-.", ":"]
GENUINE, IMPOSTOR = "#0072b2", "#d55e00"
DET_TICKS = np.array([1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01, 0.05, 0.2, 0.5, 0.8])
MAX_RANK = 20


class Charts(NamedTuple):
    """Each is a data URI, or None where the scores do not define it."""

    det: str | None
    cmc: str | None
    histograms: list[str | None]


class Line(NamedTuple):
    pen: int
    label: str
    curve: Curve
    least_fmr: float
    least_fnmr: float


def draw(results: Sequence[Result]) -> Charts:
    lines, histograms = [], []
    with _style():
        for index, result in enumerate(results):
            scores = result.scores[0]
            rates = scores.rates() if all(scores.counts()) else None
            histograms.append(_histogram(rates) if rates else None)
            if rates:
                least = 1 / len(rates.impostor), 1 / len(rates.genuine)
                lines.append(
                    Line(index, f"{result.method} ({basis(scores)})", rates.curve(), *least)
                )
        return Charts(_det(lines) if lines else None, _cmc(results), histograms)


def _det(lines: Sequence[Line]) -> str:
    axes = _axes("False match rate", "False non-match rate")
    left = max(DET_TICKS[0], min(1e-3, *(line.least_fmr / 2 for line in lines)))
    bottom = max(DET_TICKS[0], min(1e-3, *(line.least_fnmr / 2 for line in lines)))
    top = 0.6 if max(line.curve.fnmr[line.curve.fmr > 0].max() for line in lines) < 0.6 else 0.95
    labels = []
    for line in lines:
        # A rate of zero has no place on these axes, so it runs along their edge.
        x, y = ndtri(line.curve.fmr.clip(left, 0.999)), ndtri(line.curve.fnmr.clip(bottom, 0.999))
        axes.plot(x, y, **_pen(line.pen))
        labels.append(
            line.label + ("" if (line.curve.fmr + line.curve.fnmr).min() else ": no overlap")
        )
    handles = list(axes.lines)
    axes.axline((0, 0), slope=1, color="#999999", linewidth=0.6)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_ticks(
            ndtri(DET_TICKS),
            [f"{100 * tick:.5f}".rstrip("0").rstrip(".") + "%" for tick in DET_TICKS],
        )
    axes.tick_params("x", labelrotation=45)
    axes.set(xlim=(ndtri(left) - 0.05, ndtri(0.6)), ylim=(ndtri(bottom) - 0.05, ndtri(top)))
    axes.legend(handles, labels, loc="upper right")
    return _svg(axes)


def _cmc(results: Sequence[Result]) -> str | None:
    axes = _axes("Rank", "Probes found within that rank")
    labels = []
    for index, result in enumerate(results):
        if "rank1" in result.metrics:
            depth = min(MAX_RANK, result.scores[0].best_of_identity().matrix.shape[1])
            found = np.mean([scores.cmc(depth) for scores in result.scores], 0)
            axes.plot(np.arange(1, depth + 1), 100 * found, marker=".", **_pen(index))
            labels.append(result.method)
    if not labels:
        return None
    low = min(99.0, axes.get_ylim()[0]) if axes.dataLim.y0 < 100 else 99.0
    axes.set_ylim(max(low, -1), 100 + (100 - low) / 25)
    axes.set_xticks([rank for rank in (1, 2, 3, 5, 10, 15, 20) if rank <= axes.dataLim.x1])
    axes.yaxis.set_major_formatter("{x:g}%")
    axes.legend(axes.lines, labels, loc="lower right")
    return _svg(axes)


def _histogram(rates: ErrorRates) -> str | None:
    genuine, impostor = without_failures(rates.genuine), without_failures(rates.impostor)
    if not (len(genuine) and len(impostor)):
        return None
    axes = _axes("Score (higher is more alike)", "Comparisons")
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
    axes.legend(loc="upper right")
    return _svg(axes)


@contextmanager
def _style() -> Iterator[None]:
    with rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def _axes(x: str, y: str) -> Axes:
    return Figure((5.4, 3.9), layout="constrained").add_subplot(xlabel=x, ylabel=y)


def _pen(index: int) -> dict[str, Any]:
    return {"color": f"C{index}", "linestyle": DASHES[index % len(DASHES)]}


def _svg(axes: Axes) -> str:
    figure, file = axes.figure, io.BytesIO()
    assert isinstance(figure, Figure)
    figure.savefig(file, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + b64encode(file.getvalue()).decode()
