import numpy as np
import pytest
from PIL import Image

from palmcore.datasets import load_dataset, synthetic_crop


def write_crops(folder, palms):
    for palm in palms:
        for capture in range(4):
            file = folder / f"session{capture // 2 + 1}" / f"p{palm}" / f"{capture}.png"
            file.parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(synthetic_crop(palm, capture)).save(file)
    return load_dataset(folder)


@pytest.fixture(scope="session")
def palms(tmp_path_factory):
    """Eight palms, with two crops in each of two capture sessions."""
    return write_crops(tmp_path_factory.mktemp("palms"), range(8))


@pytest.fixture(scope="session")
def other_palms(tmp_path_factory):
    return write_crops(tmp_path_factory.mktemp("others"), range(20, 25))


@pytest.fixture
def embed():
    return lambda crops: np.diff(crops.reshape(-1, 8, 16, 8, 16).mean((2, 4))).reshape(-1, 56)
