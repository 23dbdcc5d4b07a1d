"""The next steps that import suggests for CVAT, VIA and Label Studio, and for the other tools' label files."""

import csv
import io
import json

import pytest
from advice import AB, ALONE, BOX, CAT, ROW, Case, Step, edit, follow, inside
from exports import BLANK, coco, voc

A = {"a.png": BLANK}
RECTANGLE = {"name": "rect", "x": 1, "y": 1, "width": 5, "height": 5}


def cvat(*labels, more=""):
    """Each label is on an entry of its own for a.png."""
    box = '<image name="a.png" width="40" height="20"><box label="{}" xtl="1" ytl="1" xbr="5" ybr="5"/></image>'
    return f"<annotations><version>1.1</version>{''.join(map(box.format, labels))}{more}</annotations>"


def via(*attributes):
    regions = [{"shape_attributes": RECTANGLE, "region_attributes": own} for own in attributes]
    return {"a.png1": {"filename": "a.png", "regions": regions, "file_attributes": {}}}


def via3(type=2):
    files = {"file": {"1": {"fname": "a.png", "type": type}}, "view": {"1": {"fid_list": ["1"]}}}
    return files | {"attribute": {}, "metadata": {"m": {"vid": "1", "z": [], "xy": [2, 1, 1, 5, 5], "av": {}}}}


def as_csv(*rows):
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue()


def via_csv(shape):
    return as_csv(["filename", "region_shape_attributes", "region_attributes"], ["a.png", shape, '{"class":"cat"}'])


def region(label="cat", on="image", **more):
    value = {"x": 10, "y": 10, "width": 50, "height": 50, "rectanglelabels": [label]} | more
    size = {"original_width": 40, "original_height": 20}
    return {"from_name": "label", "to_name": on, "type": "rectanglelabels", "value": value} | size


def task(*annotations, data=None, **more):
    """An annotation is a dict, or a list of its regions."""
    listed = [entry if isinstance(entry, dict) else {"result": entry} for entry in annotations]
    return {"data": data or {"image": "a.png"}, "annotations": listed} | more


TASKS, STUDIO = {"l.json": [task([region()])]}, ("labelstudio", 1)
CUT_CELL = json.dumps([region()["value"] | {"original_width": 40, "original_height": 20}])[:-9]
TWO_IMAGES = {"left": "a.png", "right": "b.png"}
NOT_READ = {"images/a.png": BLANK, "labelTxt/a.txt": "2 2 12 2 12 9 2 9 ship 0"}
TABLE = "path,label\na.png,cat\nb.png,dog"

