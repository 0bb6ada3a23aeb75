import subprocess
import sys
from functools import partial

import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import palmcore as pc
from palmcore.datasets import DatasetError, load_dataset, synthetic_crop, synthetic_hand
from palmcore.datasets.names import natural_key

CLUTTER = [".DS_Store", "Thumbs.db", "._{name}", "__MACOSX/{name}", ".cache/{name}", "readme.txt"]

# Each layout's files in their natural order, with the label and capture session of each.
LAYOUTS = [
    ("PolyU-I", ["PolyU_02_3.bmp 02 1", "PolyU_2_4.BMP 02 2", "PolyU_10_1.bmp 10 1"]),
    (
        "PolyU-II",
        ["PolyU_2_F_2.bmp 002 1", "PolyU_002_F_17.bmp 002 1", "PolyU_002_S_01.bmp 002 2"],
    ),
    ("PolyU-II", ["P_F_9_1.bmp 009 1", "P_S_9_1.bmp 009 2", "P_F_10_1.bmp 010 1"]),
    (
        "PolyU multispectral",
        ["NIR/0001/1_06_s.jpg 0001 1", "NIR/0001/2_01_s.jpg 0001 2", "NIR/2/1_1_s.jpg 0002 1"],
    ),
    (
        "Tongji",
        ["session1/00010.bmp 001 1", "session2/00001.bmp 001 2", "session1/00011.bmp 002 1"],
    ),
    ("Tongji", ["session1/9.tiff 001 1", "session1/10.tiff 001 1", "session2/101.tiff 011 2"]),
    ("Tongji", ["ROI/session1/00001.bmp 001 1", "ROI/session2/06000.bmp 600 2"]),
    ("Tongji", ["00001.tiff 001 -", "00060.tiff 006 -"]),
    ("IITD", ["Segmented/Left/001_1.bmp 001-left -", "Segmented/Right/001_1.bmp 001-right -"]),
    ("IITD", ["Left Hand/001_1.JPG 001-left -", "Right  Hand/001_1.JPG 001-right -"]),
    ("IITD", ["Left/2_2.bmp 002-left -", "Left/2_10.bmp 002-left -"]),
    ("CASIA", ["0001_m_l_01.jpg 0001-left -", "0001_m_r_01.jpg 0001-right -"]),
    ("CASIA", ["0002/0002_f_l_01.jpg 0002-left -", "0002/0002_f_r_08.jpg 0002-right -"]),
    ("CASIA multispectral", ["001_l_850_03.jpg 0001-left 1", "001_r_850_04.jpg 0001-right 2"]),
    (
        "MPD",
        ["001_1_m_l_01.jpg 001-left 1", "001_2_h_l_01.jpg 001-left 2", "1_1_h_r_1.jpg 001-right 1"],
    ),
    ("palm_sample names", ["9_1.bmp 009 -", "030_1.bmp 030 -"]),
    (
        "one folder per palm",
        ["p2/2.png p2 -", "p2/10.png p2 -", "p10/1.png p10 -", "手/ж.JPG 手 -"],
    ),
    ("one folder per palm", ["ana/left/1_1.png ana/left -", "ana/right/1_1.png ana/right -"]),
    ("one folder per palm", ["left/7/1.png left/7 -", "right/7/1.png right/7 -"]),
    ("one folder per palm", ["ana/L1.png ana-left -", "ana/right_1.png ana-right -"]),
    ("one folder per palm", ["train/ana/1.png ana 1", "test/ana/1.png ana 2"]),
    (
        "one folder per palm",
        ["a/session1/1.png a 1", "a/session2/1.png a 2", "b/session1/1.png b 1"],
    ),
    (
        "one folder per palm",
        ["1/1_1.png 1 -", "1/1_2.png 1 -", "2/2_1.png 2 -", "test/1.png test -"],
    ),
]


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


@pytest.mark.parametrize(("layout", "rows"), LAYOUTS)
def test_each_layout_loads_in_natural_order_past_clutter(tmp_path, layout, rows):
    names, labels, sessions = zip(*(row.rsplit(" ", 2) for row in rows), strict=True)
    first = tmp_path / names[0]
    touch(tmp_path, *reversed(names))
    touch(first.parent, *(clutter.format(name=first.name) for clutter in CLUTTER))
    dataset = load_dataset(tmp_path)
    assert (dataset.layout, dataset.notes) == (layout, ())
    assert dataset.paths == tuple(tmp_path / name for name in names)
    assert dataset.labels.tolist() == list(labels)
    if "-" in sessions:
        assert dataset.sessions is None
    else:
        assert dataset.sessions.tolist() == list(map(int, sessions))


def test_a_folder_inside_a_database_keeps_its_meaning(tmp_path, monkeypatch):
    touch(tmp_path, "session2/00011.png", "Right/005_1.bmp", "Red/0003/2_01_s.jpg")
    assert load_dataset(tmp_path / "session2").sessions.tolist() == [2]
    assert load_dataset(tmp_path / "Red").palms == ["0003"]
    monkeypatch.chdir(tmp_path / "Right")
    assert load_dataset(".").palms == ["005-right"]


def test_one_band_is_loaded_and_the_others_are_named(tmp_path):
    touch(tmp_path, *(f"{band}/0001/1_01_s.jpg" for band in ("Blue", "Green", "Red", "NIR")))
    dataset = load_dataset(tmp_path)
    assert dataset.paths == (tmp_path / "Blue/0001/1_01_s.jpg",)
    assert "'NIR'" in dataset.notes[0]
    assert load_dataset(tmp_path, part="nir").paths == (tmp_path / "NIR/0001/1_01_s.jpg",)
    with pytest.raises(DatasetError, match="Blue, Green, NIR, Red"):
        load_dataset(tmp_path, part="UV")


