"""Files that are intact but unusual get the right pixels, or a refusal that names the cause."""

import base64
import io
import subprocess
import sys
import threading

import numpy as np
import pytest
from PIL import Image, ImageFile, PngImagePlugin

import palmcore as pc
from palmcore.datasets import synthetic_crop
from palmcore.images import read_image
from tests.hardening.image_files import COLOUR, GREY, deepened, error_of, png, saved, tiff

ORDERS = pytest.mark.parametrize("order", "<>", ids=["little", "big"])
JPEGS = pytest.mark.parametrize(
    "options",
    [{}, {"progressive": True}, {"restart_marker_rows": 1}, {"optimize": True, "quality": 98}],
    ids=lambda options: next(iter(options), "baseline"),
)
TRAILERS = [b"", b"\0\0SEFH maker's notes SEFT", b"\xff\x10\xff\xff notes", saved(GREY, "JPEG")]
# Flat RGB in 16 bits, which Pillow cannot write: all 2,000, and (30,000, 30,000, 65,535).
DIM_JPEG_2000 = base64.b64decode(
    "/0//UQAvAAAAAAAgAAAAIAAAAAAAAAAAAAAAIAAAACAAAAAAAAAAAAADDwEBDwEBDwEB/1IADAAAAAEABQQEAAH/XAAT"
    "QICIiJCIiJCIiJCIiJCIiJD/kAAKAAAAAAAyAAH/k8/8MAwJrofP/DAMCa6Hz/wwDAmuh4CAgICAgICAgICAgICAgP/Z"
)
BLOWN_JPEG_2000 = base64.b64decode(
    "/0//UQAvAAAAAAAgAAAAIAAAAAAAAAAAAAAAIAAAACAAAAAAAAAAAAADDwEBDwEBDwEB/1IADAAAAAEABQQEAAH/XAAT"
    "QICIiJCIiJCIiJCIiJCIiJD/kAAKAAAAAAAvAAH/k8H+AIAFuMH+AIAFuM/8MAgBP4CAgICAgICAgICAgICAgP/Z"
)


def sources(data, tmp_path):
    (path := tmp_path / "photo").write_bytes(data)
    yield from (data, path)
    for file in path, io.BytesIO(data):
        with Image.open(file) as image:
            yield from (image, image)


@ORDERS
@pytest.mark.parametrize("deflate", [False, True])
@pytest.mark.parametrize(
    "negative",
    [65535 - deepened(GREY, 16), 4095 - deepened(GREY, 12), 65535 - deepened(GREY, 12)],
    ids=["16", "12", "12 from the top"],
)
def test_a_deep_tiff_whose_zero_is_white(negative, order, deflate):
    assert error_of(tiff(negative, order, deflate=deflate, tags={262: [0]}), GREY) == 0


@pytest.mark.parametrize("negative", [~deepened(GREY, 16), 1 - np.float32(GREY / 255), ~GREY])
def test_a_negative_is_undone_however_it_comes(tmp_path, negative):
    for source in sources(tiff(negative, planar=True, tags={262: [0]}), tmp_path):
        assert error_of(source, GREY) == 0
    (loaded := Image.open(io.BytesIO(tiff(negative, tags={262: [0]})))).load()
    assert error_of(loaded, GREY) == 0


@ORDERS
@pytest.mark.parametrize("bits", [12, 16])
@pytest.mark.parametrize("image", [GREY, COLOUR], ids=["grey", "colour"])
def test_a_planar_tiff(tmp_path, image, bits, order):
    for source in sources(tiff(deepened(image, bits), order, planar=True), tmp_path):
        assert error_of(source, image) == 0


@pytest.mark.parametrize(("bits", "white"), [(12, 65535), (12, 4095), (10, 1023), (16, 65535)])
def test_a_deep_ppm(tmp_path, bits, white):
    data = b"P6 203 151 %d\n" % white + deepened(COLOUR, bits).astype(">u2").tobytes()
    for source in sources(data, tmp_path):
        assert error_of(source, COLOUR) == 0
    with pytest.raises(pc.ImageError, match="truncated"):
        read_image(data[:-9])


@pytest.mark.parametrize("bits", [12, 16])
def test_deep_grey_with_alpha(tmp_path, bits):
    deep = np.dstack([deepened(GREY, bits), np.full(GREY.shape, 65535)]).astype(">u2")
    data = png(203, 151, 16, 4, b"".join(b"\0" + row.tobytes() for row in deep))
    for source in sources(data, tmp_path):
        assert error_of(source, GREY) == 0


def test_low_bits_that_cannot_be_reached_are_not_dropped():
    deep = deepened(COLOUR, 12)
    plain_ppm = b"P3 203 151 65535\n" + " ".join(map(str, deep.ravel())).encode()
    for data in tiff(deep, planar=True, deflate=True), plain_ppm, DIM_JPEG_2000:
        with pytest.raises(pc.ImageError, match="low bits of its 16"):
            read_image(data)
    assert error_of(tiff(deepened(COLOUR, 16), planar=True, deflate=True), COLOUR) == 0


