import numpy as np
import pytest
from PIL import Image

import palmcore as pc
from palmcore.datasets import synthetic_hand


@pytest.fixture
def photos(tmp_path):
    for palm, name in enumerate(["left/1.png", "left/1.JPG", "right/1.png"]):
        (path := tmp_path / "photos" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(synthetic_hand(palm, size=(320, 320))).save(path)
    for litter in ("left/._1.png", ".DS_Store", "Thumbs.db"):
        (tmp_path / "photos" / litter).write_bytes(b"\0")
    return tmp_path / "photos"


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.png"))


def test_each_image_gets_its_own_crop(cli, photos, threads):
    out = photos / "crops"
    for _ in range(2):
        outcome = cli("roi", photos, "-o", out, "--json")
        assert (outcome.status, outcome.json["failed"]) == (0, [])
        assert files_in(out) == ["left/1-png.png", "left/1.png", "right/1.png"]
    for entry in outcome.json["cropped"]:
        assert np.array_equal(Image.open(entry["crop"]), pc.extract_roi(entry["image"]).image)


def test_failures_are_listed_and_the_rest_carry_on(cli, photos, tmp_path):
    (photos / "empty.jpg").touch()
    Image.new("L", (200, 200)).save(photos / "blank.png")
    outcome = cli("roi", photos, photos / "gone.png", "-o", tmp_path / "out")
    assert outcome.status == 2
    assert "cropped 3 of 6" in outcome.stdout
    for line in ("blank.png: no hand found", "empty.jpg is empty", "gone.png does not exist"):
        assert line in outcome.stderr


def test_overlay_marks_the_gaps(cli, photos, tmp_path):
    source = photos / "right/1.png"
    assert cli("roi", source, "-o", tmp_path / "out", "--overlay").status == 0
    assert files_in(tmp_path / "out") == ["1.overlay.png", "1.png"]
    overlay = Image.open(tmp_path / "out/1.overlay.png")
    for gap in pc.extract_roi(source).gaps:
        assert overlay.getpixel(tuple(int(v) for v in gap * 800 / 320)) == (0, 220, 0)


def test_inputs_are_never_overwritten(cli, photos):
    before = (photos / "right/1.png").read_bytes()
    outcome = cli("roi", photos, "-o", photos)
    assert outcome.status == 2
    assert "another output folder" in outcome.stderr
    assert (photos / "right/1.png").read_bytes() == before


def test_mistakes_are_explained(cli, photos, tmp_path):
    (tmp_path / "none").mkdir()
    assert "no images" in cli("roi", tmp_path / "none", "-o", tmp_path / "out").stderr
    assert "scanner" in cli("roi", photos, "-o", tmp_path / "out", "--geometry", "x").stderr
    assert cli("roi", photos, "-o", photos / "Thumbs.db").status == 2
