"""How often a showing is named, and how soon. It takes a few minutes.

    python -m bench.showings_accuracy DATA [SEED]

One plain photo of each palm is enrolled. Another photo of it moves through a room, and the gallery
is asked once, when the capture is first done. A palm with no second photo comes as a stranger.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

import palmcore as pc
from tests import showings


def outcomes(gallery, hands, rooms, rng):
    """Yield what the gallery said of each hand, and after how many frames of holding still."""
    for path in hands:
        hand, room = showings.photographed(path, rng.uniform(300, 440)), rng.choice(len(rooms))
        frames = showings.showing(hand, rooms[room], rng, noise=rng.uniform(1, 5))
        yield showings.first_decision(gallery, frames)


def main(data, seed=0):
    rng, rooms = np.random.default_rng(int(seed)), showings.empty_rooms(data := Path(data))
    folders = [*sorted((data / "hands/11k").iterdir()), *sorted((data / "hands/coep").iterdir())]
    photos = {folder.name: sorted(folder.iterdir()) for folder in folders}
    gallery = pc.Gallery()
    gallery.enroll_many((name, own[0]) for name, own in photos.items() if len(own) > 1)
    visits = [
        (name, path) for name, own in photos.items() for path in own[::-1][: len(own) - 1][:2]
    ]
    visits += [(None, own[0]) for own in photos.values() if len(own) == 1]

    tally, waits = Counter(), []
    seen = outcomes(gallery, (path for _, path in visits), rooms, rng)
    for (name, path), (said, wait) in zip(visits, seen, strict=True):
        if isinstance(said, pc.CaptureError):
            outcome = "refused"
        elif said.id is None:
            outcome = "nobody"
        else:
            outcome = "named wrongly" if said.id != name else "named"
            outcome += " late" * (wait > showings.HOLD)
            waits.append(wait)
        tally["enrolled" if name else "stranger", outcome] += 1
        if outcome != ("named" if name else "nobody"):
            print(f"{path.relative_to(data)}: {outcome}, {getattr(said, 'score', said)}")
    print(f"{len(gallery)} enrolled:", dict(tally))
    print("frames held until named, median and most:", np.median(waits), max(waits))

    backs = outcomes(gallery, sorted((data / "hands/backs").iterdir()), rooms, rng)
    empty = (showings.first_decision(gallery, showings.showing(None, room)) for room in rooms)
    for what, results in ("backs of hands", backs), ("empty rooms", empty):
        print(f"{what}:", dict(Counter(getattr(said, "reason", "DECIDED") for said, _ in results)))


if __name__ == "__main__":
    main(*sys.argv[1:])
