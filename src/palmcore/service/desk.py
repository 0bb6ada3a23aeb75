"""What callers may ask of the gallery, and what each is told. Uploads and live frames share it."""

import asyncio
import json
import logging
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import partial
from typing import Any, TypeAlias, TypeVar

from palmcore.capture import Capture
from palmcore.errors import CaptureError, ImageError, PalmcoreError
from palmcore.gallery import Gallery, UnknownIdentityError, as_json
from palmcore.gallery.records import checked_name
from palmcore.matching import encode
from palmcore.ops import get_threads
from palmcore.service.access import Access, Caller
from palmcore.service.limits import Failures, Seats
from palmcore.service.refusals import UNAVAILABLE, status_of
from palmcore.service.settings import Settings

Answer: TypeAlias = dict[str, Any]
Palm: TypeAlias = bytes | Capture
Result = TypeVar("Result")

LOG = logging.getLogger("palmcore.service")
_MOST_UPLOADS = 64
_LOGGED = ("id", "match", "score", "threshold", "enrolled", "removed")


class Desk:
    """Its gallery calls block, so they go through `run`."""

    def __init__(self, gallery: Gallery, settings: Settings) -> None:
        self.gallery, self.settings = gallery, settings
        self.access = Access(settings)
        self.uploads = Seats(_MOST_UPLOADS, "uploads")
        self.captures = Seats(settings.max_captures // settings.workers, "captures")
        self._failures = Failures(settings.max_failures // settings.workers)
        # Few threads, since each holds a decoded picture and its own copy of the networks.
        self._threads = ThreadPoolExecutor(get_threads() + 1)

    async def run(self, work: Callable[..., Result], *arguments: Any, **options: Any) -> Result:
        call = partial(work, *arguments, **options)
        return await asyncio.get_running_loop().run_in_executor(self._threads, call)

    def enroll(self, caller: Caller, name: str, *palms: Palm, **options: Any) -> Answer:
        added = self.gallery.enroll(name, *palms, finder=self.settings.finder, **options)
        return _logged(caller, "enroll", {"id": name, "enrolled": added})

    def erase(self, caller: Caller, name: str) -> Answer:
        return _logged(caller, "erase", {"id": name, "removed": self.gallery.remove(name)})

    def identify(self, caller: Caller, palm: Palm, **options: Any) -> Answer:
        options |= {"fpir": self.settings.fpir, "finder": self.settings.finder}
        found = self._attempt(caller, [], lambda: self.gallery.identify(palm, **options))
        answer = _logged(caller, "identify", as_json(found))
        return answer if caller.manages else {"id": found.id}

    def verify(self, caller: Caller, name: str, palm: Palm, **options: Any) -> Answer:
        options |= {"fmr": self.settings.fmr, "finder": self.settings.finder}

        def decide() -> object:
            try:
                return self.gallery.verify(name, palm, **options)
            except UnknownIdentityError:
                if caller.manages:
                    raise
                # The answer is the same as for a stranger, or it would tell who is enrolled.
                if isinstance(palm, bytes):
                    encode(palm, finder=self.settings.finder)
                return None

        # A check-in token cannot use up the attempts that the main one has for a name.
        decision = self._attempt(caller, [(caller.manages, checked_name(name))], decide)
        answer = as_json({"match": False} if decision is None else decision, id=name)
        _logged(caller, "verify", answer)
        return answer if caller.manages else {"id": name, "match": answer["match"]}

    def _attempt(
        self, caller: Caller, keys: list[Hashable], decide: Callable[[], Result]
    ) -> Result:
        refund = self._failures.charge(*keys, *([] if caller.manages else [caller.token]))
        try:
            outcome = decide()
        except (CaptureError, ImageError, UnknownIdentityError):  # Nothing was decided.
            refund()
            raise
        if outcome:
            refund()
        return outcome


def log_refusal(caller: Caller, action: str, name: str | None, error: PalmcoreError) -> None:
    details = {"message": str(error)} if status_of(error) == UNAVAILABLE else {}
    _log(caller, action, {"id": name and name[:256], "refused": error.reason, **details})


def _logged(caller: Caller, action: str, answer: Answer) -> Answer:
    _log(caller, action, {field: answer[field] for field in _LOGGED if field in answer})
    return answer


def _log(caller: Caller, action: str, fields: Answer) -> None:
    """One line of JSON in printable ASCII, so that no name can forge a line or steer a terminal."""
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    LOG.info("%s", json.dumps({"time": now, "action": action, **caller._asdict(), **fields}))
