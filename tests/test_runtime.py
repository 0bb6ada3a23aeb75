import io
import itertools
import os
import subprocess
import sys
import time
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageSequence

import palmcore as pc
from palmcore.datasets import synthetic_crop
from palmcore.ops.runtime import map_in_threads
from palmcore.roi import roi_from_crop


def run_python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], env=os.environ | environment, capture_output=True, text=True
    )


def test_info_shows_the_choice(cli, isa, threads):
    facts = cli("info", "--json").json
    assert (facts["isa"], facts["threads"]) == (isa, threads)
    assert f"isa: {isa}" in cli("info").stdout


def test_environment_chooses_isa_and_threads():
    slowest = pc.ops.supported_isas()[0]
    code = "import palmcore as pc; print(pc.ops.get_isa(), pc.get_threads())"
    printed = run_python(code, PALMCORE_ISA=slowest, PALMCORE_THREADS="5").stdout
    assert printed.split() == [slowest, "5"]


@pytest.mark.parametrize("variable", ["PALMCORE_ISA", "PALMCORE_THREADS"])
def test_a_bad_variable_is_named_without_a_traceback(variable):
    done = run_python("from palmcore.cli import main; main(['info'])", **{variable: "many"})
    assert done.returncode == 2
    assert variable in done.stderr
    assert "Traceback" not in done.stderr


def test_a_name_that_the_terminal_cannot_encode_is_escaped(tmp_path):
    with pc.Gallery(path := tmp_path / "staff.palms") as gallery:
        gallery.enroll("李", synthetic_crop(0), cropped=True)
    code = f"from palmcore.cli import main; main(['list', {str(path)!r}])"
    done = run_python(code, PYTHONIOENCODING="ascii")
    assert (done.returncode, done.stdout.split()[0]) == (0, "\\u674e")


@pytest.mark.parametrize("count", [0, -1, 10**30, 1.5, "2", True])
def test_bad_thread_counts_are_refused(count):
    with pytest.raises(pc.PalmcoreError, match="threads"):
        pc.set_threads(count)


def test_threaded_map_keeps_order_and_returns_refusals(threads):
    def halve(number):
        if number % 2:
            raise pc.InputError(str(number))
        return number // 2

    results = list(map_in_threads(halve, range(60)))
    assert results[::2] == list(range(30))
    assert [str(error) for error in results[1::2]] == [str(n) for n in range(1, 60, 2)]


@pytest.mark.parametrize(("seconds", "most_ahead"), [(0, 400), (0.011, 12)])
def test_threaded_map_reads_far_ahead_only_if_items_are_quick(threads, seconds, most_ahead):
    taken = itertools.count()
    results = map_in_threads(lambda number: (seconds and time.sleep(seconds)) or number, taken)
    count = 2 * most_ahead
    assert list(itertools.islice(results, count)) == list(range(count))
    assert next(taken) <= count + most_ahead * pc.get_threads() / 2


def test_a_bad_entry_in_a_chunk_of_crops_spoils_no_other(threads):
    rois = [roi_from_crop(synthetic_crop(palm)) for palm in range(3)]
    bad = [replace(rois[0], image=rois[0].image[1:]), np.zeros((128, 128), np.uint8), b"nothing"]
    expected = [pc.encode(roi) for roi in rois]
    images = rois * 20 + bad[:1] + rois * 30 + bad[1:] + expected + rois * 20
    results = pc.encode_batch(images, cropped=True)
    refused = {at: each.reason for at, each in enumerate(results) if isinstance(each, Exception)}
    assert list(refused) == [60, 151, 152] and len(set(refused.values())) == 3
    assert [each for each in results if isinstance(each, pc.Template)] == expected * 71


def refilled_array(crops):
    buffer = np.empty_like(crops[0])
    for crop in crops:
        buffer[:] = crop
        yield buffer


def rois_of_a_refilled_array(crops):
    return map(roi_from_crop, refilled_array(crops))


def pages_of_one_image(crops):
    first, *others = map(Image.fromarray, crops)
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=others)
    return ImageSequence.Iterator(Image.open(file))


def files_that_are_closed(crops):
    for crop in crops:
        with io.BytesIO() as file:
            Image.fromarray(crop).save(file, "BMP")
            yield file


@pytest.mark.parametrize(
    "stream", [refilled_array, rois_of_a_refilled_array, pages_of_one_image, files_that_are_closed]
)
def test_a_generator_may_reuse_or_close_what_it_yielded(threads, stream):
    crops = [synthetic_crop(palm) for palm in range(7)] * 4
    assert pc.encode_batch(stream(crops), cropped=True) == pc.encode_batch(crops, cropped=True)


def test_a_generator_gets_the_refusals_that_a_list_gets(threads):
    bad = [None, np.zeros(5), io.StringIO(), bytearray(b"nothing"), "missing.png"]
    assert [*map(repr, pc.encode_batch(iter(bad)))] == [*map(repr, pc.encode_batch(bad))]


@pytest.mark.parametrize("stream", [refilled_array, pages_of_one_image, files_that_are_closed])
def test_calls_that_list_a_generator_keep_what_it_yielded(stream):
    crops = [synthetic_crop(palm) for palm in range(26)]
    templates, names = pc.encode_batch(crops, cropped=True), [f"palm-{i}" for i in range(26)]
    expected = pc.compare_all(templates, templates)
    assert np.array_equal(pc.compare_all(stream(crops), stream(crops), cropped=True), expected)
    fitted = pc.calibrate(stream(crops), names, cropped=True)
    assert fitted.to_bytes() == pc.calibrate(templates, names).to_bytes()
    with pc.Gallery() as gallery:
        gallery.enroll_each(zip(names, stream(crops), strict=True), cropped=True)
        assert [gallery.identify(template).id for template in templates] == names
