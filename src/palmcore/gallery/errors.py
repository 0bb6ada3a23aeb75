"""The gallery's refusals. Each leaves the gallery as it was."""

from palmcore.errors import FormatError, InputError, PalmcoreError


class StorageError(PalmcoreError, OSError):
    """The file cannot be used now: a full disk, no permission, or a lock held for too long."""

    reason = "storage"


class ReadOnlyError(StorageError):
    """The gallery was opened read-only, or its file cannot be written."""

    reason = "read_only"


class DamagedError(FormatError):
    """The file is a gallery, but its content fails its checks."""


class WrongKeyError(FormatError):
    """`reason` is "wrong_key", "key_needed", or "not_encrypted" for a key that was not needed."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason

    def __str__(self) -> str:
        return str(self.args[1])


class UnknownIdentityError(InputError, KeyError):
    """Nobody is enrolled under `id`."""

    reason = "unknown_identity"

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.id = id

    def __str__(self) -> str:
        return f"{self.id!r} is not enrolled"


class EnrolmentError(InputError):
    """A palm may not stand under the name `id`."""

    id: str


class DuplicatePalmError(EnrolmentError):
    """The palm already stands under the name `other`."""

    reason = "duplicate_palm"

    def __init__(self, id: str, other: str, score: float) -> None:
        super().__init__(id, other, score)
        self.id, self.other, self.score = id, other, score

    def __str__(self) -> str:
        return (
            f"{self.id!r} was not enrolled: this palm already stands under {self.other!r} "
            f"(score {self.score:.1f})"
        )


class DifferentPalmError(EnrolmentError):
    """The images at the positions `strays` do not show the palm that `id` stands for."""

    reason = "different_palm"

    def __init__(self, id: str, strays: tuple[int, ...], already_enrolled: bool) -> None:
        super().__init__(id, strays, already_enrolled)
        self.id, self.strays, self.already_enrolled = id, strays, already_enrolled

    def __str__(self) -> str:
        images = "image" + "s" * (len(self.strays) > 1)
        which = f"{images} {', '.join(str(index + 1) for index in self.strays)}"
        if self.already_enrolled:
            return (
                f"nothing was added to {self.id!r}: the palm in {which} matches none of its "
                "templates. Check the name; to start it afresh, use replace=True (--replace)"
            )
        return (
            f"{self.id!r} was not enrolled: the palm in {which} does not match the others. "
            "A name stands for one palm, so give each hand its own"
        )


class OtherPalmError(EnrolmentError):
    """One picture of a bulk load does not show the palm that `id` stands for."""

    reason = DifferentPalmError.reason

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.id = id

    def __str__(self) -> str:
        return f"it does not match the other pictures of {self.id!r}"


class NameTakenError(EnrolmentError):
    """The name `id` already stands for another identity."""

    reason = "name_taken"

    def __init__(self, id: str) -> None:
        super().__init__(id)
        self.id = id

    def __str__(self) -> str:
        return f"{self.id!r} already names another identity: rename one of the two"


class NoWorkersError(PalmcoreError, TimeoutError):
    """A Dask cluster has had no workers for too long."""

    reason = "no_workers"
