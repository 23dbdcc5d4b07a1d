"""Objects, masks and targets in records: the stored form, and reading it back."""

import io
import json
import math
from pathlib import Path

import numpy as np
import picpac_reader
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image
from pycocotools import mask as coco_mask

import tfpicpac as tp
from tfpicpac import _core
from tfpicpac._labels.keypoints import describe_keypoints
from tfpicpac._labels.shapes import Runs

GOLDEN = Path(__file__).parents[1] / "golden" / "picpac" / "db"
IMAGE = np.zeros((20, 40, 3), np.uint8)


def parse(shapes, **top):
    return _core.labels.parse(json.dumps({**top, "shapes": shapes}), 200, 100)


def test_everything_written_reads_back(tmp_path):
    blob = np.zeros((20, 40), bool)
    blob[3:9, 5:30] = True
    rings = [[(1, 1), (9.25, 1), (5, 8)], [(20, 2), (30, 2), (25, 12.5)]]
    objects = [
        tp.Object(
            "dog", xyxy=(1.5, 2, 30.01, 19), id=2**40, area=7.5, difficult=True, keypoints=[[3, 4, 2], [9, 9, 0]]
        ),
        tp.Object(0, polygons=rings),
        tp.Object("cat", mask=blob, crowd=True),
    ]
    target = np.arange(40 * 80, dtype=np.uint16).reshape(40, 80, 1)
    with tp.Writer(tmp_path / "a.db", classes=["cat", "dog"], keypoint_names=["left_ear", "right_ear"]) as writer:
        writer.append(IMAGE, objects=objects, mask=blob * 300, target=target)
        writer.append(IMAGE, objects=[])
        writer.append(IMAGE)
    db = tp.Database(tmp_path / "a.db")
    dog, outlined, crowd = db[0].objects
    assert (dog.label, dog.xyxy, dog.id, dog.area) == (1, (1.5, 2, 30.01, 19), 2**40, 7.5)
    assert (dog.difficult, dog.crowd, crowd.difficult, crowd.crowd) == (True, False, False, True)
    assert dog.keypoints.tolist() == [[3, 4, 2], [0, 0, 0]] and outlined.keypoints is None
    assert outlined.xyxy == (1, 1, 30, 12.5) and np.array_equal(outlined.polygons, rings)
    assert crowd.xyxy == (5, 3, 30, 9) and np.array_equal(crowd.mask, blob)
    assert np.array_equal(db[0].mask, blob * 300) and np.array_equal(db[0].target, target)
    assert [record.label for record in db] == [1, 0, 0]
    assert (db[1].objects, db[2].objects, db[2].mask, db[2].target) == ([], None, None, None)
    assert tuple(vars(db._store.label_info()).values()) == (3, True, True, True, True, 2, 2, (1, 0), 301)

    _, annotation, mask, _ = picpac_reader.read(tmp_path / "a.db")[0].fields
    shapes = json.loads(annotation)["shapes"]
    assert [(shape["type"], shape["label"]) for shape in shapes] == [("rect", 2), ("polygons", 1), ("rect", 1)]
    assert shapes[2]["geometry"] == {"x": 0.125, "y": 0.15, "width": 0.625, "height": 0.3}
    assert np.array_equal(Image.open(io.BytesIO(mask)), blob * 300)

    unfinished = tmp_path / "unfinished.db"
    unfinished.write_bytes((tmp_path / "a.db").read_bytes()[:-8192])
    with pytest.warns(UserWarning, match="cut short"):
        assert tuple(vars(tp.Database(unfinished)._store.label_info()).values())[:-1] == (3, *[True] * 4, 2, 2, (1, 0))


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"objects": [(0, 0, 5, 5)]}, "object 0: expected tp.Object"),
        ({"objects": [tp.Object(0)]}, "it is nowhere"),
        ({"objects": [tp.Object(0, xyxy=(9, 0, 5, 5))]}, "left, top, right, bottom"),
        ({"objects": [tp.Object(0, xyxy=(0, 0, 5, math.nan))]}, "finite"),
        ({"objects": [tp.Object(-1, xyxy=(0, 0, 5, 5))]}, "class number"),
        ({"objects": [tp.Object("cat", xyxy=(0, 0, 5, 5))]}, "needs classes"),
        ({"objects": [tp.Object(0, polygons=[(0, 0), (5, 5), (0, 5)])]}, r"shape \[n, 2\]"),
        ({"objects": [tp.Object(0, keypoints=[[1, 1, 2]])]}, "needs keypoint_names"),
        ({"objects": [tp.Object(0, mask=np.ones((40, 20)))]}, r"must be \[20, 40\]"),
        ({"mask": IMAGE}, r"shape \[20, 40\]"),
        ({"mask": np.full((20, 40), -1)}, "from 0 to 65535"),
        ({"mask": np.full((20, 40), 0.5)}, "whole numbers"),
        ({"target": np.zeros((30, 60))}, "no whole multiple"),
    ],
)
def test_the_writer_refuses_bad_labels(tmp_path, labels, message):
    with tp.Writer(tmp_path / "a.db") as writer, pytest.raises(ValueError, match=message):
        writer.append(IMAGE, **labels)
    assert len(tp.Database(tmp_path / "a.db")) == 0


