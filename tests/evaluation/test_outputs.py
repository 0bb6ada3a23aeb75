"""Tables, plots, score files, paired tests, and what every output must say."""

import json
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy.stats import binomtest

import palmcore as pc
from palmcore import evaluation as ev
from palmcore.datasets import load_dataset

LABELS = np.repeat(np.arange(40), 3)
SAME = LABELS[:, None] == LABELS


def noisy(gap, seed=0, **options):
    matrix = np.random.default_rng(seed).normal(size=SAME.shape) + gap * SAME
    return ev.evaluate_scores(matrix, LABELS, LABELS, resamples=0, **options)


def svg_text(file):
    return " ".join(ElementTree.parse(file).getroot().itertext())


def test_a_table_holds_one_kind_of_rate(palms):
    run = ev.evaluate(palms, ["matcher", "dwt-kpca-wed"])
    ranks, pairs, identities = run.tables()
    assert [row[0] for row in ranks.rows] == ["matcher", "dwt-kpca-wed"]
    for table, name in (pairs, "eer"), (identities, "identity_eer"):
        assert {result.metrics[name].over in table.title for result in run.results} == {True}
        assert [row[1] for row in table.rows] == [str(r.metrics[name]) for r in run.results]


def test_names_stay_text_in_markdown_and_latex(tmp_path):
    run = ev.Evaluation([noisy(2, name="a|b_$\\input{x}%\n<i>")])
    run.save(tmp_path / "t.md")
    run.save(tmp_path / "t.tex")
    assert r"| a\|b\_\$\\input{x}% \<i\> |" in (tmp_path / "t.md").read_text()
    latex = (tmp_path / "t.tex").read_text()
    assert r"a\textbar{}b\_\$\textbackslash{}input\{x\}\% \textless{}i\textgreater{} & " in latex
    assert latex.count(r"\begin{tabular}") == latex.count(r"\bottomrule") == 3


def test_plots_are_files_that_name_their_kind_of_rate(cli, palms, tmp_path):
    roc, det, cmc = tmp_path / "roc.svg", tmp_path / "det.pdf", tmp_path / "cmc.svg"
    methods = "--method", "matcher,pca-nn"
    assert (
        cli("evaluate", palms.root, *methods, "--roc", roc, "--det", det, "--cmc", cmc).status == 0
    )
    assert det.read_bytes().startswith(b"%PDF")
    assert "(all pairs)" in svg_text(roc)
    assert "pca-nn" in svg_text(cmc)
    ev.Evaluation([noisy(2)]).save_plot(roc, "det", over="best of an identity")
    assert "(best of an identity)" in svg_text(roc)


def test_several_databases_share_one_table(cli, palms, other_palms, tmp_path):
    options = "--method", "matcher,pca-nn", "--merge", "p20=p21", "--results", tmp_path / "t.md"
    found = cli("evaluate", palms.root, other_palms.root, *options, "--json").json
    assert [each["dataset"]["palms"] for each in found.values()] == [8, 4]
    header, _, *rows = (
        r for r in (tmp_path / "t.md").read_text().splitlines() if r.startswith("|")
    )
    assert f"{other_palms.root.name} EER" in header
    assert rows[0].startswith("| matcher | 100% | 0% |")
    assert len(rows) == 2


def test_score_files_of_pyeer_and_compnet(cli, tmp_path):
    result = noisy(2)
    rates = result.rates()
    genuine, impostor, compnet = (tmp_path / name for name in ("g.txt", "i.txt", "c.txt"))
    genuine.write_text("".join(f"a b {score!r}\r\n" for score in rates.genuine.tolist()))
    np.savetxt(impostor, rates.impostor)
    ev.Evaluation([result]).save_scores(compnet)
    assert compnet.read_text().splitlines()[0] == f"{-rates.genuine.item(0)!r} 1"
    outputs = "--report", tmp_path / "r.html", "--det", tmp_path / "d.svg", "--json"
    found = cli("evaluate", "--compnet", compnet, "--pyeer", genuine, impostor, *outputs).json
    assert [(r["eer"], r["rank1"]) for r in found["results"]] == [(result["eer"], None)] * 2
    reversed_ = cli("evaluate", "--compnet", compnet, "--similarities")
    assert "distances=" in reversed_.stderr
    for text in "", "0.5\n", "0.5 2\n", "score label\n":
        compnet.write_text(text)
        with pytest.raises(pc.InputError, match=r"c\.txt"):
            ev.evaluate_score_files(compnet)


