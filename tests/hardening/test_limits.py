"""Each stated limit, under caps on memory and CPU time: work at it, and a quick refusal past it."""

import sys

import pytest
from PIL import Image

from palmcore.datasets import synthetic_hand
from tests.hardening.processes import run_python

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="other systems do not cap memory")

CAPPED = """
import resource, sys, time
import numpy as np, pytest
import palmcore as pc
from palmcore import ops
from palmcore.datasets import synthetic_crop

pc.set_threads(1)
crop = synthetic_crop(0)
template = pc.encode(crop, cropped=True)
gallery = pc.Gallery()

def repeated(*shape):
    return np.broadcast_to(np.uint8(1), shape)

def refused(call, *arguments, **options):
    with pytest.raises(pc.PalmcoreError) as refusal:
        call(*arguments, **options)
    print(type(refusal.value).__name__, refusal.value)

with open("/proc/self/statm") as status:
    memory = int(status.read().split()[0]) * resource.getpagesize() + {megabytes} * 2**20
resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
resource.setrlimit(resource.RLIMIT_CPU, [int(time.process_time()) + 1 + {seconds}] * 2)
{code}
"""


def run_capped(code, *arguments, megabytes=64, seconds=2):
    return run_python(CAPPED.format(code=code, megabytes=megabytes, seconds=seconds), *arguments)


PAST_A_LIMIT = {
    "pc.encode, repeated(10_000, 12_001)": "120 megapixels",
    "pc.encode, repeated(10**5, 10**5), cropped=True": "120 megapixels",
    "ops.orientation_map, crop, size=10**9 + 1": "size",
    "ops.orientation_map, crop, angles=257": "angles",
    "ops.orientation_map, repeated(10**9, 128, 128)": "GB",
    "ops.kernel_matrix, repeated(10**7, 1)": "GB",
    "ops.wed_distances, repeated(10**7, 1), repeated(10**6, 1), [1]": "GB",
    "ops.separable_transform, repeated(10**9, 9, 9), *[np.ones((99, 9))] * 2": "GB",
    "pc.compare_all, [template] * 10**6, [template] * 10**6": "GB",
    "pc.set_threads, 1025": "threads",
    "gallery.enroll, 'n' * 256, template": "255",
    "pc.Template.from_bytes, template.to_bytes() * 1000": "damaged",
    "pc.Calibration.from_bytes, b'[' * 10**6": "not a calibration",
}


def test_input_past_a_limit_is_refused_at_once():
    printed = run_capped("\n".join(f"refused({call})" for call in PAST_A_LIMIT))
    for line, cause in zip(printed.splitlines(), PAST_A_LIMIT.values(), strict=True):
        assert cause in line


def test_a_file_past_120_megapixels_is_not_decoded(tmp_path):
    Image.new("1", (12_001, 10_000)).save(tmp_path / "huge.png")
    code = """
import warnings, PIL.Image
warnings.simplefilter("ignore", PIL.Image.DecompressionBombWarning)
refused(pc.encode, sys.argv[1])
"""
    assert "120 megapixels" in run_capped(code, tmp_path / "huge.png")


def test_a_jpeg_of_120_megapixels_needs_less_memory_than_its_pixels(tmp_path):
    hand = Image.fromarray(synthetic_hand(0, size=(600, 500))).convert("L")
    files = tmp_path / "large.jpg", tmp_path / "small.png"
    hand.resize((12_000, 10_000), Image.Resampling.BILINEAR).save(files[0])
    hand.save(files[1])
    assert run_capped("print(pc.verify(*sys.argv[1:]).match)", *files) == "True\n"


def test_the_largest_settings_work():
    printed = run_capped("""
gallery.enroll("n" * 255, template)
print(len(gallery.identify(template).id))
print(ops.orientation_map(crop, angles=256).max())
""")
    assert printed.split() == ["255", "255"]


def test_more_threads_than_the_system_grants_give_the_same_result():
    printed = run_capped("""
crops = np.broadcast_to(crop, (64, 128, 128))
expected = ops.orientation_map(crops)
pc.set_threads(1024)
print(np.array_equal(ops.orientation_map(crops), expected))
""")
    assert printed == "True\n"


def test_running_out_of_memory_raises_and_harms_nothing():
    printed = run_capped("""
with pytest.raises(MemoryError):
    ops.kernel_matrix(np.ones((6000, 2)))
print(pc.verify(template, crop, cropped=True).match)
""")
    assert printed == "True\n"