@given(arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=50)), st.integers(1, 70), st.integers(1, 70))
def test_run_lengths_are_those_of_pycocotools(mask, width, height):
    theirs = coco_mask.encode(np.asfortranarray(mask, np.uint8))
    runs = Runs.from_mask(mask)
    assert runs.text == theirs["counts"].decode()
    x, y, w, h = coco_mask.toBbox(theirs)
    assert runs.bounds() == ((x, y, x + w, y + h) if mask.any() else None)
    rows, columns = (
        (2 * np.arange(n) + 1) * side // (2 * n) for n, side in zip((height, width), mask.shape, strict=True)
    )
    assert np.array_equal(_core.labels.RunLengths(*runs).expand(width, height), mask[np.ix_(rows, columns)])


def test_picpac_shapes():
    square = {"x": 0.1, "y": 0.2, "width": 0.2, "height": 0.4}
    rect, ellipse, point, turned = parse(
        [
            {"geometry": square, "type": "rect", "id": "theirs", "box": None},
            {"type": "ellipse", "geometry": square, "label": [7, 8], "tag": 3},
            {"type": "polygon", "geometry": {"points": []}},
            {"type": "point", "geometry": {"x": 0.5, "y": 0.25}, "label": 0},
            {"type": "arect", "geometry": {"x": 50, "y": 40, "w": 20, "h": 10, "a": math.atan2(3, 4)}},
        ]
    )
    assert (rect["label"], rect["rings"], ellipse["label"], ellipse["tag"], point["label"]) == (0, [], 6, 3, -1)
    assert rect["box"] == ellipse["box"] == pytest.approx((20, 20, 60, 60))
    assert np.allclose(np.hypot(*(ellipse["rings"][0] - 40).T), 20)
    assert point["box"] == (95, 20, 105, 30) and point["keypoints"] == [(100, 25, 2)]
    assert np.allclose(turned["rings"][0], [(45, 30), (61, 42), (55, 50), (39, 38)])


def test_picpac_files():
    db = tp.Database(GOLDEN / "boxes.db")
    for record in db:
        shapes = json.loads(record.fields[1])["shapes"]
        assert [thing.label + 1 for thing in record.objects] == [shape.get("label", 1) for shape in shapes]
    assert db._store.label_info().max_objects == max(len(record.objects) for record in db) > 1
    assert [len(record.objects or ()) for record in tp.Database(GOLDEN / "shapes.db")] == [2, 2, 3, 0, 0, 0]
    masks = tp.Database(GOLDEN / "masks.db")
    assert np.array_equal(masks[0].mask, Image.open(io.BytesIO(masks[0].fields[1])))
    assert masks._store.label_info().has_masks and not masks._store.label_info().has_boxes
    assert _core.labels.find_fields([b"image", b"\r\n {}"], [0, 0]) == (1, None, None)


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ({"type": "blob"}, "type must be"),
        ({"geometry": {}}, "no type"),
        ({"type": "rect", "geometry": {"x": 0, "y": 0, "width": 1}}, "missing"),
        ({"type": "point", "geometry": {"x": 1e300, "y": 0}}, "over the limit"),
        ({"type": "point", "box": [0, 0, 1, 1, 1]}, "expected 4 numbers"),
        ({"type": "point", "rle": {"size": [2, 2], "counts": "5"}}, "do not add up"),
        ({"type": "point", "rle": {"size": [2, 2], "counts": "~"}}, "garbled"),
        ({"type": "point", "notes": json.loads("[" * 99 + "]" * 99)}, "nesting"),
    ],
)
def test_bad_annotations(shape, message):
    with pytest.raises(tp.DataError, match=message):
        parse([shape], tfpicpac=1)


@pytest.mark.parametrize(
    ("names", "flip"),
    [
        ("nose left_eye right_eye", [0, 2, 1]),
        ("RKnee Neck LKnee", [2, 1, 0]),
        ("lwrist rwrist lip", [1, 0, 2]),
        ("paw-front-L paw-front-R topleft topright", [1, 0, 3, 2]),
        ("left_eye tail", None),
        ("forepawL forepawR paw_FL paw_FR paw_RL paw_RR", [1, 0, 3, 2, 5, 4]),
        ("tl tr br bl 左眼 右眼", [1, 0, 3, 2, 5, 4]),
    ],
)
def test_left_and_right_are_paired_by_name(names, flip):
    assert describe_keypoints(names.split())["flip"] == flip
