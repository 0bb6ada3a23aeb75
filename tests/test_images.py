import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as hnp
from PIL import Image

import palmcore as pc
from palmcore.images import read_image
from tests.hardening.image_files import COLOUR, GREY, error_of, png, saved

STORED = {
    1: lambda a: a,
    2: np.fliplr,
    3: lambda a: np.rot90(a, 2),
    4: np.flipud,
    5: np.transpose,
    6: np.rot90,
    7: lambda a: np.rot90(a, 2).T,
    8: lambda a: np.rot90(a, -1),
}


@pytest.mark.parametrize("form", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", STORED)
def test_exif_orientation_is_undone(tmp_path, form, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    data = saved(
        STORED[orientation](GREY).copy(),
        form,
        exif=exif,
        **({} if form == "TIFF" else {"quality": 98}),
    )
    (path := tmp_path / "photo").write_bytes(data)
    for source in (data, path, io.BytesIO(data), Image.open(io.BytesIO(data))):
        assert error_of(source, GREY) < 1


@pytest.mark.parametrize("bits", [10, 12, 16])
def test_deep_files_equal_their_8_bit_twin(bits):
    deep = np.rint(COLOUR * ((2**bits - 1) / 255)).astype(np.uint16)
    for form in ("PNG", "TIFF"):
        assert error_of(saved(deep[..., 1].copy(), form), GREY) == 0
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in deep)
    assert error_of(png(203, 151, 16, 2, rows), COLOUR) == 0


@pytest.mark.parametrize(
    ("mode", "form"),
    [
        ("P", "GIF"),
        ("P", "PNG"),
        ("RGBA", "PNG"),
        ("CMYK", "JPEG"),
        ("YCbCr", "TIFF"),
        ("LAB", "TIFF"),
        ("RGB", "BMP"),
        ("RGB", "PPM"),
        ("RGB", "HEIF"),
    ],
)
def test_colour_modes_and_formats(tmp_path, mode, form):
    if mode == "YCbCr":
        pytest.importorskip("PIL", "13")  # Earlier ones cannot read the file that they write.
    if form == "HEIF":
        pytest.importorskip("pillow_heif").register_heif_opener()
    image = Image.fromarray(COLOUR).convert(mode, palette=Image.Palette.ADAPTIVE)
    (path := tmp_path / f"ладонь 手.{form}").write_bytes(saved(image, form))
    assert error_of(str(path), COLOUR) < 3


@pytest.mark.parametrize("mode", ["LA", "F", "I"])
def test_grey_modes(mode):
    assert error_of(saved(Image.fromarray(GREY).convert(mode), "TIFF"), GREY) == 0


@pytest.mark.parametrize(
    "array",
    [
        COLOUR / 255,
        COLOUR.astype(np.float32),
        COLOUR.astype(np.float16),
        COLOUR.astype(">i4"),
        np.asfortranarray(COLOUR),
        np.repeat(COLOUR, 2, axis=1)[:, ::2],
        np.moveaxis(COLOUR, 2, 0),
        np.dstack([COLOUR, np.full_like(GREY, 255)]),
        np.dstack([COLOUR, np.zeros_like(GREY)]),
        np.broadcast_to(COLOUR, COLOUR.shape),
    ],
)
def test_array_layouts_give_the_same_pixels(array):
    assert error_of(array, COLOUR) == 0


def test_what_is_transparent_turns_black():
    alpha = np.where(GREY > 60, 255, 0).astype(np.uint8)
    assert error_of(np.dstack([COLOUR, alpha]), COLOUR * (alpha > 0)[..., None]) == 0


@given(
    hnp.arrays(
        st.sampled_from(["?", "u1", "i1", "u2", "i8", "u8", "f2", "f4", "f8"]),
        hnp.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=5),
    )
)
@pytest.mark.filterwarnings("error")
def test_any_array_is_read_or_refused(array):
    try:
        pixels = read_image(array).pixels
    except pc.ImageError:
        return
    assert pixels.dtype == np.uint8
    assert pixels.shape[2:] in ((), (3,))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"name,palm\n", "not an image"),
        (saved(COLOUR, "JPEG")[:2000], "truncated"),
        (saved(COLOUR, "PNG")[:5000], "truncated"),
        (saved(COLOUR, "BMP")[:5000], "truncated"),
        (saved(COLOUR, "EPS"), "PostScript"),
        (saved(np.full((8, 8), np.nan, np.float32), "TIFF"), "NaN"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(tmp_path, content, cause):
    (path := tmp_path / "bad.jpg").write_bytes(content)
    with pytest.raises(pc.ImageError, match=rf"bad\.jpg.*{cause}"):
        read_image(path)


def test_other_bad_sources(tmp_path):
    with pytest.raises(pc.NotFoundError, match=r"gone\.png"):
        read_image(tmp_path / "gone.png")
    with pytest.raises(pc.ImageError, match="cannot be read"):
        read_image(tmp_path)
    with pytest.raises(pc.ImageError, match="black must be 0"):
        read_image(GREY / 127.5 - 1)
    for source in (None, 3, io.StringIO("text"), GREY.astype(complex)):
        with pytest.raises(pc.InputTypeError):
            read_image(source)


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_huge_image_is_refused_from_its_header(side):
    for source in (png(side, side, 8, 0), np.broadcast_to(np.uint8(0), (side, side))):
        with pytest.raises(pc.TooLargeError, match="120 megapixels"):
            read_image(source)


def test_a_large_jpeg_decodes_at_reduced_size():
    data = saved(np.zeros((1000, 1300), np.uint8), "JPEG")
    pixels, reduction = read_image(data, least_side=200)
    assert (pixels.shape, reduction) == ((250, 325), 4)
    assert read_image(data).reduction == 1
