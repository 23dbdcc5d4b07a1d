"""An import or a listing that loses more than a few strays fails, and says what it lost."""

import json
import os

import numpy as np
import pytest
from exports import BLANK, coco, picture, voc, write

import tfpicpac as tp
from tfpicpac._importers import run, workspace
from tfpicpac._sources import resolve_source
from tfpicpac._sources.losses import is_too_much
from tfpicpac.cli import main

ROW, BOX = "0 0.5 0.5 0.5 0.5", {"bbox": [10, 5, 20, 10]}


def numbered(name, content, start, stop):
    return {name.format(number): content for number in range(start, stop)}


PHOTOS = numbered("cat/{}.png", BLANK, 0, 10) | numbered("dog/{}.png", BLANK, 0, 10)
IMAGES = numbered("{}.png", BLANK, 0, 20)
TWO_COLOURS = picture(np.uint8([(0, 0, 0), (250, 50, 83)]).repeat(400, 0).reshape(20, 40, 3))
LOSSES = {
    "damaged images": (PHOTOS | numbered("cat/x{}.png", "<html>", 0, 6), r"6 of 26 images.*cat/x0\.png.*5 more"),
    "images without a class": (PHOTOS | numbered("{}.png", BLANK, 0, 6), "6 of 26 images.*outside the class folders"),
    "a whole class": (PHOTOS | {"emu/0.png": ""}, r"class 'emu' would lose 1 of its 1 image.*emu/0\.png"),
    "an unreadable class": (PHOTOS | {"emu/0.dcm": "scan"}, r"class 'emu' would lose 1 of its 1 image.*emu/0\.dcm"),
    "renamed images": (
        IMAGES | numbered("{}.txt", ROW, 0, 14) | numbered("old{}.txt", ROW, 0, 6),
        r"6 of 26 images.*old0\.txt: its image is missing",
    ),
    "unfinished labels": (IMAGES | {"0.txt": ROW}, "19 of 20 images would have no labels"),
    "missing label files": (IMAGES | numbered("{}.xml", voc(), 0, 14), "6 of 20 images.*no label file"),
    "boxes outside": (
        {"a.png": BLANK, "a.csv": "file,class,x1,y1,x2,y2\n" + "a.png,cat,50,50,60,60\n" * 2},
        "2 of 2 labels.*line 2.*lies outside",
    ),
    "labels of no image": (
        {"a.png": BLANK, "a.json": coco([BOX] * 20 + [BOX | {"image_id": 9}] * 6)},
        "6 of 26 labels.*no image has the id 9",
    ),
    "outlines": ({"a.png": BLANK, "a.json": coco([BOX | {"segmentation": [[1, 2, 3]]}])}, "dropped its outline"),
    "a colour that the legend lacks": (
        {"images/a.png": BLANK, "masks/a.png": TWO_COLOURS, "label_colors.txt": "sky 0 0 0\ncar 83 50 250"},
        "no class has '#fa3253'",
    ),
}


@pytest.mark.parametrize("kind", LOSSES)
def test_a_loss_is_named_and_writes_nothing_unless_it_is_allowed(tmp_path, kind):
    files, message = LOSSES[kind]
    source = write(tmp_path / "set", files)
    with pytest.raises(tp.DataError, match=f"{message}.*allow_losses"):
        tp.import_data(source, tmp_path / "a.db")
    assert os.listdir(tmp_path) == ["set"]
    assert tp.import_data(source, tmp_path / "a.db", allow_losses=True).imported


def test_a_few_strays_and_mended_labels_are_only_reported(imported):
    assert len(imported(PHOTOS | numbered("cat/x{}.png", "", 0, 5)).skipped) == 5
    assert len(imported({"a.png": BLANK, "a.json": coco([{"bbox": [30, 5, 20, 10]}] * 9)}).problems) == 9
    assert len(imported({"a.png": BLANK, "a.txt": f"{ROW}\n" * 9}).problems) == 8
    assert len(imported(IMAGES | numbered("{}.txt", ROW, 0, 10)).problems) == 10


def test_unreadable_originals_beside_their_images_are_passed_over(tmp_path):
    source = write(tmp_path / "set", PHOTOS | numbered("cat/{}.dcm", "scan", 0, 10))
    report = tp.import_data(source, tmp_path / "a.db")
    assert (report.imported, len(report.passed_over), report.skipped) == (20, 10, [])


def test_labels_that_start_with_a_comment_are_not_passed_over(imported):
    with pytest.raises(tp.DataError, match=r"a\.json: it is not valid JSON"):
        imported({"a.png": BLANK, "a.json": "// checked\n" + json.dumps(coco([BOX]))})


