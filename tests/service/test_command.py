import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import palmcore as pc
from palmcore.cli import serve
from palmcore.datasets import synthetic_scan
from tests.service.servers import HOST, MAIN, Client, command
from tests.showings import jpeg


def test_it_makes_a_gallery_and_tokens_and_listens_on_loopback(tmp_path):
    with command(path := tmp_path / "new.palms") as server:
        token, checkin = re.findall(r"oken: (\w{32})\n", server.printed)
        assert f"http://{HOST}:{server.port}/#token={token}" in server.printed
        sockets = psutil.Process(server.process.pid).net_connections()
        assert {each.laddr.ip for each in sockets} == {HOST}
        with Client(server.port, token) as main, Client(server.port, checkin) as kiosk:
            assert main.upload("/identities/ana", jpeg(synthetic_scan(0))).is_success
            assert kiosk.upload("/identify", jpeg(synthetic_scan(0, 1))).json() == {"id": "ana"}
    log = [*map(json.loads, path.with_suffix(".log").read_text().splitlines())]
    assert [(line["action"], line["token"]) for line in log] == [
        ("enroll", "main"),
        ("identify", "check-in 1"),
    ]
    assert {file.suffix for file in tmp_path.iterdir()} == {".palms", ".log", ".out"}


def test_workers_share_an_encrypted_gallery(tmp_path):
    path, secrets = tmp_path / "staff.palms", {"PALMCORE_TOKEN": MAIN, "PALMCORE_KEY": "a key"}

    def visit(palm):
        with Client(server.port, MAIN) as first, Client(server.port, MAIN) as second:
            first.upload(f"/identities/{palm}", jpeg(synthetic_scan(palm))).raise_for_status()
            return second.upload("/identify", jpeg(synthetic_scan(palm, 1))).json()["id"]

    with command(path, "--workers", 2, **secrets) as server, ThreadPoolExecutor(6) as pool:
        assert MAIN not in server.printed
        assert list(pool.map(visit, range(12))) == [*map(str, range(12))]
    with pc.Gallery(path, key="a key") as gallery:
        assert len(gallery) == 12


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--workers", 0], "workers"),
        (["--fpir", 2], "fpir"),
        (["--port", 0, "--tls", "no.pem", "no.key"], "no.pem"),
    ],
)
def test_bad_options_make_no_gallery(cli, tmp_path, options, cause):
    outcome = cli("serve", tmp_path / "a.palms", *options)
    assert outcome.status == 2 and cause in outcome.stderr and not list(tmp_path.iterdir())


def test_a_port_in_use_and_a_missing_extra_are_named(cli, tmp_path, monkeypatch):
    with socket.create_server((HOST, 0)) as taken:
        outcome = cli("serve", tmp_path / "a.palms", "--port", taken.getsockname()[1])
    assert outcome.status == 2 and "cannot listen" in outcome.stderr and not outcome.stdout
    monkeypatch.setattr(serve, "find_spec", lambda name: None)
    assert "palmcore[serve]" in cli("serve", tmp_path / "a.palms").stderr
