"""What encryption and threads do to a search, and how long a gallery's upkeep takes."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

import pytest

import palmcore as pc
from bench.galleries import distractors
from bench.test_gallery import cache, one_thread, real  # noqa: F401
from palmcore.ops.matching import SIGN_BYTES
from tests.gallery.files import write_format_1
from tests.gallery.palms import crowd

SIZE = 100_000
KEY = "a passphrase"


@pytest.fixture(scope="module")
def plain(real, cache):  # noqa: F811
    """Its distractors borrow a real palm's strokes, so that they have a real template's size."""
    with pc.Gallery(Path(cache) / f"{SIZE}-full-size.palms") as gallery:
        if not len(gallery):
            palms = real["Tongji"]["enrolled"]
            strokes = palms[0][1].code[SIGN_BYTES:]
            made = distractors(real, SIZE - len(palms))
            grown = ((name, pc.Template(each.code + strokes, each.geometry)) for name, each in made)
            gallery.enroll_many(chain(grown, palms), check_names=False)
        yield gallery


@pytest.fixture(scope="module")
def probes(real):  # noqa: F811
    """Together they read several times as many pages as a connection's cache holds."""
    return [template for _, template in real["Tongji"]["probes"][::7] if template]


@pytest.fixture
def copy(plain, tmp_path):
    plain.backup(tmp_path / "copy.palms")
    with pc.Gallery(tmp_path / "copy.palms") as gallery:
        yield gallery
    shutil.rmtree(tmp_path)


def search(gallery, probes):
    return [gallery.identify(probe).id for probe in probes]


@one_thread
def test_encrypted_search(race, plain, copy, probes):
    copy.change_key(KEY)
    assert search(copy, probes) == search(plain, probes)
    race(
        f"Identify among {SIZE:,}, encrypted",
        lambda: search(copy, probes),
        {"not encrypted": lambda: search(plain, probes)},
        target=1 / 1.2,
        items=len(probes),
    )


@one_thread
def test_searches_from_two_threads(race, plain, probes):
    """Each search keeps to one core, or else the lone thread would be using both as well."""
    with ThreadPoolExecutor(2) as pool:
        race(
            f"Identify among {SIZE:,} from two threads",
            lambda: list(pool.map(search, [plain] * 2, [probes[::2], probes[1::2]])),
            {"from one thread": lambda: search(plain, probes)},
            target=1.7,
            items=len(probes),
        )


def test_backup(benchmark, plain, tmp_path):
    benchmark.pedantic(plain.backup, (tmp_path / "backup.palms",))


def test_encrypting(benchmark, copy):
    benchmark.pedantic(copy.change_key, (KEY,))


def test_migration(benchmark, tmp_path):
    with pc.Gallery(write_format_1(tmp_path / "old.palms", crowd(SIZE))) as gallery:
        assert benchmark.pedantic(gallery.upgrade)


def test_merging_1000_names(benchmark, copy):
    with pc.Gallery() as other:
        other.enroll_many(crowd(1000))
        assert len(benchmark.pedantic(copy.merge, (other,)).added) == 1000


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_of_loading_200_000(benchmark, tmp_path):
    program = f"""
import palmcore as pc
from tests.gallery.palms import noise
pairs = ((f"{{seed}}", noise(seed)) for seed in range(200_000))
pc.Gallery({str(tmp_path / "new.palms")!r}).enroll_many(pairs)
print(open("/proc/self/status").read().split("VmHWM:")[1].splitlines()[0].strip())
"""
    command, root = [sys.executable, "-c", program], Path(__file__).parents[1]
    peak = benchmark.pedantic(subprocess.check_output, (command,), {"cwd": root, "text": True})
    print("peak resident memory:", peak)
