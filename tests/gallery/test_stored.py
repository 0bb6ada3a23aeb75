"""Files that release 0.1 wrote from synthetic palms. Every later release must read them."""

import shutil
from pathlib import Path

import pytest

import palmcore as pc
from palmcore.ops.search import sketches

STORED = Path(__file__).with_name("stored")


@pytest.fixture
def stored(path):
    with pc.Gallery(shutil.copy(STORED / "staff-0.1.palms", path), create=False) as gallery:
        yield gallery


def test_the_stored_template_is_what_its_picture_still_gives():
    template = pc.Template.from_bytes((STORED / "ana-0.1.template").read_bytes())
    assert template == pc.encode(STORED / "ana-crop.png", cropped=True)


def test_the_stored_gallery_knows_its_people_and_takes_changes(either_search, stored):
    assert stored.identities() == {"ana": 2, "ben": 1, "chloé": 1}
    assert stored.identify((STORED / "ana-0.1.template").read_bytes()).id == "ana"
    assert stored.remove("ana") == 2
    assert stored.identify(STORED / "chloe-hand.jpg").id == "chloé"
    assert stored.enroll("zoe", STORED / "ana-crop.png", cropped=True) == 1


def test_the_stored_sketches_are_what_their_templates_still_give(stored):
    with stored._store.reading() as tables:
        codes = [template.code for template in tables.templates(range(4))]
        assert tables.sketches(0).startswith(sketches(codes).tobytes())
