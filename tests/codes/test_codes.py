import pickle
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import palmcore as pc
from palmcore import evaluation as ev
from palmcore.codes import NAMES, Code
from palmcore.datasets import load_dataset, synthetic_crop, synthetic_hand
from palmcore.ops.codes import CodeKernels, Description
from tests.codes import formulas
from tests.hardening.wrong_arguments import call, check_wrong_arguments

NOISE = np.random.default_rng(0).integers(0, 256, (38, 128, 128), np.uint8)
CROPS = np.stack([synthetic_crop(0, 0), synthetic_crop(0, 1), synthetic_crop(1, 0), NOISE[0]])
every_code = pytest.mark.parametrize("name", NAMES)


@cache
def expected_features(name):
    return np.array([formulas.features(name, crop) for crop in CROPS[2:]])


def features_of(code, templates):
    return np.array([formulas.from_planes(code.name, code.planes(each)) for each in templates])


@every_code
def test_encoding_follows_the_formula(name, isa):
    code = Code(name)
    wrong = features_of(code, code.encode_batch(CROPS[2:])) != expected_features(name)
    # Taps are rounded to 16 bits, which decides near-ties. Whole-numbered filters are exact.
    assert wrong.mean() <= (0 if name in ("rloc", "fast-rloc", "don") else 0.002)


@every_code
def test_scores_follow_the_formula(name, isa):
    code = Code(name)
    templates = code.encode_batch(CROPS)
    first, *others = features_of(code, templates)
    expected = [formulas.score(name, first, other, code.shift) for other in others]
    assert code.compare_all(templates, templates)[0] == pytest.approx([1, *expected], abs=1e-6)
    assert expected[0] > max(expected[1:])


@every_code
def test_a_score_does_not_depend_on_its_batch(name, isa, threads):
    code = Code(name, shift=1)
    templates = code.encode_batch(NOISE)
    assert templates[37] == code.encode(NOISE[37])
    matrix = code.compare_all(templates[:35], np.tile(templates, 4))
    assert np.array_equal(matrix, np.tile(matrix[:, :38], 4))
    assert np.array_equal(matrix[:, :35], matrix[:, :35].T)
    assert np.array_equal(matrix[:, :3], code.compare_all(templates[:35], templates[:3]))
    for row, column in (0, 37), (5, 16), (34, 2):
        assert matrix[row, column] == code.compare(templates[row], templates[column])


@given(st.sampled_from(NAMES), st.integers(0, 8), st.integers(-8, 8), st.integers(-8, 8))
def test_any_range_of_shifts_follows_the_formula(isa, name, shift, down, across):
    code = Code(name, shift=shift)
    templates = code.encode_batch([NOISE[0], np.roll(NOISE[0], (4 * down, 4 * across), (0, 1))])
    expected = formulas.score(name, *features_of(code, templates), shift)
    assert code.compare(*templates) == pytest.approx(expected, abs=1e-6)
    assert code.compare(*templates) == code.compare_all(templates, templates)[0, 1]


def test_opposite_codes_do_not_overflow_a_count(isa):
    code = Code("mtcc", shift=0)
    templates = np.zeros(160, code.dtype)
    templates["mtcc"][1::2] = 2**32 - 1
    odd = np.arange(160) % 2
    assert np.allclose(code.compare_all(templates, templates), odd[:, None] == odd, atol=1e-6)


@given(st.integers(2, 24), st.integers(1, 16), st.integers(0, 99))
def test_the_filtering_kernel_takes_any_bank(isa, side, count, seed):
    bank = np.random.default_rng(seed).integers(-9, 10, (count, side, side)).astype(float)
    bank[:, 0, 0] -= bank.sum((1, 2))
    kernels = CodeKernels(Description(lambda: bank, "pixel_signs"), 0)
    found = kernels.unpack(kernels.encode(NOISE[:1]))
    assert np.array_equal(
        found[[0, -1]], [formulas.filtered(NOISE[0], f) > 0 for f in bank[[0, -1]]]
    )


@every_code
def test_brightness_changes_nothing(name):
    code, dark = Code(name), CROPS[0] // 2
    assert code.encode(dark) == code.encode(dark + 100)


def test_a_crop_may_be_any_image(tmp_path):
    code, roi = Code("compcode"), pc.extract_roi(synthetic_hand(0, 0), finder="outline")
    Image.fromarray(roi.image).save(tmp_path / "crop.png")
    strided = np.asfortranarray(roi.image[::-1])[::-1]
    sources = [roi, tmp_path / "crop.png", strided, roi.image / 255, np.dstack([roi.image] * 3)]
    assert (code.encode_batch(sources) == code.encode(roi.image)).all()
    assert code.encode(strided) == code.encode(roi.image)
    with pytest.raises(pc.CaptureError, match="whole hand"):
        code.encode(synthetic_hand(0, 0))


def test_a_generator_may_refill_one_array():
    code, buffer = Code("compcode"), np.empty_like(CROPS[0])
    stream = (np.positive(crop, out=buffer) for crop in CROPS)
    assert (code.encode_batch(stream) == code.encode_batch(CROPS)).all()


def test_templates_name_their_code(tmp_path):
    code, other = Code("compcode", shift=2), Code("ordinalcode")
    np.save(tmp_path / "codes.npy", templates := code.encode_batch(CROPS))
    stored, copy = np.load(tmp_path / "codes.npy"), pickle.loads(pickle.dumps(code))
    scores = code.compare_all(templates, templates)
    assert np.array_equal(copy.compare_all(list(stored), stored[::-1]), scores[:, ::-1])
    assert code.compare_all([], stored).shape == (0, 4)
    with pytest.raises(pc.InputTypeError, match="of 'ordinalcode', not one of 'compcode'"):
        other.compare_all(stored, stored)


def test_wrong_arguments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = Code("rloc")
    a, b = templates = code.encode_batch(CROPS[:2])
    for good in [
        call(Code, "don"),
        call(code.encode, CROPS[0]),
        call(code.encode_batch, CROPS[:2]),
        call(code.compare, a, b),
        call(code.compare_all, [a, b], list(templates)),
        call(code.planes, a),
    ]:
        check_wrong_arguments(good)


def test_every_code_separates_the_palms_of_polyu(data_dir):
    dataset = load_dataset(data_dir / "polyu1")
    dataset = dataset.subset(np.array([path.stem[-1] in "14" for path in dataset.paths]))
    run = ev.evaluate(dataset, NAMES, resamples=0)
    for result in run.results:
        assert result["eer"] <= (0.02 if result.method in ("palmcode", "don") else 0.01), result
