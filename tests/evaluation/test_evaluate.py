"""Whole runs, through the function and the command."""

import csv
import json
import runpy
import shutil
from html.parser import HTMLParser
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

import palmcore as pc
from palmcore import evaluation as ev
from palmcore.datasets import load_dataset, synthetic_crop, synthetic_scan
from palmcore.roi import Cropper

RECIPE = "dwt-kpca-wed"
AWKWARD = ['=1+"2"', "<img src=x onerror=a>", "a,b'$x^$", "手\x1b[2J"]


@pytest.fixture(scope="module")
def scans(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scans")
    for palm, sample in np.ndindex(5, 4):
        Image.fromarray(synthetic_scan(palm, sample)).save(
            folder / f"PolyU_{palm}_{sample + 2}.bmp"
        )
    return folder


@pytest.fixture
def crops(tmp_path):
    """Four palms of three crops, with awkward names and no capture sessions."""
    for palm, name in enumerate(AWKWARD):
        (tmp_path / "crops" / name).mkdir(parents=True)
        for capture in range(3):
            file = tmp_path / "crops" / name / f"{capture}.png"
            Image.fromarray(synthetic_crop(palm, capture)).save(file)
    return tmp_path / "crops"


def read_csv(file):
    with file.open(encoding="utf-8", newline="") as lines:
        return list(csv.DictReader(lines))


def test_the_default_is_the_matcher_by_session(cli, scans):
    outcome = cli("evaluate", scans, "--json")
    found = outcome.json
    assert (found["method"], found["protocol"]["name"]) == ("matcher", "session")
    assert (found["rank1"], found["eer"], found["failed_to_acquire"]) == (1, 0, 0)
    assert (found["genuine_comparisons"], found["impostor_comparisons"]) == (20, 80)
    assert "PolyU-I: 20 whole hands, 5 palms, 2 capture sessions" in outcome.stderr
    assert "Encoding" in outcome.stderr


def test_each_method_gets_its_own_crop_unless_one_is_chosen(cli, scans):
    methods = "--method", "matcher", "--method", RECIPE, "--n-components", 8, "--json"
    for options, expected in [
        ([], ["palm", "scanner"]),
        (["--geometry", "palm"], ["palm", "palm"]),
    ]:
        results = cli("evaluate", scans, *methods, *options).json["results"]
        assert [result["geometry"] for result in results] == expected
        assert min(result["rank1"] for result in results) >= 0.8
    assert "different crops: palm and scanner" in cli("evaluate", scans, *methods[:-1]).stdout


def test_the_finder_reaches_every_crop(cli, scans, monkeypatch):
    asked, crop = set(), Cropper.__call__
    monkeypatch.setattr(Cropper, "__call__", lambda c, image: asked.add(c.finder) or crop(c, image))
    assert (
        cli("evaluate", scans, "--method", f"matcher,{RECIPE}", "--finder", "outline").status == 0
    )
    assert asked == {"outline"}


def test_a_manifests_label_column_is_chosen(cli, palms, tmp_path):
    rows = (f"{label},7b,{path}\n" for label, path in zip(palms.labels, palms.paths, strict=True))
    (manifest := tmp_path / "pupils.csv").write_text("id,class,photo\n" + "".join(rows))
    assert cli("evaluate", manifest).status == 2
    assert cli("evaluate", manifest, "--label-column", "id", "--json").json["dataset"]["palms"] == 8
    assert "8 palms" in cli("reproduce", manifest, "--label-column", "id").stderr


@pytest.mark.parametrize("method", ["matcher", RECIPE])
def test_failures_count_as_misses(cli, scans, tmp_path, method):
    folder = shutil.copytree(scans, tmp_path / "scans")
    (folder / "PolyU_0_4.bmp").write_bytes(b"")
    for sample in 2, 3:  # every enrolled image of one palm
        Image.new("L", (384, 284)).save(folder / f"PolyU_1_{sample}.bmp")
    found = cli("evaluate", folder, "--method", method, "--json").json
    assert (found["failed_to_acquire"], found["failure_to_acquire_rate"]) == (3, 0.15)
    assert found["rank1"] == pytest.approx(0.7 * found["acquired_only"]["rank1"])
    assert found["acquired_only"]["rank1"] > 0.8
    assert [f["reason"] == "unreadable" for f in found["failures"]] == [True, False, False]
    printed = cli("evaluate", folder, "--method", method)
    assert "acquired images only" in printed.stdout
    assert "PolyU_0_4.bmp" in printed.stderr


def test_the_matchers_scores_are_those_of_compare(crops):
    dataset = load_dataset(crops)
    [scores] = ev.evaluate(dataset)["matcher"].scores
    templates = [pc.encode(path, cropped=True) for path in dataset.paths]
    assert np.array_equal(scores.matrix, pc.compare_all(templates, templates))
    assert scores.counts() == (12, 54)


@pytest.mark.parametrize("make", [ev.all_pairs, lambda dataset: ev.first_k(dataset, 1)])
def test_a_classifier_is_never_fitted_to_its_probes(crops, make):
    class Recorder(KNeighborsClassifier):
        def predict_proba(self, rows):
            assert self.kneighbors(rows)[0].min() > 0
            probed.append(len(rows))
            return super().predict_proba(rows)

    probed, dataset = [], load_dataset(crops)
    flat = FunctionTransformer(lambda images: images.reshape(len(images), -1) / 255)
    protocol = make(dataset)
    result = ev.evaluate(dataset, {"mine": make_pipeline(flat, Recorder(1))}, protocol)["mine"]
    # All pairs enrol two images per palm: both together, and then each alone.
    assert sum(probed) == len(protocol.splits[0].probes) * (3 if make is ev.all_pairs else 1)
    assert result.metrics["identity_eer"].over == "best of an identity"
    assert result.metrics["eer"].over == "all pairs"


def test_a_palms_only_image_is_enrolled_for_a_recipe(crops):
    dataset = load_dataset(crops).subset(slice(2, None))
    evaluation = ev.evaluate(dataset, RECIPE)
    [scores] = evaluation[RECIPE].scores
    assert scores.matrix.shape == (9, 4)
    assert np.isfinite(scores.matrix).all()
    assert evaluation.image_indices(evaluation[RECIPE]) == (list(range(1, 10)), None)


def test_protocol_options(cli, crops):
    def run(*options):
        return cli("evaluate", crops, "--json", *options).json

    assert run()["protocol"]["name"] == "all-pairs"
    assert run("-k", 2)["protocol"]["probes"] == 4
    repeated = run("--protocol", "random-k", "-k", 1, "--repeats", 3)
    assert (repeated["protocol"]["repeats"], repeated["deviations"]["rank1"]) == (3, 0)
    assert run("--protocol", "open-set", "--strangers", 0.25)["protocol"]["references"] == 3
    assert run("--merge", f"{AWKWARD[2]}={AWKWARD[3]}")["dataset"]["palms"] == 3


def test_one_image_a_palm_gives_no_rates(cli, crops, tmp_path):
    for file in crops.glob("*/[12].png"):
        file.unlink()
    found = cli("evaluate", crops, "--json", "--report", tmp_path / "r.html").json
    assert (found["rank1"], found["eer"], found["failed_to_acquire"]) == (None, None, 0)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--method", "dwt-magic-wed"], "magic"),
        (["--n-components", 5], "applies to recipes"),
        (["--protocol", "session"], "sessions are unknown"),
        (["--protocol", "first-k"], "needs --k"),
        (["--repeats", 2], "does not apply"),
        (["-k", 3], "left to probe"),
        (["--geometry", "round"], "geometry"),
        (["--merge", "x=y"], "no palm is labelled"),
        (["--report", "missing/out.html"], "does not exist"),
        (["--scores", "out.xlsx"], ".csv"),
        (["--scores", "out.csv", "--results", "out.csv"], "of its own"),
        (["--whole-hands"], "every image failed"),
    ],
)
def test_mistakes_are_named(cli, crops, options, cause):
    outcome = cli("evaluate", crops, *options)
    assert (outcome.status, outcome.stdout) == (2, "")
    assert cause in outcome.stderr


