"""Splits are never mixed unasked, and all the splits of a set give a class one label."""

import shutil

import numpy as np
import pytest
from exports import BLANK, coco, labelme, picture, voc, write

import tfpicpac as tp
from tfpicpac._sources import resolve_source

CLASSES = {"train": ["cat", "dog", "fox"], "val": ["cat", "fox"]}
ROW, BOX = "0.5 0.5 0.5 0.5", {"bbox": [10, 5, 20, 10]}


def class_folders(layout, classes=CLASSES):
    return {f"{layout.replace('@', split)}/{name}/a.png": BLANK for split, names in classes.items() for name in names}


def each_split(make_files):
    """`make_files` takes a split's classes. In the names that it gives, @ stands for the split."""
    return {
        name.replace("@", split): content
        for split, names in CLASSES.items()
        for name, content in make_files(names).items()
    }


def label_of_each_class(listing):
    return {listing.classes[label]: int(label) for label in listing.labels}


@pytest.mark.parametrize(
    ("layout", "source", "split"),
    [
        ("@", "val", None),
        ("@", "val/*/*.png", None),
        ("@", "val/**/*.png", None),
        ("@", "*/*/*.png", "val"),
        ("@2017", "val2017", None),
        ("@/images", "val", None),
        ("@/images", "val/images", None),
        ("seg_@/seg_@", "seg_val/seg_val", None),
        ("seg_@/seg_@", "", "val"),
    ],
)
def test_a_split_s_folder_keeps_the_labels_of_the_training_split(tmp_path, layout, source, split):
    listing = resolve_source(write(tmp_path, class_folders(layout)) / source, split=split)
    assert label_of_each_class(listing) == {"cat": 0, "fox": 2}
    assert (listing.classes, listing.split) == (CLASSES["train"], "val")


def test_classes_that_training_lacks_come_last_and_move_no_other(tmp_path):
    write(tmp_path, class_folders("@", {"train": ["cat", "fox"], "valid": ["dog", "Fox"], "test": ["ant", "dog"]}))
    assert resolve_source(tmp_path / "train").classes == ["cat", "fox"]
    assert label_of_each_class(resolve_source(tmp_path / "valid")) == {"fox": 1, "dog": 2}
    assert label_of_each_class(resolve_source(tmp_path / "test")) == {"dog": 2, "ant": 3}


def test_a_holdout_is_a_test_split(tmp_path):
    write(tmp_path, class_folders("@", {"train": ["cat", "dog", "fox"], "holdout": ["cat", "fox"]}))
    listing = resolve_source(tmp_path / "holdout")
    assert (label_of_each_class(listing), listing.split) == ({"cat": 0, "fox": 2}, "test")


def test_a_class_of_unreadable_images_keeps_its_label_in_the_other_splits(tmp_path):
    write(tmp_path, class_folders("@", {"train": ["cat", "fox"], "val": ["fox"]}) | {"train/dog/a.dcm": "scan"})
    assert label_of_each_class(resolve_source(tmp_path / "val")) == {"fox": 2}


def test_a_split_with_one_class_is_no_wrapper(tmp_path):
    write(tmp_path, class_folders("@", {"train": ["cat", "dog"], "val": ["dog/2019", "dog/2020"]}))
    assert label_of_each_class(resolve_source(tmp_path / "val")) == {"dog": 1}


@pytest.mark.parametrize(
    ("train", "val"),
    [
        ("train.csv", "val.csv"),
        ("train_list.txt", "test_list.txt"),
        ("train/labels.csv", "valid/labels.csv"),
        ("train.csv", "val_clean.csv"),
        ("TrainLabels.csv", "ValLabels.csv"),
    ],
)
def test_a_split_s_table_keeps_the_labels_of_the_training_split(tmp_path, train, val):
    gap = " " if train.endswith(".txt") else ","
    rows = ["".join(f"{name}.png{gap}{name}\n" for name in names) for names in CLASSES.values()]
    write(tmp_path, dict(zip((train, val), rows, strict=True)))
    assert label_of_each_class(resolve_source(tmp_path / val)) == {"cat": 0, "fox": 2}
    assert resolve_source(tmp_path / train).split == "train"


def test_a_training_table_that_cannot_be_read_is_not_passed_over(tmp_path):
    write(tmp_path, {"train.csv": b"a.png,caf\xe9", "val.csv": "a.png,fox"})
    with pytest.raises(tp.DataError, match=r"val\.csv numbers its classes as .*train\.csv.*pass classes"):
        resolve_source(tmp_path / "val.csv")
    assert resolve_source(tmp_path / "val.csv", classes=["café", "fox"]).labels.tolist() == [1]