def test_a_few_grows_with_the_set():
    assert not is_too_much(100, 10_000)
    assert is_too_much(101, 10_000)
    assert is_too_much(2, 4)
    assert not is_too_much(0, 0)


def test_a_long_import_fails_early_and_leaves_no_work_behind(tmp_path, monkeypatch):
    monkeypatch.setattr(workspace, "SAVE_SECONDS", 0)
    monkeypatch.setattr(run, "_SKIPS_BETWEEN_CHECKS", 7)
    source = write(tmp_path / "set", PHOTOS | numbered("cat/x{}.png", "", 0, 9))
    with pytest.raises(tp.DataError, match="at least 7 of 29 images"):
        tp.import_data(source, tmp_path / "a.db")
    assert os.listdir(tmp_path) == ["set"]


def test_the_command_fails_and_its_advice_works(tmp_path, capsys):
    command = ["import", str(write(tmp_path / "set", LOSSES["damaged images"][0])), str(tmp_path / "a.db")]
    assert main(command) == 1
    assert "--allow-losses" in capsys.readouterr().err
    assert main([*command, "--allow-losses"]) == 0


def test_a_listing_does_not_leave_out_images_in_silence(tmp_path):
    write(tmp_path, PHOTOS | {"cover.png": BLANK})
    with pytest.warns(UserWarning, match=r"Left out 1 of 21 images.*cover\.png"):
        resolve_source(tmp_path).require_files()
    write(tmp_path, numbered("{}.png", BLANK, 0, 5))
    with pytest.raises(tp.DataError, match="6 of 26 images") as refusal:
        resolve_source(tmp_path).require_files()
    listing = resolve_source(str(refusal.value).split("'")[-2])
    listing.require_files()
    assert (len(listing), listing.classes) == (20, ["cat", "dog"])


@pytest.mark.parametrize("option", ["strict", "allow_losses", "overwrite", "progress", "baseline_jpeg"])
def test_text_is_not_taken_for_true(tmp_path, option):
    with pytest.raises(ValueError, match=f"{option} must be True or False"):
        tp.import_data(write(tmp_path / "set", PHOTOS), tmp_path / "a.db", max_file_bytes=1e6, **{option: "false"})


@pytest.fixture
def shards(tmp_path):
    """Three of a set's four files."""
    paths = [str(tmp_path / f"p-{number:05}-of-00004.db") for number in (0, 1, 3)]
    for path in paths:
        with tp.Writer(path) as writer:
            writer.append(BLANK, 0)
    return paths


def test_a_set_of_shards_with_a_gap_is_refused(shards, tmp_path):
    pattern = tmp_path / "p-*-of-00004.db"
    for source in (pattern, [pattern], tmp_path / "*", tmp_path):
        with pytest.raises(tp.DataError, match=r"lacks 1 of a set's 4 files: 'p-00002-of-00004\.db'"):
            resolve_source(source)
    with pytest.raises(tp.DataError, match="p-00002-of-00004"):
        tp.tools.merge(pattern, tmp_path / "all.db")


def test_some_shards_can_be_asked_for(shards, tmp_path):
    assert len(resolve_source(shards)) == 3
    assert len(resolve_source(tmp_path / "p-0000[01]-of-*.db")) == 2


@pytest.mark.parametrize("link", ["cow", "dog/2020"])
def test_a_link_to_a_folder_that_is_gone_is_refused(tmp_path, link):
    write(tmp_path / "train", PHOTOS)
    (tmp_path / "train/README.md").symlink_to(tmp_path / "unmounted")
    assert len(resolve_source(tmp_path / "train")) == 20
    (tmp_path / "train" / link).symlink_to(tmp_path / "unmounted")
    with pytest.raises(tp.DataError, match=f"train/{link} is a link to .*unmounted, which does not exist"):
        tp.import_data(tmp_path / "train", tmp_path / "a.db")
    val = resolve_source(write(tmp_path / "val", {"dog/0.png": BLANK}))
    assert val.labels.tolist() == [2 if link == "cow" else 1]


def test_a_class_with_a_number_for_a_name_is_not_lost_in_silence(imported):
    rows = "".join(f"{number}.png,{number % 2}\n" for number in range(20))
    with pytest.raises(tp.DataError, match=r"class '2' would lose 2 of its 2 images.*x\.png"):
        imported(IMAGES | {"t.csv": rows + "x.png,2\ny.png,2"}, "t.csv")
    assert len(imported(IMAGES | {"t.csv": rows + "x.png,93"}, "t.csv").skipped) == 1
