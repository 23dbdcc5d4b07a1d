"""How folders, patterns, lists and tables become paths and labels."""

import os

import numpy as np
import pandas as pd
import pytest

import tfpicpac as tp
from tfpicpac._sources import files, resolve_source

JPEG_START = b"\xff\xd8\xff\xe0"


@pytest.fixture
def make(tmp_path):
    def make(*names, content=JPEG_START):
        for name in names:
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / names[0]

    return make


def labelled(listing):
    names = [listing.classes[label] for label in listing.labels] if listing.classes else listing.labels.tolist()
    return list(zip(listing.filenames, names, strict=True))


def test_class_folders(tmp_path, make, monkeypatch):
    make("dog/b.JPG", "dog/deep/a.png", "cat/no_suffix", "cat/wrong.txt", "cover.jpg")
    make(".git/x.jpg", "cat/._a.jpg", "__MACOSX/cat/a.jpg", "dog/Thumbs.db", ".DS_Store")
    make("README.md", "docs/notes.txt", content="text")
    (tmp_path / "emu").mkdir()
    (tmp_path / "dog/deep/up").symlink_to(tmp_path)
    (tmp_path / "dog/deep/here").symlink_to(tmp_path / "dog")
    (tmp_path / "dog/self").symlink_to("self")
    os.mkfifo(tmp_path / "dog/pipe")
    opened, start = [], files.read_start
    monkeypatch.setattr(files, "read_start", lambda path: opened.append(path) or start(path))
    listing = resolve_source(tmp_path)
    assert listing.filenames == ["cat/no_suffix", "cat/wrong.txt", "dog/b.JPG", "dog/deep/a.png"]
    assert listing.classes == ["cat", "dog", "emu"] and listing.labels.tolist() == [0, 0, 1, 1]
    assert listing.paths[2] == str(tmp_path / "dog/b.JPG") and listing.paths[2] not in opened
    assert {"README.md", "dog/deep/up"} <= {file.name for file in listing.passed_over}
    assert listing.loose == [str(tmp_path / "cover.jpg")]


def test_classes_fix_the_order(tmp_path, make):
    make("cat/a.jpg", "dog/a.jpg")
    assert resolve_source(tmp_path, classes=["emu", "dog", "cat"]).labels.tolist() == [2, 1]
    with pytest.raises(ValueError, match="'dog' is not in classes"):
        resolve_source(tmp_path, classes=["cat"])


def test_splits_are_not_classes_and_agree_on_labels(tmp_path, make):
    make("all/train/cat/a.jpg", "all/train/dog/a.jpg", "all/valid/dog/b.jpg")
    for source in (tmp_path, tmp_path / "all", tmp_path / "all/*/*/*.jpg"):
        with pytest.raises(ValueError, match="holds the splits 'train', 'valid'"):
            resolve_source(source)
    listing = resolve_source(tmp_path / "all", split="val")
    assert (listing.filenames, listing.labels.tolist()) == (["valid/dog/b.jpg"], [1])
    with pytest.raises(ValueError, match="no folder for split 'test'"):
        resolve_source(tmp_path / "all", split="test")


def test_trains_can_be_a_class(tmp_path, make):
    make("car/a.jpg", "test tube/a.jpg", "train/a.jpg")
    assert resolve_source(tmp_path).classes == ["car", "test tube", "train"]


@pytest.mark.parametrize(("first", "second"), [("seg_train", "seg_test"), ("train2017", "val2017"), ("train", "new")])
def test_splits_by_other_names(tmp_path, make, first, second):
    make(f"{first}/cat/a.jpg", f"{first}/dog/a.jpg", f"{second}/a.jpg")
    with pytest.raises(ValueError, match="holds the splits"):
        resolve_source(tmp_path)
    assert resolve_source(tmp_path, split="train").classes == ["cat", "dog"]


def test_accents_match_however_they_are_spelt_and_doubts_are_noted(make):
    make("é.jpg", "é2.jpg", "é3.jpg")
    rows = "path;label;n\ne\u0301.jpg;e\u0301mu;1.001\né2.jpg;ému;2\né3.jpg;cat;3\n"
    listing = resolve_source(make("t.csv", content=rows))
    listing.require_files()
    assert listing.classes == ["cat", "ému"] and listing.labels.tolist() == [1, 1, 0]
    assert "line 2 has '1.001'" in listing.notes[0]


def test_flat_folders_and_patterns(tmp_path, make):
    make("[x]/cat/b.jpg", "[x]/cat/a.jpg", "[x]/dog/a.jpg", "[x]/dog/a.png")
    flat = resolve_source(tmp_path / "[x]/cat")
    assert flat.filenames == ["a.jpg", "b.jpg"] and flat.labels is None
    assert labelled(resolve_source(f"{tmp_path}/[x]/**/a.jpg")) == [("cat/a.jpg", "cat"), ("dog/a.jpg", "dog")]
    with pytest.raises(FileNotFoundError, match="no file matches"):
        resolve_source(tmp_path / "*.gif")


