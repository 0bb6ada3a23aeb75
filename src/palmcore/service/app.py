"""The ASGI application: the routes, the page, and one shape for every refusal."""

import re
from base64 import b64encode
from hashlib import sha256
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from palmcore.errors import InputError, InputTypeError, PalmcoreError
from palmcore.gallery import Gallery
from palmcore.service import live
from palmcore.service.access import Caller
from palmcore.service.desk import Desk, log_refusal
from palmcore.service.refusals import RefusedError, body_of, status_of
from palmcore.service.routes import router
from palmcore.service.schemas import Json
from palmcore.service.settings import Settings

_PAGE = Path(__file__).with_name("page")
_PRIVATE = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
_DESCRIPTION = f"""\
Palmprint recognition. There is no liveness detection: a good photo of a palm may pass.

{live.DESCRIPTION}"""


def create_app(gallery: Gallery, settings: Settings) -> FastAPI:
    """Make the service of an open gallery, to run on any ASGI server or mount in a larger one.

    Args:
        gallery: It stays the caller's to close.
        settings: The tokens, rates and limits.

    Returns:
        The application. It logs each decision to the logger "palmcore.service", at INFO.

    Raises:
        InputTypeError: An argument is of another type.
    """
    if not isinstance(gallery, Gallery) or not isinstance(settings, Settings):
        raise InputTypeError("create_app takes an open Gallery and its Settings")
    app = FastAPI(
        title="palmcore",
        version=version("palmcore"),
        description=_DESCRIPTION,
        docs_url=None,  # FastAPI's two viewers run scripts from another site beside the token.
        redoc_url=None,
        redirect_slashes=False,
    )
    app.state.desk = Desk(gallery, settings)
    app.include_router(router)
    app.router.add_websocket_route("/live", live.live)
    page, headers = _page()

    @app.get("/", include_in_schema=False)
    async def show_page() -> HTMLResponse:
        return HTMLResponse(page, headers=headers)

    for kind in PalmcoreError, RequestValidationError, HTTPException:
        app.add_exception_handler(kind, _refuse)
    app.add_middleware(_Doorway)
    return app


def _page() -> tuple[str, dict[str, str]]:
    """Return the page with its style and script in it, and a policy that allows only those."""
    page, policy = (_PAGE / "page.html").read_text("utf-8"), ["default-src 'none'"]
    for tag, file in ("style", "page.css"), ("script", "page.js"):
        text = (_PAGE / file).read_text("utf-8")
        page = page.replace(f"<{tag}></{tag}>", f"<{tag}>{text}</{tag}>")
        policy.append(f"{tag}-src 'sha256-{b64encode(sha256(text.encode()).digest()).decode()}'")
    policy += ["connect-src 'self'", "img-src data:"]
    policy += [f"{name} 'none'" for name in ("base-uri", "form-action", "frame-ancestors")]
    return page, {"Content-Security-Policy": "; ".join(policy), "Referrer-Policy": "no-referrer"}


async def _refuse(request: Request, raised: Exception) -> Json:
    error, headers = _as_ours(raised), dict(getattr(raised, "headers", None) or {})
    if not isinstance(raised, HTTPException):
        action, name = request.scope["route"].name, request.path_params.get("id")
        log_refusal(request.state.caller, action, name, error)
    status, body = status_of(error), body_of(error)
    if status == HTTPStatus.UNAUTHORIZED:
        headers["WWW-Authenticate"] = "Bearer"
    if "retry_after" in body:
        headers["Retry-After"] = str(body["retry_after"])
    return Json(body, status, headers)


def _as_ours(error: Exception) -> PalmcoreError:
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return InputError(f"{first['loc'][-1]}: {first['msg']}")
    if isinstance(error, HTTPException):
        phrase = HTTPStatus(error.status_code).phrase.lower()
        return RefusedError(error.status_code, re.sub(r"\W", "_", phrase), phrase)
    assert isinstance(error, PalmcoreError)
    return error


class _Doorway:
    """Notes where each request comes from, and keeps every answer out of caches."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_privately(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message["headers"], *_PRIVATE]
            await send(message)

        if scope["type"] != "lifespan":
            address = (scope.get("client") or [""])[0]
            scope.setdefault("state", {})["caller"] = Caller("none", address)
        await self._app(scope, receive, send_privately)
