"""The main calls say in their docstrings what they take, return and raise."""

import inspect
import re

import pytest

from tests.public import parameters, public_names

MAIN_CALLS = """
    extract_roi roi_from_crop encode encode_batch compare compare_all verify calibrate set_threads
    assess Capture.add capture_video create_app
    Gallery Gallery.enroll Gallery.enroll_each Gallery.enroll_many Gallery.verify Gallery.identify
    Gallery.duplicates Gallery.record Gallery.templates Gallery.set_data Gallery.rename
    Gallery.remove Gallery.backup Gallery.merge Gallery.change_key Gallery.export_records
    Gallery.import_records restore
    load_dataset evaluate evaluate_embeddings evaluate_scores evaluate_score_files paired_test
    all_pairs by_session first_k random_k open_set unseen_palms dev_test reproduce
    recipe Code.encode Code.encode_batch Code.compare Code.compare_all
    orientation_map kernel_matrix separable_transform lasso basis_pursuit sparse_code
    wed_nearest wed_top_k wed_distances
"""


def section(docstring, title):
    found = re.search(rf"^{title}:\n((?:    .*\n?)+)", docstring, re.MULTILINE)
    return found[1] if found else ""


@pytest.mark.parametrize("name", MAIN_CALLS.split())
def test_a_main_call_has_args_returns_and_raises(name):
    owner, _, method = name.partition(".")
    call = dict(public_names())[owner]
    call = getattr(call, method) if method else call
    docstring = inspect.getdoc(call)

    # An entry may describe several arguments, as in "probes, references: ...".
    entries = re.findall(r"^    ([*\w][*\w, ]*):", section(docstring, "Args"), re.MULTILINE)
    missing = parameters(call) - set(re.findall(r"\w+", " ".join(entries)))
    returns = inspect.signature(call).return_annotation not in (None, "None")
    missing |= {
        title for title in ["Raises", *["Returns"] * returns] if not section(docstring, title)
    }
    assert not missing, f"the docstring of {name} lacks {sorted(missing)}"
