"""Finding images, and labelling them by the folder that holds them."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from palmcore.datasets.names import HALVES, HANDS, Entry, Listing, is_image, natural_key, words

SYSTEM_FOLDERS = {"__MACOSX", "@eaDir", "$RECYCLE.BIN", "System Volume Information"}
SESSION = re.compile(r"session[ _-]?([0-9]{1,9})", re.IGNORECASE)


def find_images(root: Path) -> list[str]:
    """Return the images under `root` as relative paths, leaving out hidden and system files."""
    images, pending = [], [("", frozenset([root.resolve()]))]
    while pending:
        folder, above = pending.pop()
        with os.scandir(root / folder) as children:
            for child in children:
                if child.name.startswith(".") or child.name in SYSTEM_FOLDERS:
                    continue
                if not child.is_dir():
                    if is_image(child.name):
                        images.append(folder + child.name)
                elif not child.is_symlink():
                    pending.append((f"{folder}{child.name}/", above))
                elif (target := Path(child).resolve()) not in above:  # a link may lead in a circle
                    real = (root / folder).resolve()
                    if not real.is_relative_to(target):
                        pending.append((f"{folder}{child.name}/", above | {target}))
    return sorted(images)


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
    return Listing("a folder a palm", entries, tuple(notes))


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