def coco_in_use(names):
    categories = [{"id": CLASSES["train"].index(name) + 1, "name": name} for name in names]
    return coco([BOX | {"category_id": category["id"]} for category in categories], categories=categories)


def box_table(names):
    return "file,class,x1,y1,x2,y2\n" + "".join(f"a.png,{name},1,1,5,5\n" for name in names)


EXPORTS = {
    "voc": (lambda names: {"@/a.xml": voc(*((name, 1, 1, 5, 5) for name in names))}, "val"),
    "labelme": (lambda names: {"@/a.json": labelme(*((name, "point", [[9, 9]]) for name in names))}, "val"),
    "boxes in folders": (lambda names: {"@/boxes.csv": box_table(names)}, "val"),
    "boxes in files": (lambda names: {"@_labels.csv": box_table(names)}, "val_labels.csv"),
    "coco in folders": (lambda names: {"@/labels.json": coco_in_use(names)}, "val"),
    "coco in files": (lambda names: {"instances_@.json": coco_in_use(names)}, "instances_val.json"),
    "yolo": (
        lambda names: {"@/classes.txt": "\n".join(names), "@/a.txt": f"0 {ROW}\n1 {ROW}"},
        "val",
    ),
}


@pytest.mark.parametrize("export", EXPORTS)
def test_a_split_of_an_export_keeps_the_labels_of_the_others(imported, export):
    make_files, source = EXPORTS[export]
    result = imported(each_split(lambda names: make_files(names) | {"@/a.png": BLANK}), source)
    assert result.db.classes == CLASSES["train"]
    assert [thing.label for thing in result.records[0].objects] == [0, 2]
    assert result.db._store.schema.other["split"] == "val"


def test_a_category_that_a_split_lacks_keeps_its_id(imported):
    files = each_split(lambda names: {"@/labels.json": coco_in_use(names), "@/a.png": BLANK})
    assert imported(files, split="val").db.category_ids == [1, 2, 3]


@pytest.mark.parametrize(
    ("image", "mask", "source", "options"),
    [("@/images/a.png", "@/masks/a.png", "val", {}), ("x/@/a.png", "y/@/a.png", "x/val", {"masks": "y/val"})],
)
def test_a_colour_has_one_class_in_every_split(imported, image, mask, source, options):
    colours = {"cat": (1, 2, 3), "dog": (50, 9, 9), "fox": (200, 9, 9)}

    def make_files(names):
        return {image: picture((1, len(names))), mask: picture(np.uint8([[colours[name] for name in names]]))}

    assert imported(each_split(make_files), source, **options).records[0].mask.tolist() == [[0, 2]]


def test_only_validation_and_test_sets_are_marked_as_such(imported):
    files = class_folders("@")
    assert imported(files, split="validation").db._store.schema.other["split"] == "val"
    assert imported(files, "val").db._store.schema.other["split"] == "val"
    assert "split" not in imported(files, "train").db._store.schema.other
    assert "split" not in imported(class_folders("@", {"val": ["cat", "dog"]}), "val").db._store.schema.other


def test_a_folder_that_is_only_named_somewhat_alike_is_a_split_if_it_shares_a_class(tmp_path):
    write(tmp_path, class_folders("@", {"train": ["cat", "dog"], "test_flowers": ["rose"], "val_clean": ["dog"]}))
    flowers = resolve_source(tmp_path / "test_flowers")
    assert (flowers.classes, flowers.split) == (["rose"], "")
    assert label_of_each_class(resolve_source(tmp_path / "val_clean")) == {"dog": 1}
    write(tmp_path, {"train.csv": "a.png,cat", "test_flowers.csv": "a.png,rose"})
    assert resolve_source(tmp_path / "test_flowers.csv").classes == ["rose"]


@pytest.mark.parametrize("export", ["voc", "labelme", "boxes in folders", "yolo"])
def test_an_unrelated_export_lends_no_classes(imported, export):
    files = {
        name.replace("@", folder): content
        for folder, names in {"train": ["cat", "dog"], "test_flowers": ["rose", "tulip"]}.items()
        for name, content in (EXPORTS[export][0](names) | {"@/a.png": BLANK}).items()
    }
    assert imported(files, "test_flowers").db.classes == ["rose", "tulip"]
    assert imported(files, "train").db.classes == ["cat", "dog"]


def test_an_unrelated_coco_file_lends_no_classes(imported):
    files = {"train.json": coco([BOX]), "test_flowers.json": coco([BOX], categories=["rose"]), "a.png": BLANK}
    assert imported(files, "test_flowers.json").db.classes == ["rose"]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
