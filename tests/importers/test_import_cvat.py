"""CVAT's XML for images."""

import numpy as np
import pytest
from exports import BLANK
from projects import cvat, cvat_box, cvat_label

import tfpicpac as tp


def objects_of(imported, shapes, labels="", **options):
    return (
        imported({"annotations.xml": cvat({"a.png": shapes}, labels), "images/a.png": BLANK}, **options)
        .records[0]
        .objects
    )


def mask_of(patch, left, top, more=""):
    counts, value = [0], False
    for pixel in patch.ravel():
        if pixel != value:
            counts, value = [*counts, 0], pixel
        counts[-1] += 1
    window = f'left="{left}" top="{top}" width="{patch.shape[1]}" height="{patch.shape[0]}"'
    return f'<mask label="cat" rle="{str(counts)[1:-1]}" {window} {more}/>'


CUBOID = "xtl1=2 ytl1=6 xbl1=2 ybl1=16 xtr1=12 ytr1=6 xbr1=12 ybr1=16"
CUBOID += " xtl2=6 ytl2=2 xbl2=6 ybl2=12 xtr2=16 ytr2=2 xbr2=16 ybr2=12"


@pytest.mark.parametrize(
    ("shape", "box"),
    [
        (cvat_box(), (10, 5, 30, 15)),
        (cvat_box(more='rotation="90"'), (15, 0, 25, 20)),
        ('<polygon label="cat" points="1,2;9.5,2;5,8"/>', (1, 2, 9.5, 8)),
        ('<ellipse label="cat" cx="20" cy="10" rx="8" ry="3"/>', (12, 7, 28, 13)),
        ('<ellipse label="cat" cx="20" cy="10" rx="8" ry="3" rotation="90"/>', (17, 2, 23, 18)),
        ('<polyline label="cat" points="10,10;30,10"/>', (10, 5, 30, 15)),
        ('<points label="cat" points="10,10"/>', (5, 5, 15, 15)),
        ('<points label="cat" points="10,10;30,10"/>', (5, 5, 35, 15)),
        ('<cuboid label="cat" ' + CUBOID.replace("=", '="').replace(" ", '" ') + '"/>', (2, 2, 16, 16)),
    ],
)
def test_each_shape_lies_where_it_was_drawn(imported, shape, box):
    (found,) = objects_of(imported, shape)
    assert found.xyxy == pytest.approx(box, abs=1e-3)


def test_a_box_turns_clockwise_about_its_centre(imported):
    (found,) = objects_of(imported, cvat_box(more='rotation="36.869898"'))  # a 3-4-5 triangle's
    assert found.polygons[0] == pytest.approx(np.array([(15, 0), (31, 12), (25, 20), (9, 8)]), abs=1e-3)


def test_masks_have_their_pixels_wherever_their_window_lies(imported):
    random, shapes, expected = np.random.default_rng(0), "", []
    for left, top, height, width in [(0, 0, 20, 40), (3, 4, 5, 7), (-2, -3, 9, 9), (35, 16, 8, 8), (9, 0, 20, 1)]:
        for share in (0.3, 0.9, 1):
            patch, canvas = random.random((height, width)) < share, np.zeros((60, 80), bool)
            canvas[20 + top :, 20 + left :][:height, :width] = patch
            shapes += mask_of(patch, left, top)
            expected.append(canvas[20:40, 20:60])
    np.testing.assert_array_equal([found.mask for found in objects_of(imported, shapes)], expected)


@pytest.mark.parametrize(
    ("size", "window", "reason"),
    [
        ((40, 20), 'rle="0, 10000000000" width="100000" height="100000"', "over max_pixels"),
        ((100000, 100000), 'rle="0, 4" width="2" height="2"', "over max_pixels"),
        ((40, 20), 'rle="0, 9000000" width="9000000" height="1"', "over the limit of 4,194,304 runs"),
        ((40, 20), 'rle="1, 2" width="2" height="2"', "do not fill its 2x2 pixels"),
        ((40, 20), 'rle="5, -1" width="2" height="2"', "whole numbers"),
    ],
)
def test_a_mask_that_cannot_be_is_refused(imported, size, window, reason):
    document = cvat({"a.png": f'<mask label="cat" left="0" top="0" {window}/>'})
    document = document.replace('width="40" height="20"', 'width="{}" height="{}"'.format(*size))
    with pytest.raises(tp.DataError, match=reason):
        imported({"annotations.xml": document, "a.png": BLANK})


