"""How long calls report their progress."""

from collections.abc import Callable

# Called with the stage's name, the items done and the items in all.
Progress = Callable[[str, int, int], None]


def no_progress(stage: str, done: int, total: int) -> None:
    """Report nothing."""
