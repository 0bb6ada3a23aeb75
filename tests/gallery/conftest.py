import pytest

import palmcore as pc
from palmcore.gallery import index, search
from tests.gallery.palms import palm


@pytest.fixture(params=["full scan", "shortlist"])
def either_search(request, monkeypatch):
    """Run the test both ways, on a gallery that is small enough to be quick."""
    if request.param == "shortlist":
        monkeypatch.setattr(index, "FULL_SCAN_LIMIT", 1)
        monkeypatch.setattr(search, "SHORTLIST", 2)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "staff.palms"


@pytest.fixture
def staff(path):
    """Palms 0 and 1, as ana with two templates and ben with one."""
    with pc.Gallery(path) as gallery:
        gallery.enroll("ana", palm(0), palm(0, 1))
        gallery.enroll("ben", palm(1))
        yield gallery
