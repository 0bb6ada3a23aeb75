import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageDraw
from scipy.ndimage import gaussian_filter

import palmcore as pc
from palmcore.datasets import synthetic_hand
from palmcore.ops.matching import CODE_BYTES, SIGN_BYTES, similarities
from tests.marks import dirt, in_poor_light, jpeg, marks, stencils

Y, X = np.indices((128, 128))
NOISE = np.random.default_rng(1).normal(size=(128, 128))


def test_only_captures_of_one_palm_match(templates):
    scores = pc.compare_all(*zip(*templates, strict=True))
    assert np.array_equal(scores >= 6, np.eye(len(templates)))
    assert scores.min() >= 0


def test_scores_have_not_drifted(templates):
    first, second = zip(*templates[:5], strict=True)
    pinned = [
        [37.471, 0.167, 0.094, 0.423, 0.307],
        [0.27, 35.144, 0.367, 1.076, 0.456],
        [0.198, 0.152, 41.199, 0.826, 0.186],
        [0.186, 0.176, 0.32, 43.433, 0.652],
        [0.229, 0.219, 0.653, 0.205, 39.888],
    ]
    np.testing.assert_allclose(pc.compare_all(second, first), pinned, atol=1e-3)


def test_every_way_of_comparing_gives_the_same_scores(isa, threads, templates):
    flat = [template for palm in templates[:4] for template in palm] + [templates[0][0]]
    scores = pc.compare_all(flat, flat)
    assert np.array_equal(scores, scores.T)
    assert np.array_equal(scores[2:], pc.compare_all(iter(flat[2:]), flat))
    assert scores[0].tolist() == [pc.compare(other.to_bytes(), flat[0]) for other in flat]
    pc.ops.set_isa(pc.ops.supported_isas()[0])
    assert np.array_equal(scores, pc.compare_all(flat, flat))


any_codes = st.builds(
    lambda pattern, size: (pattern * size)[:size],
    st.binary(min_size=1, max_size=70),
    st.sampled_from([SIGN_BYTES, CODE_BYTES]),
)


@given(a=any_codes, b=any_codes)
def test_any_code_gives_a_finite_symmetric_similarity(isa, a, b):
    forward, backward = similarities([a], [b]).item(), similarities([b], [a]).item()
    in_doubt = np.isnan(forward) and np.isnan(backward)
    assert in_doubt or -8 < forward == backward < 8


def test_long_and_empty_lists(threads, templates):
    flat = [template for palm in templates for template in palm]
    expected = pc.compare_all(flat[:2], flat)
    assert np.array_equal(pc.compare_all(flat * 25, flat[:2]).T, np.tile(expected, 25))
    assert pc.compare_all([], flat).shape == (0, 24)
    assert pc.compare_all(flat, []).shape == (24, 0)


@pytest.mark.parametrize(
    "move",
    [
        lambda image: image.rotate(0, translate=(24, -24)),
        lambda image: image.rotate(15, Image.Resampling.BILINEAR),
        lambda image: image.rotate(-15, Image.Resampling.BILINEAR),
        lambda image: image.crop((13, 13, 115, 115)),
        lambda image: image.crop((-16, -16, 144, 144)),
    ],
)
def test_a_moved_probe_still_matches(crops, templates, move):
    probes = [move(Image.fromarray(palm[1])) for palm in crops]
    scores = pc.compare_all(probes, [palm[0] for palm in templates], cropped=True)
    assert np.array_equal(scores >= 6, np.eye(len(crops)))


def caption():
    image = Image.new("L", (128, 128))
    ImageDraw.Draw(image).text((4, 10), "DOOR 3\n2027-01\nSAMPLE", 255, font_size=30)
    return np.asarray(image) / 255


ARTEFACTS = {
    "shadow": lambda crop: crop * np.where(X + 0.4 * Y > 80, 0.5, 1),
    "soft shadow": lambda crop: crop * gaussian_filter(np.where(X > Y, 0.5, 1), 4),
    "fingers": lambda crop: crop * gaussian_filter(np.where(np.sin(X / 7 + Y / 20) > 0, 0.6, 1), 2),
    "leaves": lambda crop: crop * np.where(gaussian_filter(NOISE, 7) > 0, 0.6, 1),
    "blown half": lambda crop: np.where(X > 64, 255, crop),
    "black border": lambda crop: np.pad(crop[12:-12, 12:-12], 12),
    "grey border": lambda crop: np.pad(crop[20:-20, 20:-20], 20, constant_values=110),
    "porthole": lambda crop: np.where(np.hypot(X - 64, Y - 64) > 58, 30, crop),
    "shared patch": lambda crop: np.where(X > 80, 130 + 30 * gaussian_filter(NOISE, 1.5), crop),
    "dirty glass": lambda crop: crop * (1 - 2 * gaussian_filter(1.0 * (NOISE > 2.6), 1)),
    "caption": lambda crop: crop + 40 * caption(),
    "rings": lambda crop: crop * (1 + 0.08 * np.sin(0.6 * np.hypot(X - 50, Y - 70))),
    "smooth noise": lambda crop: crop + 15 * gaussian_filter(NOISE, 1),
    "column noise": lambda crop: crop + 5 * NOISE[0],
    "flicker": lambda crop: crop * (1 + 0.05 * np.sin(Y * 0.4)),
    "screen": lambda crop: crop * (1 + 0.02 * np.sin(X * 0.8) + 0.02 * np.sin(Y * 0.8)),
    **{f"jpeg {q}": lambda crop, q=q: jpeg(crop, q) for q in (3, 8, 20)},
    **{f"noise {s}": lambda crop, s=s: crop + s * NOISE for s in (2, 4, 6, 8, 12, 25)},
}


