"""Exports to VOC, YOLO, LabelMe and a table of boxes, read back by import and as those formats' own readers do."""

import base64
import io
import json
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
import yaml
from databases import make, objects, pixels, scenes
from exports import Imported
from PIL import Image

import tfpicpac as tp
from tfpicpac import tools

TRIANGLE = [(20, 2), (36, 2), (28, 18)]


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def round_trip(source, format):
    """Returns the export's notes as one text, and the import of it."""
    notes = tools.export(source, "out", format=format).notes
    back = Imported("out", "back.db", strict=True)
    assert back.report.format == format
    assert pixels("back.db") == pixels(source)
    return " ".join(notes), back


def rows_of(path):
    return [[float(cell) for cell in line.split()] for line in Path(path).read_text().splitlines()]


def square(x0, y0, x1, y1):
    return [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]


def painted(*boxes):
    mask = np.zeros((20, 40), bool)
    for x0, y0, x1, y1 in boxes:
        mask[y0:y1, x0:x1] = True
    return mask


@pytest.mark.parametrize("format", ["coco", "voc", "yolo", "labelme"])
def test_plain_boxes_and_their_classes_come_back_without_a_note(format):
    things = [tp.Object("no", xyxy=(0, 0, 40, 20)), tp.Object("é\u200c & <b>", xyxy=(7, 3, 8, 4))]
    make("a.db", [{"objects": things}, {"objects": []}], classes=["no", "unused", "é\u200c & <b>"])
    notes, back = round_trip("a.db", format)
    assert notes == ""
    assert back.db.classes == ["no", "unused", "é\u200c & <b>"]
    assert [[thing[:-1] for thing in record] for record in objects("back.db")] == [
        [thing[:-1] for thing in record] for record in objects("a.db")
    ]


@pytest.mark.parametrize("format", ["coco", "voc", "yolo", "labelme"])
def test_a_format_of_objects_refuses_a_database_without_any(format):
    with pytest.raises(ValueError, match="has no objects"):
        tools.export(make("a.db", [{"label": 1}]), "out", format=format)


def test_voc_counts_from_one_and_names_what_it_loses():
    notes, back = round_trip(scenes("a.db"), "voc")
    first = ElementTree.parse("out/Annotations/0.xml").find("object")
    assert [first.findtext(f"bndbox/{side}") for side in ("xmin", "ymin", "xmax", "ymax")] == ["3", "5", "12", "10"]
    assert Path("out/ImageSets/Main/train.txt").read_text() == "0\n1\n2\n"
    assert back.boxes["JPEGImages/2.png"] == [("bird", 6, 4, 16, 10), ("cat", 30, 10, 40, 20)]
    assert [thing.difficult for record in back.records for thing in record.objects] == [True, False, True, False]
    for loss in ("polygons of 1 record", "masks of 1 record", "keypoints of 1", "columns of 3", "whole pixels: 1"):
        assert loss in notes
    assert "Format 'coco' or 'tfrecord' holds everything" in notes


@pytest.mark.parametrize(("values", "names"), [([0, 1, 2, 255], ["sky", "road", "car"]), ([0, 255], ["sky", "road"])])
def test_voc_keeps_stored_masks(values, names):
    mask = np.sort(np.resize(np.uint8(values), 800)).reshape(20, 40)
    make("a.db", [{"objects": [tp.Object(0, xyxy=(1, 1, 5, 5))], "mask": mask}], classes=["cat"], mask_classes=names)
    _, back = round_trip("a.db", "voc")
    assert np.array_equal(Image.open("out/SegmentationClass/0.png"), mask)
    assert np.array_equal(back.records[0].mask, mask)
    assert (back.db.classes, back.db.mask_classes) == (["cat"], names)


