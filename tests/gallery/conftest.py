import pytest
from PIL import Image

import palmcore as pc
from palmcore.datasets import synthetic_crop
from palmcore.gallery import index, search
from palmcore.gallery.storage import connection
from tests.gallery.files import KEY
from tests.gallery.palms import palm


@pytest.fixture(params=["full scan", "shortlist"])
def either_search(request, monkeypatch):
    """Run the test both ways, on a gallery that is small enough to be quick."""
    if request.param == "shortlist":
        monkeypatch.setattr(index, "SMALL_LIMIT", 1)
        for length in "FIRST_LIST", "USUAL_LIST", "UNUSUAL_LIST", "UNLISTED_LIMIT":
            monkeypatch.setattr(search, length, 1)


@pytest.fixture(params=[None, KEY], ids=["plain", "encrypted"])
def key(request, quick_keys):
    return request.param


@pytest.fixture
def quick_keys(monkeypatch):
    """Stretching a passphrase takes 0.15 s for each connection, which most tests can do without."""
    quick = (*connection.CIPHER_SETTINGS, "PRAGMA kdf_iter = 1")
    monkeypatch.setattr(connection, "CIPHER_SETTINGS", quick)


@pytest.fixture
def crop(tmp_path):
    def save(number, capture=0, folder="."):
        file = tmp_path / folder / f"{number}-{capture}.png"
        file.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(synthetic_crop(number, capture)).save(file)
        return file

    return save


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
