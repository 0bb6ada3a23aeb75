import pytest

import palmcore as pc
from palmcore.datasets import synthetic_hand


@pytest.fixture
def gallery(enrolled):
    with pc.Gallery() as palms:
        for name, template in enrolled.items():
            palms.enroll(name, template)
        yield palms


@pytest.fixture(scope="session")
def enrolled():
    return {name: pc.encode(synthetic_hand(palm)) for palm, name in enumerate(["ana", "ben"])}
