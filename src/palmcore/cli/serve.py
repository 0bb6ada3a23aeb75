"""`palmcore serve`."""

import os
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from palmcore.cli.opening import KEY
from palmcore.cli.options import PATH, finder_option, fmr_option, gallery_argument
from palmcore.cli.output import message, result
from palmcore.defaults import FPIR, MAX_CAPTURES, MAX_FAILURES, MAX_UPLOAD
from palmcore.errors import InputError

TOKEN, CHECKIN_TOKEN = "PALMCORE_TOKEN", "PALMCORE_CHECKIN_TOKEN"
_LOOPBACK = ("127.0.0.1", "::1", "localhost")
_EXTRA = ("fastapi", "uvicorn", "python_multipart", "websockets")


@click.command("serve")
@gallery_argument
@click.option("--host", default=_LOOPBACK[0], help="The address to listen on.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), help="0 takes a free one.")
@click.option("--workers", default=1, help="The number of processes.")
@click.option("--tls", type=(PATH, PATH), metavar="CERT KEY", help="Serve HTTPS with PEM files.")
@fmr_option
@click.option("--fpir", default=FPIR, help="The chance that a stranger is named, a fraction.")
@finder_option
@click.option(
    "--max-failures",
    default=MAX_FAILURES,
    help="Failed attempts in five minutes, for each check-in token and each name.",
)
@click.option("--max-captures", default=MAX_CAPTURES, help="Open live captures for each token.")
@click.option("--max-upload", default=MAX_UPLOAD, help="Megabytes in one request.")
def serve_command(
    path: Path, host: str, port: int, tls: tuple[Path, Path] | None, **options: Any
) -> None:
    """Serve a gallery over HTTP, with a page for the browser's camera. Creates the gallery.

    PALMCORE_TOKEN holds the token that may do everything. PALMCORE_CHECKIN_TOKEN holds any that
    may only identify and verify, with spaces between them. Without the first, both are made and
    printed. There is no liveness detection.
    """
    if not all(map(find_spec, _EXTRA)):
        raise InputError("serve needs FastAPI and uvicorn: install palmcore[serve]")
    from secrets import token_hex

    from palmcore.gallery import Gallery
    from palmcore.service import Settings, server

    given, given_checkins = os.environ.get(TOKEN), os.environ.get(CHECKIN_TOKEN, "").split()
    checkins = given_checkins or ([] if given else [token_hex(16)])
    settings = Settings(given or token_hex(16), checkins, **options)
    port, key = server.free_port(host, port), os.environ.get(KEY)
    if tls:
        _check_certificate(*tls)
    Gallery(path, key=key).close()

    address = f"http{'s' * bool(tls)}://{f'[{host}]' if ':' in host else host}:{port}/"
    if given:
        result(f"Serving {path} at {address}")
    else:
        result(f"Token: {settings.token}")
        if not given_checkins:
            result(f"Check-in token: {checkins[0]}")
        result(f"Open {address}#token={settings.token}")
    sys.stdout.flush()
    if host not in _LOOPBACK and not tls:
        message("without --tls, tokens and pictures cross the network unencrypted")
    server.run(path, key, settings, host, port, tls)


def _check_certificate(certificate: Path, key: Path) -> None:
    import ssl

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InputError(f"--tls cannot use {certificate} and {key}: {error}") from None
