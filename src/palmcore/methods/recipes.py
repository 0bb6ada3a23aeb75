"""Pipelines by name."""

from typing import Any

from sklearn.pipeline import Pipeline

from palmcore.checks import one_of, shown, whole_number
from palmcore.errors import InputError, InputTypeError
from palmcore.methods.distance import LED, WED, NearestNeighbor
from palmcore.methods.frequency import DCT, FFT
from palmcore.methods.gabor import Gabor
from palmcore.methods.pixels import Directional, Pixels
from palmcore.methods.sparse import SRC
from palmcore.methods.subspaces import PCA, KernelPCA
from palmcore.methods.svm import SVM
from palmcore.methods.wavelet import DWT

TRANSFORMS: dict[str, Any] = {
    "dwt": DWT,
    "dct": DCT,
    "fft": FFT,
    "gabor": Gabor,
    "directional": Directional,
    "none": Pixels,
}
SUBSPACES: dict[str, Any] = {"pca": PCA, "kpca": KernelPCA}
CLASSIFIERS: dict[str, Any] = {
    "wed": WED,
    "led": LED,
    "nn": NearestNeighbor,
    "svm": SVM,
    "src": SRC,
}


def recipe(name: str, n_components: int | None = None, **params: Any) -> Pipeline:
    """Build a published method by name, as a scikit-learn pipeline over (n, height, width) crops.

    Args:
        name: A transform, a subspace and a classifier joined by hyphens, such as "dwt-kpca-wed".
            Leave out the transform to work on the pixels, as in "pca-nn".
        n_components: How many components the subspace keeps, at most the training set's rank. By
            default it is the papers' 40 for "src", and 200 for the other classifiers.
        **params: Each goes to the one step that takes it. Where two steps do, name it in full, as
            in `subspace__gamma`.

    Returns:
        An unfitted `Pipeline` whose steps are "features", "subspace" and "classifier".

    Raises:
        InputError: The name has an unknown part, or a parameter is unknown or ambiguous.
    """
    if not isinstance(name, str):
        raise InputTypeError(f"a recipe is named by text, such as dwt-kpca-wed, not {shown(name)}")
    parts = name.lower().split("-")
    if len(parts) not in (2, 3):
        raise InputError(
            "a recipe is named [transform-]subspace-classifier, as in dwt-kpca-wed, "
            f"not {shown(name)}"
        )
    transform, subspace, classifier = ["none", *parts][-3:]
    if n_components is None:
        n_components = 40 if classifier == "src" else 200
    steps = {
        "features": TRANSFORMS[one_of(transform, "a recipe's transform", TRANSFORMS)](),
        "subspace": SUBSPACES[one_of(subspace, "a recipe's subspace", SUBSPACES)](
            whole_number(n_components, "n_components")
        ),
        "classifier": CLASSIFIERS[one_of(classifier, "a recipe's classifier", CLASSIFIERS)](),
    }
    known = [f"{step}__{key}" for step, part in steps.items() for key in part.get_params()]
    settings = {_full_name(key, known, name): value for key, value in params.items()}
    return Pipeline(list(steps.items())).set_params(**settings)


def _full_name(key: str, known: list[str], name: str) -> str:
    matches = [full for full in known if key in (full, full.partition("__")[2])]
    if not matches:
        raise InputError(f"{name} has no parameter {shown(key)}; it has {', '.join(known)}")
    if len(matches) > 1:
        raise InputError(f"{key} is ambiguous in {name}: write {' or '.join(matches)}")
    return matches[0]
