"""The service's own refusals, and the HTTP status of each of the library's."""

from typing import Any

from palmcore import errors, gallery


class RefusedError(errors.PalmcoreError):
    def __init__(self, status: int, reason: str, message: str, retry_after: int = 0) -> None:
        super().__init__(message)
        self.status, self.reason, self.retry_after = status, reason, retry_after


# The first that fits. Anything else is the fault of the gallery's file or disk.
_STATUSES = (
    (gallery.UnknownIdentityError, 404),
    ((gallery.EnrolmentError, gallery.ReadOnlyError, errors.IncomparableError), 409),
    (errors.TooLargeError, 413),
    (errors.CaptureError, 422),
    ((errors.ImageError, errors.InputError, errors.InputTypeError), 400),
)
UNAVAILABLE = 503


def status_of(error: errors.PalmcoreError) -> int:
    if isinstance(error, RefusedError):
        return error.status
    return next((status for kinds, status in _STATUSES if isinstance(error, kinds)), UNAVAILABLE)


def body_of(error: errors.PalmcoreError) -> dict[str, Any]:
    if status_of(error) == UNAVAILABLE:  # Its message names the server's files.
        return {"reason": error.reason, "message": "the gallery cannot be used now: see the log"}
    if isinstance(error, errors.CaptureError):
        return gallery.as_json(error) | {"advice": error.advice}
    if isinstance(error, RefusedError) and error.retry_after:
        return gallery.as_json(error) | {"retry_after": error.retry_after}
    return gallery.as_json(error)
