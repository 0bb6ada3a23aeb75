"""The template and its stored form."""

import struct
import zlib
from dataclasses import dataclass, field, replace
from typing import Any

from palmcore.checks import shown
from palmcore.errors import FormatError, InputError, InputTypeError, NewerReleaseError
from palmcore.matching.encoders import CURRENT, ENCODERS, encoder_named

MAGIC = b"PALM"
FORMAT_VERSION = 1

# Every version begins with the magic and the version, and ends with a CRC-32 of all before it.
_HEADER = struct.Struct("<4sH10s12s")
_CHECKSUM = struct.Struct("<I")


@dataclass(frozen=True, slots=True)
class Template:
    """What is kept of one capture. It holds no image, but it is biometric personal data."""

    code: bytes = field(repr=False)
    geometry: str
    """The versioned name of the rule that placed the crop."""
    encoder: str = CURRENT.name
    """The versioned name of the filters and masks that made the code."""

    def __post_init__(self) -> None:
        encoder = encoder_named(self.encoder, "the template")
        if type(self.code) is not bytes or len(self.code) != encoder.code_bytes:
            raise InputError("make a Template with palmcore.encode or Template.from_bytes")
        if not _is_name(self.geometry):
            raise FormatError(
                f"a geometry is named by 1 to 12 ASCII characters, not {shown(self.geometry)}"
            )

    @property
    def side(self) -> str | None:
        """The hand as the picture showed it, "left" or "right", where that is known."""
        return ENCODERS[self.encoder].side(self.code)

    @property
    def quality(self) -> float | None:
        """From 0 to 1, where the encoder records it."""
        return ENCODERS[self.encoder].quality(self.code)

    def mirrored(self) -> "Template":
        """Return the template of the same picture, flipped left to right."""
        return replace(self, code=ENCODERS[self.encoder].mirror(self.code))

    def to_bytes(self) -> bytes:
        """Return the stored form, which every later release reads."""
        body = _HEADER.pack(MAGIC, FORMAT_VERSION, self.encoder.encode(), self.geometry.encode())
        body += self.code
        return body + _CHECKSUM.pack(zlib.crc32(body))

    @classmethod
    def from_bytes(cls, data: bytes | bytearray | memoryview) -> "Template":
        """Read the stored form. Damaged, foreign or newer bytes raise `FormatError`."""
        if not isinstance(data, (bytes, bytearray, memoryview)):
            raise InputTypeError(f"a stored template is bytes, not {type(data).__name__}")
        data = bytes(data)
        if not data.startswith(MAGIC):
            raise FormatError("these bytes are not a palmcore template")
        if len(data) < _HEADER.size + _CHECKSUM.size:
            raise FormatError(f"the template is damaged: it is cut short at {len(data)} bytes")
        _, version, encoder, geometry = _HEADER.unpack_from(data)
        body, checksum = data[: -_CHECKSUM.size], data[-_CHECKSUM.size :]
        intact = _CHECKSUM.pack(zlib.crc32(body)) == checksum
        if version > FORMAT_VERSION:
            raise (NewerReleaseError if intact else FormatError)(
                f"the template has format version {version}, newer than this release reads: "
                f"upgrade palmcore{'' if intact else ', or else it is damaged'}"
            )
        if not intact or version != FORMAT_VERSION:
            raise FormatError(
                f"the template is damaged: its {len(data)} bytes fail their checksum or version"
            )
        geometry, encoder = (name.rstrip(b"\0").decode("latin-1") for name in (geometry, encoder))
        code = body[_HEADER.size :]
        if len(code) != encoder_named(encoder, "the template").code_bytes:
            raise FormatError(f"the template is damaged: its code has {len(code)} bytes")
        return cls(code, geometry, encoder)

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle is then as durable as the stored form.
        return Template.from_bytes, (self.to_bytes(),)


def _is_name(name: object) -> bool:
    return isinstance(name, str) and 0 < len(name) <= 12 and name.isascii() and name.isprintable()
