import io
import sys

import pytest

import palmcore as pc
from palmcore.capture import capture_video, is_video, video
from tests.showings import empty, held, showing, synthetic, wall, write_video

pytest.importorskip("av")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("videos")
    write_video(folder / "ana.MP4", showing(synthetic(0, 1), wall(), entry=3, hold=6, exit=2))
    write_video(folder / "stranger then ben.avi", [*held(2), *held(1)])
    write_video(folder / "nobody.mkv", [empty()] * 2)
    return folder


def test_a_video_is_taken_as_a_path_bytes_or_a_file(gallery, folder):
    data = (folder / "ana.MP4").read_bytes()
    for source in folder / "ana.MP4", str(folder / "ana.MP4"), data, io.BytesIO(data):
        assert gallery.identify(source).id == "ana"


def test_only_the_first_hand_is_enrolled(gallery, folder):
    assert gallery.enroll("chloe", path := folder / "stranger then ben.avi") == 3
    assert {each.source for each in gallery.record("chloe").templates} == {str(path)}
    assert gallery.verify("chloe", held(2)[0]) and not gallery.verify("chloe", held(1)[0])


def test_the_commands(cli, folder, tmp_path):
    path, ana = tmp_path / "staff.palms", folder / "ana.MP4"
    assert cli("enroll", path, "ana", ana, "--json").json["enrolled"] == 3
    assert cli("identify", path, ana, "--json").json["id"] == "ana"
    assert cli("verify", path, "ana", folder / "stranger then ben.avi").status == 1
    refused = cli("identify", path, folder / "nobody.mkv")
    assert refused.status == 2 and "nobody.mkv: no frame was usable: no hand" in refused.stderr


def test_pixels_that_are_not_square(gallery, tmp_path):
    assert gallery.identify(write_video(tmp_path / "narrow.mp4", held(0), aspect=2)).id == "ana"


def test_a_hand_that_comes_late_is_found(gallery, tmp_path):
    path = write_video(tmp_path / "late.mp4", [*[empty()] * 25, *held(0)])
    assert gallery.identify(path).id == "ana"


@pytest.mark.parametrize("length", [0, 10, 3000])
def test_a_damaged_video_is_refused_by_name(gallery, folder, tmp_path, length):
    (tmp_path / "cut.mp4").write_bytes((folder / "ana.MP4").read_bytes()[:length])
    with pytest.raises(pc.ImageError, match=r"cut\.mp4"):
        gallery.identify(tmp_path / "cut.mp4")


def test_a_playlist_opens_no_other_file(folder, monkeypatch):
    monkeypatch.chdir(folder)
    (folder / "list.mp4").write_text("ffconcat version 1.0\nfile ana.MP4\n")
    with pytest.raises(pc.ImageError, match="not a video"):
        capture_video("list.mp4")


def test_limits_and_missing_parts(folder, monkeypatch):
    with pytest.raises(pc.NotFoundError):
        capture_video(folder / "gone.mp4")
    monkeypatch.setattr(video, "MOST_VIDEO_FRAMES", 1)
    with pytest.raises(pc.TooLargeError):
        capture_video(folder / "nobody.mkv")
    monkeypatch.setattr(video, "MOST_FRAME_PIXELS", 1000)
    with pytest.raises(pc.ImageError):
        capture_video(folder / "ana.MP4")
    monkeypatch.setitem(sys.modules, "av", None)
    with pytest.raises(pc.ImageError, match=r"palmcore\[video\]"):
        capture_video(folder / "ana.MP4")


@pytest.mark.parametrize("brand", [b"heic", b"mif1", b"avif", b"avis"])
def test_photos_in_a_video_container_stay_photos(brand):
    assert not is_video(b"\0\0\0\x18ftyp" + brand + bytes(8))
