"""Real servers on loopback, and clients for them."""

import json
import os
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import httpx
import uvicorn
from websockets.sync.client import connect

from palmcore.service import Settings, create_app
from palmcore.service.server import free_port

MAIN, KIOSK = "main-" + "0" * 32, "kiosk-" + "0" * 32
HOST = "127.0.0.1"


class Client(httpx.Client):
    def __init__(self, port, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        address = f"http://{HOST}:{port}"
        super().__init__(
            base_url=address, headers=headers, timeout=60, trust_env=False, verify=False
        )
        self.port, self.token = port, token

    def upload(self, path, *pictures, **options):
        return self.post(path, files=[("image", ("a.jpg", each)) for each in pictures], **options)

    @contextmanager
    def live(self, **hello):
        with connect(f"ws://{HOST}:{self.port}/live", proxy=None) as socket:
            yield Camera(socket, {"token": self.token or "", **hello})


class Camera:
    def __init__(self, socket, hello):
        self.socket = socket
        self.greeting = self.send(json.dumps(hello))

    def send(self, message):
        self.socket.send(message)
        return json.loads(self.socket.recv(60))

    def show(self, frames):
        """Return the first result or refusal."""
        for frame in frames:
            if outcome := (step := self.send(frame)).get("result") or step.get("error"):
                return outcome
        return None


@contextmanager
def in_thread(gallery, token=MAIN, **options):
    """Yield a client with the main token, and one with the check-in token."""
    app, port = create_app(gallery, Settings(token, [KIOSK], **options)), free_port(HOST, 0)
    server = uvicorn.Server(uvicorn.Config(app, host=HOST, port=port, log_config=None))
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        while thread.is_alive() and not server.started:
            time.sleep(0.005)
        with Client(port, token) as main, Client(port, KIOSK) as kiosk:
            yield main, kiosk
    finally:
        server.should_exit = True
        thread.join()


@dataclass
class Running:
    process: subprocess.Popen
    port: int
    printed: str


@contextmanager
def command(path, *options, **environment):
    """Run `palmcore serve`. Its output and its log go beside the gallery."""
    port, output = free_port(HOST, 0), path.with_suffix(".out")
    arguments = [sys.executable, "-m", "palmcore", "serve", path, "--port", port, *options]
    inherited = {name: value for name, value in os.environ.items() if "TOKEN" not in name}
    with output.open("w") as stdout, path.with_suffix(".log").open("w") as stderr:
        process = subprocess.Popen(
            [*map(str, arguments)], stdout=stdout, stderr=stderr, env=inherited | environment
        )
    try:
        with Client(port) as client:
            for _ in range(1200):
                assert process.poll() is None, path.with_suffix(".log").read_text()
                with suppress(httpx.TransportError):
                    client.get("/health")
                    break
                time.sleep(0.05)
        yield Running(process, port, output.read_text())
    finally:
        process.terminate()
        process.wait(60)
