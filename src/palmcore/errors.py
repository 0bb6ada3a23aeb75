"""Every refusal that palmcore raises."""


class PalmcoreError(Exception):
    """Base of every refusal. `reason` is a stable code for programs to act on."""

    reason = "failed"

    def about(self, subject: str) -> "PalmcoreError":
        """Return the same refusal, saying what it is about."""
        return type(self)(f"{subject}: {self}")


class InputError(PalmcoreError, ValueError):
    """An argument has the wrong shape or value."""

    reason = "bad_argument"


class InputTypeError(PalmcoreError, TypeError, ValueError):
    """An argument has the wrong type."""

    reason = "bad_argument"


class TooLargeError(InputError, MemoryError):
    """The input is past a stated limit, or the result would not fit in memory."""

    reason = "too_large"


class NotFoundError(PalmcoreError, FileNotFoundError):
    """A file or folder does not exist."""

    reason = "unreadable"


class ImageError(PalmcoreError, OSError, ValueError):
    """A source cannot be read as an image."""

    reason = "unreadable"


class FormatError(PalmcoreError, ValueError):
    """A stored template, calibration or gallery is damaged, foreign or from a newer release."""

    reason = "bad_format"


class NewerReleaseError(FormatError):
    """Stored data is intact, but needs a later release of palmcore."""

    reason = "newer_release"


class IncomparableError(InputError):
    """Two templates were cropped by rules whose crops cannot be compared."""

    reason = "incomparable"


class CaptureError(PalmcoreError, ValueError):
    """Take another picture.

    `reason` is a stable code, and `advice` a sentence for the person at the camera. The message
    is that advice, with the file's name and anything else that the programmer should know.
    """

    def __init__(self, reason: str, message: str, advice: str | None = None) -> None:
        super().__init__(reason, message, advice)
        self.reason = reason
        self.message = message
        self.advice = advice or message

    def about(self, subject: str) -> "CaptureError":
        return CaptureError(self.reason, f"{subject}: {self.message}", self.advice)

    def __str__(self) -> str:
        return self.message