@pytest.mark.parametrize("export", ["folders", "wrapped folders", "voc", "coco in folders", "yolo"])
def test_a_split_s_archive_keeps_the_labels_of_the_one_beside_it(tmp_path, export, kind):
    if export in EXPORTS:
        write(tmp_path / "set", each_split(lambda names: EXPORTS[export][0](names) | {"@/a.png": BLANK}))
    else:
        write(tmp_path / "set", class_folders("@" if export == "folders" else "@/@"))
    _, archive = (shutil.make_archive(tmp_path / split, kind, tmp_path / "set" / split) for split in CLASSES)
    tp.import_data(archive, tmp_path / "val.db", split="val" if export == "wrapped folders" else None)
    store = tp.Database(tmp_path / "val.db")._store
    assert (store.schema.classes, store.schema.other["split"]) == (CLASSES["train"], "val")


def test_a_training_archive_that_cannot_be_read_is_not_passed_over(tmp_path):
    write(tmp_path, class_folders("@") | {"train.zip": "<html>"})
    archive = shutil.make_archive(tmp_path / "val", "zip", tmp_path / "val")
    with pytest.raises(tp.DataError, match=r"val\.zip numbers its classes.*classes.*train\.zip is damaged"):
        tp.import_data(archive, tmp_path / "val.db")
    assert tp.import_data(archive, tmp_path / "val.db", classes=CLASSES["train"]).imported == 2


def test_namesakes_in_unrelated_folders_are_no_splits(tmp_path):
    write(tmp_path, class_folders("@/photos", {"dev": ["cat", "dog"], "test": ["ant", "dog"]}))
    listing = resolve_source(tmp_path / "test/photos")
    assert (listing.classes, listing.split) == (["ant", "dog"], "")


def test_yolo_folders_that_disagree_can_be_imported_one_by_one(imported):
    files = {"x/classes.txt": "cat\ndog", "y/classes.txt": "dog\ncat"}
    files |= {"x/a.png": BLANK, "x/a.txt": f"0 {ROW}", "y/a.png": BLANK, "y/a.txt": f"0 {ROW}"}
    with pytest.raises(tp.DataError, match="import each folder with the same classes"):
        imported(files)
    assert imported(files, "y", classes=["cat", "dog"]).records[0].objects[0].label == 1


def table(column, first, second, more=("label", "cat")):
    return {"t.csv": f"path,{column},{more[0]}\na.png,{first},{more[1]}\nb.png,{second},{more[1]}"}


TWO_IMAGES = {"a.png": BLANK, "b.png": BLANK}
VOC = TWO_IMAGES | {"a.xml": voc(), "b.xml": voc(filename="b.png")}
MASKS = {f"{folder}/{name}": BLANK for folder in ("images", "masks") for name in TWO_IMAGES}
MARKED = {
    "a split column": (TWO_IMAGES | table("split", "train", "test"), "t.csv"),
    "a split of any name": (TWO_IMAGES | table("Set", "train", "spare"), "t.csv"),
    "a column of any name": (TWO_IMAGES | table("Usage", "Training", "PublicTest"), "t.csv"),
    "a column with a split of no known name": (
        {"a.png": BLANK, "b.png": BLANK, "t.csv": "path,use\na.png,train\nb.png,test\n,extra"},
        "t.csv",
    ),
    "a partition": (TWO_IMAGES | table("partition", "train", "spare"), "t.csv"),
    "lists beside images": (TWO_IMAGES | {"train.txt": "a.png", "test.txt": "b.png"}, ""),
    "lists beside class folders": ({"x/a.png": BLANK, "y/b.png": BLANK, "train.txt": "x/a", "test.txt": "y/b"}, ""),
    "a flag": (TWO_IMAGES | table("is_valid", "False", "True"), "t.csv"),
    "boxes": (TWO_IMAGES | table("split", "train", "test", ("x1,y1,x2,y2", "1,1,5,5")), ""),
    "ImageSets": (VOC | {"ImageSets/Main/train.txt": "a", "ImageSets/Main/test.txt": "b"}, ""),
    "lists beside VOC": (VOC | {"train.txt": "a", "val.txt": "b"}, ""),
    "lists beside masks": (MASKS | {"train_list.txt": "images/a.png masks/a.png", "val_list.txt": "images/b.png"}, ""),
}


@pytest.mark.parametrize("kind", MARKED)
def test_splits_that_are_only_marked_must_be_chosen_too(imported, kind):
    files, source = MARKED[kind]
    with pytest.raises(ValueError, match=r"holds the splits.*split='[tT]rain.*split='all'"):
        imported(files, source)
    assert [record.filename[-5:] for record in imported(files, source, split="train").records] == ["a.png"]
    assert len(imported(files, source, split="all").records) == 2


