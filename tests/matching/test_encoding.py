import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import gaussian_filter

import palmcore as pc
from palmcore.datasets import synthetic_crop, synthetic_hand
from palmcore.ops.matching import encode_crop
from tests.filters import anisotropic_bank, responses

MASKED = 0b010101
EVERYWHERE = np.ones((128, 128), bool)
Y, X = np.indices((128, 128))
NOISE = np.random.default_rng(0).normal(size=(128, 128))


def as_bytes(image):
    return np.clip(np.round(image), 0, 255).astype(np.uint8)


def grids(code):
    """Unpack a code as docs/formats.md describes it."""
    parts = np.frombuffer(code, np.uint8, 3840).reshape(3, -1)
    cells = np.append(parts & 63, sum(part >> 6 << 2 * i for i, part in enumerate(parts)))
    return cells[:4096].reshape(64, 64), cells[4096:].reshape(32, 32)


def test_cells_are_the_signs_of_the_filters(isa, crops):
    crop = crops[0][0]
    half = (crop.reshape(64, 2, 64, 2).sum(axis=(1, 3)) + 2) // 4
    banks = anisotropic_bank(2, 7, 19, 6), anisotropic_bank(2, 5, 15, 6)
    code = pc.encode(crop, cropped=True).code
    for cells, image, bank in zip(grids(code), (crop, half), banks, strict=True):
        expected = np.tensordot(1 << np.arange(6), responses(image, bank)[:, ::2, ::2] > 0, 1)
        expected[expected == MASKED] = 0b010111
        assert np.mean(cells == expected) > 0.98
        assert np.mean((cells == expected)[cells != MASKED]) > 0.998


def test_levels_are_the_strength_of_the_dark_strokes(isa, crops):
    crop = crops[0][0]
    half = (crop.reshape(64, 2, 64, 2).sum(axis=(1, 3)) + 2) // 4
    banks = anisotropic_bank(2, 7, 19, 6), anisotropic_bank(2, 5, 15, 6)
    stored = np.frombuffer(pc.encode(crop, cropped=True).code, np.uint8, 1024, 3840).reshape(32, 32)
    for levels, image, bank in zip((stored & 15, stored >> 4), (crop, half), banks, strict=True):
        found = responses(image, bank)[:, ::2, ::2]
        strokes = np.maximum(found, 0).max(axis=0) - found.mean(axis=0) / 2
        strongest = strokes.reshape(32, len(strokes) // 32, 32, -1).max(axis=(1, 3))
        octaves = np.log2(strongest / crop.reshape(32, 4, 32, 4).mean(axis=(1, 3)))
        expected = np.clip(6 + 3 * (octaves - np.median(octaves)), 0, 15)
        assert np.mean(np.abs(levels - expected) < 1) > 0.98


@given(seed=st.integers(0, 999), gain=st.sampled_from([0, 1, 30, 1e4]), blur=st.floats(0, 3))
def test_every_instruction_set_gives_the_same_code_and_quality(seed, gain, blur):
    rng = np.random.default_rng(seed)
    crop = as_bytes(128 + gain * gaussian_filter(rng.normal(size=(128, 128)), blur))[::-1].T
    mask = rng.random((128, 128)) > 0.001
    before, results = pc.ops.get_isa(), set()
    for isa in pc.ops.supported_isas():
        pc.ops.set_isa(isa)
        results.add(encode_crop(crop, mask))
    pc.ops.set_isa(before)
    assert len(results) == 1
    assert np.isfinite(results.pop()[1]).all()


def test_saturated_and_off_palm_cells_are_masked(crops):
    fine, coarse = grids(encode_crop(as_bytes(np.where(X < 32, 255, crops[0][0])), Y < 96)[0])
    for cells, step in ((fine, 2), (coarse, 4)):
        assert (cells[:, : 32 // step] == MASKED).all()
        assert (cells[96 // step :] == MASKED).all()
        assert np.mean(cells[: 88 // step, 48 // step :] == MASKED) < 0.05


PALM = synthetic_crop(3).astype(float)
REFUSED = {
    "grey": (np.full((128, 128), 128), "blank"),
    "gradient": (40 + X + Y / 2, "blank"),
    "white": (np.full((128, 128), 255), "overexposed"),
    "blown out": (PALM * 3, "overexposed"),
    "black": (PALM / 60, "underexposed"),
    "blurred": (gaussian_filter(PALM, 4), "blurred"),
    "noise": (128 + 30 * NOISE, "not_palm"),
    "faint noise": (128 + 2 * NOISE, "not_palm"),
    "smooth noise": (128 + 200 * gaussian_filter(NOISE, 2), "not_palm"),
    "noisy gradient": (40 + X + 3 * NOISE, "not_palm"),
    "stripes": (128 + 60 * np.sin(X * 0.6 + Y * 0.2), "not_palm"),
    "noisy stripes": (128 + 20 * np.sin(Y * 0.3) + 4 * NOISE, "not_palm"),
    "tiles": (np.tile(PALM[:24, :24], (6, 6))[:128, :128], "not_palm"),
    "checks": (60 + 120 * ((X // 8 + Y // 8) % 2), None),
    "wide checks": (60 + 120 * ((X // 32 + Y // 32) % 2), None),
    "wide stripes": (128 + 100 * np.sin(X * 0.1), None),
    "rings": (128 + 60 * np.sin(np.hypot(X - 50, Y - 70) * 0.6), None),
}


@pytest.mark.parametrize("name", REFUSED)
def test_pictures_without_a_palm_are_refused(name):
    image, reason = REFUSED[name]
    with pytest.raises(pc.CaptureError) as refusal:
        pc.encode(as_bytes(image), cropped=True)
    assert reason in (None, refusal.value.reason)


def test_every_kind_of_source_gives_the_same_template(tmp_path):
    hand = Image.fromarray(synthetic_hand(1))
    hand.save(path := tmp_path / "ладонь.PNG")
    sources = [path, str(path), path.read_bytes(), np.asarray(hand), hand, pc.extract_roi(hand)]
    assert len(set(map(pc.encode, sources))) == 1


@pytest.mark.parametrize("size", [(72, 72), (150, 150), (601, 599)])
def test_a_crop_of_any_size_matches(crops, templates, size):
    assert pc.verify(Image.fromarray(crops[0][1]).resize(size), templates[0][0], cropped=True)


def test_a_batch_keeps_order_and_carries_on(threads, crops, templates, tmp_path):
    Image.new("L", (128, 128), 90).save(blank := tmp_path / "blank.png")
    sources = [crops[0][0], b"junk", blank, tmp_path / "gone.png", io.StringIO(), crops[1][0]]
    first, *errors, last = pc.encode_batch(iter(sources), cropped=True)
    assert (first, last) == (templates[0][0], templates[1][0])
    assert all(isinstance(error, pc.PalmcoreError) for error in errors)
    assert "blank.png" in str(errors[1])
    assert "gone.png" in str(errors[2])


def test_one_path_is_not_a_batch():
    with pytest.raises(pc.InputTypeError, match="list"):
        pc.encode_batch("hand.jpg")
