"""Drawing a reproduction's figures."""

from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from palmcore.evaluation.arguments import instance_of
from palmcore.evaluation.output.paths import FilePath, as_path, writing
from palmcore.evaluation.papers.reproduction import Relit, Reproduction, Sweep


def save_figures(results: Reproduction, folder: FilePath) -> list[Path]:
    """Write each figure to `folder` as a PNG file, and return the paths."""
    instance_of(results, "results", Reproduction)
    with writing(folder := as_path(folder)):
        folder.mkdir(parents=True, exist_ok=True)
    paths = []
    for name, content in results.figures.items():
        figure = Figure(figsize=(9, 5.5), layout="constrained")
        if isinstance(content, Sweep):
            _draw_sweep(figure, content)
        else:
            _draw_relit(figure, content)
        figure.suptitle(f"{content.title}, on {results.dataset.layout}")
        figure.supxlabel(
            "\n".join([*results.caveats, results.credit]), fontsize="x-small", color="dimgray"
        )
        paths.append(folder / f"{name}.png")
        with writing(paths[-1]):
            figure.savefig(paths[-1], dpi=120)
    return paths


def _draw_sweep(figure: Figure, sweep: Sweep) -> None:
    axes = figure.subplots()
    for name, rates in sweep.ours.items():
        (line,) = axes.plot(list(rates), list(rates.values()), ".-", label=name, clip_on=False)
        if points := sweep.published.get(name):
            axes.plot(
                list(points),
                list(points.values()),
                # The two kinds of mark keep equal rates from hiding each other.
                "s" if len(axes.lines) % 4 == 1 else "D",
                color=line.get_color(),
                fillstyle="none",
                markersize=8,
                label=f"{name}, published",
            )
    axes.set(xlabel="Features", ylabel="Rank-1", xlim=(0, None), ylim=(None, 1.005))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")


def _draw_relit(figure: Figure, relit: Relit) -> None:
    grid = figure.subplots(2, len(relit.panels), subplot_kw={"xticks": [], "yticks": []})
    for (above, below), (name, (crop, directions)) in zip(
        grid.T, relit.panels.items(), strict=True
    ):
        above.imshow(crop, cmap="gray", vmin=0, vmax=255)
        above.set_title(name, fontsize="medium")
        below.imshow(directions, cmap="twilight", vmin=0, vmax=12, interpolation="nearest")
    grid[0, 0].set_ylabel("Crop")
    grid[1, 0].set_ylabel("Directional representation")
