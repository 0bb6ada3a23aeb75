import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.ndimage import map_coordinates

import palmcore as pc
from palmcore.datasets import draw_hand
from palmcore.ops.cropping import (
    Region,
    Square,
    locate_hand,
    may_show_outline,
    resize_to_grey,
    warp_mask,
    warp_to_grey,
)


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
    return square.corner + square.edge * (steps + 1j * steps[:, None])


@given(pixels=pictures(), size=st.integers(1, 150))
def test_resize_agrees_with_pillow(isa, pixels, size):
    expected = Image.fromarray(grey(pixels)).resize((size, size), Image.Resampling.BILINEAR)
    assert np.abs(resize_to_grey(pixels, size) - np.asarray(expected)).max() <= 1.01


@given(
    pixels=pictures(),
    corner=st.complex_numbers(max_magnitude=200),
    edge=st.complex_numbers(max_magnitude=40),
)
def test_enlarging_warp_is_bilinear(isa, pixels, corner, edge):
    points = centres(Square(corner, edge), 33)
    expected = map_coordinates(grey(pixels), [points.imag, points.real], order=1, mode="nearest")
    assert np.abs(warp_to_grey(pixels, Square(corner, edge), 33) - expected).max() <= 0.52


def test_shrinking_warp_keeps_coarse_detail_and_removes_fine(isa):
    y, x = np.mgrid[:700, :700]
    pixels = (x / 5 + 100 * ((x + y) % 2)).round().astype(np.uint8)
    square = Square(250 + 50j, 400 + 170j)
    expected = centres(square, 64).real / 5 + 50
    assert np.abs(warp_to_grey(pixels, square, 64) - expected).max() < 2


@given(pictures(40), st.complex_numbers(max_magnitude=1e8), st.complex_numbers(max_magnitude=1e8))
def test_any_square_stays_within_the_pixels(pixels, corner, edge):
    crop = warp_to_grey(pixels, Square(corner, edge), 9)
    assert pixels.min() <= crop.min() <= crop.max() <= pixels.max()


def test_mask_is_the_region_within_the_frame():
    cells = np.zeros((10, 20), np.uint8)
    cells[:, 5:] = 255
    points = centres(square := Square(3.3 - 20j, 80 + 30j), 40)
    expected = (points.real > 19) & (points.real < 79) & (np.abs(points.imag - 19) < 20)
    assert np.array_equal(warp_mask(Region(cells, 1 + 1j, 4), square, 40), expected)


@given(pictures(700))
def test_any_picture_gives_a_finite_hand_or_none(pixels):
    assert not may_show_outline(pixels) or np.ptp(pixels) > 0
    if hand := locate_hand(pixels):
        assert np.isfinite([hand.left, hand.right, hand.breadth]).all()
        assert hand.left != hand.right


def test_every_instruction_set_finds_the_gaps(isa):
    drawn = draw_hand(3, rotation=40, colour=True, size=(700, 650))
    hand = locate_hand(drawn.image)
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
        warp_to_grey(np.zeros((4, 4), np.uint8), Square(0j, edge), size)
