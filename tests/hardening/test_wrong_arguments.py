"""The kernels, estimators, datasets and images refuse every wrong argument as palmcore's own."""

import inspect
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import palmcore as pc
from palmcore import datasets, images, methods, ops
from tests.hardening.wrong_arguments import call, check_wrong_arguments

RANDOM = np.random.default_rng(0)
CROPS = RANDOM.integers(0, 256, (6, 8, 8), np.uint8)
ROWS, SCALE, LABELS = RANDOM.normal(size=(6, 4)), np.ones(4), np.arange(6) // 2
NAMES = np.array(["a", "b", "c"])
DATASET = datasets.Dataset(Path(), "list", tuple(map(Path, NAMES)), NAMES, None, True)

CALLS = [
    call(ops.orientation_map, CROPS, size=5),
    call(ops.kernel_matrix, ROWS, ROWS),
    call(ops.kernel_matrix, ROWS, kernel="poly", center=True),
    call(ops.separable_transform, CROPS, np.eye(8), np.eye(8)),
    call(ops.lasso, ROWS, ROWS, 0.1),
    call(ops.basis_pursuit, ROWS, ROWS),
    call(ops.sparse_code, ROWS, ROWS, lam=0.1),
    call(ops.wed_nearest, ROWS, ROWS, SCALE),
    call(ops.wed_top_k, ROWS, ROWS, SCALE, 2),
    call(ops.wed_distances, ROWS, ROWS, SCALE),
    call(ops.WedIndex, ROWS, SCALE),
    call(ops.WedIndex(ROWS, SCALE).top_k, ROWS),
    call(ops.set_isa, ops.get_isa()),
    call(pc.set_threads, 1),
    call(pc.recipe, "dwt-kpca-wed", gamma=0.5),
    call(datasets.load_dataset, "palms"),
    call(datasets.load_dataset, "palms.csv", "more.csv", label_column="id"),
    call(datasets.synthetic_crop, 0, size=8),
    call(datasets.synthetic_scan, 0),
    call(datasets.synthetic_hand, 0, size=(16, 16), colour=True),
    call(datasets.draw_hand, 0, size=(16, 16)),
    call(DATASET.subset, [0, 1]),
    call(DATASET.merge, [["a", "b"]]),
    call(images.read_image, CROPS[0]),
    call(images.read_image, "palms/a/1.jpg"),
    call(images.image_size, "palms/a/1.jpg"),
    call(images.rereadable, b"bytes"),
    call(images.is_image, "1.jpg"),
    call(images.find_images, Path("palms")),
    call(images.image_files, [Path("palms")]),
]
ESTIMATORS = [getattr(methods, name) for name in methods.__all__ if name != "recipe"]
TAKE_ROWS = [
    *("transform", "inverse_transform", "predict", "class_scores", "decision_function"),
    *("coefficients", "residuals", "sparsity_concentration"),
]


@pytest.fixture(autouse=True)
def small_dataset(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("palms/a").mkdir(parents=True)
    for number, manifest in enumerate(["palms.csv", "more.csv"]):
        Image.fromarray(CROPS[number]).save(f"palms/a/{number}.jpg")
        Path(manifest).write_text(f"path,id\npalms/a/{number}.jpg,a")
    threads = pc.get_threads()
    yield
    pc.set_threads(threads)


@pytest.mark.parametrize("good", CALLS, ids=str)
def test_functions(good):
    check_wrong_arguments(good)


def test_every_public_function_is_tried():
    public = [getattr(home, name) for home in (ops, datasets, images) for name in home.__all__]
    functions = {f for f in public if inspect.isfunction(f) and inspect.signature(f).parameters}
    assert functions <= {good.function for good in CALLS}


@pytest.mark.parametrize("kind", ESTIMATORS)
def test_estimators(kind):
    X = CROPS if kind().__sklearn_tags__().input_tags.three_d_array else ROWS

    # scikit-learn requires that a constructor checks nothing.
    def fit_and_use(X, y, **parameters):
        model = kind(**parameters).fit(X, y)
        return model.predict(X) if hasattr(model, "predict") else model.transform(X)

    check_wrong_arguments(call(fit_and_use, X, LABELS, **kind().get_params()))
    fitted = kind().fit(X, LABELS)
    calls = [call(getattr(fitted, name), X) for name in TAKE_ROWS if hasattr(fitted, name)]
    if hasattr(fitted, "predict"):
        calls.append(call(fitted.score, X, LABELS))
    else:
        calls += [call(kind().fit_transform, X), call(fitted.get_feature_names_out)]
        calls.append(call(kind().set_output))
    for good in calls:
        check_wrong_arguments(good, examples=5)
    with pytest.raises(pc.PalmcoreError, match="colour"):
        kind().set_params(colour=1)


def test_a_recipe_is_used_like_an_estimator():
    model = pc.recipe("dct-pca-wed", 2, size=2).fit(CROPS, LABELS)
    for good in call(model.predict, CROPS), call(pc.recipe("pca-nn").fit, CROPS, LABELS):
        check_wrong_arguments(good)