def test_databases_are_known_by_content(tmp_path, make):
    paths = [str(tmp_path / name) for name in ("a.pic", "b.pic")]
    for path in paths:
        tp.Writer(path).close()
    make("README", content="text")
    for source in (paths, [tp.Database(paths[0]), paths[1]], tmp_path / "*.pic", [tmp_path / "*.pic"], tmp_path):
        assert [db.path for db in resolve_source(source)] == paths
    make("c.pic", content="damaged")
    with pytest.raises(tp.DataError, match=r"c\.pic"):
        resolve_source(tmp_path / "*.pic")


CLEAN = "path,label,weight\nimg/a b.jpg,café,0.5\nimg/c.jpg,big dog,2\n"


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace("0.5", "0,5"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Images,,\nExported on 1 May, by hand\n,,\n" + CLEAN.replace("\n", "\n\n"),
        CLEAN.replace("path,label", " File Name , LABEL"),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("\n", ",,\n").replace("café", '"café"'),
    ],
)
def test_tables_as_people_save_them(make, content):
    make("img/a b.jpg", "img/c.jpg")
    listing = resolve_source(make("labels.csv", content=content))
    listing.require_files()
    assert labelled(listing) == [("img/a b.jpg", "café"), ("img/c.jpg", "big dog")]
    assert {name: values.tolist() for name, values in listing.columns.items()} == {"weight": [0.5, 2]}


@pytest.mark.parametrize("separator", [" ", "\t", ",", "   "])
def test_lists_with_labels(make, separator):
    listing = resolve_source(make("list.txt", content=f"a b.jpg{separator}3\r\n\r\nc.jpg{separator}10"))
    assert labelled(listing) == [("a b.jpg", 3), ("c.jpg", 10)] and listing.lines == [1, 3]


def test_a_list_names_the_line_of_a_missing_file(tmp_path, make):
    make("a, 1.jpg")
    listing = resolve_source(make("list.flist", content="# comment\na, 1.jpg\nb, 2.jpg\n"))
    with pytest.raises(FileNotFoundError, match=f"list.flist line 3: {tmp_path}/b, 2.jpg"):
        listing.require_files()


def test_ids_without_a_suffix_in_a_folder_named_after_the_table(make):
    image = make("train/007.png")
    listing = resolve_source(make("train.csv", content="id,breed\n007,pug\n"), label_column="Breed")
    assert listing.paths == [str(image)] and listing.classes == ["pug"]


def test_cells_keep_their_values(make):
    rows = "file,label,zip,big,n,ok\na.jpg,1,007,9007199254740993,,TRUE\nb.jpg,,1,1,1,true\nc.jpg,0,7,2,3,false\n"
    listing = resolve_source(make("t.csv", content=rows))
    columns = {name: values.tolist() for name, values in listing.columns.items()}
    np.testing.assert_equal(
        columns, {"zip": ["007", "7"], "big": [2**53 + 1, 2], "n": [np.nan, 3], "ok": [True, False]}
    )
    with pytest.raises(tp.DataError, match=r"line 3: no label for b\.jpg"):
        listing.require_files()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "lists no images"),
        ('path,label\na.jpg,"cat\nb.jpg,dog\n', "line 2: a quote is never closed"),
        ("path,label\na.jpg,cat\nb.jpg,1,5\n", "line 3: 3 cells"),
        ("path,label\na.jpg,1\nb.jpg,2\nc.jpg,l\n", "line 4: most labels are numbers"),
        ("path\tlabel\na.jpg\t1,234\n", "line 2: most labels are numbers"),
        ("path,label\na.jpg,16777217\n", "line 2: label 16777217 would be rounded"),
        ("path,label,label\na.jpg,1,2\n", "two columns"),
        ("x,y\n1,2\n", "image_column"),
        (b"PK\3\4\0\0", "not UTF-8"),
    ],
)
def test_doubtful_tables_are_refused(make, content, message):
    with pytest.raises(ValueError, match=message):
        resolve_source(make("t.csv", content=content))


@pytest.mark.parametrize("kind", [dict, pd.DataFrame])
def test_tables_in_memory(tmp_path, kind):
    table = {
        "photo": ["a.jpg", "b.jpg", "c.jpg"],
        "class": ["dog", "cat", "dog"],
        "tags": [[1, 0], [0, 1], [1, 1]],
        "age": np.float32([1, 2, 3]),
        "who": ["x", "y", None],
        "split": ["val", "train", "val"],
    }
    listing = resolve_source(kind(table), root=tmp_path, split="validation")
    assert listing.paths == [str(tmp_path / "a.jpg"), str(tmp_path / "c.jpg")] and listing.labels.tolist() == [1, 1]
    assert listing.columns["tags"].tolist() == [[1, 0], [1, 1]] and listing.columns["who"].tolist() == ["x", ""]
    assert listing.columns["age"].dtype == np.float32


def test_python_lists(tmp_path):
    assert resolve_source([tmp_path / "a.jpg"]).labels is None
    assert labelled(resolve_source(zip(["a.jpg", "b.jpg"], np.array([0.5, 2]), strict=True)))[0] == ("a.jpg", 0.5)
    with pytest.raises(ValueError, match=r"item 1: .*mixes"):
        resolve_source([("a.jpg", 1), ("b.jpg", "cat")])
