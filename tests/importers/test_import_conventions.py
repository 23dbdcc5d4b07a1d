"""What the fields of COCO, VOC, YOLO and LabelMe mean to the tools that write and read them."""

import numpy as np
import pytest
from exports import BLANK, coco, labelme, picture, voc

import tfpicpac as tp

CAT = ("cat", 10, 5, 30, 15)
BOX, ROW = {"bbox": [10, 5, 20, 10]}, "0 0.5 0.5 0.5 0.5"
OUTLINE = {"segmentation": [[10, 5, 30, 5, 20, 15]]}
CORNERS = {"bbox": [10, 5, 30, 15]}


@pytest.mark.parametrize(
    "annotations",
    [
        [CORNERS | {"bbox_mode": 0}, BOX | {"bbox_mode": 1}, BOX],
        [CORNERS | {"bbox_mode": "<BoxMode.XYXY_ABS: 0>"}],
        [{"bbox": [20, 10, 10, 20, 90], "bbox_mode": 4}],
        [CORNERS | OUTLINE, CORNERS],
        [{"bbox": [20, 10, 20, 10]} | OUTLINE],
        [BOX | OUTLINE | {"bbox_mode": 0}],
        [CORNERS | {"area": 200}],
        [BOX | {"area": 50}, BOX | {"area": 200}],
    ],
    ids=["modes", "named mode", "turned", "corners", "centre", "untrue mode", "by area", "one odd area"],
)
def test_a_coco_bbox_is_read_as_its_mode_outline_or_area_shows(imported, annotations):
    result = imported({"a.json": coco(annotations), "a.png": BLANK}, strict=True)
    assert result.boxes == {"a.png": [CAT] * len(annotations)}


def test_coco_boxes_that_fit_their_images_only_as_corners_are_corners(imported):
    result = imported({"a.json": coco([{"bbox": [20, 10, 36, 18]}] * 6), "a.png": BLANK}, strict=True)
    assert result.boxes["a.png"][0] == ("cat", 20, 10, 36, 18)


def test_a_turned_detectron2_box_goes_anticlockwise(imported):
    files = {"a.json": coco([{"bbox": [20, 10, 10, 2, 30], "bbox_mode": 4}]), "a.png": BLANK}
    (ring,) = imported(files).records[0].objects[0].polygons
    assert ring[ring[:, 0].argmax(), 1] < 10


def test_coco_polygons_in_fractions_beside_boxes_in_pixels_are_refused(imported):
    with pytest.raises(tp.DataError, match="outline lies wholly outside its bbox"):
        imported({"a.json": coco([BOX | {"segmentation": [[0.25, 0.25, 0.75, 0.25, 0.5, 0.75]]}]), "a.png": BLANK})


def test_ignored_coco_annotations_are_crowds(imported):
    flags = [{"ignore": 0}, {"ignore": 1}, {"difficult": "1"}, {"attributes": {"difficult": True}}]
    things = imported({"a.json": coco([BOX | flag for flag in flags]), "a.png": BLANK}).records[0].objects
    assert [thing.crowd for thing in things] == [False, True, False, False]
    assert [thing.difficult for thing in things] == [False, False, True, True]


def test_a_split_that_lacks_a_category_keeps_the_places_of_its_keypoints(imported):
    cat, fish = {"id": 1, "name": "cat", "keypoints": ["nose"]}, {"id": 2, "name": "fish", "keypoints": ["fin"]}
    posed = [BOX | {"category_id": 2, "keypoints": [12, 6, 2]}]
    files = {"train/a.json": coco(posed, categories=[cat, fish]), "val/a.json": coco(posed, categories=[fish])}
    result = imported(files | {"train/a.png": BLANK, "val/a.png": BLANK}, split="val")
    assert result.db.keypoint_names == ["nose", "fin"]
    assert result.records[0].objects[0].keypoints.tolist() == [[0, 0, 0], [12, 6, 2]]


def without_annotations(document):
    return {key: value for key, value in document.items() if key != "annotations"}


