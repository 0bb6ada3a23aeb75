import numpy as np
import pytest
from PIL import Image

import palmcore as pc
from palmcore.datasets import load_dataset, synthetic_scan
from palmcore.evaluation import load_crops
from palmcore.evaluation.papers import reproduce
from palmcore.evaluation.papers.unaligned import unaligned_crops

PALMS = 5


def write_scans(folder, names):
    """`names` makes a palm's file names, in the order of capture."""
    for palm in range(PALMS):
        for capture, name in enumerate(names(palm)):
            Image.fromarray(synthetic_scan(palm, capture)).save(folder / name)
    return folder


@pytest.fixture(scope="module")
def polyu1(tmp_path_factory):
    """PolyU-I's layout, with one probe that cannot be cropped."""
    folder = write_scans(
        tmp_path_factory.mktemp("polyu1"),
        lambda palm: [f"PolyU_{palm:02}_{sample}.bmp" for sample in range(1, 7)],
    )
    Image.new("L", (384, 284)).save(folder / "PolyU_00_6.bmp")
    return folder


@pytest.fixture(scope="module")
def polyu2(tmp_path_factory):
    samples = ["F_01", "F_02", "F_03", "F_04", "F_06", "F_10", "S_01", "S_02", "S_17"]
    return write_scans(
        tmp_path_factory.mktemp("polyu2"),
        lambda palm: [f"PolyU_{palm + 1:03}_{sample}.bmp" for sample in samples],
    )


def shapes(tables):
    return {
        name: (len(table["rows"]), *{len(cells) for cells in table["rows"].values()})
        for name, table in tables.items()
    }


def test_polyu1_fills_every_cell_and_counts_a_failure_as_a_miss(cli, polyu1, tmp_path):
    outcome = cli(
        "reproduce", polyu1, "--figures", tmp_path / "new", "--repeats", 2, "--json", "--unaligned"
    )
    assert outcome.status == 0
    assert outcome.json["failed_to_acquire"] == 1
    assert "PolyU_00_6.bmp" in outcome.stderr
    tables = outcome.json["tables"]
    assert shapes(tables) == {
        "ekinci-table-1": (5, 5),
        "ekinci-table-2": (10, 4),
        "li-table-1": (6, 2),
        "ekinci-table-1-unaligned": (5, 5),
        "ekinci-table-2-unaligned": (10, 4),
        "li-readings": (4, 2),
        "li-lighting": (3, 1),
    }
    best = tables["ekinci-table-1"]["rows"]["DWT+KPCA"][-1]
    assert (best["ours"], best["published"]) == pytest.approx((14 / 15, 244 / 300), abs=1e-6)
    assert "capped at the rank" in tables["ekinci-table-1"]["note"]
    within, across, strangers = (cell["ours"] for [cell] in tables["li-lighting"]["rows"].values())
    assert 1 > min(within, across) > 1.5 * strangers
    [caveat] = outcome.json["caveats"]
    assert "not the PolyU-I database" in caveat
    assert "30 images of 5 palms" in caveat
    drawn = {path.stem for path in (tmp_path / "new").iterdir() if Image.open(path).format == "PNG"}
    assert drawn == {"ekinci-figure-4", "li-figure-2", "li-figure-5"}


def test_polyu2_gives_tables_3_and_4_and_figure_6(cli, polyu2, tmp_path):
    results = reproduce(polyu2).describe()
    assert shapes(results["tables"]) == {"ekinci-table-3": (6, 5), "ekinci-table-4": (8, 5)}
    assert list(results["figures"]["ekinci-figure-6"]["ours"]) == ["WED", "SVM"]
    # Table 3 enrols the first session's 30 images, and Table 4 only four a palm.
    assert "29" in results["tables"]["ekinci-table-3"]["note"]
    assert "19" in results["tables"]["ekinci-table-4"]["note"]

    outcome = cli("reproduce", polyu2, "--figures", tmp_path)
    assert "not the PolyU-II database" in outcome.stdout
    assert "100.00% (99.65%)" in outcome.stdout
    assert "Portions of the work tested on the PolyU Palmprint Database" in outcome.stdout
    assert [path.name for path in tmp_path.iterdir()] == ["ekinci-figure-6.png"]


def test_unaligned_crops_turn_with_the_hand(tmp_path):
    for sample, angle in (1, 0), (2, 9):
        scan = Image.fromarray(synthetic_scan(0, 0)).rotate(angle, Image.Resampling.BILINEAR)
        scan.save(tmp_path / f"PolyU_00_{sample}.bmp")
    dataset = load_dataset(tmp_path)

    def best_turn(crops):
        first, second = map(Image.fromarray, crops.images)

        def likeness(angle):
            a, b = (np.diff(np.float32(i))[24:-24, 24:-24] for i in (first.rotate(angle), second))
            return np.fft.irfft2(np.fft.rfft2(a) * np.fft.rfft2(b).conj()).max()

        return max([0, 9], key=likeness)

    assert best_turn(load_crops(dataset)) == 0
    assert best_turn(unaligned_crops(dataset, "auto", lambda *_: None)) == 9


def test_other_folders_are_refused(cli, tmp_path):
    blank = Image.new("L", (384, 284))
    for name in ["other/ana/1.png", "other/bo/1.png", "half/PolyU_00_1.bmp", "half/PolyU_01_1.bmp"]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        blank.save(tmp_path / name)
    (tmp_path / "blank").mkdir()
    for palm, sample in np.ndindex(2, 6):
        blank.save(tmp_path / "blank" / f"PolyU_{palm:02}_{sample + 1}.bmp")
    for folder, cause in [
        ("other", "the papers use PolyU-I and PolyU-II"),
        ("half", "no image is left to probe"),
        ("blank", "12 of the 12 images failed to crop"),
        ("absent", "absent"),
    ]:
        outcome = cli("reproduce", tmp_path / folder, "--figures", tmp_path / "figures")
        assert (outcome.status, outcome.stdout) == (2, "")
        assert cause in outcome.stderr
    assert not (tmp_path / "figures").exists()


def test_the_proposed_methods_meet_the_papers_on_polyu(data_dir):
    dataset = load_dataset(data_dir / "polyu1")
    results = reproduce(dataset, repeats=2)
    assert results.caveats == ()
    tables = results.tables
    agreeing = [cell.ours for [cell] in tables["li-lighting"].rows.values()]
    assert agreeing == pytest.approx([0.59, 0.37, 0.10], abs=0.05)
    cells = [
        *tables["ekinci-table-1"].rows["DWT+KPCA"],
        *tables["ekinci-table-2"].rows["DWT+KPCA+LED"],
        *tables["ekinci-table-2"].rows["DWT+KPCA+WED"],
        tables["li-table-1"].rows["Directional+CS"][0],
    ]
    assert [cell for cell in cells if cell.ours < cell.published] == []

    # A cell cut from a shared decomposition is what the recipe gives alone.
    images, first = load_crops(dataset).images, dataset.sessions == 1
    model = pc.recipe("dwt-kpca-wed", 25, size=32).fit(images[first], dataset.labels[first])
    assert cells[0].ours == model.score(images[~first], dataset.labels[~first])
