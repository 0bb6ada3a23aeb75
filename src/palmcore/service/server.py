"""Runs the service on uvicorn, in one process or several."""

import json
import logging
import os
import socket
from dataclasses import asdict
from pathlib import Path

import uvicorn
from fastapi import FastAPI

from palmcore.errors import InputError
from palmcore.gallery import Gallery
from palmcore.service.app import create_app
from palmcore.service.desk import LOG
from palmcore.service.live import MOST_FRAME_BYTES
from palmcore.service.settings import Settings

# uvicorn starts each worker afresh, and passes it nothing but the environment.
_ORDERS = "PALMCORE_SERVICE_ORDERS"


def free_port(host: str, port: int) -> int:
    """Return the port, or any free one for 0, and refuse one that cannot be listened on."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        with socket.create_server((host, port), family=family) as trial:
            return int(trial.getsockname()[1])
    except (OSError, ValueError, TypeError) as error:
        raise InputError(f"cannot listen on {host}, port {port}: {error}") from None


def run(
    path: Path,
    key: str | None,
    settings: Settings,
    host: str,
    port: int,
    tls: tuple[Path, Path] | None,
) -> None:
    """Serve a gallery that exists until the process is told to stop."""
    orders = {"path": str(path.absolute()), "key": key, "settings": asdict(settings)}
    os.environ[_ORDERS] = json.dumps(orders)
    uvicorn.run(
        f"{__name__}:worker_app",
        factory=True,
        host=host,
        port=port,
        workers=settings.workers,
        ssl_certfile=tls[0] if tls else None,
        ssl_keyfile=tls[1] if tls else None,
        ws_max_size=2 * MOST_FRAME_BYTES,  # A frame that is just too large still gets its reason.
        ws_per_message_deflate=False,
        proxy_headers=False,  # Any local program could claim another address.
        server_header=False,
        access_log=False,
        log_level="warning",
        timeout_graceful_shutdown=10,
    )


def worker_app() -> FastAPI:
    orders = json.loads(os.environ[_ORDERS])
    # Once it has freed a large block, glibc keeps smaller ones, so requests touch no fresh pages.
    bytes(30 << 20)
    LOG.addHandler(logging.StreamHandler())
    LOG.setLevel(logging.INFO)
    # The form parser would quote the bytes of a damaged upload.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    gallery = Gallery(orders["path"], key=orders["key"], create=False)
    return create_app(gallery, Settings(**orders["settings"]))
