import pytest

import palmcore as pc
from palmcore.datasets import DatasetError, load_dataset

FILES = ["img/a 1.png", "img/a2.png", "img/é.png"]
CLEAN = "path,label,session\nimg/a 1.png,007,1\nimg/a2.png,007,2\nimg/é.png,Zoë,1\n"


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "img").mkdir()
    for name in FILES:
        (tmp_path / name).touch()
    return tmp_path


def write(file, text):
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(text.encode())
    return file


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("path,label,session", "File Name,LABEL,Capture_Session"),
        CLEAN.replace(",1\n", ",train\n").replace(",2\n", ",test\n"),
        CLEAN.replace(",1\n", ",2023-12-31\n").replace(",2\n", ",2024-01-02\n"),
        "sep=;\nPalms, spring visit\n" + CLEAN.replace(",", ";"),
        CLEAN + CLEAN,
        CLEAN.replace("007,1", "007\u00a0,\uff11").replace("Zoë", "Zoe\u0308"),
    ],
)
def test_a_spreadsheet_manifest_reads_as_a_clean_one(folder, text):
    for source in write(folder / "Palms.CSV", text), folder:
        dataset = load_dataset(source)
        assert dataset.paths == tuple(folder / name for name in FILES)
        assert dataset.labels.tolist() == ["007", "007", "Zoë"]
        assert dataset.sessions.tolist() == [1, 2, 1]


def test_labels_stay_text_and_hands_are_two_identities(folder):
    text = 'id,subject,hand,image\n1,"=a,""b""/<c>",L,img/a2.png\n2,"=a,""b""/<c>",Right,img/é.png'
    dataset = load_dataset(write(folder / "m.csv", text))
    assert dataset.palms == ['=a,"b"/<c>-left', '=a,"b"/<c>-right']
    assert dataset.sessions is None


def test_a_manifest_of_two_columns_needs_no_header(folder):
    assert load_dataset(write(folder / "m.csv", "img/a 1.png;x\nimg/a2.png;y")).palms == ["x", "y"]


def test_training_and_test_lists_are_two_sessions(folder):
    train = write(folder / "data/train_all.txt", "./img/a 1.png 0\r\n\r\nimg\\é.png\t1\r\n")
    test = write(folder / "data/test_all.txt", f"{folder}/img/a2.png 0\n")
    write(folder / "data/readme.txt", "These palms look like\nimg/a2.png here\n")
    for dataset in load_dataset(train, test), load_dataset(folder / "data"):
        assert [path.name for path in dataset.paths] == ["a 1.png", "é.png", "a2.png"]
        assert (dataset.labels.tolist(), dataset.sessions.tolist()) == (["0", "1", "0"], [1, 1, 2])
    assert load_dataset(train).sessions is None
    write(folder / "data/train_other.txt", "img/a2.png 0\n")
    with pytest.raises(DatasetError, match="several lists"):
        load_dataset(folder / "data")


def test_a_missing_image_stays_listed(folder):
    assert len(load_dataset(write(folder / "m.csv", CLEAN + "gone.png,Zoë,2"))) == 4


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "lists no images"),
        ("a,b\n1,2\n", "lists no images"),
        (CLEAN + "x.png,,1", "line 5 of m.csv has no label"),
        (CLEAN + "x.png,b", "line 5 of m.csv has no session"),
        (CLEAN + "x.png,b,#N/A", "#N/A on line 5"),
        (CLEAN + "x.png,b,01/02/2024", "day or month"),
        (CLEAN + "img/a2.png,Zoë,2", "line 3 of m.csv and another on line 5"),
        (CLEAN + "x.png,#N/A,1", "'#N/A' on line 5"),
        (CLEAN + "x.png,1.23457E+11,1", "line 5 of m.csv is a spreadsheet's"),
        ('path,label\nimg/a2.png,"Ana\nimg/é.png,Ben', "opens on line 2"),
        ("path,label\ngone.png,a", "no image in"),
    ],
)
def test_faults_are_named(folder, text, cause):
    with pytest.raises(pc.PalmcoreError, match=cause):
        load_dataset(write(folder / "m.csv", text))


