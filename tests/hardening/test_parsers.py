import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import palmcore as pc
from tests.hardening.parsers import PARSERS, check_calibration, stored_calibrations

pytestmark = pytest.mark.filterwarnings("error")


def calibration_with(**fields):
    return json.dumps(json.loads(stored_calibrations()[0]) | fields).encode()


@pytest.mark.parametrize("parser", PARSERS)
@given(place=st.floats(0, 1), removed=st.integers(0, 40), added=st.binary(max_size=40))
def test_edited_bytes_are_refused_or_usable(parser, place, removed, added):
    check, examples = PARSERS[parser]
    stored = examples()[0]
    at = int(place**3 * len(stored))  # Mostly near the header.
    check(stored[:at] + added + stored[at + removed :])


@given(st.floats(), st.floats(), st.floats(0))
def test_any_knots_are_refused_or_usable(first, last, score):
    check_calibration(calibration_with(knots=[[first, 0], [last, score]]))


def test_scores_that_would_overflow_are_refused():
    with pytest.raises(pc.FormatError, match="knots"):
        pc.Calibration.from_bytes(calibration_with(knots=[[0.5, 0], [8, 60e99]]))