def test_a_group_is_one_object_for_each_label(imported):
    triangles = '<polygon label="dog" points="1,1;5,1;1,5" group_id="1"/>'
    triangles += '<polygon label="dog" points="9,9;9,1;8,1" group_id="1"/>'
    masks = "".join(mask_of(np.ones((4, 4), bool), left, 2, 'group_id="1"') for left in (2, 4, 8))
    dog, cat, *boxes = objects_of(imported, triangles + masks + cvat_box("bird", 'group_id="1"') * 2)
    assert (len(dog.polygons), dog.xyxy) == (2, (1, 1, 9, 9))
    assert (cat.mask.sum(), cat.xyxy) == (40, (2, 2, 12, 6))
    assert len(boxes) == 2


def test_the_top_shape_comes_last(imported):
    objects = objects_of(imported, cvat_box("a", 'z_order="1"') + cvat_box("b", 'z_order="-1"') + cvat_box("c"))
    assert [found.label for found in objects] == [1, 2, 0]


def test_a_skeleton_gives_keypoints_in_the_declared_order(imported):
    svg = '&lt;line data-node-from="2" data-node-to="1"&gt;&lt;circle data-node-id="1" data-label-name="left_eye"&gt;'
    svg += '&lt;circle data-node-id="2" data-label-name="nose"&gt;'
    labels = cvat_label("face", "skeleton", f"<svg>{svg}</svg>")
    labels += "".join(cvat_label(name, "points", "<parent>face</parent>") for name in ("left_eye", "right_eye", "nose"))
    skeleton = (
        '<skeleton label="face"><points label="nose" points="9,8" occluded="1" outside="0"/>'
        '<points label="right_eye" points="30,1" outside="1"/><points label="left_eye" points="4,2"/></skeleton>'
    )
    found = imported({"annotations.xml": cvat({"a.png": skeleton}, labels), "a.png": BLANK})
    assert found.boxes == {"a.png": [("face", 4, 2, 9, 8)]}
    assert found.records[0].objects[0].keypoints.tolist() == [[4, 2, 2], [0, 0, 0], [9, 8, 1]]
    assert (found.db.classes, found.db.keypoint_names) == (["face"], ["left_eye", "right_eye", "nose"])
    assert found.db.skeleton == [(2, 0)]


def test_tags_beside_shapes_are_a_column_and_no_classes(imported):
    labels = cvat_label("night", "tag") + cvat_label("dog") + cvat_label("day") + cvat_label("cat", "rectangle")
    document = cvat({"a.png": cvat_box() + '<tag label="day"/>', "b.png": ""}, labels)
    files = {"annotations.xml": document, "a.png": BLANK, "b.png": BLANK}
    found = imported(files)
    assert found.db.classes == ["dog", "cat"]
    assert [record.columns for record in found.records] == [{"tag": "day"}, {"tag": ""}]
    found = imported(files, label_column="tag", allow_losses=True)
    assert [(found.db.classes[record.label], record.objects) for record in found.records] == [("day", None)]


def test_tags_alone_are_classes_or_else_flags(imported):
    tags = {"a.png": '<tag label="day"/>', "b.png": '<tag label="night"/>'}
    images, labels = {"a.png": BLANK, "b.png": BLANK}, cvat_label("night", "tag") + cvat_label("day", "tag")
    found = imported({"annotations.xml": cvat(tags, labels)} | images)
    assert (found.db.classes, [record.label for record in found.records]) == (["night", "day"], [1, 0])
    found = imported({"annotations.xml": cvat(tags | {"b.png": "".join(tags.values())}, labels)} | images)
    assert [record.columns for record in found.records] == [{"day": True, "night": False}, {"day": True, "night": True}]
    assert found.db.classes is None


def test_an_attribute_is_the_class_only_if_asked(imported):
    box = cvat_box(inside='<attribute name="colour">black</attribute>')
    files = {"annotations.xml": cvat({"a.png": box}), "a.png": BLANK}
    assert imported(files).db.classes == ["cat"]
    assert imported(files, label_column="colour").db.classes == ["black"]


def test_a_projects_subsets_are_its_splits(imported):
    document = cvat({("Train", "a.png"): cvat_box("dog"), ("Validation", "a.png"): cvat_box("cat")})
    files = {"annotations.xml": document, "images/Train/a.png": BLANK, "images/Validation/a.png": BLANK}
    with pytest.raises(ValueError, match="choose one with split='train'"):
        imported(files)
    found = imported(files, split="train")
    assert found.boxes == {"images/Train/a.png": [("dog", 10, 5, 30, 15)]}
    assert found.db.classes == ["cat", "dog"]
    assert list(imported(files, split="val").boxes) == ["images/Validation/a.png"]
    assert len(imported(files, split="all").records) == 2


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ('<annotations><track id="0" label="cat"/></annotations>', "CVAT's XML for video"),
        (cvat({"a.png": ""}), "gives them no labels"),
    ],
)
def test_a_file_without_labels_for_images_is_refused(imported, document, message):
    with pytest.raises(tp.DataError, match=message):
        imported({"annotations.xml": document, "a.png": BLANK})
