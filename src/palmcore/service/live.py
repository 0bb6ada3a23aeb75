"""Live frames over a WebSocket, which keeps a capture with the one worker that holds it."""

import asyncio
from contextlib import suppress
from typing import Any

from pydantic import ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from palmcore.capture import Capture
from palmcore.errors import InputError, PalmcoreError, TooLargeError
from palmcore.gallery.records import checked_name, data_text
from palmcore.service.access import Caller
from palmcore.service.desk import Answer, Desk, log_refusal
from palmcore.service.refusals import RefusedError, body_of, status_of
from palmcore.service.schemas import Hello, assessed
from palmcore.service.uploads import MEGABYTE, checked_picture

MOST_FRAME_BYTES = 4 * MEGABYTE
HELLO_SECONDS, IDLE_SECONDS = 5, 30
# A refusal closes the socket with this plus its HTTP status.
_PRIVATE_CODES = 4000

DESCRIPTION = """\
**Live frames** go over a WebSocket at `/live`. First send JSON with `token`, `action` (`identify`,
`verify` or `enroll`) and for the last two `id`, and wait for `{"ready": true}`. Then send each
frame as a binary message that holds an image file. Each is answered as `/assess` would, with `done`
and `progress`. Once for each showing of a hand the answer also has `result`, which is what the HTTP
route would return. A refusal comes as `{"error": ...}`, and closes the socket.
"""


class _Session:
    """One camera. Each showing gets one decision, so a hand that stays is one attempt."""

    def __init__(self, desk: Desk, caller: Caller, hello: Hello) -> None:
        if hello.action == "enroll":
            caller.must_manage("enrol")
            data_text(hello.data or {})
        if hello.action != "identify" and hello.id is None:
            raise InputError(f"to {hello.action}, the first message needs an id")
        self._name = "" if hello.id is None else checked_name(hello.id)
        self._desk, self._caller, self._hello = desk, caller, hello
        self._capture = Capture(finder=desk.settings.finder)
        self._decided = 0

    @property
    def finished(self) -> bool:
        """The next hand must not be enrolled under the same name."""
        return self._hello.action == "enroll" and self._decided > 0

    def add(self, frame: bytes) -> Answer:
        step = self._capture.add(checked_picture(frame))
        if not step.done or self._decided == self._capture.showings:
            return assessed(step)
        self._decided = self._capture.showings
        return assessed(step) | {"result": self._decide()}

    def _decide(self) -> Answer:
        desk, caller, hello = self._desk, self._caller, self._hello
        if hello.action == "identify":
            return desk.identify(caller, self._capture)
        if hello.action == "verify":
            return desk.verify(caller, self._name, self._capture)
        options = {"data": hello.data, "replace": hello.replace}
        return desk.enroll(caller, self._name, self._capture, **options)


async def live(socket: WebSocket) -> None:
    desk: Desk = socket.app.state.desk
    caller, hello = socket.state.caller, Hello()
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            hello = _parsed(await _receive(socket, "text", HELLO_SECONDS))
            caller = desk.access.caller(hello.token, caller.address)
            session = _Session(desk, caller, hello)
            with desk.captures.taken_by(caller.token):
                await socket.send_json({"ready": True})
                while not session.finished:
                    frame = await _receive(socket, "bytes", IDLE_SECONDS)
                    await socket.send_json(await desk.run(session.add, frame))
            await socket.close()
        except PalmcoreError as error:
            log_refusal(caller, hello.action, hello.id, error)
            await socket.send_json({"error": body_of(error)})
            await socket.close(_PRIVATE_CODES + status_of(error))


async def _receive(socket: WebSocket, kind: str, seconds: float) -> Any:
    try:
        async with asyncio.timeout(seconds):
            message = await socket.receive()
    except TimeoutError:
        raise RefusedError(408, "timeout", f"nothing came for {seconds} seconds") from None
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    if (content := message.get(kind)) is None:
        raise InputError("send JSON text first, and then each frame as a binary message")
    if len(content) > MOST_FRAME_BYTES:
        raise TooLargeError(f"a frame may hold {MOST_FRAME_BYTES // MEGABYTE} MB")
    return content


def _parsed(text: str) -> Hello:
    try:
        return Hello.model_validate_json(text)
    except ValidationError as error:  # Its own message would repeat the token.
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))[:40] or "it"
        raise InputError(f"the first message is wrong: {place}: {first['msg']}") from None
