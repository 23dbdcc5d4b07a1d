"""Folders whose labels are in a table, and the ways in which a table holds labels."""

import json

import pytest
from exports import BLANK, write

import tfpicpac as tp
from tfpicpac._sources import resolve_source

PETS = [("1.png", "dog"), ("2.png", "cat"), ("3.png", "dog")]
ROWS = "".join(f"{name},{label}\n" for name, label in PETS)
IDS = ROWS.replace(".png", "")
ONE_HOT = "filename, cat, dog\n1.png, 0, 1\n2.png, 1, 0\n3.png, 0, 1\n"


def images(*folders, count=3):
    return {f"{folder}/{number}.png".lstrip("/"): BLANK for folder in folders for number in range(1, count + 1)}


def json_lines(*entries):
    return "".join(json.dumps(entry) + "\n" for entry in entries)


def labelled(listing):
    listing.require_files()
    return [(name, listing.classes[label]) for name, label in zip(listing.filenames, listing.labels, strict=True)]


def class_sets(listing):
    return [
        {name for name, flag in zip(listing.classes, row, strict=True) if flag} for row in listing.columns["multi_hot"]
    ]


LAYOUTS = {
    "train": {"train.csv": "filename,label\n" + ROWS, "sample_submission.csv": "filename,label\n1.png,x\n2.png,x"}
    | images("train", "test"),
    "train_images": {"train.csv": "id_code,diagnosis\n" + IDS, "test.csv": "id_code\n1\n2\n3"}
    | images("train_images", "test_images"),
    "training": {"labels.csv": "id,breed\n" + IDS} | images("training", "test"),
    "train/train": {"Training_set.csv": "filename,label\n" + ROWS} | images("train/train", "test/test"),
    "data/train": {"data/train/_classes.csv": ONE_HOT} | images("data/train"),
    "photos": {"photos/metadata.csv": "file_name,label\n" + ROWS} | images("photos"),
    "pictures": {"pictures/metadata.jsonl": json_lines(*({"file_name": n, "label": c} for n, c in PETS))}
    | images("pictures"),
    "val/images": {"val/val_annotations.txt": ROWS.replace(",", "\t").replace("\n", "\t0\t3\t9\t9\n")}
    | images("val/images"),
    "imgs": {"labels.txt": ROWS.replace(",", " ")} | images("imgs"),
}


@pytest.mark.parametrize("folder", LAYOUTS)
def test_a_folder_s_table_is_read_in_place_and_by_import(imported, tmp_path, folder):
    expected = [(f"{folder}/{name}", label) for name, label in PETS]
    assert labelled(resolve_source(write(tmp_path / "set", LAYOUTS[folder]))) == expected
    result = imported(LAYOUTS[folder], strict=True)
    assert [(record.filename, result.db.classes[record.label]) for record in result.records] == expected
    table = resolve_source(tmp_path / "set" / next(iter(LAYOUTS[folder])))
    assert table.paths == [str(tmp_path / "set" / name) for name, _ in expected]


@pytest.mark.parametrize("folder", ["train", "train_images", "training"])
def test_the_table_beside_a_folder_labels_that_one_and_not_its_namesakes(tmp_path, folder):
    write(tmp_path, LAYOUTS[folder] | images("new"))
    assert labelled(resolve_source(tmp_path / folder)) == PETS
    assert resolve_source(tmp_path / "new").labels is None
    test = tmp_path / ("test_images" if folder == "train_images" else "test")
    for listing in resolve_source(test), resolve_source(tmp_path, split="test"):
        assert listing.labels is None
        assert listing.paths == [str(test / name) for name, _ in PETS]


def test_batches_have_the_table_s_labels(tmp_path):
    _, labels = next(iter(tp.batches(write(tmp_path, LAYOUTS["train"]), batch_size=3, shuffle=False)))
    assert labels.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    "tables",
    [
        {"train/_classes.csv": ONE_HOT, "valid/_classes.csv": "filename, dog, emu\n1.png, 1, 0"},
        {"train.csv": ROWS, "valid.csv": "1.png,dog"},
        {"metadata.csv": "file_name,label\nvalid/1.png,dog\n" + "".join(f"train/{n},{c}\n" for n, c in PETS)},
        {"labels.csv": "id,label,split\n1,dog,val\n" + IDS.replace("\n", ",train\n")},
    ],
)
def test_splits_are_not_mixed_and_agree_on_labels(tmp_path, tables):
    write(tmp_path, tables | images("train") | images("valid", count=1))
    with pytest.raises(ValueError, match="holds the splits"):
        resolve_source(tmp_path)
    val = resolve_source(tmp_path, split="val")
    assert (val.filenames, val.labels.tolist(), val.split) == (["valid/1.png"], [1], "val")
    assert labelled(resolve_source(tmp_path, split="train")) == [(f"train/{name}", label) for name, label in PETS]