def test_a_table_keeps_boxes_flags_and_empty_images():
    notes, back = round_trip(scenes("a.db"), "boxes")
    assert Path("out/boxes.csv").read_text().splitlines()[1] == "images/0.png,40,20,cat,2.0,4.0,12.0,10.0,0,1"
    before, after = ([[thing[:2] + thing[5:7] for thing in r] for r in objects(db)] for db in ("a.db", "back.db"))
    assert after == before
    assert "--classes" in notes
    assert back.db.classes == ["bird", "cat", "dog"]


def test_yolo_writes_poses_and_leaves_out_crowds():
    notes, back = round_trip(scenes("a.db"), "yolo")
    assert rows_of("out/labels/0.txt") == [
        [1, 0.175, 0.35, 0.25, 0.3, 0, 0, 0, 0, 0, 0],
        [0, 0.7, 0.5, 0.4, 0.8, 0.55, 0.2, 2, 0, 0, 0],
    ]
    config = yaml.safe_load(Path("out/data.yaml").read_text())
    assert (config["train"], config["val"], config["kpt_shape"], config["flip_idx"]) == ("images", None, [2, 3], [1, 0])
    assert back.db.keypoint_names == ["left_eye", "right_eye"]
    assert back.boxes["images/2.png"] == [("cat", 30.5, 10, 40, 20)]
    for loss in ("Left out crowds", "Left out outlines", "difficult flags of 1 record"):
        assert loss in notes


def test_yolo_s_one_ring_covers_the_pixels_of_any_outline():
    holed = painted((2, 2, 12, 12), (30, 15, 31, 16), (20, 0, 40, 3)) & ~painted((5, 5, 8, 9))
    cases = [
        (tp.Object(0, mask=holed), holed),
        (tp.Object(0, polygons=[square(1, 1, 5, 5), square(20, 9, 30, 15)]), painted((1, 1, 5, 5), (20, 9, 30, 15))),
        (tp.Object(0, xyxy=(3, 4, 9, 8)), painted((3, 4, 9, 8))),
    ]
    overlapping = tp.Object(0, polygons=[square(1, 1, 10, 10), square(5, 5, 15, 15)])
    overhanging = tp.Object(0, polygons=[[(0, 0), (80, 0), (0, 20)]])
    round_trip(make("a.db", [{"objects": [*(thing for thing, _ in cases), overlapping, overhanging]}]), "yolo")
    (masks,) = next(iter(tp.batches("back.db", outputs="instance_masks", batch_size=1))).astype(bool)
    for mask, (_, expected) in zip(masks, cases, strict=False):
        assert np.array_equal(mask, expected)
    assert masks[3][painted((1, 1, 10, 10), (5, 5, 15, 15))].all()
    assert masks[4][8, 38]  # which moving its vertex into the image would cut off
    assert all(0 <= value <= 1 for row in rows_of("out/labels/0.txt") for value in row)


def test_labelme_keeps_every_kind_of_object():
    notes, back = round_trip(scenes("a.db"), "labelme")
    assert "columns of 3 records" in notes
    before, after = ([[thing[:4] + thing[5:-1] for thing in r] for r in objects(db)] for db in ("a.db", "back.db"))
    assert after == before
    assert back.records[0].objects[1].keypoints.tolist() == [[22, 4, 2]]
    shape = json.loads(Path("out/2.json").read_text())["shapes"][0]
    assert shape["points"] == [[6, 4], [15, 9]]  # its first and last pixels
    assert np.asarray(Image.open(io.BytesIO(base64.b64decode(shape["mask"])))).tolist() == [[1] * 10] * 6


def test_labelme_keeps_the_order_and_visibility_of_keypoints():
    poses = [[(0, 0, 0), (25, 5, 1)], [(22, 4, 2), (30, 4, 2)]]
    things = [tp.Object(0, polygons=[TRIANGLE, square(1, 1, 5, 5)], keypoints=pose) for pose in poses]
    _, back = round_trip(make("a.db", [{"objects": things}], classes=["cat"], keypoint_names=["a", "b"]), "labelme")
    assert back.db.keypoint_names == ["a", "b"]
    assert objects("back.db") == objects("a.db")
