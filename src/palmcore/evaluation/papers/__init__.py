"""Every table and figure of the two papers, with the published figures beside ours."""

from os import PathLike

from palmcore.checks import whole_number
from palmcore.datasets import Dataset, DatasetError, load_dataset
from palmcore.evaluation.acquisition import load_crops
from palmcore.evaluation.papers import ekinci, li
from palmcore.evaluation.papers.figures import save_figures
from palmcore.evaluation.papers.results import Cell, Relit, Reproduction, Sweep, Table
from palmcore.evaluation.protocols import by_session
from palmcore.progress import Progress, no_progress

__all__ = ["Cell", "Relit", "Reproduction", "Sweep", "Table", "reproduce", "save_figures"]


def reproduce(
    data: Dataset | str | PathLike[str],
    *,
    repeats: int = 10,
    seed: int = 0,
    progress: Progress = no_progress,
) -> Reproduction:
    """Run the papers' experiments on PolyU-I or PolyU-II.

    `repeats` and `seed` set the random draws of Ekinci and Aykut's Table 2.
    """
    dataset = data if isinstance(data, Dataset) else load_dataset(data)
    if dataset.layout not in ("PolyU-I", "PolyU-II"):
        raise DatasetError(
            f"the papers use PolyU-I and PolyU-II, but {dataset.root} holds {dataset}; "
            "`evaluate` runs their methods on any dataset"
        )
    # Refuse before the cropping, which takes longest.
    repeats, seed = whole_number(repeats, "repeats"), whole_number(seed, "seed", 0)
    by_session(dataset)

    crops = load_crops(dataset, "scanner", progress=progress)
    results = Reproduction(dataset, crops.failures)
    if dataset.layout == "PolyU-I":
        ekinci.on_polyu1(results, crops, repeats, seed, progress)
        li.on_polyu1(results, crops, progress)
    else:
        ekinci.on_polyu2(results, crops, progress)
    return results
