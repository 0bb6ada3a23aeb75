"""Private files that appear whole or not at all."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from palmcore.checks import excerpt, path_text
from palmcore.errors import InputError, NotFoundError, PalmcoreError
from palmcore.gallery.errors import StorageError

OWNER_ONLY = 0o600


def checked_path(value: object, what: str) -> Path:
    text = path_text(value, what)
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            Path(text).stat()
    except ValueError as error:
        raise InputError(f"{what} cannot be at {excerpt(ascii(text))}: {error}") from None
    except OSError as error:
        raise StorageError(f"{excerpt(text)} cannot be used: {error.strerror}") from None
    return Path(text)


@contextmanager
def storage_errors(name: object) -> Iterator[None]:
    try:
        yield
    except PalmcoreError:
        raise
    except FileNotFoundError:
        raise NotFoundError(f"{name} or its folder does not exist") from None
    except OSError as error:
        raise StorageError(f"{name} cannot be used: {error.strerror}") from None


def create_private(path: Path) -> int:
    """Return the descriptor of a new file that only its owner can read."""
    return os.open(path, os.O_CREAT | os.O_EXCL | os.O_WRONLY, OWNER_ONLY)


def draft_of(path: Path) -> Path:
    """A killed writer's draft has a known name, so that the next one can delete it."""
    return Path(f"{path}-palmcore-draft")


@contextmanager
def drafting(path: Path, move: Callable[[Path, Path], object] = Path.replace) -> Iterator[Path]:
    """Yield an empty private file. Once it is filled and on the disk, `move` it to `path`."""
    with storage_errors(path):
        path = path.resolve()
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is a folder or a device: give the name of a file")
        (draft := draft_of(path)).unlink(missing_ok=True)
        try:
            with os.fdopen(create_private(draft), "wb") as file:
                yield draft
                os.fsync(file)
                if not os.path.samestat(os.fstat(file.fileno()), draft.stat()):
                    raise StorageError(f"another program is writing {path} too")
            move(draft, path)
        except BaseException:
            draft.unlink(missing_ok=True)
            raise
        _flush_folder(path.parent)


def _flush_folder(folder: Path) -> None:
    with suppress(OSError):  # Windows and some file systems cannot.
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
