import pytest

import palmcore as pc
from palmcore.datasets import synthetic_crop


@pytest.fixture(scope="session")
def crops():
    """crops[palm][capture] for 12 palms and 2 captures."""
    return [[synthetic_crop(palm, capture) for capture in range(2)] for palm in range(12)]


@pytest.fixture(scope="session")
def templates(crops):
    return [[pc.encode(crop, cropped=True) for crop in palm] for palm in crops]
