"""Every public call of the gallery refuses a wrong argument as palmcore's own."""

import inspect
from functools import wraps
from pathlib import Path

import pytest

import palmcore as pc
from palmcore import gallery as package
from tests.gallery.palms import noise
from tests.hardening.wrong_arguments import call, check_wrong_arguments

PALM, OTHER = noise(0), noise(1)


def method(name, *args, **kwargs):
    """Each try has a new gallery, since an accepted value may change it."""

    @wraps(getattr(pc.Gallery(), name))
    def on_a_gallery(*args, **kwargs):
        with pc.Gallery() as gallery:
            gallery.enroll("ana", PALM, allow_duplicate=True)
            return getattr(gallery, name)(*args, **kwargs)

    return call(on_a_gallery, *args, **kwargs)


CALLS = [
    call(pc.Gallery, "staff.palms"),
    call(package.restore, "restored.palms", "staff.palms"),
    call(package.as_json, package.Duplicate("ana", "ben", 9.0)),
    method("__contains__", "ana"),
    method("templates", "ana"),
    method("record", "ana"),
    method("set_data", "ana", {"ward": 7}),
    method("rename", "ana", "anna"),
    method("remove", "ana"),
    method("enroll", "ben", OTHER),
    method("enroll_each", [("ben", OTHER)]),
    method("enroll_many", [("ben", OTHER)]),
    method("verify", "ana", PALM),
    method("identify", PALM),
    method("duplicates"),
    method("backup", "backup.palms"),
    method("change_key", "key"),
    method("merge", "staff.palms"),
    method("export_records", "new.jsonl", overwrite=True),
    method("import_records", "staff.jsonl"),
]


@pytest.mark.parametrize("good", CALLS, ids=str)
def test_wrong_arguments(good, tmp_path, monkeypatch, quick_keys):
    monkeypatch.chdir(tmp_path)
    with pc.Gallery("staff.palms") as gallery:
        gallery.enroll("ben", OTHER)
        gallery.export_records(Path("staff.jsonl"))
    check_wrong_arguments(good, examples=5)


def test_every_public_call_is_tried():
    public = [getattr(package, name) for name in package.__all__]
    public += [getattr(pc.Gallery(), name) for name in dir(pc.Gallery) if name[0] != "_"]
    routines = filter(inspect.isroutine, public)
    names = {each.__name__ for each in routines if inspect.signature(each).parameters}
    assert names <= {good.function.__name__ for good in CALLS}
