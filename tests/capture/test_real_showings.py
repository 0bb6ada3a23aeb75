"""A sample of what `python -m bench.showings_accuracy` measures."""

import pytest

import palmcore as pc
from tests.showings import HOLD, empty_rooms, first_decision, photographed, showing


@pytest.fixture(scope="module")
def rooms(data_dir):
    return empty_rooms(data_dir, 8)


def test_enrolled_palms_are_named_in_time_and_strangers_never(data_dir, rooms):
    palms = [sorted(folder.iterdir()) for folder in sorted((data_dir / "hands/coep").iterdir())[:8]]
    with pc.Gallery() as gallery:
        gallery.enroll_many((str(number), photos[0]) for number, photos in enumerate(palms[:6]))
        for number, (photos, room) in enumerate(zip(palms, rooms, strict=True)):
            frames = showing(photographed(photos[-1]), room, number)
            found, wait = first_decision(gallery, frames)
            assert found.id == (str(number) if number < 6 else None) and wait <= HOLD


def test_the_back_of_a_hand_gives_no_decision(data_dir, rooms):
    with pc.Gallery() as gallery:
        for path, room in zip(
            sorted((data_dir / "hands/backs").iterdir())[::12], rooms, strict=False
        ):
            refusal, _ = first_decision(gallery, showing(photographed(path), room, hold=6))
            assert refusal.reason == "back_of_hand"