def test_another_encoding_is_refused(folder):
    (folder / "m.csv").write_text(CLEAN, encoding="cp1252")
    for source in folder / "m.csv", folder:
        with pytest.raises(DatasetError, match="UTF-8"):
            load_dataset(source)


def table(header, *rows):
    return "\n".join([header, *(row.format(file) for row, file in zip(rows, FILES, strict=True))])


SCHOOL = table("id,name,class,photo", "1,Ana,7b,{}", "2,Ben,7b,{}", "3,Ana,8a,{}")


@pytest.mark.parametrize(
    "header",
    [
        "id,name,class,photo",
        "Student ID,Full Name,Class,Photo",
        "roll,pupil,class,photo",
        "id,name,year,photo",
        "year,name,surname,photo",
        "year,subject,palm,photo",
        "year,label,label,photo",
    ],
)
def test_several_columns_that_could_be_the_label_are_named(folder, header):
    manifest = write(folder / "m.csv", SCHOOL.replace("id,name,class,photo", header))
    candidates = ", ".join(repr(name) for name in header.split(",")[:3] if name != "year")
    for source in manifest, folder:
        with pytest.raises(DatasetError, match=rf"\({candidates}\).*label_column"):
            load_dataset(source)


def test_the_label_column_can_be_chosen(folder):
    manifest = write(folder / "m.csv", SCHOOL)
    assert load_dataset(manifest, label_column="id").palms == ["1", "2", "3"]
    assert load_dataset(folder, label_column="NAME").palms == ["Ana", "Ben"]
    with pytest.raises(DatasetError, match="'pupil'"):
        load_dataset(folder, label_column="pupil")
    write(manifest, SCHOOL.replace("id,name,class", "学号,姓名,班级"))
    assert load_dataset(folder, label_column="学号").palms == ["1", "2", "3"]
    write(manifest, SCHOOL.replace("name", "label"))
    assert load_dataset(folder).palms == ["Ana", "Ben"]
    with pytest.raises(DatasetError, match="no manifest"):
        load_dataset(folder / "img", label_column="id")


@pytest.mark.parametrize(
    "text",
    [
        table("path,label", "{},Ben", "{},Silva, Ana", "{},Silva, Rui"),
        table("path;label;;", "{};Ben;;", "{};Silva; Ana;", "{};Silva; Rui;"),
        table("label,path", "Ben,{}", "Silva, Ana,{}", "Silva, Rui,{}"),
        table("path,label,notes", "{},Ben,", "{},Silva, Ana,", "{},Silva, Rui,"),
        table("", "{},Ben", "{},Silva, Ana", "{},Silva, Rui"),
    ],
)
def test_a_row_with_more_cells_than_the_header_is_named(folder, text):
    with pytest.raises(DatasetError, match=r"line 3 of m\.csv has more cells"):
        load_dataset(write(folder / "m.csv", text))


def test_a_second_column_of_images_is_not_dropped(folder):
    with pytest.raises(DatasetError, match="several columns of images"):
        load_dataset(write(folder / "m.csv", "label,photo 1,photo 2\na,img/a2.png,img/é.png"))


def test_the_working_folder_is_not_searched(folder, tmp_path_factory, monkeypatch):
    monkeypatch.chdir(folder)
    elsewhere = write(tmp_path_factory.mktemp("lists") / "m.csv", CLEAN)
    with pytest.raises(pc.NotFoundError, match="no image in"):
        load_dataset(elsewhere)
    monkeypatch.chdir(folder / "img")
    write(folder / "m.csv", "path,label\na2.png,a")
    with pytest.raises(pc.NotFoundError, match="no image in"):
        load_dataset("../m.csv")