ARTEFACTS |= marks() | stencils()
# The gate refuses every palm under these, and under the others it lets some be compared.
REFUSED = {"leaves", "screen", "jpeg 8", "Blocks of 8", "Blocks of 12"}
REFUSED |= {"noise 8", "noise 12", "noise 25"}


@pytest.mark.parametrize("name", ARTEFACTS)
def test_different_palms_do_not_match_through_a_shared_artefact(crops, name):
    spoiled = [np.clip(ARTEFACTS[name](palm[0]), 0, 255).astype(np.uint8) for palm in crops]
    results = pc.encode_batch(spoiled, cropped=True)
    kept = [result for result in results if not isinstance(result, pc.CaptureError)]
    if name in REFUSED:
        assert not kept
    elif name == "jpeg 3":
        assert len(kept) < 2  # Nearly all are refused, which leaves no pair.
    else:
        assert len(kept) > 1
        assert pc.compare_all(kept, kept)[np.triu_indices(len(kept), 1)].max() < 5


def test_a_pair_in_doubt_matches_at_no_rate_and_under_no_calibration(crops):
    first, second = (pc.encode(dirt(0.03)(palm[0]), cropped=True) for palm in crops[:2])
    assert similarities([first.code], [second.code], proven=False) > 0.8
    lax = pc.Calibration(((-9.0, 0.0), (0.0, 9.0)), 9.0, 1000)
    assert not pc.verify(first, second, fmr=0.1, calibration=lax)


def test_true_pairs_match_through_light_dirt_and_in_poor_light(crops):
    rng = np.random.default_rng(0)
    for spoil in dirt(0.02), lambda crop: in_poor_light(crop, rng):
        first, second = ([spoil(palm[capture]) for palm in crops] for capture in (0, 1))
        accepted = pc.compare_all(first, second, cropped=True) >= 6
        assert accepted.trace() == accepted.sum() >= 11


@pytest.mark.parametrize("name", ["jpeg 20", "noise 2", "shadow", "black border"])
def test_a_spoiled_copy_still_matches_its_original(crops, templates, name):
    spoiled = [np.clip(ARTEFACTS[name](palm[0]), 0, 255).astype(np.uint8) for palm in crops]
    assert all(
        pc.verify(crop, palm[0], cropped=True)
        for crop, palm in zip(spoiled, templates, strict=True)
    )


def test_a_decision_is_true_only_for_a_match(templates):
    same, other = pc.verify(*templates[0]), pc.verify(templates[0][0], templates[1][0], fmr=1e-3)
    assert (bool(same), same.match, same.threshold) == (True, True, 6)
    assert (bool(other), other.threshold, other.extrapolated) == (False, 3, False)
    assert same.score == pc.compare(*templates[0])


@pytest.mark.parametrize("fmr", [0, 1, 6, -1e-6, float("nan"), "1e-6", True])
def test_a_rate_must_be_a_fraction(templates, fmr):
    with pytest.raises(pc.PalmcoreError, match="fmr"):
        pc.verify(*templates[0], fmr=fmr)


@pytest.mark.parametrize("bad", [np.zeros((128, 128), np.uint8), b"no image"])
def test_a_refusal_says_which_picture(crops, bad):
    with pytest.raises(pc.PalmcoreError, match="the first"):
        pc.verify(bad, crops[0][0], cropped=True)
    with pytest.raises(pc.PalmcoreError, match="the second"):
        pc.verify(crops[0][0], bad, cropped=True)
    with pytest.raises(pc.PalmcoreError, match="reference 2"):
        pc.compare_all(crops[0], [*crops[1], bad], cropped=True)


def test_a_refusal_left_in_a_batch_is_raised(templates):
    with pytest.raises(pc.CaptureError):
        pc.compare_all(pc.encode_batch([np.zeros((128, 128), np.uint8)], True), templates[0])


@pytest.fixture
def photos(tmp_path):
    paths = [tmp_path / f"{name}.jpg" for name in "abc"]
    for path, capture in zip(paths, [(0, 0), (0, 1), (1, 0)], strict=True):
        Image.fromarray(synthetic_hand(*capture)).save(path, quality=90)
    return paths


def test_command_exit_status_is_the_decision(cli, photos):
    a, b, c = photos
    match, stranger = cli("compare", a, b, "--json"), cli("compare", a, c)
    assert (match.status, match.json["score"]) == (0, pc.compare(a, b))
    assert (stranger.status, stranger.stdout[:8]) == (1, "no match")
    missing = cli("compare", a, "nowhere.jpg")
    assert (missing.status, missing.stdout) == (2, "")
    assert "nowhere.jpg" in missing.stderr


def test_command_draws_where_palms_agree(cli, photos, tmp_path):
    def blue_share(other):
        cli("compare", photos[0], other, "--explain", tmp_path / "why.png")
        panel = np.asarray(Image.open(tmp_path / "why.png"), int)[-380:-20, -380:-20]
        return np.mean(panel[..., 2] - panel[..., 0] > 80)

    assert blue_share(photos[1]) > 0.6 > 0.15 > blue_share(photos[2])
    for target in (photos[1], tmp_path / "why.nonsense", tmp_path / "no" / "why.png"):
        assert cli("compare", *photos[:2], "--explain", target).status == 2
