"""Labelling images by the folder that holds them."""

import re
from collections import defaultdict
from collections.abc import Sequence

from palmcore.datasets.names import HALVES, HANDS, Entry, Listing, natural_key, words

SESSION = re.compile(r"session[ _-]?([0-9]{1,9})", re.IGNORECASE)


def read_palm_folders(images: Sequence[str]) -> Listing:
    """Label each image by its folder's path, less any level that names a capture session."""
    folders: dict[str, list[str]] = defaultdict(list)
    for image in images:
        folders[image.rpartition("/")[0]].append(image)
    places = {folder: _palm_and_session(folder) for folder in folders}
    palms: dict[str, list[Entry]] = defaultdict(list)
    for folder in sorted(folders, key=lambda folder: (places[folder][1] or 0, folder)):
        palm, session = places[folder]
        files = sorted(folders[folder], key=lambda image: natural_key(image[len(folder) :]))
        palms[palm] += [Entry(image, palm, session) for image in files]
    strays = palms.pop("", [])
    entries = [entry for palm in sorted(palms, key=natural_key) for entry in _by_hand(palms[palm])]
    notes = [f"left out {len(strays)} in no palm's folder, such as {s.path}" for s in strays[:1]]
    return Listing("one folder per palm", entries, tuple(notes))


def _palm_and_session(folder: str) -> tuple[str, int | None]:
    levels = folder.split("/")
    for index, level in enumerate(levels):
        numbered = SESSION.fullmatch(level)
        # A lone folder called "test" or "first" is somebody's palm.
        if numbered or (len(levels) > 1 and level.lower() in HALVES):
            del levels[index]
            return "/".join(levels), int(numbered[1]) if numbered else HALVES[level.lower()]
    return folder, None


def _by_hand(entries: list[Entry]) -> list[Entry]:
    """Split a person's folder whose files all name a hand, and not all the same one."""
    hands = []
    for entry in entries:
        named = [word for word in words(entry.path.rpartition("/")[2]) if word in HANDS]
        if not named:
            return entries
        hands.append(HANDS[named[-1]])
    if len(set(hands)) == 1:
        return entries
    split = [e._replace(label=f"{e.label}-{hand}") for e, hand in zip(entries, hands, strict=True)]
    return sorted(split, key=lambda entry: entry.label)
