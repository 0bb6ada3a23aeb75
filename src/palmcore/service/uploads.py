"""Pictures from a request: limited in size, held only in memory, and never anything but pixels."""

import asyncio
import io
import sys
from collections.abc import AsyncGenerator
from typing import NamedTuple

from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect, Request

from palmcore.capture import is_video
from palmcore.errors import ImageError, InputError, TooLargeError
from palmcore.images import rereadable
from palmcore.images.decoding import stored_size
from palmcore.matching.template import MAGIC
from palmcore.service.refusals import RefusedError

MEGABYTE = 1_000_000
MOST_PICTURES = 10
MOST_MEGAPIXELS = 64
UPLOAD_SECONDS = 60


class _InMemory(MultiPartParser):
    spool_max_size = sys.maxsize  # Starlette would write a large picture to a temporary file.


class Upload(NamedTuple):
    pictures: list[bytes]
    data: str | None


async def read_upload(request: Request, megabytes: int, most_pictures: int = 1) -> Upload:
    """FastAPI's own form parameters would read the whole body before the token is checked."""
    too_large = TooLargeError(f"a request may hold {megabytes} MB")

    async def body() -> AsyncGenerator[bytes]:
        left = megabytes * MEGABYTE
        async for chunk in request.stream():
            if (left := left - len(chunk)) < 0:
                raise too_large
            yield chunk

    if int(request.headers.get("content-length", 0)) > megabytes * MEGABYTE:
        raise too_large
    wanted = "send each picture as a file in the multipart field 'image'"
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise InputError(wanted)
    try:
        async with asyncio.timeout(UPLOAD_SECONDS):
            parser = _InMemory(request.headers, body(), max_files=MOST_PICTURES, max_fields=10)
            form = await parser.parse()
    except TooLargeError:
        raise
    except (MultiPartException, ValueError, LookupError) as error:
        raise InputError(f"the form cannot be read ({str(error)[:80]}): {wanted}") from None
    except (TimeoutError, ClientDisconnect):
        raise RefusedError(408, "timeout", "the upload did not finish in time") from None
    files = form.getlist("image")
    pictures = [await file.read() for file in files if isinstance(file, UploadFile)]
    if isinstance(data := form.get("data"), UploadFile):
        data = (await data.read()).decode(errors="replace")
    await form.close()
    if not pictures or len(pictures) < len(files):
        raise InputError(wanted)
    if len(pictures) > most_pictures:
        raise InputError(f"send one picture, not {len(pictures)}")
    return Upload(pictures, data)


def checked_picture(data: bytes) -> bytes:
    """The library also takes a template's bytes, with which a stolen gallery would pass."""
    if data.startswith(MAGIC) or is_video(data) or rereadable(data) is not data:
        raise ImageError("the upload is not an image file")
    width, height = stored_size(io.BytesIO(data), "the upload")
    if width * height > MOST_MEGAPIXELS * 10**6:
        raise TooLargeError(f"a picture may have {MOST_MEGAPIXELS} megapixels")
    return data
