"""Importing boxes, outlines and keypoints, from each format as its tools write it."""

import base64
import json

import numpy as np
import pytest
from exports import BLANK, Imported, coco, labelme, picture, voc, write
from pycocotools import mask as coco_mask

import tfpicpac as tp

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")

CAT = ("cat", 10, 5, 30, 15)
BOX, ROW = {"bbox": [10, 5, 20, 10]}, "0 0.5 0.5 0.5 0.5"
XML = voc(("cat", 11, 6, 30, 15))
CSV = "filename,width,height,class,xmin,ymin,xmax,ymax\na.png,40,20,cat,10,5,30,15\n"
ROBOFLOW_CATEGORIES = [
    {"id": 0, "name": "cat", "supercategory": "none"},
    {"id": 1, "name": "cat", "supercategory": "cat"},
]


def in_splits(files, splits=("train", "valid")):
    return {name.replace("*", split): content for split in splits for name, content in files.items()}


# Every one holds one cat, in its training split if it has splits.
LAYOUTS = {
    "coco": in_splits({"annotations/instances_*.json": coco([BOX]), "*/a.png": BLANK}, ["train2017", "val2017"])
    | {"annotations/captions_train2017.json": coco([{"caption": "a cat"}])},
    "coco Roboflow": in_splits(
        {"*/_annotations.coco.json": coco([BOX], categories=ROBOFLOW_CATEGORIES), "*/a.png": BLANK}
    ),
    "coco CVAT": in_splits({"annotations/instances_*.json": coco([BOX]), "images/*/a.png": BLANK}, ["Train", "Test"]),
    "coco Label Studio": {
        "result.json": coco(
            [BOX | {"segmentation": []}], ["..\\..\\media\\upload\\4\\cb0618f6-a.png"], size=[None] * 2
        ),
        "images/cb0618f6-a.png": BLANK,
    },
    "coco Label Studio, own images": {
        "result.json": coco([BOX], ["/data/upload/1/cb0618f6-a%20b.png"]),
        "a b.png": BLANK,
    },
    "coco as text": {
        "a.json": json.dumps(coco([{"bbox": ["10", "5", "20.0", "10"], "image_id": "1"}], ["E\u0301.PNG"])).encode(
            "utf-16"
        ),
        "photos/é.png": BLANK,
    },
    "voc": {"VOC/JPEGImages/a.png": BLANK, "VOC/Annotations/a.xml": XML, "VOC/ImageSets/Main/train.txt": "a\r\n"}
    | {"VOC/JPEGImages/b.png": BLANK, "VOC/Annotations/b.xml": XML, "VOC/ImageSets/Main/cat_train.txt": "a 1\nb -1"},
    "voc labelImg, renamed": {"new.PNG": BLANK, "new.xml": "\ufeff" + voc(("cat", 11, 6, 30, 15), size=(0, 0))},
    "voc by stated name": {"images/a.png": BLANK, "Annotations/17.xml": XML},
    "voc Roboflow": in_splits({"*/a_png.rf.1f.png": BLANK, "*/a_png.rf.1f.xml": XML}),
    "voc CVAT": {
        "JPEGImages/clip/a.png": BLANK,
        "Annotations/clip/a.xml": voc(("cat", 10.0, 5.0, 30.0, 15.0, "<attributes/>")),
        "labelmap.txt": "# label:color_rgb:parts:actions\nbackground:0,0,0::\ncat:1,2,3::\n",
        "ImageSets/Main/default.txt": "clip/a\n",
    },
    "yolo Ultralytics": in_splits({"images/*/a.png": BLANK, "labels/*/a.txt": ROW}, ["train", "val"])
    | {"pets.yaml": "path: ../datasets/pets\ntrain: images/train\nval: images/val\ntest:\nnames:\n  0: cat"},
    "yolo Roboflow": in_splits({"*/images/a.png": BLANK, "*/labels/a.txt": ROW})
    | {"data.yaml": "train: ../train/images\nval: ../valid/images\nnames: ['cat']", "README.roboflow.txt": "text"},
    "yolo Roboflow's Darknet": in_splits({"*/a.png": BLANK, "*/a.txt": ROW, "*/_darknet.labels": "cat"}),
    "yolo CVAT": in_splits({"obj_*_data/a.png": BLANK, "obj_*_data/a.txt": ROW, "*.txt": "data/obj_*_data/a.png"})
    | {"train.txt": "data/obj_train_data/a.png\n", "valid.txt": "data/obj_valid_data/a.png\n", "obj.names": "cat\n"}
    | {"obj.data": "classes = 1\ntrain = data/train.txt\nvalid = data/valid.txt\nnames = data/obj.names"},
    "yolo Label Studio": {
        "images/a.png": BLANK,
        "labels/a.txt": ROW,
        "classes.txt": "cat\n",
        "notes.json": {"categories": []},
    },
    "yolo labelImg, German": {"a.png": BLANK, "a.TXT": "0.0 0,5 0,5 0,5 0,5\r\n\r\n", "classes.txt": "\ufeffcat\r\n"},
    "yolo with a track": {"a.png": BLANK, "a.txt": ROW + " 17", "classes.txt": "cat"},
    "labelme": {
        "labels/a.json": labelme(("cat", "rectangle", [[30, 15], [10, 5]]), imagePath="..\\img\\a.png"),
        "img/a.png": BLANK,
    },
    "labelme embedded": {
        "a.json": labelme(("cat", "rectangle", [[10, 5], [30, 15]]), imageData=base64.b64encode(BLANK).decode())
    },
    "boxes Roboflow": in_splits({"*/_annotations.csv": CSV, "*/a.png": BLANK}),
    "boxes RetinaNet": {"a.csv": "images/a.png,10,5,30,15,cat\n", "images/a.png": BLANK},
    "boxes Excel": {
        "a.csv": "My boxes;;\r\n\r\nFile Name;Label;X Min;Y Min;X Max;Y Max\r\nx\\A.PNG;cat;10,0;5;30;15\r\n;;;",
        "x/a.png": BLANK,
    },
    "boxes makesense": {
        "a.csv": "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\n"
        "cat,10,5,20,10,a.png,40,20",
        "a.png": BLANK,
    },
    "boxes as fractions": {"a.csv": "ImageID,LabelName,XMin,XMax,YMin,YMax\na,cat,0.25,0.75,0.25,0.75", "a.png": BLANK},
    "boxes by centre": {"a.tsv": "image\tclass\tcx\tcy\tw\th\na.png\tcat\t20\t10\t20\t10", "a.png": BLANK},
    "boxes in one cell": {"a.csv": 'image,class,xywh\na.png,cat,"[10, 5, 20, 10]"', "a.png": BLANK},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_tool_s_layout_gives_the_same_box(imported, layout):
    files = LAYOUTS[layout]
    split = "train" if any("train" in name.lower() for name in files) else None
    result = imported(files, split=split, strict=True)
    assert (result.report.format, result.db.classes) == (layout.split()[0], ["cat"])
    assert list(result.boxes.values()) == [[CAT]]
    assert not any(word in result.records[0].filename.lower() for word in ("val", "test"))


@pytest.mark.parametrize(
    ("layout", "source"),
    [
        ("coco", "annotations/instances_val2017.json"),
        ("coco CVAT", "annotations/instances_Test.json"),
        ("voc by stated name", "Annotations"),
        ("yolo Roboflow", "valid"),
        ("yolo Roboflow", "valid/labels"),
        ("yolo Ultralytics", "labels/val"),
        ("boxes Roboflow", "valid/_annotations.csv"),
        ("labelme", "labels/a.json"),
    ],
)
def test_a_part_of_an_export_can_be_the_source(imported, layout, source):
    result = imported(LAYOUTS[layout], source, strict=True)
    assert list(result.boxes.values()) == [[CAT]] and "train" not in result.records[0].filename.lower()


@pytest.mark.parametrize("layout", ["coco", "voc Roboflow", "yolo Roboflow", "yolo CVAT", "boxes Roboflow"])
def test_splits_are_never_mixed_unasked(imported, layout):
    with pytest.raises(ValueError, match=r"holds the splits 'train.*--split"):
        imported(LAYOUTS[layout])
    with pytest.raises(ValueError, match="has no split 'test'"):
        imported(LAYOUTS[layout], split="test")
    assert "val" in imported(LAYOUTS[layout], split="validation").records[0].filename


def test_lists_of_quoted_paths_are_splits(imported):
    files = {"images/a.png": BLANK, "images/b.png": BLANK, "labels/a.txt": ROW, "labels/b.txt": ROW}
    files |= {"train.txt": '"images/a.png"\n', "val.txt": '"images/b.png"\n', "classes.txt": "cat"}
    assert list(imported(files, split="val").boxes) == ["images/b.png"]


def test_a_configuration_may_lie_apart_from_its_data(imported):
    files = {f"sets/pets/{name}": content for name, content in LAYOUTS["yolo Roboflow"].items()}
    files["configs/pets.yaml"] = "path: ../sets/pets\ntrain: train/images\nval: [valid/images]\nnames: [no]"
    assert list(imported(files, "configs/pets.yaml", split="val").boxes.values()) == [[("no", *CAT[1:])]]


def test_root_names_the_images_folder(imported):
    files = {"labels/val.json": coco([BOX]), "far/train/a.png": BLANK}
    with pytest.raises(tp.DataError, match="--root"):
        imported(files, "labels/val.json")
    assert imported(files, "labels/val.json", root="far/train").boxes == {"a.png": [CAT]}


def test_a_missing_image_is_not_replaced_by_its_namesake(imported):
    images = {"images/one/1.png": BLANK, "images/two/1.png": BLANK, "images/two/2.png": BLANK}
    labels = {"labels/one/1.txt": ROW, "labels/one/2.txt": ROW, "labels/three/1.txt": ROW, "labels/two/1.txt": ""}
    result = imported(images | labels | {"labels/four/2.txt": ROW}, allow_losses=True)
    assert {name: len(boxes) for name, boxes in result.boxes.items()} == dict(zip(images, [1, 0, 0], strict=True))
    assert [name for name, _ in result.report.skipped] == [
        "labels/four/2.txt",
        "labels/one/2.txt",
        "labels/three/1.txt",
    ]
    assert result.problems == ["images/two/2.png: it has no label file; took it to have no objects"]
    result = imported(
        images | {"a.json": coco([], ["x/one/1.png", "x/one/2.png", "1.png", "two/2.png", "gone/2.png"])},
        allow_losses=True,
    )
    assert list(result.boxes) == ["images/one/1.png", "images/two/2.png"] and "could be any of" in result.skipped[1]
    assert result.skipped[2] == "a.json image 5 (gone/2.png): its image is missing"


def test_classes_agree_between_splits_and_can_be_ordered(imported):
    files = {"train/a.xml": voc(("ant", 1, 1, 5, 5)), "val/a.xml": XML} | in_splits(
        {"*/a.png": BLANK}, ["train", "val"]
    )
    result = imported(files, split="val")
    assert (result.db.classes, result.records[0].objects[0].label, result.records[0].label) == (["ant", "cat"], 1, 1)
    assert (result.report.class_counts, result.report.object_counts) == ({"ant": 0, "cat": 1},) * 2
    for layout in ("coco CVAT", "voc Roboflow", "yolo Roboflow", "boxes Roboflow"):
        result = imported(LAYOUTS[layout], split="train", classes=["dog", "cat"])
        assert [thing.label for thing in result.records[0].objects] == [1]
        with pytest.raises(ValueError, match="did you mean 'cats'"):
            imported(LAYOUTS[layout], split="train", classes=["dog", "cats"])


def test_class_ids_keep_their_values(imported):
    for files in ({"a.txt": "2" + ROW[1:]}, {"a.csv": CSV.replace("cat", "2.0")}):
        assert imported(files | {"a.png": BLANK}).db.classes == ["0", "1", "2"]
        assert imported(files | {"a.png": BLANK}, classes=["a", "b", "cat"]).boxes == {"a.png": [CAT]}


def test_coco_keeps_its_ids(imported):
    categories = [{"id": 90, "name": "dog"}, {"id": 7, "name": "cat"}]
    document = coco([BOX | {"id": 2**40, "image_id": 77, "category_id": 90, "area": 12.5}], categories=categories)
    document["images"][0]["id"] = 77
    result = imported({"a.json": document, "a.png": BLANK, "unnamed.png": BLANK}, long_side=20)
    (record,), (thing,) = result.records, result.records[0].objects
    assert (result.db.classes, result.db.category_ids, record.columns) == (["cat", "dog"], [7, 90], {"image_id": 77})
    assert (thing.label, thing.id, thing.area, thing.xyxy) == (1, 2**40, 12.5, (5, 2.5, 15, 7.5))
    assert record.original_size == (20, 40) and result.report.passed_over[0].name == "unnamed.png"


@pytest.mark.parametrize("crowd", [0, 1])
def test_polygons_and_both_kinds_of_run_lengths_load(imported, crowd):
    ring = [4, 2, 30, 3, 22, 18, 15, 9]
    compressed = coco_mask.frPyObjects([ring], 20, 40)[0]
    mask = coco_mask.decode(compressed).astype(bool)
    counts = np.diff(np.flatnonzero(np.diff(mask.ravel("F"), prepend=False)), prepend=0, append=800).tolist()
    outlines = [[ring], ring, *({"size": [20, 40], "counts": c} for c in (counts, compressed["counts"].decode()))]
    document = coco([{"segmentation": outline, "iscrowd": crowd} for outline in outlines])
    objects = imported({"a.json": document, "a.png": BLANK}, strict=True).records[0].objects
    assert [thing.polygons[0].ravel().tolist() for thing in objects[:2]] == [ring, ring]
    assert all(np.array_equal(thing.mask, mask) for thing in objects[2:])
    x, y, width, height = coco_mask.toBbox(compressed)
    assert [thing.xyxy for thing in objects] == [(4, 2, 30, 18)] * 2 + [(x, y, x + width, y + height)] * 2
    assert [thing.crowd for thing in objects] == [crowd] * 4


def test_cvat_s_turned_boxes_and_painted_masks(imported):
    painted = {"segmentation": {"size": [20, 40], "counts": [0, 800]}, "iscrowd": 1, "attributes": {"occluded": False}}
    document = coco([{"bbox": [15, 9, 10, 2], "attributes": {"rotation": 30}}, painted])
    result = imported({"a.json": document, "a.png": BLANK})
    turned, mask = result.records[0].objects
    np.testing.assert_allclose(turned.polygons[0][2], (20 + 5 * 0.866 - 0.5, 10 + 2.5 + 0.866), atol=0.01)  # clockwise
    assert mask.mask.all()
    assert not mask.crowd
    rotation = "<attributes><attribute><name>rotation</name><value>30</value></attribute></attributes>"
    (same,) = imported({"a.xml": voc(("cat", 15, 9, 25, 11, rotation)), "a.png": BLANK}).records[0].objects
    assert same.xyxy == turned.xyxy


def test_categories_share_one_list_of_keypoints(imported):
    categories = [
        {"id": 1, "name": "cat", "keypoints": ["left_ear", "right_ear"], "skeleton": [[1, 2]]},
        {"id": 2, "name": "fish", "keypoints": ["fin", "left_ear"], "skeleton": [[1, 2]]},
    ]
    annotations = [BOX | {"keypoints": [1, 2, 2, 50, 4, 1]}, {"category_id": 2, "keypoints": [5, 6, 1, 7, 8, 2]}]
    result = imported({"a.json": coco(annotations, categories=categories), "a.png": BLANK})
    cat, fish = result.records[0].objects
    assert (result.db.keypoint_names, result.db.skeleton) == (["left_ear", "right_ear", "fin"], [(0, 1), (2, 0)])
    assert cat.keypoints.tolist() == [[1, 2, 2], [0, 0, 0], [0, 0, 0]] and "keypoints [1] lie" in result.problems[0]
    assert fish.keypoints.tolist() == [[7, 8, 2], [0, 0, 0], [5, 6, 1]] and fish.xyxy == (5, 6, 7, 8)


def test_voc_flags_parts_and_polygons(imported):
    part = "<part><name>head</name><bndbox><xmin>1</xmin><ymin>1</ymin><xmax>2</xmax><ymax>2</ymax></bndbox></part>"
    polygon = "<polygon><x1>10</x1><y1>5</y1><x2>30</x2><y2>5</y2><x3>20</x3><y3>15</y3></polygon>"
    xml = voc(("cat", 11, 6, 30, 15, part, "<difficult>1</difficult>"), (*CAT, polygon), ("cat", 7, 7, 7, 7))
    result = imported({"a.xml": xml, "a.png": BLANK}, strict=True)
    assert result.boxes == {"a.png": [CAT, CAT, ("cat", 6, 6, 7, 7)]}
    first, second, _ = result.records[0].objects
    assert first.difficult and not second.difficult and second.polygons[0].tolist() == [[10, 5], [30, 5], [20, 15]]


def test_yolo_polygons_and_poses(imported):
    (thing,) = imported({"a.txt": "0 .25 .25 .75 .25 .5 .75", "a.png": BLANK}).records[0].objects
    assert thing.xyxy == CAT[1:] and thing.polygons[0].tolist() == [[10, 5], [30, 5], [20, 15]]
    for config, points in [
        ("kpt_shape: [2, 3]\nflip_idx: [1, 0]", ".5 .25 2 .1 .1 0"),
        ("kpt_shape: [2, 2]", ".5 .25 0 0"),
        ("", ".5 .25 2.0 0 0 0"),  # as many numbers as a polygon of five vertices
    ]:
        result = imported({"a.txt": f"{ROW} {points}", "a.png": BLANK, "data.yaml": f"names: [cat]\n{config}"})
        (thing,) = result.records[0].objects
        assert thing.xyxy == CAT[1:] and thing.keypoints.tolist() == [[20, 5, 2], [0, 0, 0]]
        assert result.db._store.label_info().keypoint_flip == ((1, 0) if "flip" in config else None)


def test_yolo_refuses_names_that_cannot_be_the_labels(imported):
    with pytest.raises(tp.DataError, match=r"classes.txt names 1 class \('cat'\).* up to 3.* a.txt line 2"):
        imported({"a.txt": f"{ROW}\n3{ROW[1:]}", "a.png": BLANK, "classes.txt": "cat"})
    files = in_splits({"*/a.png": BLANK, "*/a.txt": ROW}) | {"train/classes.txt": "a\nb", "valid/classes.txt": "b\na"}
    with pytest.raises(tp.DataError, match="name the ids differently"):
        imported(files, split="train")


def test_every_labelme_shape(imported):
    patch = np.eye(4, dtype=np.uint8)
    document = labelme(
        ("circle", "circle", [[10, 10], [13, 14]]),
        ("line", "line", [[10, 10], [30, 10]]),
        ("strip", "linestrip", [[10, 6], [30, 6], [30, 16]]),
        ("point", "point", [[2, 3]]),
        ("mask", "mask", [[4.7, 2.2], [7.7, 5.2]], {"mask": base64.b64encode(picture(patch)).decode()}),
        ("turned", "oriented_rectangle", [[2, 0], [4, 2], [2, 4], [0, 2]]),
        ("old", None, [[1, 1], [9, 1], [5, 8]]),
    )
    result = imported({"a.json": document, "a.png": BLANK}, strict=True)
    assert [box[1:] for box in result.boxes["a.png"]] == [
        *[(5, 5, 15, 15), (10, 5, 30, 15), (10, 1, 35, 16), (-3, -2, 7, 8), (5, 2, 9, 6), (0, 0, 4, 4), (1, 1, 9, 8)]
    ]
    assert np.array_equal(result.records[0].objects[4].mask, np.pad(patch, [(2, 14), (5, 31)]))


def test_labelme_groups_holes_and_flags(imported):
    document = labelme(
        ("cat", "rectangle", [[0, 0], [4, 4]], {"group_id": 0}),
        ("dog", "rectangle", [[20, 2], [38, 18]]),
        ("cat", "polygon", [[10, 1], [15, 1], [12, 9]], {"group_id": 0}),
        ("nose", "point", [[3, 2]], {"group_id": 0}),
        ("_background_", "rectangle", [[26, 8], [32, 12]]),
        ("__ignore__", "rectangle", [[0, 15], [5, 20]]),
        flags={"night": True},
    )
    result = imported({"a.json": document, "a.png": BLANK, "labels.txt": "__ignore__\n_background_\ndog\ncat"})
    cat, dog, ignored = result.records[0].objects
    assert (result.db.classes, result.db.keypoint_names) == (["dog", "cat", "__ignore__"], ["nose"])
    assert (cat.label, cat.xyxy, len(cat.polygons), cat.keypoints.tolist()) == (1, (0, 0, 15, 9), 2, [[3, 2, 2]])
    assert dog.mask[4, 22] and not dog.mask[10, 29] and ignored.crowd and result.records[0].columns == {"night": True}


def test_a_table_of_boxes_keeps_columns_and_empty_images(tmp_path):
    write(tmp_path, dict.fromkeys(["a.png", "b.png", "c.png"], BLANK))
    nan = float("nan")
    table = {"image": ["a.png", "b.png", "./a.png", "c.png"], "label": ["cat", None, "cat", "ant"]}
    table |= {"x1": np.array([10, nan, 1, 1]), "y1": [5, nan, 1, 1], "x2": [30, nan, 2, 2], "y2": [15, nan, 2, 2]}
    table |= {"farm": [3, 4, 3, 5], "pose": list("abcd"), "iscrowd": [0, nan, 1, 0], "split": ["val"] * 3 + ["train"]}
    result = Imported(table, tmp_path / "a.db", root=tmp_path, split="val", strict=True)
    assert result.boxes == {"a.png": [CAT, ("cat", 1, 1, 2, 2)], "b.png": []} and result.db.classes == ["ant", "cat"]
    assert [record.columns["farm"] for record in result.records] == [3, 4] and "'pose'" in str(result.report)
    assert [thing.crowd for thing in result.records[0].objects] == [False, True]


@pytest.mark.parametrize("cells", ['"1,000.5",5,"1,200",15', "1.000,5;5;1.200;15", "1\xa0000,5;5;1\xa0200;15"])
def test_thousands_marks_are_read_where_a_cell_shows_them_to_be_that(imported, cells):
    gap = ";" if ";" in cells else ","
    text = gap.join(["file", "class", "xmin", "ymin", "xmax", "ymax\na.png", "cat", cells])
    assert imported({"a.csv": text, "a.png": picture((20, 1300))}).boxes == {"a.png": [("cat", 1000.5, 5, 1200, 15)]}


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_mirroring_exif_turn_swaps_left_and_right(imported, orientation):
    """Seen upright, a face must still have its eyes on the same sides of its nose."""
    face = {"id": 1, "name": "face", "keypoints": ["left_eye", "right_eye", "nose"]}
    labels = coco([{"bbox": [2, 2, 16, 16], "keypoints": [15, 5, 2, 5, 5, 2, 10, 12, 2]}], categories=[face])
    export = {"a.png": picture(orientation=orientation), "l.json": labels}
    left, right, nose = imported(export, orientation="stored").records[0].objects[0].keypoints[:, :2]
    assert np.linalg.det([left - nose, right - nose]) == pytest.approx(-70, abs=0.01)


def box_rows(columns, cells, count):
    return {"a.png": BLANK, "a.csv": f"file,class,{columns}\n" + f"a.png,cat,{cells}\n" * count}


@pytest.mark.parametrize(
    ("columns", "cells"), [("x,y,w,h", "24,12,24,12"), ("x,y,w,h", ".6,.6,.6,.6"), ("xywh", "24 12 24 12")]
)
def test_boxes_that_fit_only_as_centres_are_read_so(imported, columns, cells):
    assert imported(box_rows(columns, cells, 6), strict=True).boxes["a.png"][0] == ("cat", 12, 6, 36, 18)


@pytest.mark.parametrize(("cells", "count"), [("0,0,.5,.5", 1), ("0,0,20,10", 6), ("10,5,20,10", 6)])
def test_x_and_y_are_otherwise_corners(imported, cells, count):
    (_, x0, y0, x1, y1), *_ = imported(box_rows("x,y,w,h", cells, count), strict=True).boxes["a.png"]
    assert (x0, y0) == ((10, 5) if cells.startswith("10") else (0, 0))
    assert (x1 - x0, y1 - y0) == (20, 10)


@pytest.mark.parametrize(
    ("columns", "corner", "centre", "cells"),
    [("x,y,w,h", "xmin,ymin,w,h", "cx,cy,w,h", ".5,.5,.5,.5"), ("xywh", "ltwh", "center_xywh", ".5 .5 .5 .5")],
)
def test_fractions_that_fit_both_ways_need_names_that_say_which(imported, columns, corner, centre, cells):
    with pytest.raises(tp.DataError, match=f"corner or its centre.*{corner[:4]}.*{centre[:2]}"):
        imported(box_rows(columns, cells, 6))
    assert imported(box_rows(corner, cells, 1)).boxes == {"a.png": [("cat", 20, 10, 40, 20)]}
    assert imported(box_rows(centre, cells, 1)).boxes == {"a.png": [CAT]}


def test_one_box_that_overhangs_does_not_move_the_others(imported):
    with pytest.raises(tp.DataError, match="corner or its centre"):
        imported(box_rows("x,y,w,h", "24,12,24,12", 1))
