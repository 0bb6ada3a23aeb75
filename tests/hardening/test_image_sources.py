"""Uploads and data URIs."""

import base64
import io
import tempfile
import traceback
from types import SimpleNamespace
from urllib.parse import quote

import pytest

import palmcore as pc
from palmcore.images import read_image
from tests.hardening.image_files import GREY, error_of, saved

DATA = saved(GREY, "PNG")
TEXT = base64.b64encode(DATA).decode()


@pytest.mark.parametrize(
    "opened", [io.BytesIO, tempfile.TemporaryFile, tempfile.SpooledTemporaryFile]
)
@pytest.mark.parametrize("position", [0, 12, len(DATA)])
def test_an_upload_is_read_whole_and_left_as_it_was(opened, position):
    with opened() as file:
        file.write(DATA)
        file.seek(position)
        assert error_of(file, GREY) == error_of(file, GREY) == 0
        assert file.tell() == position
    with pytest.raises(pc.ImageError, match="closed"):
        read_image(file)


def test_an_asynchronous_upload_is_read_through_its_file():
    async def read():
        raise AssertionError

    assert error_of(SimpleNamespace(read=read, file=io.BytesIO(DATA)), GREY) == 0


def test_a_stream_that_cannot_be_rewound_says_so():
    stream = SimpleNamespace(read=io.BytesIO(DATA).read)
    assert error_of(stream, GREY) == 0
    with pytest.raises(pc.ImageError, match="read before"):
        read_image(stream)


@pytest.mark.parametrize(
    "uri",
    [
        f"data:image/png;base64,{TEXT}",
        f"data:image/png;base64,{TEXT}".encode(),
        f" DATA:image/jpeg;charset=utf-8;BASE64,{base64.encodebytes(DATA).decode()}",
        f"data:;base64,{base64.urlsafe_b64encode(DATA).decode().rstrip('=')}",
        f"data:application/octet-stream;base64,{quote(TEXT, safe='')}",
        f"data:image/png,{quote(DATA)}",
    ],
    ids=["plain", "bytes", "wrapped", "url-safe", "quoted", "not base64"],
)
def test_a_data_uri_is_decoded(uri):
    assert error_of(uri, GREY) == 0


@pytest.mark.parametrize(
    "text",
    [TEXT, f"data:image/png;base64,{TEXT[:1001]}", f"data:image/png;base64{TEXT}", "a\n" * 100],
    ids=["bare", "cut", "no comma", "lines"],
)
@pytest.mark.parametrize("read", [read_image, pc.datasets.load_dataset])
def test_no_message_repeats_more_than_a_line(read, text):
    with pytest.raises(pc.PalmcoreError) as refusal:
        read(text)
    assert len(str(refusal.value)) < 250
    assert "\n" not in str(refusal.value)
    assert TEXT[300:400] not in "".join(traceback.format_exception(refusal.value))