def test_the_white_of_a_deep_jpeg_2000_is_not_read_as_black():
    with pytest.raises(pc.ImageError, match="white cannot be told from black"):
        read_image(BLOWN_JPEG_2000)


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (tiff(deepened(np.dstack([GREY, GREY]), 12), tags={338: [2]}), "grey with alpha"),
        (tiff(np.float32(COLOUR)), "floating-point colour"),
        (tiff(COLOUR, tags={254: [1]}), "only a preview"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_rare_tiff_is_refused_as_that(data, cause):
    with pytest.raises(pc.ImageError, match=cause):
        read_image(data)


@pytest.mark.parametrize("deflate", [False, True])
@pytest.mark.parametrize("image", [GREY, deepened(GREY, 16), COLOUR], ids=["8", "16", "colour"])
def test_a_rotated_tiff(tmp_path, image, deflate):
    for source in sources(tiff(np.rot90(image), deflate=deflate, tags={274: [6]}), tmp_path):
        assert error_of(source, COLOUR if image.ndim == 3 else GREY) == 0
    with Image.open(tmp_path / "photo") as loaded:
        loaded.load()
        assert error_of(loaded, COLOUR if image.ndim == 3 else GREY) == 0


def test_a_pil_image_keeps_its_page_and_its_draft():
    pages = saved(GREY, "TIFF", save_all=True, append_images=[Image.fromarray(COLOUR)])
    (image := Image.open(io.BytesIO(pages))).seek(1)
    assert error_of(image, COLOUR) == 0
    (image := Image.open(io.BytesIO(saved(COLOUR, "JPEG")))).draft("L", (50, 50))
    assert read_image(image).pixels.shape == (76, 102)


def test_a_heic_is_never_read_from_its_thumbnail():
    pytest.importorskip("pillow_heif").register_heif_opener()
    picture = read_image(saved(COLOUR, "HEIF", thumbnails=[100]), least_side=50)
    assert (picture.pixels.shape, picture.reduction) == (COLOUR.shape, 1)


def test_heic_crops_are_crops_in_a_new_process(tmp_path):
    pytest.importorskip("pillow_heif").register_heif_opener()
    (tmp_path / "1_1.heic").write_bytes(saved(synthetic_crop(0), "HEIF"))
    code = "import palmcore as pc; assert pc.datasets.load_dataset('.').cropped"
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, check=True)


@pytest.fixture(params=[False, True], ids=["strict", "lenient"])
def lenient(request, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", request.param)
    yield
    assert ImageFile.LOAD_TRUNCATED_IMAGES is request.param


@JPEGS
@pytest.mark.parametrize(
    "image", [GREY, COLOUR, np.full_like(COLOUR, 128)], ids=["L", "RGB", "128"]
)
def test_a_jpeg_needs_no_end_marker(lenient, options, image):
    data = saved(image, "JPEG", **options)
    for least_side in None, 30:
        whole = read_image(data, least_side)
        for trailer in TRAILERS:
            picture = read_image(data[:-2] + trailer, least_side)
            assert np.array_equal(picture.pixels, whole.pixels)
            assert picture.reduction == whole.reduction
    assert error_of(Image.open(io.BytesIO(data[:-2])), image) < 3


@JPEGS
def test_a_jpeg_that_is_cut_short_is_refused(lenient, options):
    data = saved(COLOUR, "JPEG", **options)
    markers = [at for at in range(700, len(data) - 2) if data[at] == 255 and data[at + 1]]
    endings = TRAILERS if "progressive" in options else [*TRAILERS, b"\xff\xd9"]
    for end in (*range(700, len(data) - 60, len(data) // 12), *markers):
        for ending in endings:
            with pytest.raises(pc.ImageError, match=r"truncated|damaged"):
                read_image(data[:end] + ending)


@pytest.mark.parametrize("form", ["JPEG", "PNG", "BMP", "TIFF", "GIF", "PPM", "JPEG2000"])
def test_no_format_is_filled_in(lenient, form):
    data = saved(COLOUR, form)
    for source in (half := data[: len(data) // 2]), Image.open(io.BytesIO(half)):
        with pytest.raises(pc.ImageError, match="truncated"):
            read_image(source)


def test_other_threads_stay_lenient_meanwhile(monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    seen = {}

    def look(where):
        seen[where] = bool(ImageFile.LOAD_TRUNCATED_IMAGES)

    def load():
        look("here")
        (thread := threading.Thread(target=look, args=["there"])).start()
        thread.join()

    image = Image.fromarray(GREY)
    monkeypatch.setattr(image, "load", load)
    read_image(image)
    assert seen == {"here": False, "there": True}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("exif", [b"not TIFF data", b"II", b"II*\0\x08\0\0\0\xff\xff\x12\x01"])
def test_exif_that_cannot_be_parsed_is_ignored(form, exif):
    assert error_of(saved(GREY, form, exif=b"Exif\0\0" + exif, quality=98, dpi=(9, 9)), GREY) < 1
    assert error_of(saved(GREY, form, exif=b"Exif\0\0" + exif, quality=98), GREY) < 1


@pytest.mark.filterwarnings("error")
def test_other_damaged_metadata_is_ignored():
    (text := PngImagePlugin.PngInfo()).add_text("Raw profile type exif", "\nexif\n 4\nnot hex")
    assert error_of(saved(GREY, "PNG", pnginfo=text), GREY) == 0
    assert error_of(tiff(GREY, tags={34665: [10**7], 40965: [9]}), GREY) == 0
