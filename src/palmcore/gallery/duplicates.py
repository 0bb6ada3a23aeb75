"""All against all, in blocks that one process or a cluster works through alike."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, combinations_with_replacement
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from palmcore.defaults import FALSE_PAIR_RATE
from palmcore.errors import IncomparableError
from palmcore.gallery.cluster import run_blocks, submit
from palmcore.gallery.index import is_small
from palmcore.gallery.probes import Probe, score, with_mirrors
from palmcore.gallery.results import Duplicate
from palmcore.gallery.storage.store import Store
from palmcore.gallery.thresholds import Bar
from palmcore.matching import Calibration, Template
from palmcore.matching.sketching import sketches
from palmcore.ops.search import Poses, SketchIndex
from palmcore.progress import Progress
from palmcore.roi.geometry import comparable

if TYPE_CHECKING:
    from distributed import Client

BLOCK_TEMPLATES = 32768
EXHAUSTIVE_BLOCK_TEMPLATES = 256
# Each template is scored against this many from each search.
USUAL_LIST, UNUSUAL_LIST = 8, 12
PROBES_PER_SCAN = 256
# Each pair of templates is compared as it is, and with one of them mirrored.
VIEWS = 2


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
    bar: Bar
    exhaustive: bool

    def matches(self, probes: list[Template], references: list[Template]) -> list[list[int]]:
        """Return the positions of each pair that may be a duplicate."""
        scores = score([*map(Probe, probes)], references, self.calibration)
        pairs: list[list[int]] = np.argwhere(scores >= self.bar.threshold()).tolist()
        return pairs


def find_duplicates(
    store: Store, error_rate: float, exhaustive: bool, client: "Client | None", progress: Progress
) -> list[Duplicate]:
    with store.reading() as tables:
        counts, geometries = tables.name_counts(), tables.geometries()
        bar = Bar(error_rate, FALSE_PAIR_RATE, VIEWS * math.comb(tables.state.size, 2))
        rule = Rule(tables.calibration(), bar, exhaustive or is_small(tables))
    size = EXHAUSTIVE_BLOCK_TEMPLATES if rule.exhaustive else BLOCK_TEMPLATES
    groups = list(_groups(counts, size))

    # A cluster is sent each block once and keeps it; here only the pair at work is held.
    @lru_cache(None if client else 2)
    def block(number: int) -> Any:
        loaded = _read_block(store, groups[number])
        return submit(client, Block.itself, loaded) if client else loaded

    pairs = combinations_with_replacement(range(len(groups)), 2)
    # The last block is the smallest, and a probe costs far more than a reference.
    calls = ((block(b), block(a), rule) if a != b else (block(a), None, rule) for a, b in pairs)
    total = len(groups) * (len(groups) + 1) // 2
    found: list[Duplicate] = []
    progress("Comparing blocks", 0, total)
    for done, part in enumerate(run_blocks(search_pair, calls, client), 1):
        found += part
        progress("Comparing blocks", done, total)
    if not found and len(counts) > 1:
        _require_all_compared(geometries)
    return sorted(found, key=lambda pair: (-pair.score, pair.first, pair.second))


def _read_block(store: Store, names: list[str]) -> Block:
    """A name that was removed meanwhile is left out."""
    with store.reading() as tables:
        owners = {slot: name for name in names for slot in tables.spellings(name).get(name, [])}
        return Block(list(owners.values()), tables.templates(list(owners)))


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
        if probes.names[probe] != references.names[reference]
    }
    held, found = references.by_name() | probes.by_name(), []
    for a, b in pairs:
        best = float(score(with_mirrors([*map(Probe, held[a])]), held[b], rule.calibration).max())
        if best >= rule.bar.threshold(VIEWS * max(len(held[a]), len(held[b]))):
            found.append(Duplicate(a, b, best))
    return found


def _views(templates: list[Template]) -> tuple[list[Template], list[Template]]:
    return templates, [template.mirrored() for template in templates]


def _all_matches(probes: Block, references: Block, rule: Rule) -> Iterator[list[int]]:
    for view in _views(probes.templates):
        yield from rule.matches(view, references.templates)


def _shortlisted_matches(probes: Block, references: Block, rule: Rule) -> Iterator[list[int]]:
    rows, within = sketches(references.templates), references is probes
    earlier, whole = SketchIndex(len(rows)), SketchIndex(len(rows))
    whole.put(0, rows)
    own = Counter(references.names)
    for start in range(0, len(probes.names), PROBES_PER_SCAN):
        part = slice(start, start + PROBES_PER_SCAN)
        # Within one block, the later template of a pair looks for the earlier in the usual poses,
        # and each looks for the other in half of the unusual.
        if within:
            earlier.put(start, rows[part])
        index, unusual = (earlier, Poses.ONE_WAY) if within else (whole, Poses.UNUSUAL)
        # A probe's own identity takes the first places, so the lists are longer by that many.
        extra = max(own[name] for name in probes.names[part])
        plain, mirrored = _views(probes.templates[part])
        searches = (
            _shortlists(index, plain, USUAL_LIST + extra, Poses.USUAL),
            _shortlists(whole, plain, UNUSUAL_LIST + extra, unusual),
        )
        # A mirror image in an unusual pose is too rare to double the time for.
        flipped = _shortlists(index, mirrored, USUAL_LIST + extra, Poses.USUAL)
        for view, lists in (plain, np.hstack(searches)), (mirrored, flipped):
            for probe, (template, listed) in enumerate(
                zip(view, lists.tolist(), strict=True), start
            ):
                others = [at for at in {*listed} if references.names[at] != probes.names[probe]]
                for _, at in rule.matches([template], [references.templates[at] for at in others]):
                    yield [probe, others[at]]


def _shortlists(
    index: SketchIndex, probes: list[Template], length: int, poses: Poses
) -> NDArray[np.int64]:
    return index.shortlist([probe.code for probe in probes], length, poses)[0]


def _require_all_compared(geometries: Collection[str]) -> None:
    """Before "no duplicates" is the answer, say which templates were not compared."""
    for first, second in combinations(sorted(geometries), 2):
        if not comparable(first, second):
            raise IncomparableError(
                f"no duplicates were found, but templates cropped as {first} cannot be compared "
                f"with those cropped as {second}: enrol one kind again from its pictures"
            )
