"""The JSON and CSV of the VGG Image Annotator, and how an attribute is found to be the class."""

import json
import math

import pytest
from exports import BLANK
from projects import as_csv, region, via, via3, via_csv

import tfpicpac as tp

BOX = (10, 5, 30, 15)
IMAGES = {"a.png": BLANK, "b.png": BLANK}
PETS = via({"a.png": [region(pet="dog"), region(pet="cat")], "b.png": []}, {"a.png": {"place": "farm"}})
FORMS = {
    "version 1": {"via.json": {key: own | {"regions": dict(enumerate(own["regions"]))} for key, own in PETS.items()}},
    "version 2": {"via.json": PETS},
    "project": {"via.json": {"_via_settings": {}, "_via_img_metadata": PETS, "_via_attributes": {}}},
    "list": {"via.json": list(PETS.values())},
    "csv": {"via.csv": via_csv(PETS)},
    "csv with semicolons": {"via.csv": via_csv(PETS, ";")},
    "csv with undefined": {"via.csv": via_csv(PETS).replace('""dog""', '""dog"",""age"":undefined')},
    "both": {"via.json": PETS, "via.csv": via_csv(PETS)},
    "shared work": {"via.json": PETS, "other.json": via({"a.png": [], "b.png": []})},
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_one_record_for_each_image(imported, form):
    found = imported(FORMS[form] | IMAGES)
    assert found.boxes == {"a.png": [("dog", *BOX), ("cat", *BOX)], "b.png": []}
    assert [record.columns for record in found.records] == [{"place": "farm"}, {"place": ""}]


@pytest.mark.parametrize(
    ("shape", "xy", "box"),
    [
        ({"name": "rect", "x": 30, "y": 5, "width": -20, "height": 10}, [2, 10, 5, 20, 10], BOX),
        ({"name": "point", "cx": 9, "cy": 8}, [1, 9, 8], (4, 3, 14, 13)),
        ({"name": "circle", "cx": 9, "cy": 8, "r": 3}, [3, 9, 8, 3], (6, 5, 12, 11)),
        ({"name": "circle", "cx": 9, "cy": 8, "r": 5}, [9, 12, 12, 4, 8, 9, 3], (4, 3, 14, 13)),
        (
            {"name": "ellipse", "cx": 9, "cy": 8, "rx": 6, "ry": 2, "theta": math.pi / 2},
            [4, 9, 8, 2, 6],
            (7, 2, 11, 14),
        ),
        (
            {"name": "polygon", "all_points_x": [1, 9, 5], "all_points_y": [2, 2, 8]},
            [7, 1, 2, 9, 2, 5, 8],
            (1, 2, 9, 8),
        ),
        ({"name": "polyline", "all_points_x": [10, 30], "all_points_y": [10, 10]}, [6, 10, 10, 30, 10], BOX),
        (None, [8, 10, 9, 20, 5, 30, 9, 20, 15], BOX),
    ],
)
def test_each_shape_lies_where_it_was_drawn(imported, shape, xy, box):
    for document in (via({"a.png": [region(shape, pet="dog")]}), via3(xy)):
        assert imported({"via.json": document, "a.png": BLANK}).boxes == {"a.png": [("dog", *box)]}


def test_an_ellipse_turns_clockwise(imported):
    shape = {"name": "ellipse", "cx": 20, "cy": 10, "rx": 5, "ry": 1, "theta": math.atan2(3, 4)}
    (found,) = imported({"via.json": via({"a.png": [region(shape)]}), "a.png": BLANK}).records[0].objects
    assert found.polygons[0][0].tolist() == pytest.approx([24, 13])


def test_the_csv_of_version_3_is_read(imported):
    comments = f"# Exported using VGG Image Annotator\n# ATTRIBUTE = {json.dumps(via3()['attribute'])}\n"
    comments += "# CSV_HEADER = metadata_id,file_list,flags,temporal_coordinates,spatial_coordinates,metadata\n"
    rows = as_csv([["1_x", '["a.png"]', 0, "[]", "[2,10,5,20,10]", '{"1":"1"}']])
    found = imported({"via.csv": comments + rows, "a.png": BLANK})
    assert (found.db.classes, found.boxes) == (["dog", "cat"], {"a.png": [("cat", *BOX)]})


def test_version_3_may_have_been_saved_with_decimal_points_and_in_another_order(imported):
    document = via3([2.0, 10, 5, 20, 10], file_type=2.0)
    document["attribute"]["1"]["options"] = {"10": "bird", "2": "cat", "0": "dog"}
    assert imported({"via.json": document, "a.png": BLANK}).db.classes == ["dog", "cat", "bird"]


def test_video_is_refused_by_name(imported):
    with pytest.raises(tp.DataError, match="VIA project of video"):
        imported({"via.json": via3([2, 1, 1, 5, 5], file_type=4), "a.png": BLANK})


@pytest.mark.parametrize(
    ("first", "second", "classes"),
    [
        ({}, {}, ["object", "object"]),
        ({"pet": {"dog": True, "cat": False}}, {"pet": {"cat": True}}, ["dog", "cat"]),
        ({"pet": "dog ", "note": ""}, {"pet": 7}, ["dog", "7"]),
        ({"pet": "dog", "name": "dog"}, {"pet": "cat", "name": {"cat": True}}, ["dog", "cat"]),
        ({"pet": "dog"}, {"tree": "oak"}, ["dog", "oak"]),
        ({"dog": "1"}, {"cat": "yes"}, ["dog", "cat"]),
        ({"hidden": "no", "Label": "dog"}, {"hidden": "yes", "Label": "cat"}, ["dog", "cat"]),
    ],
)
def test_the_class_is_found_where_the_attributes_leave_no_doubt(imported, first, second, classes):
    found = imported({"via.json": via({"a.png": [region(**first), region(**second)]}), "a.png": BLANK})
    assert [name for name, *_ in found.boxes["a.png"]] == classes


def test_a_doubtful_class_is_asked_for(imported):
    files = {"via.json": via({"a.png": [region(name="Rex", type="dog")]}), "a.png": BLANK}
    with pytest.raises(ValueError, match=r"attributes 'name', 'type'; .* label_column='name'"):
        imported(files)
    assert imported(files, label_column="type").db.classes == ["dog"]
    with pytest.raises(ValueError, match=r"label_column is 'kind', but the attributes .* are 'name', 'type'"):
        imported(files, label_column="kind")


def test_a_region_without_one_class_is_lost(imported):
    regions = [region(pet="dog")] * 3 + [region(), region(pet={"dog": True, "cat": True})]
    found = imported({"via.json": via({"a.png": regions}), "a.png": BLANK})
    assert len(found.boxes["a.png"]) == 3
    assert "a.png region 4: it has no 'pet'" in found.problems[0]
    assert "a.png region 5: it has the classes 'dog', 'cat'" in found.problems[1]


def test_file_attributes_give_the_class(imported):
    attributes = {"a.png": {"pet": "dog"}, "b.png": {"pet": "cat"}}
    found = imported({"via.json": via({"a.png": [], "b.png": []}, attributes)} | IMAGES)
    assert [found.db.classes[record.label] for record in found.records] == ["dog", "cat"]
    found = imported({"via.json": via({"a.png": [region()], "b.png": []}, attributes)} | IMAGES, label_column="pet")
    assert found.boxes == {"a.png": [("dog", *BOX)], "b.png": []}


def test_a_project_names_and_orders_its_options(imported):
    declared = {"region": {"pet": {"type": "dropdown", "options": {"1": "dog", "cat": "It purrs", "bird": ""}}}}
    project = {"_via_img_metadata": via({"a.png": [region(pet="1")]}), "_via_attributes": declared}
    found = imported({"via.json": project, "a.png": BLANK})
    assert (found.db.classes, found.boxes["a.png"]) == (["dog", "cat", "bird"], [("dog", *BOX)])


def splits(train, val):
    files = {"train/via.json": via({"a.png": train}), "val/via.json": via({"a.png": val})}
    return files | {"train/a.png": BLANK, "val/a.png": BLANK}


@pytest.mark.parametrize(("source", "split"), [("", "val"), ("val", None), ("val/via.json", None)])
def test_splits_number_their_classes_alike(imported, source, split):
    found = imported(splits([region(pet="cat")], [region(pet="dog")]), source, split=split)
    assert found.db.classes == ["cat", "dog"]
    assert [[thing.label for thing in record.objects] for record in found.records] == [[1]]


def test_a_split_without_attributes_has_the_only_class(imported):
    assert imported(splits([region(pet="cat")], [region()]), "val").boxes == {"a.png": [("cat", *BOX)]}
    with pytest.raises(tp.DataError, match="it has no 'pet'"):
        imported(splits([region(pet="cat"), region(pet="dog")], [region()]), "val")


def test_files_that_disagree_are_refused(imported):
    files = {"old.json": via({"a.png": [region(pet="cat")]}), "new.json": PETS} | IMAGES
    with pytest.raises(ValueError, match="differently; give one of them as the source"):
        imported(files)
    assert len(imported(files, "new.json").boxes["a.png"]) == 2
