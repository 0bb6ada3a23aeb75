import io
import os
import signal
from contextlib import contextmanager

import pytest
from PIL import Image

import palmcore as pc
from palmcore.datasets import synthetic_crop
from palmcore.gallery import NoWorkersError, batches, cluster, duplicates

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(os.name != "posix", reason="sends SIGKILL")


@contextmanager
def local_client(workers):
    # Without a dashboard the scheduler still serves HTTP, so that is bound to loopback too.
    local = distributed.LocalCluster(
        n_workers=workers,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )
    with local, distributed.Client(local, set_as_default=False) as connected:
        yield connected


@pytest.fixture(scope="module")
def client():
    with local_client(2) as connected:
        yield connected


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A folder a name. Names 8 to 11 repeat the palms of 0 to 3."""
    root = tmp_path_factory.mktemp("palms")
    for name in range(12):
        (root / f"p{name}").mkdir()
        for capture in 2 * name, 2 * name + 1:
            Image.fromarray(synthetic_crop(name % 8, capture)).save(root / f"p{name}/{capture}.png")
    (root / "p5/broken.png").write_bytes(b"not a picture")
    return root


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(batches, "IMAGES_PER_BLOCK", 1)
    monkeypatch.setattr(duplicates, "BLOCK_TEMPLATES", 4)
    monkeypatch.setattr(duplicates, "EXHAUSTIVE_BLOCK_TEMPLATES", 4)


def killing_a_worker(client, killed):
    def progress(stage, done, total):
        if done == 3 and stage != "Storing":
            client.wait_for_workers(2, timeout=60)
            held = client.has_what()
            busiest = max(held, key=lambda worker: len(held[worker]))
            killed.append(client.run(os.getpid, workers=[busiest])[busiest])
            os.kill(killed[-1], signal.SIGKILL)

    return progress


def outcome(folder, **options):
    pairs = [(file.parent.name, file) for file in sorted(folder.glob("*/*.png"))]
    with pc.Gallery() as gallery:
        load = gallery.enroll_many(pairs, cropped=True, **options)
        refused = [(position, name, str(error)) for position, name, error in load.refused]
        stored = {name: gallery.templates(name) for name in gallery}
        return refused, stored, gallery.duplicates(**options)


def test_a_cluster_gives_the_single_process_result(either_search, client, folder):
    refused, stored, pairs = expected = outcome(folder)
    assert (len(refused), len(stored), len(pairs)) == (1, 12, 4)
    assert outcome(folder, client=client) == expected


def test_a_cluster_takes_every_kind_of_source(client, folder):
    def load(**options):
        file = folder / "p0/0.png"
        damaged = Image.open(io.BytesIO(file.read_bytes()[:2000]))
        with file.open("rb") as opened, pc.Gallery() as gallery:
            sources = [opened, damaged, memoryview(file.read_bytes()), Image.open(file), lambda: 0]
            done = gallery.enroll_many(zip("abcde", sources, strict=True), cropped=True, **options)
            stored = {name: gallery.templates(name) for name in gallery}
        return stored, [(each.id, type(each.error), str(each.error)) for each in done.refused]

    assert load(client=client) == load() and list(load()[0]) == ["a", "c", "d"]


def test_a_cluster_with_no_workers_says_so(monkeypatch, folder):
    monkeypatch.setattr(cluster, "POLL_SECONDS", 0.01)
    with local_client(0) as idle, pytest.raises(NoWorkersError, match="no workers"):
        outcome(folder, client=idle)


def test_killed_workers_change_nothing(client, folder):
    killed = []
    found = outcome(folder, client=client, progress=killing_a_worker(client, killed))
    assert found == outcome(folder) and len(set(killed)) == 2


def test_the_commands_take_a_scheduler(cli, client, folder, path):
    scheduler = "--scheduler", client.scheduler.address
    loaded = cli("enroll", path, folder, "--unchecked", "--json", *scheduler)
    assert loaded.json["enrolled"] == 24
    found = cli("duplicates", path, "--json", *scheduler).json
    assert found == cli("duplicates", path, "--json").json and len(found["duplicates"]) == 4
