"""Large galleries for benchmarks: real palms among distractors made at the level of codes.

A distractor is four pieces of Tongji codes, each in its own place and mirrored. Tongji has as many
left palms as right, so mirrored ones have the same lines in the same places, and yet are none of
the palms that are searched for. The pieces come from four palms that are alike: unrelated pieces
make an average palm, which resembles no probe as closely as some real strangers do.

The cache holds templates of real palms: never share it.
"""

import pickle
from pathlib import Path

import numpy as np

import palmcore as pc
from palmcore.datasets import load_dataset
from palmcore.ops.matching import SIGN_BYTES
from palmcore.ops.search import SketchIndex

ENROLLED_IMAGES = 3
DISTRACTOR = "distractor-"
IITD_DOUBLES = [
    ("024", "075"), ("025", "115"), ("030", "072"), ("041", "055"),
    ("054", "088"), ("077", "123"), ("078", "166"), ("084", "085"),
]  # fmt: skip
ALIKE_PALMS = 12
BATCH = 500


def real_palms(data, cache):
    """Return, for each database, the pairs to enrol and the probes. A refused probe is None."""
    file = Path(cache) / "real.pickle"
    if file.exists():
        return pickle.loads(file.read_bytes())
    iitd = load_dataset(Path(data) / "iitd-roi")
    datasets = {
        "Tongji": load_dataset(Path(data) / "tongji-roi"),
        "IITD": iitd.merge([f"{label}-left" for label in pair] for pair in IITD_DOUBLES),
    }
    found = {name: _split(name, dataset) for name, dataset in datasets.items()}
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(pickle.dumps(found))
    return found


def _split(name, dataset):
    parts = {"enrolled": [], "probes": [], "spare": []}
    seen = dict.fromkeys(dataset.palms, 0)
    for index, outcome in enumerate(pc.encode_batch(dataset.paths, cropped=True)):
        label = dataset.labels[index]
        template = outcome if isinstance(outcome, pc.Template) else None
        seen[label] += 1
        part = "enrolled" if seen[label] <= ENROLLED_IMAGES else "probes"
        if part == "probes" and dataset.sessions is not None and dataset.sessions[index] == 1:
            part = "spare"
        if template or part == "probes":
            parts[part].append((f"{name}-{label}", template))
    return parts


def distractors(real, count, seed=0):
    """Yield `count` pairs of a name and a template."""
    names, donors = zip(*real["Tongji"]["spare"], strict=True)
    cells = _mirrored(_unpacked([template.code[:SIGN_BYTES] for template in donors]))
    alike = _most_alike(np.array(names), [template.code for template in donors])
    rng = np.random.default_rng(seed)
    # Each cell's place in pixels: the fine grid, then the coarse.
    y, x = np.hstack([np.indices((n, n)).reshape(2, -1) * (128 // n) for n in (64, 32)]).astype(
        "u1"
    )
    for start in range(0, count, BATCH):
        size = min(BATCH, count - start)
        anchors = rng.integers(len(cells), size=size)
        a, b, c, d = cells[rng.permuted(alike[anchors], axis=1)[:, :4].T]
        upper, lower, across = 4 * rng.integers(8, 25, (3, size, 1), np.uint8)
        made = _chosen(y < across, _chosen(x < upper, a, b), _chosen(x < lower, c, d))
        for number, code in enumerate(_packed(made), start):
            yield f"{DISTRACTOR}{number:07}", pc.Template(code.tobytes(), "given-1", "signs-1")


def cached_gallery(real, cache, size):
    """Return the path of a gallery of `size` templates: distractors, then the real palms."""
    path = Path(cache) / f"{size}.palms"
    with pc.Gallery(path) as gallery:
        if gallery.template_count != size:
            palms = [*real["Tongji"]["enrolled"], *real["IITD"]["enrolled"]][:size]
            if not any(name.startswith(DISTRACTOR) for name in gallery):
                gallery.enroll_many(distractors(real, size - len(palms)))
            absent = {name for name, _ in palms if name not in gallery}
            gallery.enroll_many([pair for pair in palms if pair[0] in absent], check_names=False)
    return path


def _most_alike(names, codes):
    """Return, for each code, its closest code in each of the palms that are most like it."""
    rows = []
    for order in SketchIndex.of(codes).shortlist(codes, len(codes))[0]:
        firsts = np.sort(np.unique(names[order], return_index=True)[1])
        rows.append(order[firsts[:ALIKE_PALMS]])
    return np.array(rows)


def _chosen(condition, first, second):
    return second ^ (first ^ second) * condition  # Several times as fast as np.where.


def _unpacked(codes):
    parts = np.frombuffer(b"".join(codes), np.uint8).reshape(len(codes), 3, -1)
    last = parts[:, 0] >> 6 | parts[:, 1] >> 6 << 2 | parts[:, 2] >> 6 << 4
    return np.hstack([(parts & 63).reshape(len(codes), -1), last])


def _packed(cells):
    quarters = cells.reshape(len(cells), 4, -1)
    return np.hstack([quarters[:, i] | (quarters[:, 3] >> 2 * i) * 64 for i in range(3)])


def _mirrored(cells):
    turned = sum((cells >> k & 1) << (-k % 6) for k in range(6))
    grids = turned[:, :4096].reshape(-1, 64, 64), turned[:, 4096:].reshape(-1, 32, 32)
    return np.hstack([grid[..., ::-1].reshape(len(cells), -1) for grid in grids])
