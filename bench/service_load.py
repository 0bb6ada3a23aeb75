"""Twenty clients against a service of its own on loopback, for a minute.

    python -m bench.service_load [SECONDS] [WORKERS]

They enrol, check in by upload and by live frames, erase, and send bad input. It reports the answers
by status, whether every enrolment that was acknowledged is in the file, and the server's memory.
"""

import itertools
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

import palmcore as pc
from palmcore.datasets import synthetic_hand
from tests import showings
from tests.service.servers import KIOSK, MAIN, Client, command
from tests.showings import jpeg

CLIENTS, PALMS_EACH = 20, 4


def visits(port, number, photos, frames, deadline):
    """Return the count of each answer, and the names that must be in the gallery."""
    answers, enrolled = Counter(), set()

    def noted(answer):
        answers[answer.status_code] += 1
        return answer

    with Client(port, MAIN) as main, Client(port, KIOSK) as kiosk:
        for turn, palm in enumerate(itertools.cycle(photos)):
            if time.monotonic() > deadline:
                return answers, enrolled
            name, (first, second) = f"palm {palm}", photos[palm]
            if name in enrolled and noted(main.delete(f"/identities/{name}")).is_success:
                enrolled.remove(name)
            if noted(main.upload(f"/identities/{name}", first)).is_success:
                enrolled.add(name)
                named = noted(kiosk.upload("/identify", second)).json().get("id")
                answers["named rightly" if named == name else f"named {named}"] += 1
            noted(kiosk.upload("/identify", second[:500]))
            if (turn + number) % 3 == 0:
                with kiosk.live() as camera:
                    outcome = camera.greeting.get("error") or camera.show(frames)
                answers[f"live: {outcome.get('reason') or outcome['id']}"] += 1


def megabytes(server):
    parent = psutil.Process(server.process.pid)
    return round(sum(each.memory_info().rss for each in [parent, *parent.children()]) / 1e6)


def main(seconds=60, workers=1):
    palms = [range(1 + n * PALMS_EACH, 1 + (n + 1) * PALMS_EACH) for n in range(CLIENTS)]
    photos = [{p: [jpeg(synthetic_hand(p, n)) for n in (0, 1)] for p in own} for own in palms]
    frames = [jpeg(frame) for frame in showings.held(0, 12)]
    tokens = {"PALMCORE_TOKEN": MAIN, "PALMCORE_CHECKIN_TOKEN": KIOSK}
    with tempfile.TemporaryDirectory() as folder, pc.Gallery(path := Path(folder, "g")) as gallery:
        gallery.enroll("ana", synthetic_hand(0))
        with command(path, "--workers", workers, **tokens) as server:
            deadline, sizes = time.monotonic() + seconds, []
            with ThreadPoolExecutor(CLIENTS) as pool:
                runs = [
                    pool.submit(visits, server.port, number, own, frames, deadline)
                    for number, own in enumerate(photos)
                ]
                for _ in range(6):
                    time.sleep(seconds / 6)
                    sizes.append(megabytes(server))
            counts, names = zip(*(run.result() for run in runs), strict=True)
        expected = set.union({"ana"}, *names)
        print("answers:", dict(sum(counts, Counter())))
        print(f"enrolments missing: {len(expected - set(gallery))} of {len(expected)}")
        print("unexpected names:", len(set(gallery) - expected))
        print(f"MB resident every {seconds / 6:g} s:", *sizes)
        log = path.with_suffix(".log").read_text().splitlines()
        print("log lines that are not decisions:", *[s for s in log if s[:1] != "{"][:20] or [0])


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