@pytest.mark.parametrize("padding", [0, 70_000], ids=["small", "annotations beyond a peek"])
def test_a_coco_file_is_chosen_by_its_content(imported, padding):
    labelled = coco([BOX]) | {"licenses": "x" * padding}
    labelled["categories"][0]["supercategory"] = "x" * padding
    files = {"list.json": without_annotations(labelled), "panoptic_as_detection.json": labelled, "a.png": BLANK}
    assert imported(files).boxes == {"a.png": [CAT]}


def test_a_coco_file_of_images_alone_gives_no_labels(imported):
    result = imported({"a.json": without_annotations(coco([])), "a.png": BLANK})
    assert (result.records[0].objects, result.report.class_counts, result.db.category_ids) == (None, {"cat": 0}, [1])
    assert imported({"a.json": coco([]), "a.png": BLANK}).report.class_counts == {"cat": 0}


@pytest.mark.parametrize(
    ("others", "left"),
    [
        ([("cat", 11, 5.7, 30, 15)], 10),
        ([("cat", 11, 5.7, 30, 15)] * 6, 11),
        ([("cat", 0, 6, 30, 15)], 11),
        ([("cat", 0, 6, 30, 15)] + [("cat", 1, 6, 30, 15)] * 20, 10),
    ],
    ids=["a stray fraction", "many fractions", "the edge is 0", "the edge is 1, but for a stray"],
)
def test_a_stray_voc_box_does_not_move_the_others(imported, others, left):
    files = {"a.xml": voc(*[("cat", 11, 6, 30, 15)] * 20, *others), "a.png": BLANK}
    assert imported(files).boxes["a.png"][0][1] == left


def test_voc_objects_may_be_deleted_or_have_several_boxes(imported):
    second = "<bndbox><xmin>2</xmin><ymin>2</ymin><xmax>5</xmax><ymax>5</ymax></bndbox>"
    xml = voc(("cat", 11, 6, 30, 15, second), ("dog", 1, 1, 5, 5, "<deleted>1</deleted>"))
    assert imported({"a.xml": xml, "a.png": BLANK}, strict=True).boxes == {"a.png": [("cat", 1, 1, 5, 5), CAT]}


def test_a_keypoint_s_third_number_may_be_a_confidence(imported):
    yolo = {"a.txt": f"{ROW} .5 .25 .93 .25 .5 .2 0 0 .01", "data.yaml": "names: [cat]\nkpt_shape: [3, 3]"}
    for files in (yolo, {"a.json": coco([BOX | {"keypoints": [20, 5, 0.93, 10, 10, 0.2, 0, 0, 0.01]}])}):
        (thing,) = imported(files | {"a.png": BLANK}, strict=True).records[0].objects
        assert thing.keypoints.tolist() == [[20, 5, 2], [10, 10, 1], [0, 0, 0]]


@pytest.mark.parametrize("last", [1, 2])
def test_yolo_poses_are_told_from_polygons_by_all_the_rows(imported, last):
    files = {"a.txt": f"{ROW} .5 .25 1 0 0 0", "b.txt": f"{ROW} .5 .25 {last} 0 0 0", "a.png": BLANK, "b.png": BLANK}
    (thing,) = imported(files).records[0].objects
    assert (thing.xyxy, thing.keypoints.tolist()) == (CAT[1:], [[20, 5, 1], [0, 0, 0]])


def test_a_yolo_polygon_along_the_border_is_no_pose(imported):
    (thing,) = imported({"a.txt": "0 0 0 1 0 1 .5 1 1 0 1", "a.png": BLANK}).records[0].objects
    assert (len(thing.polygons[0]), thing.keypoints) == (5, None)


def test_one_yolo_file_labels_all_the_images_of_its_stem(imported):
    files = {"images/train/a.png": BLANK, "images/train/a.jpg": picture(format="JPEG"), "labels/train/a.txt": ROW}
    files |= {name.replace("train", "val"): "" if name.endswith(".txt") else data for name, data in files.items()}
    result = imported(files | {"classes.txt": "cat"}, split="train", strict=True)
    assert result.boxes == {"images/train/a.jpg": [CAT], "images/train/a.png": [CAT]}


