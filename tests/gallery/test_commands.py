import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

import palmcore as pc
from palmcore.datasets import synthetic_crop, synthetic_hand
from tests.gallery.files import records_at

EXAMPLE = Path(__file__).parents[2] / "examples" / "door_entry.py"


def test_a_day_at_the_door(cli, path, crop):
    folder = crop(0, 1, "ana").parent
    (folder / "._0-1.png").touch()
    assert cli("enroll", path, "ana", crop(0), folder, "--cropped").status == 0
    known = cli("identify", path, crop(0, 2), "--cropped", "--json")
    assert (known.status, known.json["id"], known.json["candidates"][0]["id"]) == (0, "ana", "ana")
    stranger = cli("identify", path, crop(1), "--cropped")
    assert stranger.status == 1 and stranger.stdout.startswith("nobody (")
    assert "ana" not in stranger.stdout
    assert "ana" in cli("identify", path, crop(1), "--cropped", "--top", 1).stdout
    assert cli("verify", path, "ana", crop(0, 2), "--cropped", "--json").json["match"] is True
    assert cli("verify", path, "ana", crop(1), "--cropped").status == 1
    assert cli("verify", path, "anna", crop(0), "--cropped").status == 2
    assert cli("list", path, "--json").json == {"identities": [{"id": "ana", "templates": 2}]}
    assert cli("remove", path, "ana", "--json").json["removed"] == 2
    assert cli("identify", path, crop(0, 2), "--cropped").status == 1
    assert cli("remove", path, "ana").status == 2


def test_refusals_and_their_overrides(cli, staff, path, crop):
    refused = cli("enroll", path, "zoe", crop(0, 2), "--cropped")
    assert refused.status == 2 and "'ana'" in refused.stderr
    assert cli("duplicates", path).stdout == "no duplicates\n"
    assert cli("enroll", path, "zoe", crop(0, 2), "--cropped", "--allow-duplicate").status == 0
    assert cli("duplicates", path).stdout.startswith("ana = zoe (")
    assert "--replace" in cli("enroll", path, "ben", crop(2), "--cropped").stderr
    assert cli("enroll", path, "ben", crop(2), "--cropped", "--replace").status == 0


def test_a_dataset_is_enrolled_but_for_its_faults(cli, path, crop, tmp_path):
    for name, number, capture in ("a", 0, 0), ("a", 0, 1), ("b", 1, 0), ("b", 1, 1):
        crop(number, capture, f"people/{name}")
    faults = [crop(0, 3, "people/b"), crop(2, 0, "people/b"), crop(0, 2, "people/c")]
    faults.append(tmp_path / "people/c/empty.png")
    faults[-1].touch()
    for added in 4, 0:
        outcome = cli("enroll", path, tmp_path / "people", "--json")
        assert (outcome.status, outcome.json["enrolled"]) == (2, added)
        assert [Path(refusal["path"]) for refusal in outcome.json["refused"]] == faults
        assert [outcome.stderr.count(str(fault)) for fault in faults] == [1] * len(faults)
    twin = outcome.json["refused"][2]
    assert (twin["id"], twin["reason"], twin["other"]) == ("c", "duplicate_palm", "a")
    assert "left out as duplicates: " in cli("enroll", path, tmp_path / "people").stdout
    assert cli("list", path).stdout == "a  (2 templates)\nb  (2 templates)\n"


def test_a_manifests_classes_are_not_enrolled_as_people(cli, path, crop):
    rows = [f"{n},{name},7b,{crop(n).name}" for n, name in enumerate(["ana", "ben"])]
    (manifest := path.with_name("school.csv")).write_text("\n".join(["id,name,class,photo", *rows]))
    unsure = cli("enroll", path, manifest)
    assert unsure.status == 2 and "--label-column" in unsure.stderr and not path.exists()
    assert cli("enroll", path, manifest, "--label-column", "name").status == 0
    assert cli("list", path).stdout == "ana  (1 template)\nben  (1 template)\n"


def test_a_selfie_passes_only_on_request(cli, staff, path):
    Image.fromarray(synthetic_crop(0, 2)[:, ::-1]).save(selfie := path.with_name("selfie.png"))
    for command in ("identify", path), ("verify", path, "ana"):
        statuses = [cli(*command, selfie, "--cropped", *flag).status for flag in ([], ["--mirror"])]
        assert statuses == [1, 0]


