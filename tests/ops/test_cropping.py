import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import map_coordinates, uniform_filter

import palmcore as pc
from palmcore.datasets import draw_hand
from palmcore.ops.cropping import (
    find_skin,
    locate_hand,
    may_show_outline,
    measure_detail,
    resize_to_grey,
    warp_to_grey,
    warp_to_warm,
)
from palmcore.roi.finders.outline import proven_outline
from palmcore.roi.hand import Region, Window


@st.composite
def pictures(draw, most=200):
    """Blocks of random colours, as a view with any strides."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    height, width, block = (draw(st.integers(1, limit)) for limit in (most, most, 30))
    levels = rng.choice(draw(st.sampled_from([range(256), [0, 255]])), (most, most, 3))
    pixels = levels[np.arange(height) // block][:, np.arange(width) // block].astype(np.uint8)
    return draw(st.sampled_from([pixels, pixels[::-1], pixels[..., 0], pixels[..., 1].T]))


def grey(pixels):
    return (pixels @ [0.25, 0.5, 0.25] if pixels.ndim == 3 else pixels).astype(np.float32)


def centres(square, size):
    steps = (np.arange(size) + 0.5) / size
    return square.corner + square.across * steps + square.down * steps[:, None]


@given(pixels=pictures(), size=st.integers(1, 150))
def test_resize_agrees_with_pillow(isa, pixels, size):
    expected = Image.fromarray(grey(pixels)).resize((size, size), Image.Resampling.BILINEAR)
    assert np.abs(resize_to_grey(pixels, size) - np.asarray(expected)).max() <= 1.01


@given(
    pixels=pictures(),
    corner=st.complex_numbers(max_magnitude=200),
    edges=st.tuples(*[st.complex_numbers(max_magnitude=40)] * 2),
)
def test_enlarging_warp_is_bilinear(isa, pixels, corner, edges):
    points = centres(Window(corner, *edges), 33)
    expected = map_coordinates(grey(pixels), [points.imag, points.real], order=1, mode="nearest")
    assert np.abs(warp_to_grey(pixels, Window(corner, *edges), 33) - expected).max() <= 0.52


@given(pixels=pictures(), corner=st.complex_numbers(max_magnitude=100), black=st.booleans())
def test_the_networks_see_the_larger_outer_channel_as_red(isa, pixels, corner, black):
    window, out = Window(corner + 0.013 + 0.017j, 30 + 10j, 5 + 25j), np.empty((20, 20, 3), "f")
    points, (height, width) = centres(window, 20), pixels.shape[:2]
    planes = np.broadcast_to(np.atleast_3d(pixels), (height, width, 3)).transpose(2, 0, 1) / 255
    a, green, b = (
        map_coordinates(plane, [points.imag, points.real], order=1, mode="nearest")
        for plane in planes
    )
    expected = np.dstack([np.maximum(a, b), green, np.minimum(a, b)])
    points -= complex(width - 1, height - 1) / 2
    expected[black & ((abs(points.real) > width / 2) | (abs(points.imag) > height / 2))] = 0
    warp_to_warm(pixels, window, out, black)
    np.testing.assert_allclose(out, expected, atol=1e-3)


def test_shrinking_warp_keeps_coarse_detail_and_removes_fine(isa):
    y, x = np.mgrid[:700, :700]
    pixels = (x / 5 + 100 * ((x + y) % 2)).round().astype(np.uint8)
    square = Window(250 + 50j, 400 + 170j, -170 + 400j)
    expected = centres(square, 64).real / 5 + 50
    assert np.abs(warp_to_grey(pixels, square, 64) - expected).max() < 2


@given(pictures(40), st.tuples(*[st.complex_numbers(max_magnitude=1e8)] * 3))
def test_any_window_stays_within_the_pixels(pixels, window):
    crop = warp_to_grey(pixels, window, 9)
    assert pixels.min() <= crop.min() <= crop.max() <= pixels.max()


def test_mask_is_the_region_within_the_frame():
    cells = np.zeros((10, 20), np.uint8)
    cells[:, 5:] = 255
    points = centres(square := Window(3.3 - 20j, 80 + 30j, -30 + 80j), 40)
    expected = (points.real > 19) & (points.real < 79) & (np.abs(points.imag - 19) < 20)
    assert np.array_equal(Region(cells, 1 + 1j, 4).within(square, 40), expected)


@given(pixels=pictures(), corner=st.complex_numbers(max_magnitude=30), way=st.sampled_from([1, -1]))
def test_skin_is_the_core_and_what_has_its_colour(isa, pixels, corner, way):
    window, colours = Window(corner + 0.013 + 0.017j, 60, 60j), np.empty((20, 20, 3), "f")
    points, (height, width) = centres(window, 20), pixels.shape[:2]
    diamond, away = np.array([1, 1j, -1, -1j])[::way], points - window.centre
    distance = abs(away.real) + abs(away.imag)
    warp_to_warm(pixels, window, colours)
    brightness = colours.sum(axis=2, keepdims=True) + 0.08
    looks = np.dstack([np.log(brightness) / 0.75, colours[..., ::2] / brightness / 0.06])
    usual = np.quantile(looks[distance < 10], 0.5, axis=0, method="higher")
    skin = (distance < 10) | (np.square(looks - usual).sum(axis=2) < 1) & (distance < 29)
    points -= complex(width - 1, height - 1) / 2
    skin &= (abs(points.real) < width / 2) & (abs(points.imag) < height / 2)
    polygons = [(window.centre + radius * diamond).tolist() for radius in (10, 29)]
    assert np.array_equal(find_skin(pixels, window, 20, *polygons), 255 * skin)


@given(pixels=pictures(), palm=pictures())
def test_detail_is_the_size_of_second_differences(isa, pixels, palm):
    crop, mask = resize_to_grey(pixels, 128), resize_to_grey(palm, 128) > 60
    pairs = crop.astype(float).reshape(64, 2, 64, 2)
    half, grain = pairs.mean(axis=(1, 3)), np.einsum("aibj,i,j", pairs, [1, -1], [1, -1]) / 4

    def at(plane, y=0, x=0):
        return plane[4 + y : 60 + y : 2, 4 + x : 60 + x]

    counted = np.all([at(mask[::2, ::2], y, x) for y in (-4, 4) for x in (-4, 4)], axis=0)

    def log_mean(values):
        return np.log(np.abs(values)[counted].sum() / max(counted.sum(), 1) + 0.1)

    brightness, finer = log_mean(at(half)), None
    expected = [brightness, log_mean(at(grain)) - brightness]
    for size in 1, 2, 3:
        plane, steps = (
            uniform_filter(half, size),
            size * np.array([(0, 1), (1, 0), (1, 1), (1, -1)]),
        )
        bends = [at(plane, *step) + at(plane, *-step) - 2 * at(plane) for step in steps]
        shares = np.array([*map(log_mean, bends)]) - brightness
        for logs in [shares] if finer is None else [shares, shares - finer]:
            expected += [logs.mean(), logs.min(), logs.max(), np.hypot(*(logs[::2] - logs[1::2]))]
        finer = shares
    np.testing.assert_allclose(measure_detail(crop, mask), expected, atol=1e-4)


@given(pictures(700))
def test_any_picture_gives_a_finite_hand_or_none(pixels):
    assert not may_show_outline(pixels) or np.ptp(pixels) > 0
    if hand := locate_hand(pixels):
        assert np.isfinite(hand[1:]).all()
        assert hand[3] != hand[4]


def test_every_instruction_set_finds_the_gaps(isa):
    drawn = draw_hand(3, rotation=40, colour=True, size=(700, 650))
    hand = proven_outline(drawn.image).hand
    for gap in drawn.gaps[::2] @ [1, 1j]:
        assert min(abs(gap - hand.left), abs(gap - hand.right)) < 0.06 * abs(hand.right - hand.left)


@pytest.mark.parametrize(
    "pixels", [np.zeros((4, 4)), np.zeros((0, 4), np.uint8), np.zeros((4, 4, 2), np.uint8), None]
)
def test_bad_pixels_are_refused(pixels):
    with pytest.raises(pc.PalmcoreError):
        locate_hand(pixels)


@pytest.mark.parametrize(("edge", "size"), [(complex("nan"), 8), (1e30, 8), (4, 0), (4, 10**6)])
def test_bad_squares_are_refused(edge, size):
    with pytest.raises(pc.InputError):
        warp_to_grey(np.zeros((4, 4), np.uint8), (0j, edge, 4j), size)
