"""All against all, in blocks that one process or a cluster works through alike."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations_with_replacement
from typing import TYPE_CHECKING, Any

import numpy as np

from palmcore.gallery.cluster import run_blocks, submit
from palmcore.gallery.results import Duplicate
from palmcore.matching import Calibration, Template, compare_all
from palmcore.ops.search import SketchIndex
from palmcore.progress import Progress

if TYPE_CHECKING:
    from distributed import Client

BLOCK_TEMPLATES = 32768
EXHAUSTIVE_BLOCK_TEMPLATES = 256
SHORTLIST = 8
PROBES_A_SCAN = 256


@dataclass(eq=False)
class Block:
    """Whole identities, a name for each template."""

    names: list[str]
    templates: list[Template]

    def itself(self) -> "Block":
        return self

    def by_name(self) -> dict[str, list[Template]]:
        held = defaultdict(list)
        for name, template in zip(self.names, self.templates, strict=True):
            held[name].append(template)
        return held


@dataclass(frozen=True)
class Rule:
    calibration: Calibration
    threshold: float
    exhaustive: bool


def find_duplicates(
    counts: dict[str, int],
    read: Callable[[list[str]], Block],
    rule: Rule,
    client: "Client | None",
    progress: Progress,
) -> list[Duplicate]:
    """`counts` gives each name's number of templates, and `read` fetches some names' templates."""
    size = EXHAUSTIVE_BLOCK_TEMPLATES if rule.exhaustive else BLOCK_TEMPLATES
    groups = list(_groups(counts, size))

    # A cluster is sent each block once and keeps it; here only the pair at work is held.
    @lru_cache(None if client else 2)
    def block(number: int) -> Any:
        loaded = read(groups[number])
        return submit(client, Block.itself, loaded) if client else loaded

    pairs = combinations_with_replacement(range(len(groups)), 2)
    calls = ((block(a), None if a == b else block(b), rule) for a, b in pairs)
    total = len(groups) * (len(groups) + 1) // 2
    found: list[Duplicate] = []
    progress("Comparing blocks", 0, total)
    for done, part in enumerate(run_blocks(search_pair, calls, client), 1):
        found += part
        progress("Comparing blocks", done, total)
    return sorted(found, key=lambda pair: (-pair.score, pair.first, pair.second))


def _groups(counts: dict[str, int], size: int) -> Iterator[list[str]]:
    group, held = [], 0
    for name, count in counts.items():
        group.append(name)
        held += count
        if held >= size:
            yield group
            group, held = [], 0
    if group:
        yield group


def search_pair(probes: Block, references: Block | None, rule: Rule) -> list[Duplicate]:
    """With no references, search the block against itself."""
    references = references or probes
    if not (probes.names and references.names):
        return []
    find = _all_matches if rule.exhaustive else _shortlisted_matches
    pairs = {
        tuple(sorted((probes.names[probe], references.names[reference])))
        for probe, reference in find(probes, references, rule)
    }
    held = references.by_name() | probes.by_name()
    return [
        Duplicate(a, b, float(compare_all(held[a], held[b], rule.calibration).max()))
        for a, b in pairs
        if a != b
    ]


def _all_matches(probes: Block, references: Block, rule: Rule) -> Iterator[tuple[int, int]]:
    scores = compare_all(probes.templates, references.templates, rule.calibration)
    rows, columns = np.nonzero(scores >= np.float64(rule.threshold))
    return zip(rows.tolist(), columns.tolist(), strict=True)


def _shortlisted_matches(probes: Block, references: Block, rule: Rule) -> Iterator[tuple[int, int]]:
    index = SketchIndex.of(template.code for template in references.templates)
    own = Counter(references.names)
    for start in range(0, len(probes.names), PROBES_A_SCAN):
        part = range(start, min(start + PROBES_A_SCAN, len(probes.names)))
        # A probe's own identity takes the first places, so the list is longer by that many.
        length = SHORTLIST + max(own[probes.names[probe]] for probe in part)
        codes = [probes.templates[probe].code for probe in part]
        lists, _ = index.shortlist(codes, length)
        for probe, listed in zip(part, lists.tolist(), strict=True):
            others = [at for at in listed if references.names[at] != probes.names[probe]]
            templates = [references.templates[at] for at in others]
            scores = compare_all([probes.templates[probe]], templates, rule.calibration)[0]
            for at in np.flatnonzero(scores >= np.float64(rule.threshold)):
                yield probe, others[at]