@pytest.mark.parametrize("finder", ["network", "outline"])
def test_the_finder_that_is_asked_for_crops_the_picture(cli, path, finder):
    (photo := path.parent / "people" / "ana" / "1.png").parent.mkdir(parents=True)
    Image.fromarray(synthetic_hand(0)).save(photo)
    expected, option = pc.encode(photo, finder=finder), ("--finder", finder)
    for what in ["ana", photo], [photo.parents[1]], [photo.parents[1], "--unchecked"]:
        path.unlink(missing_ok=True)
        assert cli("enroll", path, *what, *option).status == 0
        assert [each.template for each in records_at(path)["ana"].templates] == [expected]
    for command in ("identify", path), ("verify", path, "ana"):
        assert cli(*command, photo, *option, "--json").json["score"] == pc.compare(*[expected] * 2)


@pytest.mark.parametrize(
    "command", ["verify ana a.png", "identify a.png", "list", "remove ana", "duplicates"]
)
def test_a_mistyped_gallery_is_an_error(cli, path, command):
    name, *rest = command.split()
    outcome = cli(name, path, *rest)
    assert outcome.status == 2 and "no gallery at" in outcome.stderr and not path.exists()


def test_a_failed_first_enrolment_creates_no_gallery(cli, path, crop):
    blank = path.with_name("blank.png")
    Image.new("L", (128, 128), 90).save(blank)
    outcome = cli("enroll", path, "ana", crop(0), blank, "--cropped")
    assert outcome.status == 2 and "blank.png" in outcome.stderr
    assert "a name and then" in cli("enroll", path, crop(0)).stderr
    assert "a name and then" in cli("enroll", path, "ana").stderr
    assert cli("enroll", path, " ", crop(0), "--cropped").status == 2
    two_palms = cli("enroll", path, "ana", crop(0), crop(1), "--cropped", "--json")
    assert (two_palms.status, two_palms.json["reason"]) == (2, "different_palm")
    assert not path.exists()


def test_a_scheduler_without_dask_names_the_extra(cli, staff, path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    outcome = cli("duplicates", path, "--scheduler", "unused")
    assert outcome.status == 2 and "palmcore[dask]" in outcome.stderr


def test_a_name_cannot_steer_the_terminal(cli, path, crop):
    name = "[red]=1+1\x1b[2J\nidentified <b>手"
    printed = [cli("enroll", path, name, crop(0), "--cropped"), cli("list", path)]
    printed.append(cli("identify", path, crop(0, 1), "--cropped"))
    for outcome in printed:
        assert outcome.stdout.count("\n") == 1 and r"[red]=1+1\x1b[2J\nid" in outcome.stdout
    assert cli("list", path, "--json").json["identities"][0]["id"] == name


def test_identify_loads_no_heavy_library(staff, path, crop):
    command = "-X", "importtime", "-m", "palmcore", "identify", path, crop(0, 2), "--cropped"
    run = subprocess.run([sys.executable, *command], capture_output=True, text=True, check=True)
    loaded = {line.split("|")[-1].strip() for line in run.stderr.splitlines()}
    assert "sqlite3" in loaded
    assert not loaded & {"scipy", "sklearn", "matplotlib", "rich", "dask", "distributed"}


def test_the_demo_gets_every_answer_right(cli):
    answers = [step["answer"] for step in cli("demo", "--json").json["steps"]]
    assert answers == [*["enrolled"] * 4, "ana", "ben", "chloe", "dev", "nobody", *["refused"] * 2]


def test_the_demo_suggests_commands_that_work(cli, tmp_path):
    folder = tmp_path / "my demo"
    printed = cli("demo", "--save", folder).stdout
    assert "synthetic" in printed.splitlines()[0]
    commands = printed.split("Now try:\n")[1].splitlines()
    assert [cli(*shlex.split(line)[1:]).status for line in commands] == [0, 1, 0, 0]
    assert cli("demo", "--save", folder).status == 2


def test_the_door_example_runs(capsys):
    runpy.run_path(EXAMPLE, run_name="__main__")
    answers = [line.split(": ")[1] for line in capsys.readouterr().out.splitlines()]
    assert answers == ["open", "show your palm again", *["denied"] * 5, "open"]


def test_the_door_limits_strangers_and_then_recovers():
    example, now = runpy.run_path(EXAMPLE), [0]
    door = example["Door"](pc.Gallery(), lambda: now[0])
    door.register("ana", "1", synthetic_hand(0))
    ana, stranger = synthetic_hand(0, 1), synthetic_hand(1)
    for _ in range(example["FAILURES_AT_THE_DOOR"]):
        assert door.attempt(stranger, "1") == "denied"
    assert door.attempt(ana, "1") == "wait"
    now[0] += example["WINDOW_SECONDS"]
    assert door.attempt(ana, "1") == "open"
