"""Draw docs/speed.png from a benchmark run: every row whose target is to beat a peer.

Usage: python bench/chart.py RUN.json...   (from pytest bench --benchmark-json RUN.json)
"""

import json
import sys
from pathlib import Path

from matplotlib.figure import Figure

THREAD_COLOURS = {1: "#0072b2", 2: "#e69f00"}


def main(files):
    runs = [json.loads(Path(file).read_text("utf-8"))["benchmarks"] for file in files]
    rows = [each["extra_info"] for run in runs for each in run]
    rows = [row for row in rows if row.get("peer") and (row["target"] or 0) > 1]
    works = list(dict.fromkeys(row["work"] for row in rows))
    # Where work was raced more than once, the closest race counts.
    by_ratio = sorted(rows, key=lambda row: -row["ratio"])
    rows = list({(row["work"], row["threads"]): row for row in by_ratio}.values())
    figure = Figure(figsize=(9, 1.2 + 0.27 * len(works)), layout="constrained")
    axes = figure.subplots()
    for threads, colour in THREAD_COLOURS.items():
        own = [row for row in rows if row["threads"] == threads]
        places = [works.index(row["work"]) + 0.38 * (threads - 1.5) for row in own]
        lengths = [row["ratio"] - 1 for row in own]
        label = f"{threads} thread{'s' * (threads > 1)}"
        axes.barh(places, lengths, 0.38, left=1, color=colour, label=label)
    targets = [row["target"] for row in rows], [works.index(row["work"]) for row in rows]
    axes.scatter(*targets, marker="|", color="black", s=170, label="target", zorder=3)
    axes.set_yticks(range(len(works)), works, fontsize=8)
    axes.set(
        xscale="log", xlabel="Times as fast as the fastest peer", ylim=(len(works) - 0.4, -0.6)
    )
    axes.xaxis.set_major_formatter("{x:g}x")
    axes.grid(axis="x", alpha=0.3)
    figure.legend(loc="outside upper right", ncols=3, frameon=False)
    figure.savefig(Path(__file__).parents[1] / "docs" / "speed.png", dpi=110)


if __name__ == "__main__":
    main(sys.argv[1:])
