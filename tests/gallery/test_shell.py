"""How the command meets pipes and shells."""

import os
import subprocess
import sys
from types import SimpleNamespace

import click
import pytest
from PIL import Image

import palmcore as pc
from palmcore.cli import main, options
from palmcore.datasets import synthetic_crop


@pytest.mark.parametrize("unbuffered, closed", [("1", 1), ("", 1), ("", 2)])
def test_a_match_printed_into_a_closed_pipe_is_an_error(staff, path, unbuffered, closed):
    Image.fromarray(synthetic_crop(0, 2)).save(picture := path.with_name("ana.png"))
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run(
        [sys.executable, "-m", "palmcore", "identify", path, picture, "--cropped"],
        stdout=writing,
        stderr=writing if closed == 2 else subprocess.PIPE,
        env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
    )
    os.close(writing)
    assert done.returncode == 2 and not done.stderr


@pytest.mark.parametrize("name", ["*", "~", "%PATH%", "$PATH"])
def test_on_windows_names_stay_text_and_picture_patterns_expand(path, monkeypatch, name):
    monkeypatch.chdir(path.parent)
    for capture, file in enumerate(["a.png", "b.png", "[c].bmp"]):
        Image.fromarray(synthetic_crop(0, capture)).save(file)
    monkeypatch.setattr(click.core, "os", SimpleNamespace(**vars(os) | {"name": "nt"}))
    monkeypatch.setattr(options, "SHELL_EXPANDS_PATTERNS", False)
    command = ["palmcore", "enroll", path.name, name, "*.png", "[c].bmp", "--cropped"]
    monkeypatch.setattr(sys, "argv", command)
    with pytest.raises(SystemExit, match="0"):
        main()
    with pc.Gallery(path) as gallery:
        assert gallery.identities() == {name: 3}
