"""Measure your own embeddings beside palmcore's matcher, on the same split.

    python examples/evaluate_embeddings.py [DATASET]

Without a dataset it draws a synthetic one, whose figures say nothing about real palms.
It writes report.html and results.csv to the current folder.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from palmcore.datasets import load_dataset, synthetic_crop
from palmcore.evaluation import evaluate, load_crops


def embed(crops: np.ndarray) -> np.ndarray:
    """Stand in for your network: local contrast on a 16x16 grid, one row per crop."""
    fine = crops.reshape(-1, 16, 8, 16, 8).mean((2, 4))
    coarse = fine.reshape(-1, 8, 2, 8, 2).mean((2, 4)).repeat(2, 1).repeat(2, 2)
    return (fine - coarse).reshape(len(crops), -1)


def draw_dataset(folder: Path) -> Path:
    for palm in range(20):
        for capture in range(4):
            file = folder / f"session{capture // 2 + 1}" / f"palm{palm}" / f"{capture}.png"
            file.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(synthetic_crop(palm, capture)).save(file)
    return folder


def main() -> None:
    with TemporaryDirectory() as scratch:
        dataset = load_dataset(sys.argv[1] if sys.argv[1:] else draw_dataset(Path(scratch)))
        print(dataset if sys.argv[1:] else f"Synthetic data, {dataset}")

        crops = load_crops(dataset)
        embeddings = embed(crops.images)
        embeddings[~crops.acquired] = np.nan  # These images count as misses.

        evaluation = evaluate(dataset, {"my embedding": embeddings, "matcher": "matcher"})
        for result in evaluation.results:
            print(f"{result.method}: rank-1 {result.metrics['rank1']}, EER {result.metrics['eer']}")
        evaluation.save("results.csv")
        evaluation.save_report("report.html")


if __name__ == "__main__":
    main()
