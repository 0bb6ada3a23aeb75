"""What the operator of a service chooses."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from palmcore.checks import listed, one_of, rate, whole_number
from palmcore.defaults import FINDERS, FMR, FPIR, MAX_CAPTURES, MAX_FAILURES, MAX_UPLOAD
from palmcore.errors import InputError

_TOKEN = re.compile(r"[!-~]{1,1024}")


@dataclass(frozen=True)
class Settings:
    """The tokens, rates and limits of a service. No request can change them."""

    token: str = field(repr=False)
    """It may do everything."""
    checkin_tokens: Sequence[str] = field(default=(), repr=False)
    """They may only identify and verify, and are told no scores."""
    fmr: float = FMR
    fpir: float = FPIR
    finder: str = "auto"
    max_failures: int = MAX_FAILURES
    """Failed attempts in five minutes, for each check-in token and each name that is claimed."""
    max_captures: int = MAX_CAPTURES
    """Open live captures, for each token."""
    max_upload: int = MAX_UPLOAD
    """Megabytes in one request."""
    workers: int = 1
    """The number of processes, which each get an equal part of the failures and captures."""

    def __post_init__(self) -> None:
        tokens = [self.token, *listed(self.checkin_tokens, "checkin_tokens")]
        if not all(isinstance(token, str) and _TOKEN.fullmatch(token) for token in tokens):
            raise InputError("a token is 1 to 1,024 printable ASCII characters, with no spaces")
        if len(set(tokens)) < len(tokens):
            raise InputError("each token must differ from the others")
        object.__setattr__(self, "checkin_tokens", tuple(tokens[1:]))
        rate(self.fmr, "fmr")
        rate(self.fpir, "fpir")
        one_of(self.finder, "finder", FINDERS)
        whole_number(self.max_upload, "max_upload", most=2000)
        workers = whole_number(self.workers, "workers", most=1024)
        whole_number(self.max_failures, "max_failures", least=workers)
        whole_number(self.max_captures, "max_captures", least=workers)
