"""A video file to the capture of its first showing, through PyAV."""

import io
import os
import re
from collections.abc import Generator
from contextlib import closing
from itertools import islice
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from palmcore.capture.showing import Capture
from palmcore.checks import excerpt, shown
from palmcore.errors import CaptureError, ImageError, InputTypeError, NotFoundError, TooLargeError
from palmcore.images import rereadable

VIDEO_SUFFIXES = (
    *(".3gp", ".avi", ".m4v", ".mjpeg", ".mkv", ".mov", ".mp4", ".mpeg", ".mpg", ".mts", ".ogv"),
    *(".ts", ".webm", ".wmv", ".y4m"),
)
MOST_VIDEO_FRAMES = 3600
MOST_FRAME_PIXELS = 8192 * 4320
# MP4 and QuickTime, but not HEIF or AVIF, which share their header; Matroska; AVI; Y4M; Ogg.
_SIGNATURE = re.compile(
    rb"....ftyp(?!he|mif|msf|avi)|\x1a\x45\xdf\xa3|RIFF....AVI |YUV4MPEG2|OggS", re.DOTALL
)
# FFmpeg also knows playlists, which would make it open other files and addresses.
_CONTAINERS = "mov,matroska,avi,mpeg,mpegts,ogg,asf,yuv4mpegpipe,mjpeg,jpeg_pipe"
_MOST_SKIPPED = 5


def is_video(source: object) -> bool:
    """Judge a path by its name, and bytes by how they begin."""
    if isinstance(source, (str, os.PathLike)):
        return os.fsdecode(source)[-8:].lower().endswith(VIDEO_SUFFIXES)
    is_bytes = isinstance(source, (bytes, bytearray, memoryview))
    return is_bytes and bool(_SIGNATURE.match(bytes(source[:16])))  # type: ignore[index]


def capture_video(
    video: str | os.PathLike[str] | bytes | IO[bytes],
    *,
    finder: str = "auto",
    geometry: str = "palm",
) -> Capture:
    """Play a video into a `Capture` until it is done, so that it holds the first hand shown.

    Args:
        video: A path, bytes or a binary file.
        finder: As in `Capture`.
        geometry: As in `Capture`.

    Returns:
        The capture. If the video ends first, it has fewer frames and is not `done`.

    Raises:
        CaptureError: No frame was usable.
        ImageError: The video cannot be read, or palmcore[video] is not installed.
        TooLargeError: No hand was held still in its first 3,600 frames.
    """
    capture = Capture(finder=finder, geometry=geometry)
    file, name = _opened(rereadable(video))
    with file, closing(_frames(file, name)) as frames:
        empty = 0
        for frame in frames:
            if (step := capture.add(_pixels(frame))).done:
                break
            # Searching an empty scene costs the most, and a hand stays for many frames.
            empty = empty + 1 if step.reason == "no_hand" else 0
            for _ in islice(frames, min(empty // 10, _MOST_SKIPPED)):
                pass
    try:
        capture.require_templates()
    except CaptureError as error:
        raise error.about(name) from None
    return capture


def _opened(source: object) -> tuple[IO[bytes], str]:
    if isinstance(source, (str, os.PathLike)):
        name = excerpt(path := os.fsdecode(source))
        try:
            return Path(path).open("rb"), name
        except (OSError, ValueError) as error:
            kind = NotFoundError if isinstance(error, FileNotFoundError) else ImageError
            raise kind(f"{name} cannot be read: {getattr(error, 'strerror', error)}") from None
    if isinstance(source, (bytes, bytearray, memoryview)):
        return io.BytesIO(bytes(source)), "the video data"
    raise InputTypeError(f"a video is a path, bytes or a binary file, not {shown(source)}")


def _frames(file: IO[bytes], name: str) -> Generator[Any]:
    try:
        import av
    except ImportError:
        raise ImageError(f"{name} is a video: install palmcore[video] to read it") from None
    limit = {"max_pixels": str(MOST_FRAME_PIXELS)}
    options = {"format_whitelist": _CONTAINERS, "protocol_whitelist": "none", **limit}
    try:
        with av.open(file, "r", options=options) as container:
            if not container.streams.video or not container.streams.video[0].codec_context:
                raise ImageError(f"{name} holds no video that can be decoded")
            stream = container.streams.video[0]
            stream.codec_context.options = limit
            count = 0
            for count, frame in enumerate(container.decode(stream), 1):
                if count > MOST_VIDEO_FRAMES:
                    raise TooLargeError(
                        f"{name} shows no palm held still in its first {MOST_VIDEO_FRAMES:,} "
                        "frames: cut it to the part with the hand"
                    )
                yield frame, stream.sample_aspect_ratio or 1
            if not count:
                raise ImageError(f"{name} is truncated or damaged: it has no frames")
    except (av.FFmpegError, OSError) as error:
        if isinstance(error, ImageError):
            raise
        cause = excerpt(str(error.strerror))
        raise ImageError(f"{name} is not a video, or is truncated or damaged: {cause}") from None


def _pixels(decoded: Any) -> NDArray[np.uint8]:
    """Some cameras store pixels that are not square. A turned picture needs no righting."""
    frame, aspect = decoded
    width = max(round(frame.width * min(aspect, 4)), 1)
    pixels: NDArray[np.uint8] = frame.to_ndarray(format="rgb24", width=width, height=frame.height)
    return pixels
