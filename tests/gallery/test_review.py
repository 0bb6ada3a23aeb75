import stat
from html.parser import HTMLParser

import pytest
from PIL import Image

import palmcore as pc
from palmcore.datasets import synthetic_hand
from tests.gallery.files import folder_bytes, posix_only
from tests.gallery.palms import palm

HOSTILE = '<script>alert(1)</script>"><img src=x>'


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.tags, self.pictures, self.text = set(), [], ""
        self.feed(file.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "img":
            assert dict(attributes)["src"].startswith("data:image/jpeg")
            self.pictures.append(dict(attributes)["class"])

    def handle_data(self, data):
        self.text += data


@pytest.fixture
def page(path):
    return path.with_name("review.html")


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_pair_is_shown_with_its_photos_crops_score_and_records(cli, path, page, mirrored):
    photos = path.with_name("ana.png"), path.with_name("other.png")
    Image.fromarray(synthetic_hand(0)).save(photos[0])
    Image.fromarray(synthetic_hand(0, 1)[:, :: -1 if mirrored else 1]).save(photos[1])
    with pc.Gallery(path) as gallery:
        gallery.enroll("ana", photos[0], data={"ward": 7041})
        gallery.enroll(HOSTILE, photos[1], data={HOSTILE: [HOSTILE]}, allow_duplicate=True)
    (pair,) = cli("duplicates", path, "--report", page, "--json").json["duplicates"]
    shown = Page(page)
    assert shown.pictures == ["photo", "photo", "crops"] and "script" not in shown.tags
    for text in f"score {pair['score']:.1f}", "7041", HOSTILE, str(photos[0]):
        assert text in shown.text
    assert ("mirror image" in shown.text) == mirrored


@pytest.mark.parametrize(
    "change, remark",
    [
        (lambda file, other: file.unlink(), "no longer there"),
        (lambda file, other: other.replace(file), "no longer shows"),
        (lambda file, other: file.write_text("notes"), "cannot be shown"),
    ],
)
def test_only_the_photo_that_was_enrolled_is_shown(staff, page, crop, change, remark):
    staff.enroll("zoe", file := crop(0, 2), cropped=True, allow_duplicate=True)
    change(file, crop(3))
    staff.duplicates(report=page)
    shown = Page(page)
    assert not shown.pictures and remark in shown.text and "not enrolled from a file" in shown.text


@posix_only
def test_the_page_is_private_and_says_when_there_is_nothing(staff, page):
    staff.duplicates(report=page)
    assert "No duplicates" in Page(page).text and stat.S_IMODE(page.stat().st_mode) == 0o600


def test_a_report_overwrites_no_other_kind_of_file(staff, path, crop):
    staff.enroll("zoe", palm(0, 2), allow_duplicate=True)
    photo, before = crop(0), folder_bytes(path)
    for target in path, photo, path.parent / "missing" / "review.html":
        with pytest.raises(pc.InputError):
            staff.duplicates(report=target)
    assert folder_bytes(path) == before