def test_an_image_whose_yolo_file_is_in_doubt_is_no_background(imported):
    files = {"a.png": BLANK, "a.txt": ROW, "a.png.txt": ROW, "b.png": BLANK, "b.txt": ROW}
    files = {("images/" if name.endswith(".png") else "labels/") + name: data for name, data in files.items()}
    assert list(imported(files, allow_losses=True).boxes) == ["images/b.png"]


def test_yolo_s_count_of_classes_holds_without_names(imported):
    assert imported({"a.png": BLANK, "a.txt": ROW, "data.yaml": "train: .\nnc: 3"}).db.classes == ["0", "1", "2"]


def test_comments_and_quotes_shift_no_yolo_name(imported):
    files = {"obj.data": 'classes = "2"\nnames = "my.list"', "my.list": "# my classes\ncat\n#"}
    assert imported(files | {"a.png": BLANK, "a.txt": ROW}).db.classes == ["cat", "#"]


def test_a_missing_file_of_yolo_names_is_named(imported):
    files = {"a.png": BLANK, "a.txt": ROW, "obj.data": "classes = 1\nnames = gone.names"}
    with pytest.raises(tp.DataError, match=r"names is 'gone.names'.*--classes"):
        imported(files)
    assert imported(files, classes=["cat"]).boxes == {"a.png": [CAT]}


@pytest.mark.parametrize(
    ("config", "message"),
    [("nc: 3\nnames: ['cat, dog', fox]", "nc is 3, but names has 2"), ("names:\n  0:cat\n  1:dog", "neither a list")],
)
def test_yolo_names_with_a_slip_are_refused(imported, config, message):
    with pytest.raises(tp.DataError, match=message):
        imported({"a.png": BLANK, "a.txt": ROW, "data.yaml": config})


def test_a_later_part_of_a_labelme_group_stays_in_front(imported):
    def shape(label, group, x0, y0, x1, y1):
        return label, "polygon", [[x0, y0], [x1, y0], [x1, y1], [x0, y1]], {"group_id": group}

    # A body, a bag in front of it, the same person's arm in front of that, and the person's hat in front of all.
    shapes = [("person", 1, 0, 0, 15, 20), ("bag", None, 10, 4, 38, 16), ("person", 1, 20, 6, 26, 14)]
    shapes.append(("hat", 1, 30, 0, 34, 20))
    result = imported({"a.json": labelme(*(shape(*each) for each in shapes)), "a.png": BLANK}, strict=True)
    mask = np.squeeze(next(iter(tp.batches(result.db.path, outputs="segmentation_masks", batch_size=1))))
    names = [result.db.classes[mask[10, x] - 1] for x in (5, 12, 23, 28, 32)]
    assert names == ["person", "bag", "person", "bag", "hat"]
    assert result.boxes["a.png"][1] == ("bag", 10, 4, 38, 16)


def test_keypoints_whose_object_is_lost_do_not_become_objects(imported):
    shapes = [
        ("cat", "rectangle", [[None, 5], [30, 15]], {"group_id": 1}),
        ("nose", "point", [[9, 9]], {"group_id": 1}),
    ]
    files = {"a.json": labelme(*shapes, ("cat", "rectangle", [[10, 5], [30, 15]])), "a.png": BLANK}
    assert imported(files, allow_losses=True).boxes == {"a.png": [CAT]}


def test_a_labelme_line_has_no_notch_where_it_bends(imported):
    files = {"a.json": labelme(("crack", "linestrip", [[10, 6], [30, 6], [30, 16]])), "a.png": BLANK}
    mask = np.squeeze(next(iter(tp.batches(imported(files).db.path, outputs="segmentation_masks", batch_size=1))))
    assert mask[3, 32] == 1