@pytest.mark.parametrize(
    ("crop", "whole"),
    [
        ("Segmented/Left/001_1.bmp", "Left Hand/001_1.JPG"),
        ("ROI/session1/00001.bmp", "session1/00001.tiff"),
    ],
)
def test_crops_and_whole_hands_of_one_database_are_never_mixed(tmp_path, crop, whole):
    touch(tmp_path, crop, whole)
    assert load_dataset(tmp_path).paths == (tmp_path / crop,)
    assert load_dataset(tmp_path, cropped=False).paths == (tmp_path / whole,)


def test_two_copies_of_a_capture_are_refused(tmp_path):
    with pytest.raises(DatasetError, match="same capture"):
        load_dataset(touch(tmp_path, "raw/PolyU_00_1.bmp", "roi/PolyU_00_1.bmp"))


@pytest.mark.parametrize("names", [["PolyU_00_1.bmp", "PolyU_00_2.bmp"], ["a/1.png", "a/2.png"]])
def test_a_stray_image_is_left_out_and_named(tmp_path, names):
    dataset = load_dataset(touch(tmp_path, "preview.png", *names))
    assert len(dataset) == 2
    assert "preview.png" in dataset.notes[0]


def test_links_are_followed_but_not_in_circles(tmp_path):
    touch(tmp_path, "set/a/1.png", "elsewhere/1.png")
    (tmp_path / "set/b").symlink_to(tmp_path / "elsewhere")
    (tmp_path / "set/a/up").symlink_to(tmp_path)
    (tmp_path / "elsewhere/back").symlink_to(tmp_path / "set")
    assert load_dataset(tmp_path / "set").labels.tolist() == ["a", "b"]


def test_folders_that_label_nothing_are_refused(tmp_path):
    with pytest.raises(pc.NotFoundError):
        load_dataset(tmp_path / "missing")
    with pytest.raises(DatasetError, match="no images"):
        load_dataset(tmp_path)
    with pytest.raises(DatasetError, match="whose palm"):
        load_dataset(touch(tmp_path, "IMG_0001.jpg", "20240101_120000.jpg", "10234.jpg"))


@pytest.mark.parametrize(
    ("draw", "summary"),
    [
        (synthetic_crop, "2 crops"),
        (partial(synthetic_crop, size=400), "2 crops"),
        (synthetic_hand, "2 whole hands"),
    ],
)
def test_it_says_what_it_found(tmp_path, draw, summary):
    for sample in 1, 4:
        Image.fromarray(draw(0, sample)).save(tmp_path / f"PolyU_00_{sample}.bmp")
    assert str(load_dataset(tmp_path)) == f"PolyU-I: {summary}, 1 palm, 2 capture sessions"
    assert load_dataset(tmp_path, cropped=True).cropped


def test_merging_is_transitive_and_checks_its_labels(tmp_path):
    dataset = load_dataset(touch(tmp_path, *(f"{palm}/1.png" for palm in ["a", "bb", "c", "d"])))
    assert dataset.merge([("c", "a"), ("bb", "a")]).labels.tolist() == ["bb", "bb", "bb", "d"]
    assert dataset.subset(dataset.labels != "a").palms == ["bb", "c", "d"]
    with pytest.raises(pc.InputError, match="'z'"):
        dataset.merge([("a", "z")])
    with pytest.raises(pc.InputError, match="two labels"):
        dataset.merge(["a", "c"])


@given(st.lists(st.integers(0, 10**9)), st.text(st.characters(exclude_categories=["Nd"])))
def test_natural_order_is_numeric_order(numbers, prefix):
    names = [f"{prefix}{number}.png" for number in numbers]
    assert sorted(names, key=natural_key) == [f"{prefix}{n}.png" for n in sorted(numbers)]


def test_loading_needs_no_heavy_library(tmp_path):
    script = (
        "import sys, palmcore.datasets as d; d.load_dataset(sys.argv[1]);"
        "assert not {'scipy', 'sklearn', 'matplotlib', 'rich'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script, touch(tmp_path, "a/1.png")], check=True)


@pytest.mark.parametrize(
    ("folder", "summary"),
    [
        ("polyu1", "PolyU-I: 600 whole hands, 100 palms, 2 capture sessions"),
        ("tongji-roi", "Tongji: 6,000 crops, 300 palms, 2 capture sessions"),
        ("iitd-roi", "IITD: 1,040 crops, 178 palms, capture sessions unknown"),
        ("hands/11k", "one folder per palm: 152 whole hands, 45 palms, capture sessions unknown"),
        ("hands/iitd", "palm_sample names: 9 whole hands, 9 palms, capture sessions unknown"),
        ("hands/tongji", "Tongji: 11 whole hands, 2 palms, capture sessions unknown"),
    ],
)
def test_real_databases(data_dir, folder, summary):
    assert str(load_dataset(data_dir / folder)) == summary


@pytest.mark.parametrize("name", ["001_l_{0}_0{1}.jpg", "001/1_L_{0}_{1}.JPG"])
def test_the_bands_of_one_shot_are_parts(tmp_path, name):
    (tmp_path / "001").mkdir()
    for band in ("460", "630", "700", "850", "940", "WHT"):
        for sample in (1, 4):
            (tmp_path / name.format(band, sample)).touch()
    for part, band in (None, "460"), ("850", "850"), ("wht", "WHT"):
        dataset = load_dataset(tmp_path, part=part)
        assert dataset.paths == tuple(tmp_path / name.format(band, sample) for sample in (1, 4))
        assert "940" in dataset.notes[0]
