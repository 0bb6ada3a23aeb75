"""Measures the shortlisted search among distractors.

python -m bench.gallery_accuracy DATA CACHE [--size N] [--full-scans N]
"""

import argparse

import numpy as np

import palmcore as pc
from bench.galleries import DISTRACTOR, cached_gallery, distractors, real_palms
from palmcore.gallery.cluster import batched
from palmcore.matching import threshold_for
from palmcore.ops.matching import similarities
from palmcore.ops.search import SketchIndex

QUANTILES = [0.5, 0.9, 0.99, 0.999, 0.9999]
RATES = [1e-2, 1e-3, 1e-5]


def report_realism(real):
    """Compare the distractors with real impostors, under the matcher and under the sketch."""
    names, templates = zip(*real["Tongji"]["enrolled"], strict=True)
    made = [template for _, template in distractors(real, len(names))]
    print(f"Impostors of Tongji probes, at the quantiles {QUANTILES}")
    probes = [pair for pair in real["Tongji"]["probes"][::10] if pair[1]]
    codes = [template.code for _, template in probes]
    impostor = np.array([name for name, _ in probes])[:, None] != names
    for kind, references in ("real", templates), ("distractors", made):
        others = [template.code for template in references]
        order, votes = SketchIndex.of(others).shortlist(codes, len(others))
        votes = np.take_along_axis(votes, order.argsort(axis=1), axis=1)
        for measure, values in ("similarity", similarities(codes, others)), ("votes", votes):
            print(f"  {measure}, {kind}:", np.nanquantile(values[impostor], QUANTILES).round(3))


def report_agreement(gallery, real, database, full_scans):
    """The real templates are scored for every probe, and the distractors for a sample.

    A distractor could change the full scan's answer only by passing the threshold.
    """
    enrolled = [pair for parts in real.values() for pair in parts["enrolled"]]
    names, templates = zip(*enrolled, strict=True)
    every = real[database]["probes"]
    truth, probes = zip(*(pair for pair in every if pair[1]), strict=True)
    found = [gallery.identify(probe, top=1) for probe in probes]
    threshold = found[0].threshold
    scores = pc.compare_all(probes, templates)
    full = [names[row.argmax()] if row.max() >= threshold else None for row in scores]
    same = sum(result.id == name for result, name in zip(found, full, strict=True))
    right = sum(result.id == name for result, name in zip(found, truth, strict=True))
    wrong = sum(map(bool, found)) - right
    print(f"{database}: {len(every)} probes, {len(every) - len(probes)} refused")
    print(f"  same answer as the full scan: {same} of {len(probes)} ({same / len(probes):.2%})")
    print(f"  named rightly: {right} ({right / len(every):.2%}); wrongly: {wrong}")
    if full_scans:
        sample = probes[:: -(-len(probes) // full_scans)]
        made = distractors(real, gallery.template_count - len(enrolled))
        best = max(
            pc.compare_all(sample, dict(part).values()).max() for part in batched(made, 5000)
        )
        print(f"  best distractor in {len(sample)} full scans: {best:.1f}; needed: {threshold:.1f}")


def report_open_set(gallery, real):
    palms = list(dict(real["Tongji"]["enrolled"]))
    strangers = set(palms[len(palms) // 2 :])
    for name in strangers:
        gallery.remove(name)
    probes = real["Tongji"]["probes"]
    truth = np.array([name for name, _ in probes])
    best = [gallery.identify(p, top=1).candidates[0] if p else ("", 0) for _, p in probes]
    names, scores = map(np.array, zip(*best, strict=True))
    unknown = np.isin(truth, list(strangers))
    by_distractor = np.char.startswith(names[unknown], DISTRACTOR).mean()
    print(f"Half of Tongji unenrolled. A stranger's best is a distractor in {by_distractor:.1%}")
    for fpir in RATES:
        named = scores >= threshold_for(fpir, gallery.template_count)
        print(
            f"  fpir {fpir:g}: strangers named {named[unknown].sum()} of {unknown.sum()}; "
            f"enrolled found {(named & (names == truth)).sum()} of {(~unknown).sum()}"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("cache")
    parser.add_argument("--size", type=int, default=1_000_000)
    parser.add_argument("--full-scans", type=int, default=10)
    options = parser.parse_args()
    real = real_palms(options.data, options.cache)
    report_realism(real)
    with pc.Gallery(cached_gallery(real, options.cache, options.size)) as gallery:
        for database in real:
            report_agreement(gallery, real, database, options.full_scans)
        report_open_set(gallery, real)


if __name__ == "__main__":
    main()