def test_a_column_named_split_must_be_chosen_from_whatever_its_values(imported):
    files = TWO_IMAGES | table("Split", "tr", "te")
    with pytest.raises(ValueError, match=r"holds the splits 'te', 'tr'.*split='all'"):
        imported(files, "t.csv")
    assert [record.filename for record in imported(files, "t.csv", split="tr").records] == ["a.png"]
    assert len(imported(files, "t.csv", split="all").records) == 2


@pytest.mark.parametrize("cells", [("set", "A", "B"), ("split", "train", "training"), ("vehicle", "train", "car")])
def test_other_columns_mark_no_splits(imported, cells):
    assert len(imported(TWO_IMAGES | table(*cells), "t.csv").records) == 2


def test_splits_inside_the_class_folders_must_be_chosen(tmp_path):
    write(tmp_path, dict.fromkeys(["cat/train/a.png", "dog/train/a.png", "dog/test/b.png"], BLANK))
    with pytest.raises(ValueError, match="holds the splits 'test', 'train'"):
        resolve_source(tmp_path)
    listing = resolve_source(tmp_path, split="test")
    assert (listing.filenames, listing.labels.tolist(), listing.split) == (["dog/test/b.png"], [1], "test")


@pytest.mark.parametrize("other", ["test1", "test_images"])
def test_flat_splits_are_not_taken_for_classes(tmp_path, other):
    with pytest.raises(ValueError, match="holds the splits"):
        resolve_source(write(tmp_path, {"train/a.png": BLANK, f"{other}/a.png": BLANK}))


def test_databases_of_several_splits_are_joined_only_by_name(tmp_path):
    paths = [tmp_path / "train.db", tmp_path / "test.db"]
    for path in paths:
        tp.Writer(path).close()
    for source in (tmp_path, tmp_path / "*.db"):
        with pytest.raises(ValueError, match=r"several splits, such as 'test\.db', 'train\.db'"):
            resolve_source(source)
    assert len(resolve_source(paths)) == 2


@pytest.mark.parametrize("names", [("fit", "held"), ("train_a", "train_b")])
def test_databases_are_of_the_split_that_they_say(tmp_path, names):
    tp.import_data(write(tmp_path / "set", {f"{n}.png": picture((n, n)) for n in range(1, 20)}), tmp_path / "photos.db")
    paths = [tmp_path / "parts" / f"{name}.db" for name in names]
    tp.tools.split(tmp_path / "photos.db", *paths, validation_split=0.5)
    for source in (tmp_path / "parts", tmp_path / "parts/*.db", [tmp_path / "parts/*.db"]):
        with pytest.raises(ValueError, match="several splits"):
            resolve_source(source)
    assert len(resolve_source(paths)) == 2


def test_a_database_of_no_split_is_joined_only_with_training_data(tmp_path):
    for name in ("photos", "train", "test"):
        tp.Writer(tmp_path / f"{name}.db").close()
    assert len(resolve_source(tmp_path / "*[sn].db")) == 2
    with pytest.raises(ValueError, match=r"several splits, such as 'photos\.db', 'test\.db'"):
        resolve_source(tmp_path / "*[st].db")


@pytest.mark.parametrize(("top", "listed"), [("", ""), ("", "/home/me/pets/"), ("images/", "images/"), ("images/", "")])
def test_lists_beside_class_folders_tell_namesakes_apart(tmp_path, top, listed):
    images = dict.fromkeys((f"{top}{name}/{number}.png" for name in ("cat", "train") for number in (0, 1)), BLANK)
    lists = {"train.txt": ["cat/0", "cat/1", "train/0"], "test.txt": ["train/1", "train/2"]}
    write(tmp_path, images | {file: "".join(f"{listed}{n}.png 7\n" for n in names) for file, names in lists.items()})
    with pytest.raises(ValueError, match="holds the splits 'test', 'train'"):
        resolve_source(tmp_path)
    test = resolve_source(tmp_path, split="test")
    assert (test.filenames, test.labels.tolist(), test.split) == ([f"{top}train/1.png"], [1], "test")
    assert [row.name for row in test.rejected] == ["test.txt line 2"]
    assert len(resolve_source(tmp_path, split="train")) == 3


def test_a_list_that_does_not_tell_namesakes_apart_is_refused(tmp_path):
    write(tmp_path, {"cat/0.png": BLANK, "dog/0.png": BLANK, "train.txt": "0.png 0", "test.txt": "0.png 1"})
    with pytest.raises(tp.DataError, match=r"train\.txt line 1: '0\.png' could be any of"):
        resolve_source(tmp_path, split="train")
