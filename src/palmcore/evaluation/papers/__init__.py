"""Every table and figure of the two papers, with the published figures beside ours."""

from hashlib import sha256
from os import PathLike

from palmcore.checks import flag, whole_number
from palmcore.datasets import Dataset, DatasetError, load_dataset
from palmcore.evaluation.acquisition import load_crops
from palmcore.evaluation.copies import copies_note, count_copies, digests
from palmcore.evaluation.papers import ekinci, li, published
from palmcore.evaluation.papers.figures import save_figures
from palmcore.evaluation.papers.reproduction import Cell, Relit, Reproduction, Sweep, Table
from palmcore.evaluation.papers.unaligned import unaligned_crops
from palmcore.evaluation.protocols import all_pairs, by_session
from palmcore.progress import Progress, no_progress

__all__ = ["Cell", "Relit", "Reproduction", "Sweep", "Table", "reproduce", "save_figures"]


def reproduce(
    data: Dataset | str | PathLike[str],
    *,
    repeats: int = 10,
    seed: int = 0,
    unaligned: bool = False,
    finder: str = "auto",
    progress: Progress = no_progress,
) -> Reproduction:
    """Run the papers' experiments on PolyU-I or PolyU-II.

    Args:
        data: The database, or its folder.
        repeats, seed: The random draws of Ekinci and Aykut's Table 2.
        unaligned: Whether to run their PolyU-I tables on unrotated crops too, as they did.
        finder: How hands are found, as in `extract_roi`.
        progress: Called with a stage's name, the items done and the items in all.

    Returns:
        The tables and figures.

    Raises:
        DatasetError: The files are named as in neither database.
        InputError: Another argument is wrong, or too few images can be cropped.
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
    if flag(unaligned, "unaligned") and (dataset.layout != "PolyU-I" or dataset.cropped):
        raise DatasetError("the unaligned condition needs the whole hands of PolyU-I")

    crops = load_crops(dataset, "scanner", finder=finder, progress=progress)
    files = digests(dataset.paths)
    copies = count_copies(files, all_pairs(dataset))  # Table 2 may enrol any image.
    caveats = [*_differences(dataset, files), *([copies_note(copies)] if copies else [])]
    results = Reproduction(dataset, crops.failures, tuple(caveats), copies)
    if dataset.layout == "PolyU-I":
        ekinci.on_polyu1(results, crops, repeats, seed, progress)
        if unaligned:
            unrotated = unaligned_crops(dataset, finder, progress)
            ekinci.on_polyu1(results, unrotated, repeats, seed, progress, aligned=False)
        li.on_polyu1(results, crops, progress)
    else:
        ekinci.on_polyu2(results, crops, progress)
    return results


def _differences(dataset: Dataset, files: list[bytes | None]) -> list[str]:
    """Names alone decide the layout, so a subset or another collection may pass for it."""
    layout, found = dataset.layout, (len(dataset), len(dataset.palms))
    digest = sha256(b"".join(sorted(filter(None, files)))).hexdigest()
    if found != published.SIZES[layout]:
        cause = "it has {:,} images of {:,} palms, not {:,} of {:,}"
        cause = cause.format(*found, *published.SIZES[layout])
    elif dataset.cropped:
        cause = "it holds crops, not the scans"
    elif layout == "PolyU-I" and digest != published.POLYU1_DIGEST:
        cause = "its files differ from those of the public copy"
    else:
        return []
    return [f"This folder is not the {layout} database of the published figures: {cause}."]
