"""Searching, enrolling and starting up, at up to a million templates.

The galleries take 4.7 GB. They are kept in the folder PALMCORE_BENCH_CACHE, if that is set.
"""

import os
import subprocess
import sys
from itertools import count, cycle, islice

import faiss
import numpy as np
import pytest

import palmcore as pc
from bench.galleries import cached_gallery, distractors, real_palms
from palmcore.gallery import batches, duplicates
from palmcore.gallery.thresholds import Bar
from palmcore.matching import default_calibration
from palmcore.roi import Cropper

MILLION = 1_000_000
PEER_CODE_BYTES = 768
one_thread = pytest.mark.parametrize("threads", [1], indirect=True)


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return os.environ.get("PALMCORE_BENCH_CACHE") or tmp_path_factory.mktemp("galleries")


@pytest.fixture(scope="module")
def real(data_dir, cache):
    return real_palms(data_dir, cache)


@pytest.mark.parametrize("size", [1000, 100_000, MILLION])
def test_identify(race, threads, real, cache, size):
    # A flat scan takes the same time whatever the codes hold.
    codes = np.random.default_rng(0).integers(2**63, size=(size, PEER_CODE_BYTES // 8)).view("u1")
    flat = faiss.IndexBinaryFlat(8 * PEER_CODE_BYTES)
    flat.add(codes)
    faiss.omp_set_num_threads(threads)
    probes = cycle(template for _, template in real["Tongji"]["probes"][::7] if template)
    with pc.Gallery(cached_gallery(real, cache, size)) as gallery:
        race(
            f"Identify among {size:,}",
            lambda: gallery.identify(next(probes)),
            {"faiss IndexBinaryFlat, no alignment": lambda: flat.search(codes[:1], 5)},
            target=2 if (size, threads) == (MILLION, 1) else None,
        )


@pytest.mark.parametrize("size", [1000, 100_000, MILLION])
def test_identify_nobody(benchmark, threads, real, cache, size):
    """With no clear match, a search goes through all of its rounds."""
    probes = cycle(template.mirrored() for _, template in real["IITD"]["probes"] if template)
    with pc.Gallery(cached_gallery(real, cache, size)) as gallery:
        assert not benchmark.pedantic(
            lambda: gallery.identify(next(probes)), rounds=20, warmup_rounds=1
        )


@one_thread
def test_enroll(race, real, cache):
    new, numbers = distractors(real, 2000, seed=1), count()

    def stranger():
        # A patchwork may match another that shares its pieces, so these are turned over.
        return pc.Template(next(new)[1].code[::-1], "given-1", "signs-1")

    with pc.Gallery(cached_gallery(real, cache, MILLION)) as gallery:

        def enroll():
            gallery.enroll(f"new-{next(numbers)}", stranger())

        def search_twice_and_commit():
            gallery.identify(stranger())
            gallery.identify(stranger())
            gallery.enroll_many([(f"new-{next(numbers)}", stranger())])

        try:
            peers = {"two searches and a commit": search_twice_and_commit}
            race("Enrol into 1,000,000", enroll, peers, target=1)
        finally:
            for name in (f"new-{number}" for number in reversed(range(next(numbers)))):
                if name in gallery:
                    gallery.remove(name)


@one_thread
def test_identify_command(race, real, cache, data_dir):
    def run(*arguments):
        environment = os.environ | {"PALMCORE_THREADS": "1"}
        command = [sys.executable, *arguments]
        return subprocess.run(command, check=True, capture_output=True, env=environment)

    image = data_dir / "tongji-roi" / "session2" / "00001.png"
    command = "identify", cached_gallery(real, cache, MILLION), image, "--cropped"
    race(
        "palmcore identify among 1,000,000, from process start",
        lambda: run("-m", "palmcore", *command),
        {"import numpy": lambda: run("-c", "import numpy")},
        target=0.1,
    )
    if sys.platform == "linux":
        report = "import atexit; atexit.register(lambda: print(open('/proc/self/status').read()))"
        status = run("-c", f"{report}; import palmcore.cli; palmcore.cli.main()", *command).stdout
        print("peak resident memory:", status.decode().split("VmHWM:")[1].splitlines()[0].strip())


@one_thread
def test_duplicates_in_a_block(benchmark, threads, real):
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
def test_encoding_a_block(benchmark, threads, data_dir):
    scans = sorted((data_dir / "polyu1").glob("*.bmp"))[: batches.IMAGES_PER_BLOCK]
    benchmark(lambda: list(batches.encode_pairs((("palm", scan) for scan in scans), Cropper())))


@one_thread
def test_storing_30_000(benchmark, threads, real, tmp_path):
    pairs = list(distractors(real, 30_000))
    with pc.Gallery(tmp_path / "new.palms") as gallery:
        benchmark.pedantic(gallery.enroll_many, (pairs,), rounds=2)
