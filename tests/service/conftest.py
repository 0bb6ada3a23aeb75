import logging

import pytest

import palmcore as pc
from palmcore.datasets import synthetic_hand
from tests.service.servers import in_thread


@pytest.fixture(scope="session")
def ana():
    return pc.encode(synthetic_hand(0))


@pytest.fixture
def gallery(ana):
    with pc.Gallery() as palms:
        palms.enroll("ana", ana)
        yield palms


@pytest.fixture
def clients(gallery):
    with in_thread(gallery) as both:
        yield both


@pytest.fixture
def main(clients):
    return clients[0]


@pytest.fixture
def kiosk(clients):
    return clients[1]


@pytest.fixture(autouse=True)
def no_server_error(caplog):
    caplog.set_level(logging.INFO, "palmcore.service")
    yield
    assert not [each for each in caplog.get_records("call") if each.levelno >= logging.ERROR]
