"""Who is calling, by their token."""

from hashlib import sha256
from typing import NamedTuple

from palmcore.service.limits import Failures
from palmcore.service.refusals import RefusedError
from palmcore.service.settings import Settings

_UNGUESSABLE = 22  # characters, which hold 128 random bits
_MOST_GUESSES = 100


class Caller(NamedTuple):
    token: str
    """The token's name in the log, such as "main" or "check-in 1"."""
    address: str

    @property
    def manages(self) -> bool:
        return self.token == "main"

    def must_manage(self, wish: str) -> None:
        if not self.manages:
            raise RefusedError(403, "forbidden", f"a check-in token may not {wish}")


class Access:
    def __init__(self, settings: Settings) -> None:
        names = {t: f"check-in {n}" for n, t in enumerate(settings.checkin_tokens, 1)}
        names[settings.token] = "main"
        # The time that a look-up takes then tells nothing about a token.
        self._names = {_digest(token): name for token, name in names.items()}
        # Locking an address out also hurts its neighbours, so it is done only for short tokens.
        self._guessable = min(map(len, names)) < _UNGUESSABLE
        self._guesses = Failures(max(_MOST_GUESSES // settings.workers, 1))

    def caller(self, token: str, address: str) -> Caller:
        refund = self._guesses.charge(address) if self._guessable and token else None
        if (name := self._names.get(_digest(token))) is None:
            raise RefusedError(401, "unauthorized", "the token is missing or wrong")
        if refund:
            refund()
        return Caller(name, address)


def _digest(token: str) -> bytes:
    return sha256(token.encode(errors="replace")).digest()
