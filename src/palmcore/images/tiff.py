"""The kinds of TIFF that Pillow misreads without a word."""

import io
from typing import IO, Any

from PIL import Image, TiffImagePlugin
from PIL.ExifTags import Base as Tag

from palmcore.errors import ImageError

SIGNATURES = tuple(TiffImagePlugin.PREFIXES)
_WHITE_IS_ZERO, _BLACK_IS_ZERO = 0, 1
_INTERLEAVED, _PLANAR = 1, 2


class _Tiff(TiffImagePlugin.TiffImageFile):
    def _setup(self) -> None:
        tags = self.tag_v2
        if tags.get(Tag.SamplesPerPixel, 1) == 1:
            tags[Tag.PlanarConfiguration] = _INTERLEAVED  # One plane is the same either way.
        if negative := is_negative(self):
            tags[Tag.PhotometricInterpretation] = _BLACK_IS_ZERO
        super()._setup()
        if negative:
            tags[Tag.PhotometricInterpretation] = _WHITE_IS_ZERO
        if is_planar(self) and sample_bits(self) == 16 and self.tile[0].codec_name == "raw":
            # Before 13.1, Pillow reads each plane as 8 bits.
            depth = ";16L" if tags.prefix == b"II" else ";16B"
            self.tile = [_with_depth(tile, depth) for tile in self.tile]

    def getexif(self) -> Image.Exif:
        """Keep only the orientation, as loading fails on a damaged pointer to further tags."""
        exif = Image.Exif()
        if Tag.Orientation in self.tag_v2:
            exif[Tag.Orientation] = self.tag_v2[Tag.Orientation]
        return exif


def open_tiff(file: IO[bytes], name: str, page: int | None) -> Image.Image:
    """Open a page, by default the first that is not a preview of another."""
    try:
        image = _Tiff(file)
        image.seek(page or 0)
        while page is None and image.tag_v2.get(Tag.NewSubfileType, 0) & 1:
            image.seek(image.tell() + 1)
    except EOFError:
        raise ImageError(f"{name} shows only a preview: export a raw photo as JPEG") from None
    except SyntaxError as error:
        raise ImageError(
            f"{name} is a damaged TIFF or a rare kind, such as 16-bit grey with alpha or "
            f"floating-point colour ({error}): save it as plain grey or RGB"
        ) from None
    return image


def sample_bits(image: Any) -> int:
    return int(image.tag_v2.get(Tag.BitsPerSample, (1,))[0])


def is_planar(image: Any) -> bool:
    return bool(image.format == "TIFF" and image.tag_v2.get(Tag.PlanarConfiguration) == _PLANAR)


def is_negative(image: Any) -> bool:
    """Tell whether zero is white and is left so. Pillow inverts only up to 8 bits."""
    return (
        image.format == "TIFF"
        and image.tag_v2.get(Tag.PhotometricInterpretation) == _WHITE_IS_ZERO
        and sample_bits(image) > 8
    )


def is_scrambled(image: Any) -> bool:
    """Tell whether Pillow has mapped a quarter-turned file into memory with its sides swapped."""
    if image.format != "TIFF" or getattr(image, "map", None) is None:
        return False
    with _Tiff(io.BytesIO(image.map)) as stored:
        stored.seek(image.tell())
        return (
            stored.tag_v2.get(Tag.Orientation) in (5, 6, 7, 8) and image.size == stored.size[::-1]
        )


def _with_depth(tile: Any, depth: str) -> Any:
    return tile._replace(args=(tile.args[0].partition(";")[0] + depth, *tile.args[1:]))
