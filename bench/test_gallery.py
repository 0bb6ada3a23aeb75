"""Searching, enrolling and starting up, at up to a million templates.

The galleries take 4.7 GB. They are kept in the folder PALMCORE_BENCH_CACHE, if that is set.
"""

import os
import subprocess
import sys
from itertools import cycle, islice

import faiss
import numpy as np
import pytest

import palmcore as pc
from bench.galleries import cached_gallery, distractors, real_palms
from palmcore.gallery import batches, duplicates
from palmcore.gallery.thresholds import Bar
from palmcore.matching import default_calibration
from palmcore.ops.matching import SIGN_BYTES
from palmcore.ops.search import SKETCH_BYTES
from palmcore.roi import Cropper

MILLION = 1_000_000
SIZES = [100, 1024, 2048, 100_000, MILLION]
PROBES = 8
PEER_CODE_BYTES = 768
one_thread = pytest.mark.parametrize("threads", [1], indirect=True)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return os.environ.get("PALMCORE_BENCH_CACHE") or tmp_path_factory.mktemp("galleries")


@pytest.fixture(scope="module")
def real(data_dir, cache):
    return real_palms(data_dir, cache)


def clear_matches(real, size):
    """A small gallery holds only the first of the real palms."""
    enrolled = {name for name, _ in real["Tongji"]["enrolled"][:size]}
    probes = [each for name, each in real["Tongji"]["probes"] if each and name in enrolled]
    return probes[:: len(probes) // PROBES][:PROBES]


def strangers(real):
    """IITD's crops have the fingers on another side, so their mirror images match nothing."""
    return [template.mirrored() for _, template in real["IITD"]["probes"] if template]


def race_clear_matches(race, real, cache, size, **options):
    probes = clear_matches(real, size)
    with pc.Gallery(cached_gallery(real, cache, size)) as gallery:
        assert all(map(gallery.identify, probes))
        race(
            f"Identify a clear match among {size:,}",
            lambda: [*map(gallery.identify, probes)],
            items=PROBES,
            **options,
        )


@pytest.mark.parametrize("size", SIZES[:-1])
def test_identify(race, threads, real, cache, size):
    race_clear_matches(race, real, cache, size)


def test_identify_among_a_million(race, threads, real, cache):
    # A flat scan takes the same time whatever the codes hold. It tries no shift, turn or scale.
    words = np.random.default_rng(0).integers(2**63, size=(MILLION, PEER_CODE_BYTES // 8))
    codes, flat = words.view("u1"), faiss.IndexBinaryFlat(8 * PEER_CODE_BYTES)
    flat.add(codes)
    faiss.omp_set_num_threads(threads)
    race_clear_matches(
        race,
        real,
        cache,
        MILLION,
        peers={"faiss IndexBinaryFlat": lambda: [flat.search(c[None], 5) for c in codes[:PROBES]]},
        limit=("bytes read from memory", MILLION * SKETCH_BYTES),
        target=2.5 if threads == 1 else None,
    )


@pytest.mark.parametrize("size", SIZES)
def test_identify_nobody(race, threads, real, cache, size):
    """With no clear match, a search goes through all of its rounds."""
    probes = strangers(real)[::50][: PROBES if size < MILLION else 2]
    with pc.Gallery(cached_gallery(real, cache, size)) as gallery:
        assert not any(map(gallery.identify, probes))
        race(
            f"Name nobody among {size:,}",
            lambda: [*map(gallery.identify, probes)],
            items=len(probes),
        )


@one_thread
@pytest.mark.parametrize("size", SIZES)
def test_enroll(race, real, cache, size):
    """The searches for a duplicate and the commit, and then the removal that undoes them."""
    palms = cycle(strangers(real))
    with pc.Gallery(cached_gallery(real, cache, size)) as gallery:

        def enroll_and_remove():
            # Turned over, a code is no mirror image of a palm that is enrolled.
            code = next(palms).code[:SIGN_BYTES][::-1]
            gallery.enroll("new", pc.Template(code, "given-1", "signs-1"))
            gallery.remove("new")

        race(f"Enrol into {size:,}, and remove", enroll_and_remove)


@one_thread
@pytest.mark.parametrize("size", [2048, 100_000, MILLION])
def test_identify_command(race, real, cache, data_dir, size):
    def run(*arguments):
        environment = os.environ | {"PALMCORE_THREADS": "1"}
        command = [sys.executable, *arguments]
        return subprocess.run(command, check=True, capture_output=True, env=environment)

    image = data_dir / "tongji-roi" / "session2" / "00001.png"
    command = "identify", cached_gallery(real, cache, size), image, "--cropped"
    race(
        f"palmcore identify among {size:,}, from process start",
        lambda: run("-m", "palmcore", *command),
    )
    if sys.platform == "linux":
        report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
        status = run("-c", f"{report}; import palmcore.cli; palmcore.cli.main()", *command).stdout
        print("peak resident memory:", status.decode().split("VmHWM:")[1].splitlines()[0].strip())


@one_thread
def test_duplicates_between_blocks(benchmark, threads, real):
    """A sixteenth of one task of a duplicate search: real palms against a block of distractors."""
    size = duplicates.BLOCK_TEMPLATES
    # The mirror images of Tongji's palms would match the distractors that are made of them.
    palms = islice(cycle(pair for pair in real["IITD"]["probes"] if pair[1]), size // 16)
    blocks = [
        duplicates.Block(*map(list, zip(*pairs, strict=True)))
        for pairs in (palms, distractors(real, size))
    ]
    rule = duplicates.Rule(default_calibration(), Bar(1e-3, 1e-3, 10**12), exhaustive=False)
    assert benchmark.pedantic(duplicates.search_pair, (*blocks, rule)) == []


@one_thread
def test_duplicates_among_3000(benchmark, threads, real):
    """Tongji's second session, with ten templates under each name."""
    with pc.Gallery() as gallery:
        gallery.enroll_many(
            (pair for pair in real["Tongji"]["probes"] if pair[1]), check_names=False
        )
        assert benchmark.pedantic(gallery.duplicates) == []


@one_thread
def test_encoding_a_block(benchmark, threads, data_dir):
    scans = sorted((data_dir / "polyu1").glob("*.bmp"))[: batches.IMAGES_PER_BLOCK]
    benchmark(lambda: list(batches.encode_pairs((("palm", scan) for scan in scans), Cropper())))


@one_thread
def test_storing_30_000(benchmark, threads, real, tmp_path):
    pairs = list(distractors(real, 30_000))
    with pc.Gallery(tmp_path / "new.palms") as gallery:
        benchmark.pedantic(gallery.enroll_many, (pairs,))