CASES = {
    "CVAT's video": edit(
        "l.xml", cvat(more='<track id="0"/>'), "export the task as 'CVAT for images'", cvat("cat"), ("cvat", 1), A
    ),
    "an image listed twice": edit("l.xml", cvat("cat", "dog"), "delete all but one", cvat("cat"), ("cvat", 1), A),
    "two files that differ": Case(
        inside("images", A) | {"annotations/one.xml": cvat("cat"), "annotations/two.xml": cvat("dog")},
        [Step(r"^(?P<source>\S+) and .* give one of them as the source", ("cvat", 1))],
    ),
    "a project's images elsewhere": Case(
        inside("photos", A) | {"deep/set/l.xml": cvat("cat")},
        [Step("name their folder with root", ("cvat", 1), root="photos")],
        {"source": "deep/set"},
    ),
    "VIA's several attributes": Case(
        A | {"l.json": via({"kind": "cat", "pose": "sits"})}, [Step(r"label_column='\w+'", ("via", 1))]
    ),
    "VIA's attributes that are not kept": Case(
        A | {"l.json": via({"class": "cat", "pose": "sits"})},
        [Step(r"attributes '(?P<label_column>\w+)' are not kept; label_column", ("via", 1))],
    ),
    "VIA's attribute misspelt": Case(
        A | {"l.json": via({"kind": "cat"})},
        [Step(r"attributes in .* are '(?P<label_column>\w+)'", ("via", 1))],
        {"label_column": "kin"},
    ),
    "VIA without labels": edit("l.json", via(), "export it again once", via({"class": "cat"}), ("via", 1), A),
    "VIA's damaged cell": edit(
        "l.csv", via_csv('{"na'), "export it again", via_csv(json.dumps(RECTANGLE)), ("via", 1), A
    ),
    "VIA's video": edit("l.json", via3(type=4), "label the frames as images", via3(), ("via", 1), A),
    "VIA 3's damaged CSV": Case(
        A | {"l.csv": "# Exported using VGG\n# CSV_HEADER = spatial_coordinates,metadata\nm,cut"},
        [Step("give the project's JSON instead", ("via", 1), {"l.json": via3()}, source="l.json")],
    ),
    "annotations that differ": Case(
        A | {"l.json": [task([region()], [region("dog")])]},
        [
            Step("delete all but one", STUDIO, TASKS),
            Step(
                '"ground_truth": true',
                STUDIO,
                {"l.json": [task([region()], {"result": [region("dog")], "ground_truth": True})]},
            ),
        ],
    ),
    "only predictions": edit(
        "l.json", [task(predictions=[{"result": [region()]}])], "accept them first", TASKS["l.json"], STUDIO, A
    ),
    "Label Studio's video": edit(
        "l.json", [task([region(sequence=[])])], "label the frames as images", TASKS["l.json"], STUDIO, A
    ),
    "regions on two images": edit(
        "l.json",
        [task([region(on="left"), region(on="right")], data=TWO_IMAGES)],
        "give each image a task of its own",
        [task([region(on=key)], data={key: name}) for key, name in TWO_IMAGES.items()],
        ("labelstudio", 2),
    ),
    "a task of two images": Case(
        AB | {"l.json": [task([region()], data=TWO_IMAGES)]},
        [Step(r"the images '(?P<image_column>\w+)'.* with image_column", STUDIO)],
    ),
    "a task whose image has no suffix": Case(
        A | {"l.json": [task([region()], data={"scan": "a", "note": "b"})]},
        [Step(r"data \('(?P<image_column>\w+)'.* with image_column", STUDIO)],
    ),
    "a cell that a spreadsheet cut": Case(
        A | {"l.csv": as_csv(["annotation_id", "image", "label"], [1, "a.png", CUT_CELL])},
        [Step("Export JSON, and give that as the source", STUDIO, TASKS, source="l.json")],
    ),
    "JSON that is cut short": edit(
        "l.json", json.dumps(coco([BOX]))[:-1], "export it again", coco([BOX]), ("coco", 1), A
    ),
    "an empty label file": edit("l.json", "", "export the labels again", coco([BOX]), ("coco", 1), A),
    "COCO's captions": Case(
        A | {"captions.json": coco([]) | {"annotations": [{"id": 1, "image_id": 1, "caption": "A cat."}]}},
        [Step("give a file of instances", ("coco", 1), {"instances.json": coco([BOX])}, source="instances.json")],
    ),
    "a repeated category": edit(
        "l.json",
        coco([BOX], categories=["cat", {"id": 1, "name": "dog"}]),
        "two categories .* renumber them",
        coco([BOX], categories=["cat", "dog"]),
        ("coco", 1),
        A,
    ),
    "a damaged training file": Case(
        A | {"train.json": json.dumps(coco([BOX], categories=["dog"]))[:-1], "val.json": coco([BOX])},
        [Step("unless classes is given", ("coco", 1), classes=["cat"])],
        {"source": "val.json"},
    ),
    "an image of another size": Case(
        A | {"a.xml": voc(CAT, size=(30, 30))},
        [Step("correct the stated size", ("voc", 1), {"a.xml": voc(CAT)})],
    ),
    "boxes in fractions": edit("a.xml", voc(("cat", 0.1, 0.1, 0.5, 0.5)), "scale them", voc(CAT), ("voc", 1), A),
    "a label file that two images could have": Case(
        inside("x", A) | inside("y", A) | {"b.png": BLANK, "labels/a.xml": voc(CAT), "labels/b.xml": voc(CAT)},
        [Step("move or rename the other files|their folder with root", ("voc", 2), {"y/a.png": None})],
    ),
    "an unknown encoding": Case(
        A | {"a.xml": '<?xml version="1.0" encoding="ANSI"?>' + voc(CAT)},
        [Step(r"text_encoding .* such as '(?P<text_encoding>[\w-]+)'", ("voc", 1))],
    ),
    "two labels of one image": Case(
        A | {"l.json": coco([BOX], images=["x/a.png", "y/a.png"])},
        [Step("remove the others", ("coco", 1), {"l.json": coco([BOX], images=["x/a.png"])})],
    ),
    "YOLO's nc": edit(
        "data.yaml", "nc: 2\nnames: [cat]", "correct one", "nc: 1\nnames: [cat]", ("yolo", 1), A | {"a.txt": ROW}
    ),
    "YOLO's names": edit("data.yaml", "names: cat", "correct it", "names: [cat]", ("yolo", 1), A | {"a.txt": ROW}),
    "a blank line among names": Case(
        A | {"a.txt": "2" + ROW[1:], "classes.txt": "cat\n\ndog\nbird"},
        [
            Step("delete it", ("yolo", 1), {"classes.txt": "cat\ndog\nbird"}),
            Step("write a name on it", ("yolo", 1), {"classes.txt": "cat\nfox\ndog\nbird"}),
        ],
    ),
    "a format that is not read": Case(
        NOT_READ, [Step("convert the labels to COCO, and give", ("coco", 1), {"l.json": coco([BOX])}, source="l.json")]
    ),
    "a format that is not read, beside one that is": Case(
        NOT_READ | {"l.json": coco([BOX])}, [Step(f"DOTA's text, which is not read.*{ALONE}", ("coco", 1))]
    ),
    "sidecars in no known format": Case(
        A | {"a.pts": "1 2"},
        [
            Step(
                "replace it with labels in one of .*voc",
                ("voc", 1),
                {"a.xml": voc(CAT), "a.pts": None},
            )
        ],
    ),
    "a spreadsheet": Case(AB | {"labels.xlsx": b"PK\0"}, [Step("as a CSV", ("table", 2), {"labels.csv": TABLE})]),
    "an HDF5 file": Case(
        {"set.h5": b"\0"}, [Step("as JPEG, PNG or TIFF files, and .* CSV", ("table", 2), AB | {"labels.csv": TABLE})]
    ),
    "DICOM files": Case({"a.dcm": b"\0", "b.dcm": b"\0"}, [Step("save the images as", ("folders", 2), AB)]),
    "a volume": Case({"a.nii": b"\0"}, [Step("save its slices as", ("folders", 2), AB)]),
    "a slide": Case({"a.svs": b"\0"}, [Step("save its tiles as", ("folders", 2), AB)]),
    "a video": Case({"a.mp4": b"\0"}, [Step("save its frames as", ("folders", 2), AB)]),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_step_that_a_message_suggests_works(tmp_path, case):
    follow(case, tmp_path)