def test_exports_hold_the_same_figures_and_scores(crops, tmp_path):
    (crops / AWKWARD[0] / "1.png").write_bytes(b"")
    evaluation = ev.evaluate(load_dataset(crops), ["matcher", RECIPE])
    for name in "results.json", "results.csv":
        evaluation.save(tmp_path / name)
    for name in "scores.json", "scores.csv", "scores.npz":
        evaluation.save_scores(tmp_path / name)
    assert json.loads((tmp_path / "results.json").read_text()) == evaluation.to_dict()
    figures = {(r["method"], r["metric"]): r["value"] for r in read_csv(tmp_path / "results.csv")}
    rows = read_csv(tmp_path / "scores.csv")
    assert {row["probe_palm"] for row in rows} == {"'" + AWKWARD[0], *AWKWARD[1:]}
    matrices = json.loads((tmp_path / "scores.json").read_text())
    for result, saved in zip(evaluation.results, matrices, strict=True):
        assert float(figures[result.method, "eer"]) == result["eer"]
        own = [row for row in rows if row["method"] == result.method]
        sides = ([float(r["score"] or "nan") for r in own if r["genuine"] == g] for g in "10")
        assert ev.ErrorRates(*sides).eer == result["identity_eer" if result.normalized else "eer"]
        matrix = result.scores[0].matrix
        assert np.array(saved["scores"], float)[0, 1:] == pytest.approx(matrix[0, 1:], nan_ok=True)
        with np.load(tmp_path / "scores.npz") as archive:
            assert np.array_equal(archive[f"{result.method}/1/scores"], matrix, equal_nan=True)


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.sources, self.text = [], ""
        self.feed(file.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        assert tag not in ("script", "link")
        self.sources += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_stands_alone_and_names_stay_text(cli, crops, tmp_path):
    (crops / AWKWARD[3] / "1.png").write_bytes(b"")
    file = tmp_path / "report.html"
    outcome = cli("evaluate", crops, "--method", f"matcher,{RECIPE}", "--report", file)
    assert outcome.status == 0
    assert "\x1b[2J" not in outcome.stdout + outcome.stderr
    page = Page(file)
    kinds = [source.partition(";")[0] for source in page.sources]
    assert kinds.count("data:image/svg+xml") == 5
    assert kinds.count("data:image/png") == page.text.count("Probe ") * 2 == len(kinds) - 5 > 24
    for expected in AWKWARD[1], "acquired images only", "1.png is empty", "Rank-1":
        assert expected in page.text


def test_a_report_of_bare_scores(tmp_path):
    result = ev.evaluate_scores(np.ones((4, 4)), list("aabb"), name="_$<b>手")
    ev.Evaluation([result]).save_report(tmp_path / "report.html")
    assert "_$<b>手" in Page(tmp_path / "report.html").text


def test_the_example_runs(tmp_path, monkeypatch, capsys):
    example = Path(__file__).parents[2] / "examples" / "evaluate_embeddings.py"
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("sys.argv", [str(example)])
    runpy.run_path(str(example), run_name="__main__")
    assert "matcher: rank-1 100%" in capsys.readouterr().out
    assert {row["method"] for row in read_csv(tmp_path / "results.csv")} == {
        "my embedding",
        "matcher",
    }


@pytest.mark.parametrize(("method", "length"), [(RECIPE, 200), ("directional-pca-src", 40)])
def test_the_papers_recipes_on_polyu(cli, data_dir, method, length):
    options = "--method", method, "--n-components", length, "--json"
    found = cli("evaluate", data_dir / "polyu1", *options).json
    assert found["failed_to_acquire"] == 0
    assert found["rank1"] >= 0.99
    assert found["eer"] < 0.02


def test_merging_the_iitd_labels_that_are_one_palm(data_dir):
    pairs = ["024=075", "025=115", "030=072", "041=055", "054=088", "077=123", "078=166", "084=085"]
    groups = [[f"{subject}-left" for subject in pair.split("=")] for pair in pairs]
    assert len(load_dataset(data_dir / "iitd-roi").merge(groups).palms) == 170