def test_lists_choose_the_splits_of_a_table(tmp_path):
    write(tmp_path, {"labels.csv": ROWS, "train.txt": "1\n2", "val.txt": "3"} | images("images"))
    with pytest.raises(ValueError, match="holds the splits"):
        resolve_source(tmp_path)
    assert labelled(resolve_source(tmp_path, split="val")) == [("images/3.png", "dog")]


def test_a_table_for_validation_keeps_the_labels_of_the_training_folders(tmp_path):
    write(tmp_path, LAYOUTS["val/images"] | images("train/ant/images", "train/cat/images", "train/dog/images"))
    for name in "ant", "cat", "dog":
        write(tmp_path, {f"train/{name}/{name}_boxes.txt": "".join(f"{image}\t0\t3\t9\t9\n" for image, _ in PETS)})
    with pytest.raises(ValueError, match="holds the splits"):
        resolve_source(tmp_path)
    assert resolve_source(tmp_path, split="train").classes == ["ant", "cat", "dog"]
    for listing in resolve_source(tmp_path, split="val"), resolve_source(tmp_path / "val"):
        assert listing.labels.tolist() == [2, 1, 2]


def test_class_folders_keep_their_labels_unless_the_table_contradicts_them(tmp_path):
    write(tmp_path, {"index.csv": "path,label,age\ndog/1.png,0,5\ncat/1.png,1,7"} | images("cat", "dog", count=1))
    listing = resolve_source(tmp_path)
    assert labelled(listing) == [("cat/1.png", "cat"), ("dog/1.png", "dog")]
    assert listing.columns["age"].tolist() == [7, 5]
    write(tmp_path, {"index.csv": "path,label\ndog/1.png,dog\ncat/1.png,dog"})
    with pytest.raises(tp.DataError, match=r"index\.csv labels their images otherwise; give that table as the source"):
        resolve_source(tmp_path)
    assert resolve_source(tmp_path / "index.csv").classes == ["dog"]
    write(tmp_path, {"agrees.csv": "path,label\ndog/1.png,dog\ncat/1.png,cat"})
    with pytest.raises(tp.DataError, match=r"index\.csv labels their images otherwise"):
        tp.import_data(tmp_path, tmp_path / "a.db")


def test_folders_that_are_parts_are_no_classes(tmp_path):
    files = {"ham/images_part_1/a.png": BLANK, "ham/images_part_2/b.png": BLANK}
    write(tmp_path, files | {"ham/info.csv": "image_id,dx,age\na,nv,30\nb,mel,70"})
    assert resolve_source(tmp_path / "ham").labels is None
    expected = [("images_part_1/a.png", "nv"), ("images_part_2/b.png", "mel")]
    assert labelled(resolve_source(tmp_path / "ham", label_column="dx")) == expected
    shards = {f"hf/train/shard_{n}/metadata.csv": f"file_name,label\n1.png,{c}" for n, c in enumerate(["dog", "cat"])}
    write(tmp_path, shards | images("hf/train/shard_0", "hf/train/shard_1", count=1))
    assert labelled(resolve_source(tmp_path / "hf")) == [("train/shard_0/1.png", "dog"), ("train/shard_1/1.png", "cat")]


def test_images_that_the_table_does_not_name_are_reported_or_refused(imported):
    result = imported({"labels.csv": ROWS} | images("", count=4))
    assert [file.name for file in result.report.passed_over] == ["4.png"]
    with pytest.raises(tp.DataError, match="names 3 images, and not the 6 beside them"):
        imported({"labels.csv": ROWS} | images("", count=9))
    assert len(imported({"labels.csv": ROWS} | images("", count=9), format="folders").records) == 9
    with pytest.raises(ValueError, match=r"several tables of its images, 'a\.csv', 'b\.csv'"):
        imported({"a.csv": ROWS, "b.csv": ROWS} | images(""))


def test_a_table_in_another_encoding_is_not_passed_over(imported):
    files = {"labels.csv": ROWS.replace("cat", "狗").encode("gbk")} | images("")
    with pytest.raises(tp.DataError, match="text_encoding"):
        imported(files)
    assert imported(files, text_encoding="gbk").db.classes == ["dog", "狗"]


def test_captions_are_a_column_and_no_classes(imported):
    result = imported({"metadata.jsonl": json_lines(*({"file_name": n, "text": c} for n, c in PETS))} | images(""))
    assert result.db.classes is None
    assert [record.columns["text"] for record in result.records] == ["dog", "cat", "dog"]


