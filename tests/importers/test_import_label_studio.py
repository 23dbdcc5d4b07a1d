"""Label Studio's JSON, JSON-MIN and CSV."""

import json

import numpy as np
import pytest
from exports import BLANK
from projects import RECTANGLE, SIZE, as_csv, choices, minimal_row, rectangle, result, task

import tfpicpac as tp

BOX = (10, 5, 30, 15)
IMAGES = {"images/a.png": BLANK, "images/b.png": BLANK}


def objects_of(imported, *results, **options):
    return imported({"tasks.json": [task("a.png", list(results))], "a.png": BLANK}, **options).records[0].objects


def brush(runs, count=4 * 800):
    """Each run is a list of values, or a (value, length)."""
    bits = f"{count:032b}" + "00111" + "0010" + "0011" + "0111" + "1111"
    for run in runs:
        if isinstance(run, list):
            bits += f"001{len(run) - 1:04b}" + "".join(f"{value:08b}" for value in run)
        else:
            bits += f"111{run[1] - 1:016b}{run[0]:08b}"
    rle = [int(bits[start : start + 8].ljust(8, "0"), 2) for start in range(0, len(bits), 8)]
    return result("brushlabels", {"format": "rle", "rle": rle, "brushlabels": ["cat"]})


LABELLED = RECTANGLE | SIZE | {"labels": ["cat"]}
ROW = minimal_row("a.png", bbox=[RECTANGLE | SIZE] * 2, label=[LABELLED] * 2, transcription=["Tom", "Kitty"])
PARTS = [
    ("rectangle", {}, "bbox"),
    ("labels", {"labels": ["cat"]}, "label"),
    ("choices", {"choices": ["fat"]}, "build"),
]
FORMS = {
    "full": [task("a.png", [rectangle(), rectangle()])],
    "one task": task("a.png", [rectangle(), rectangle()]),
    "from storage": {"result": [rectangle(), rectangle()], "task": task("a.png")},
    "in parts": [task("a.png", [result(kind, RECTANGLE | own, id, name) for id in "xy" for kind, own, name in PARTS])],
    "without sizes": [task("a.png", [rectangle() | {"original_width": None}] * 2)],
    "cancelled": [task("a.png", {"result": [], "was_cancelled": True}, [rectangle(), rectangle()])],
    "annotators agree": [task("a.png", [rectangle(), rectangle()], [rectangle(), rectangle()])],
    "ground truth": [task("a.png", [rectangle("dog")], {"result": [rectangle()] * 2, "ground_truth": True})],
    "minimal": [ROW],
    "minimal, sorted": json.dumps([ROW], sort_keys=True),
    "csv": as_csv([ROW, [json.dumps(cell) if isinstance(cell, list) else cell for cell in ROW.values()]]),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_objects(imported, form):
    found = imported({"tasks.csv" if form == "csv" else "tasks.json": FORMS[form], "a.png": BLANK})
    assert found.boxes == {"a.png": [("cat", *BOX), ("cat", *BOX)]}
    assert (found.db.classes, found.records[0].columns) == (["cat"], {})


@pytest.mark.parametrize(
    ("kind", "value", "box"),
    [
        ("polygonlabels", {"points": [[10, 10], [50, 10], [25, 50]]}, (4, 2, 20, 10)),
        ("ellipselabels", {"x": 50, "y": 50, "radiusX": 20, "radiusY": 15}, (12, 7, 28, 13)),
        ("ellipselabels", {"x": 50, "y": 50, "radiusX": 20, "radiusY": 15, "rotation": 90}, (17, 2, 23, 18)),
        ("keypointlabels", {"x": 25, "y": 50, "width": 0.3}, (5, 5, 15, 15)),
    ],
)
def test_each_shape_lies_where_it_was_drawn(imported, kind, value, box):
    (found,) = objects_of(imported, result(kind, value | {kind: ["cat"]}))
    assert found.xyxy == pytest.approx(box)


def test_a_box_turns_clockwise_about_its_first_corner_in_pixels(imported):
    (found,) = objects_of(imported, rectangle(x=37.5, y=0, rotation=36.869898))  # a 3-4-5 triangle's
    assert found.polygons[0] == pytest.approx(np.array([(15, 0), (31, 12), (25, 20), (9, 8)]), abs=1e-3)


def test_a_brush_mask_is_where_opacity_is_over_half(imported):
    runs = [(0, 4 * 41), [255, 255, 255, 20, 0, 0, 0, 200, 9, 9], (255, 2 + 4 * 2 + 3), (0, 1 + 4 * 753)]
    (found,) = objects_of(imported, brush(runs))
    assert np.argwhere(found.mask).tolist() == [[1, 2], [1, 3], [1, 4], [1, 5]]


@pytest.mark.parametrize(
    ("mask", "reason"),
    [
        (brush([(255, 65536)], 2**32 - 4), "has 1,073,741,823 pixels, not 40x20"),
        (brush([(255, 65536)], 4 * 30000**2) | {"original_width": 30000, "original_height": 30000}, "over max_pixels"),
        (brush([(255, 8)]), "ends early"),
    ],
)
def test_a_mask_that_cannot_be_is_refused(imported, mask, reason):
    with pytest.raises(tp.DataError, match=reason):
        objects_of(imported, mask)


def test_points_are_the_keypoints_of_their_parent(imported):
    def point(name, x, parent):
        return result("keypointlabels", {"x": x, "y": 50, "keypointlabels": [name]}, None, "points", parentID=parent)

    results = [
        point("nose", 50, "p"),
        rectangle(id="p"),
        rectangle(id="q"),
        point("tail", 60, "q"),
        {"type": "relation"},
    ]
    first, second = objects_of(imported, *results)
    assert first.keypoints.tolist() == [[20, 10, 2], [0, 0, 0]]
    assert second.keypoints.tolist() == [[0, 0, 0], [24, 10, 2]]


@pytest.mark.parametrize(
    "document",
    [
        [task("a.png", [choices("ripe")]), task("b.png", [choices("raw")])],
        [{"label": "old"} | minimal_row("a.png", choice="ripe"), {"label": "old"} | minimal_row("b.png", choice="raw")],
    ],
)
def test_choices_are_the_images_classes(imported, document):
    found = imported({"tasks.json": document} | IMAGES)
    assert [found.db.classes[record.label] for record in found.records] == ["ripe", "raw"]


def test_of_several_choices_the_class_is_asked_for(imported):
    files = {
        "tasks.json": [task("a.png", [choices("ripe", control="state"), choices("fig", control="fruit")])]
    } | IMAGES
    with pytest.raises(ValueError, match="label_column='fruit'"):
        imported(files)
    found = imported(files, label_column="fruit")
    assert (found.db.classes, found.records[0].columns) == (["fig"], {"state": "ripe"})


def test_the_configuration_orders_the_classes(imported):
    view = '<View><Labels name="label"><Label value="dog"/><Label value="Cat" alias="cat"/></Labels></View>'
    assert imported({"tasks.json": FORMS["full"], "config.xml": view} | IMAGES).db.classes == ["dog", "cat"]


def test_annotators_who_differ_are_refused(imported):
    with pytest.raises(tp.DataError, match=r'annotations differ; .* "ground_truth": true'):
        imported({"tasks.json": [task("a.png", [rectangle("cat")], [rectangle("dog")])]} | IMAGES)


def test_a_task_that_nobody_annotated_is_left_out(imported):
    predicted = task("b.png", predictions=[{"result": [rectangle()]}])
    found = imported({"tasks.json": [task("a.png", [rectangle()]), predicted]} | IMAGES)
    assert list(found.boxes) == ["images/a.png"]
    assert ("images/b.png", "it has only predictions; accept them first") in found.report.passed_over
    with pytest.raises(tp.DataError, match="only predictions"):
        imported({"tasks.json": [predicted]} | IMAGES)


def test_of_several_images_the_labelled_one_is_asked_for(imported):
    files = {"tasks.json": [task("", [rectangle()], data={"before": "a.png", "after": "b.png"})]} | IMAGES
    with pytest.raises(tp.DataError, match="image_column"):
        imported(files)
    assert list(imported(files, image_column="after").boxes) == ["images/b.png"]


def test_the_images_folders_give_the_splits(imported):
    tasks = [
        task("", [rectangle(name)], data={"image": f"{split}/a.png"}) for name, split in [("b", "train"), ("a", "val")]
    ]
    files = {"tasks.json": tasks, "train/a.png": BLANK, "val/a.png": BLANK}
    with pytest.raises(ValueError, match="choose one with split"):
        imported(files)
    found = imported(files, split="train")
    assert (found.db.classes, found.boxes) == (["a", "b"], {"train/a.png": [("b", *BOX)]})


@pytest.mark.parametrize("results", [[result("videorectangle", {"sequence": []})], [choices("ripe")]])
def test_video_is_refused_by_name(imported, results):
    with pytest.raises(tp.DataError, match=r"Label Studio's \w+ (of|for) video"):
        imported({"tasks.json": [task("", results, data={"video": "a.mp4"})]} | IMAGES)


def test_a_cell_that_a_spreadsheet_cut_is_refused(imported):
    with pytest.raises(tp.DataError, match="line 2: label is not valid JSON"):
        imported({"tasks.csv": FORMS["csv"].replace('""cat""]}]', "")} | IMAGES)
