"""Every refusal that palmcore raises."""


class PalmcoreError(Exception):
    """Base of every refusal."""


class InputError(PalmcoreError, ValueError):
    """An argument has the wrong shape or value."""


class InputTypeError(PalmcoreError, TypeError, ValueError):
    """An argument has the wrong type."""


class TooLargeError(InputError, MemoryError):
    """The input is past a stated limit, or the result would not fit in memory."""


class NotFoundError(PalmcoreError, FileNotFoundError):
    """A file or folder does not exist."""


class ImageError(PalmcoreError, OSError, ValueError):
    """A source cannot be read as an image."""


class FormatError(PalmcoreError, ValueError):
    """A stored template, calibration or gallery is damaged, foreign or from a newer release."""


class CaptureError(PalmcoreError, ValueError):
    """Take another picture. `reason` is a stable code; the message can be shown to the user."""

    def __init__(self, reason: str, message: str) -> None:
        super().__init__(reason, message)
        self.reason = reason
        self.message = message

    def __str__(self) -> str:
        return self.message