@pytest.mark.parametrize(
    "table",
    [
        "filename, cat, dog\n1.png, 0, 1\n2.png, 1, 1\n3.png, 1, 0",
        "image,labels\n1.png,dog\n2.png,cat dog\n3.png,cat",
        "image,Finding Labels\n1.png,dog\n2.png,cat|dog\n3.png,cat",
        'image,label\n1.png,dog\n2.png,"dog, cat"\n3.png,cat',
        "image,label\n1.png,dog\n2.png,dog\n3.png,cat\n./2.png,cat",
        "1.png dog\n2.png cat dog\n3.png cat",
        "10\ncat dog\n1.png -1  1\n2.png  1  1\n3.png  1 -1",
    ],
)
def test_an_image_may_have_several_labels(tmp_path, table):
    name = "t.txt" if table.startswith("1") else "t.csv"
    listing = resolve_source(write(tmp_path, {name: table} | images("")) / name)
    assert listing.filenames == ["1.png", "2.png", "3.png"]
    assert class_sets(listing) == [{"dog"}, {"cat", "dog"}, {"cat"}]


def test_an_import_counts_the_images_of_each_of_several_labels(imported):
    result = imported({"_classes.csv": "filename,cat,dog\n1.png,0,1\n2.png,1,1\n3.png,0,0"} | images(""))
    assert result.report.class_counts == {"cat": 1, "dog": 2}
    assert [record.columns["multi_hot"].tolist() for record in result.records] == [[0, 1], [1, 1], [0, 0]]


def test_several_ids_keep_their_values_in_every_split(tmp_path):
    write(tmp_path, {"train.csv": "Id,Target\n1,11 0\n2,2", "val.csv": "Id,Target\n3,2"} | images(""))
    assert resolve_source(tmp_path / "train.csv").columns["multi_hot"].nonzero()[1].tolist() == [0, 11, 2]
    assert resolve_source(tmp_path / "val.csv").columns["multi_hot"].tolist() == [[0, 0, 1] + [0] * 9]


def test_a_name_with_a_space_is_one_class(tmp_path):
    write(tmp_path, {"t.csv": "image,labels\n1.png,dog\n2.png,big dog\n3.png,big cat"})
    assert resolve_source(tmp_path / "t.csv").classes == ["big cat", "big dog", "dog"]


def test_rows_that_repeat_an_image_become_one_record_or_are_refused(tmp_path):
    write(tmp_path, {"same.csv": ROWS * 2, "points.csv": "file,label,x\n1.png,dog,3\n1.png,dog,4"} | images(""))
    assert labelled(resolve_source(tmp_path / "same.csv")) == PETS
    with pytest.raises(tp.DataError, match=r"line 3 repeats the image '1\.png', and column 'x' differs"):
        resolve_source(tmp_path / "points.csv")
    write(tmp_path, {"slip.csv": "".join(f"{n}.png,cat\n" for n in range(100)) + "7.png,dog"})
    listing = resolve_source(tmp_path / "slip.csv")
    assert len(listing.labels) == 99
    assert listing.rejected == [(f"{tmp_path}/slip.csv line 8", "its image is listed again with another label")]


def test_a_row_for_each_caption_gives_a_list_for_each_image(tmp_path):
    write(
        tmp_path, {"captions.txt": "image,caption\n1.png,A dog\n2.png,A cat\n1.png,It runs"} | images("Images", count=2)
    )
    assert resolve_source(tmp_path).columns["caption"].tolist() == [["A dog", "It runs"], ["A cat"]]


def test_numbers_after_a_path_are_columns_and_no_classes(tmp_path):
    listing = resolve_source(write(tmp_path, {"t.txt": "1.png 10 20 30 40\n2.png 11 21 31 41"}) / "t.txt")
    assert listing.classes is None
    assert listing.columns["3"].tolist() == [40, 41]


@pytest.mark.parametrize("table", [ONE_HOT, "image,breed\n" + ROWS])
def test_a_stray_row_does_not_cost_the_others_their_labels(tmp_path, table):
    listing = resolve_source(write(tmp_path, {"t.csv": table + "4.png\nTotal,1"}) / "t.csv")
    assert listing.labels.tolist() == [1, 0, 1]
    assert [row.reason for row in listing.rejected] == ["no label for 4.png"]


def test_a_long_cell_is_read_whole(tmp_path):
    note = "1 3 " * 50_000 + "9"
    write(tmp_path, {"t.csv": f"image,label,note\n1.png,cat,{note}\n2.png,dog,x"})
    assert resolve_source(tmp_path / "t.csv").columns["note"].tolist() == [note, "x"]
