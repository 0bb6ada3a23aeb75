"""Files that stand on both sides of a comparison, and so match whatever the method is."""

from collections import Counter
from collections.abc import Iterable, Sequence
from hashlib import file_digest
from pathlib import Path

from palmcore.evaluation.protocols import Protocol
from palmcore.plurals import counted


def digests(paths: Iterable[Path]) -> list[bytes | None]:
    """Return each file's SHA-256, or None for one that is empty or cannot be read."""
    return [_digest(path) for path in paths]


def count_copies(
    files: Sequence[bytes | None], protocol: Protocol, training: Iterable[bytes | None] = ()
) -> int:
    """Count the probes that have the bytes of another image that is enrolled or learnt from."""
    copies, learnt = set(), Counter(training)
    for split in protocol.splits:
        seen = learnt + Counter(files[index] for index in split.seen().tolist())
        itself = split.all_pairs
        copies |= {i for i in split.probes.tolist() if files[i] and seen[files[i]] > itself}
    return len(copies)


def copies_note(count: int) -> str:
    return (
        f"{counted(count, 'probe')} {'is' if count == 1 else 'are'} byte-identical to an enrolled "
        "or training file, which distorts every figure."
    )


def _digest(path: Path) -> bytes | None:
    try:
        with path.open("rb") as file:
            digest = file_digest(file, "sha256").digest()
            return digest if file.tell() else None
    except (OSError, ValueError):
        return None  # It is reported as a failure to acquire.