def test_a_paired_test_of_ranks_is_the_sign_test_over_palms():
    own = np.eye(40)[LABELS]
    worse, better = own.copy(), own.copy()
    worse[LABELS < 7] *= -1
    better[LABELS == 39] *= -1
    results = [ev.evaluate_scores(each, LABELS, np.arange(40)) for each in (better, worse)]
    test = ev.paired_test(*results, "rank1")
    assert test.difference == pytest.approx(6 / 40)
    assert test.p_value == pytest.approx(binomtest(1, 8).pvalue, abs=0.02)
    assert test.interval[0] < test.difference < test.interval[1]


def test_a_paired_test_finds_real_differences_only(cli, palms):
    assert ev.paired_test(noisy(2), noisy(2)).p_value == 1
    test = ev.paired_test(noisy(3), noisy(2, 1))
    assert test.p_value < 0.001
    assert test.interval[0] < test.difference < test.interval[1] < 0
    chance = [ev.paired_test(noisy(2, seed), noisy(2, seed + 50)).p_value for seed in range(8)]
    assert np.median(chance) > 0.2
    with pytest.raises(pc.InputError, match="same labelled probes"):
        ev.paired_test(noisy(2), ev.evaluate_scores(SAME[:9, :9], LABELS[:9]))
    assert (
        "matcher minus pca-nn"
        in cli("evaluate", palms.root, "--method", "matcher,pca-nn", "--paired").stdout
    )


def test_two_bad_palms_do_not_make_a_difference_in_eer_significant():
    matrix = np.random.default_rng(0).normal(size=SAME.shape) + 9 * SAME
    spoilt = np.where(SAME & (LABELS < 2), -9, matrix)
    results = [ev.evaluate_scores(each, LABELS, LABELS) for each in (spoilt, 100 * matrix)]
    test = ev.paired_test(*results)
    assert test.difference > 0.02
    assert test.p_value > 0.2


def test_copies_are_counted_and_said_in_every_output(cli, palms, tmp_path):
    folder = shutil.copytree(palms.root, tmp_path / "palms")
    for palm in "p0", "p1":
        shutil.copy(folder / "session1" / palm / "0.png", folder / "session2" / palm / "2.png")
    shutil.copy(folder / "session1/p2/0.png", folder / "session1/p2/1.png")  # both enrolled
    dataset, said = load_dataset(folder), "2 probes are byte-identical"
    assert said in cli("evaluate", folder).stdout
    with pytest.warns(UserWarning, match=said):
        run = ev.evaluate(dataset)
    assert run.to_dict()["identical_files"] == 2
    assert said in repr(run["matcher"])
    for save, name, expected in [
        (run.save, "r.md", said),
        (run.save, "r.tex", said),
        (run.save, "r.json", said),
        (run.save, "r.csv", "identical_files,probes,2"),
        (run.save_report, "r.html", said),
        (run.save_plot, "r.svg", said),
        (run.save_scores, "s.csv", "score,identical_files"),
        (run.save_scores, "s.json", '"identical_files": 2'),
    ]:
        save(tmp_path / name)
        assert expected in (tmp_path / name).read_text(), name
    with pytest.warns(UserWarning, match="6 probes"):
        ev.evaluate(dataset, "matcher", ev.all_pairs(dataset))
    with pytest.warns(UserWarning, match="16 probes"):
        ev.evaluate(palms, "pca-nn", train=palms)


def test_results_with_one_name_are_both_kept(tmp_path):
    run = ev.Evaluation([noisy(1), noisy(2), noisy(3, name="scores (2)")])
    assert [result.method for result in run.results] == ["scores", "scores (3)", "scores (2)"]
    run.save_scores(tmp_path / "s.npz")
    with np.load(tmp_path / "s.npz") as archive:
        for result in run.results:
            assert np.array_equal(archive[f"{result.method}/1/scores"], result.scores[0].matrix)
    assert len({r["method"] for r in json.loads(json.dumps(run.to_dict()))["results"]}) == 3


def test_distances_passed_as_scores_get_a_hint(palms, embed):
    with pytest.warns(UserWarning, match="distances=True"):
        noisy(-2)
    with pytest.warns(UserWarning, match="distances=True"):
        ev.evaluate(palms, {"mine": lambda a, b: np.abs(embed(a) - embed(b)).mean()})
    with pytest.warns(UserWarning, match="distances=True"):
        assert ev.ErrorRates([1, 2], [3, 4]).eer == 1
    assert ev.ErrorRates([1, 2], [3, 4], distances=True).eer == 0
