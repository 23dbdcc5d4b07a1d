"""The next steps that import suggests for tables, in files and in memory."""

import numpy as np
import pandas as pd
import pytest
from advice import AB, Case, Step, edit, follow, inside
from exports import BLANK, MASK, picture

import tfpicpac as tp

ONE, TWO, BOXES = ("table", 1), ("table", 2), ("boxes", 1)
GOOD = "path,label\na.png,cat\nb.png,dog"
PATHS = {"path": list(AB)}
X, Y = np.zeros((2, 8, 8, 3), np.uint8), np.arange(2)
MASKS = np.zeros((2, 8, 8), np.uint8)
RED = picture(np.full((20, 40, 3), (200, 0, 9), np.uint8))
OBJECTS = '{{"file_name": "a.png", "objects": {}}}'.format
ONE_OBJECT = OBJECTS('{"bbox": [[10, 2, 10, 7]], "categories": [0]}')
A_BOX = {"path": ["a.png"], "bounding_boxes": [[[1, 1, 5, 5]]]}


def table(before, words, after, gives=TWO, name="t.csv", **options):
    return edit(name, before, words, after, gives, source=name, **options)


def source(before, words, after, gives=TWO, files=AB):
    return Case(files, [Step(words, gives, source=after)], {"source": before})


def boxes(columns, **options):
    return tp.Table(columns, **{"box_format": "xyxy"} | options)


CASES = {
    "an odd number": table("path,label\na.png,1\nb.png,2\nc.png,2+", "write numbers", "path,label\na.png,1\nb.png,2.5"),
    "a repeated image": Case(
        AB | {"t.csv": "path,label,day\na.png,cat,1\na.png,cat,2\nb.png,dog,1"},
        [
            Step("keep one row for each", TWO, {"t.csv": "path,label,day\na.png,cat,1\nb.png,dog,1"}),
            Step("remove that column", TWO, {"t.csv": "path,label\na.png,cat\na.png,cat\nb.png,dog"}),
            Step("EncodedPixels", ("runs", 1), {"t.csv": "path,label,EncodedPixels\na.png,cat,1 5\na.png,dog,21 5"}),
        ],
        {"source": "t.csv"},
    ),
    "one of two columns of labels": Case(
        AB | {"t.csv": "path,label,class\na.png,cat,x\nb.png,dog,y"},
        [Step("label_column .* chooses one", TWO, label_column="class")],
    ),
    "a damaged training table": edit(
        "train.csv", GOOD.encode() + b"\xe9", "mend that file", GOOD, TWO, AB | {"val.csv": GOOD}, source="val.csv"
    ),
    "tables with other columns": edit(
        "dog/metadata.csv",
        "file_name,kind\na.png,y",
        "give all the same",
        "file_name,label\na.png,y",
        TWO,
        {"cat/a.png": BLANK, "dog/a.png": BLANK, "cat/metadata.csv": "file_name,label\na.png,x"},
    ),
    "no table in the folder": Case(
        inside("x/y", AB) | {"t.dat": "x/y/a.png 0\nx/y/b.png 1"},
        [Step("give one as the source", TWO, source="t.dat")],
        {"format": "table"},
    ),
    "a list of other images": edit(
        "train.txt",
        "dog/a.png",
        "correct its paths",
        "cat/a.png",
        ("folders", 1),
        inside("cat", AB) | {"dog/c.png": BLANK, "test.txt": "cat/b.png"},
        split="train",
    ),
    "no boxes": Case(
        AB | {"t.csv": "file,label,a,b,c,d\na.png,cat,1,1,5,5"},
        [
            Step("xmin, ymin, xmax, ymax", BOXES, {"t.csv": "file,label,xmin,ymin,xmax,ymax\na.png,cat,1,1,5,5"}),
            Step("x, y, w, h", BOXES, {"t.csv": "file,label,x,y,w,h\na.png,cat,1,1,5,5"}),
            Step("xywh", BOXES, {"t.csv": "file,label,xywh\na.png,cat,1 1 5 5"}),
        ],
        {"source": "t.csv", "format": "boxes"},
    ),
    "corners in four columns": table(
        "file,label,x,y,w,h\na.png,cat,.3,.3,.2,.2",
        "xmin, ymin for the corner",
        "file,label,xmin,ymin,w,h\na.png,cat,.3,.3,.2,.2",
        BOXES,
    ),
    "corners or centres in one column": Case(
        AB | {"t.csv": "file,label,xywh\na.png,cat,.3 .3 .2 .2"},
        [Step(name, BOXES, {"t.csv": f"file,label,{name}\na.png,cat,.3 .3 .2 .2"}) for name in ("ltwh", "center_xywh")],
    ),
    "no runs": table(
        "id,a\na.png,1 5", "name it EncodedPixels", "id,EncodedPixels\na.png,1 5", ("runs", 1), format="runs"
    ),
    "a line of boxes without its image": table(
        "a.png 1,1,5,5,0\n1,1,5,5,0", "write lines such as", "a.png 10,2,11,9,0", BOXES, "_annotations.txt"
    ),
    "too few names": edit(
        "_classes.txt", "cat", "add it", "cat\ndog", BOXES, {"a.png": BLANK, "_annotations.txt": "a.png 1,1,5,5,1"}
    ),
    "uneven objects": table(
        OBJECTS('{"bbox": [[1, 2, 3, 4]], "categories": [0, 1]}'), "make them equal", ONE_OBJECT, BOXES, "t.jsonl"
    ),
    "objects in another form": table(f"{ONE_OBJECT}\n{OBJECTS(3)}", "must be such as", ONE_OBJECT, BOXES, "t.jsonl"),
    "a comma in JSON": table('{"path": "a.png",}', "remove the comma", '{"path": "a.png"}', ONE, "t.jsonl"),
    "an array that is cut short": table('[{"path": "a.png"}', "export it again", '[{"path": "a.png"}]', ONE, "t.jsonl"),
    "a key for each line": table(
        "\n".join(f'{{"path": "a.png", "{n}": 1}}' for n in range(1001)),
        "the same keys",
        '{"path": "a.png"}',
        ONE,
        "t.jsonl",
    ),
    "no JSON": table("a.png", "one object a line", '{"path": "a.png"}', ONE, "t.jsonl"),
    "no JSON object": table('"a.png"', 'such as {"file_name"', '{"file_name": "a.png"}', ONE, "t.jsonl"),
    "names and numbers": source(PATHS | {"label": ["cat", 1]}, "use one kind", PATHS | {"label": ["cat", "1"]}),
    "vectors as labels": source(
        PATHS | {"label": [{"v": 1}, {"v": 2}]}, "another name", PATHS | {"v": [[0.5, 1], [2, 3]]}
    ),
    "ragged vectors": source(PATHS | {"v": [[1], [2, 3]]}, "pad its values", PATHS | {"v": [[1, 0], [2, 3]]}),
    "huge numbers": source(
        PATHS | {"v": np.uint64([2**63 + 5, 1])}, "convert them to strings", PATHS | {"v": [str(2**63 + 5), "1"]}
    ),
    "columns of one name": source(
        pd.DataFrame([["a.png", 1, 2]], columns=["path", "v", "v"]),
        "rename them",
        {"path": ["a.png"], "v": [1], "w": [2]},
        ONE,
    ),
    "separate lists": source(
        [["a.png", "b.png", "a.png"], [0, 1, 0]], "pass {'path': paths, 'label': labels}", PATHS | {"label": [0, 1]}
    ),
    "a column that has no paths": Case(
        AB,
        [Step("name the column of images with image_column", TWO, image_column="scan")],
        {"source": {"image": [0.5, 1.5], "scan": ["a", "b"]}},
    ),
    "both splits of load_data": Case(
        AB,
        [
            Step("pass one, such as", TWO, source=(X, Y)),
            Step("np.concatenate", ("table", 4), source=(np.concatenate([X, X]), np.concatenate([Y, Y]))),
        ],
        {"source": ((X, Y), (X, Y))},
    ),
    "four arrays": Case(
        AB,
        [
            Step("a dict that names them", TWO, source={"images": X, "labels": Y, "day": Y}),
            Step("a list if each is an image", ("table", 4), source=[X[0]] * 4),
        ],
        {"source": (X[0],) * 4},
    ),
    "images as labels": Case(
        AB,
        [Step(f'"{name}": y', TWO, source={"images": X, name: MASKS}) for name in ("segmentation_masks", "targets")],
        {"source": (X, MASKS)},
    ),
    "flat images": source((X.reshape(2, -1), Y), "reshape", (X, Y)),
    "one image or narrow ones": Case(
        AB,
        [Step(r"image\[None\]", ONE, source=X[0][None]), Step(r"\.\.\., None", ("table", 8), source=X[0][..., None])],
        {"source": X[0]},
    ),
    "channels first": source(X.transpose(0, 3, 1, 2), "transpose", X),
    "two columns of images": Case(
        AB,
        [Step("with image_column, and name", TWO, source=tp.Table({"p": X, "q": MASKS}, mask="q"), image_column="p")],
        {"source": {"p": X, "q": MASKS}},
    ),
    "a second column of images": Case(
        AB,
        [
            Step(rf"tp.Table\(table, {role}", TWO, source=tp.Table({"images": X, "q": MASKS}, **{role: "q"}))
            for role in ("mask", "target")
        ],
        {"source": {"images": X, "q": MASKS}},
    ),
    "two columns of masks": source(
        {"images": X, "mask": MASKS, "masks": MASKS},
        "could each be the mask; leave out all but one",
        {"images": X, "mask": MASKS},
    ),
    "a missing mask": table(
        "path,mask\na.png,m.png\nb.png,",
        "fill in or remove the row",
        "path,mask\na.png,m.png",
        ONE,
        beside=AB | {"m.png": MASK},
    ),
    "a mask that is gone": table(
        "path,mask\na.png,gone/a.png", "correct the path", "path,mask\na.png,m.png", ONE, beside=AB | {"m.png": MASK}
    ),
    "values without masks": Case(
        AB | {"m.png": MASK},
        [Step(r"name it with tp.Table\(mask=\)", ONE, source=tp.Table({"path": ["a.png"], "q": ["m.png"]}, mask="q"))],
        {"source": {"path": ["a.png"], "q": ["m.png"], "label": [0]}, "mask_values": {0: "sky", 1: "cat"}},
    ),
    "a table's values without masks": source(
        tp.Table({"images": X, "q": MASKS}, mask_values={0: "sky"}),
        "name it with mask=",
        tp.Table({"images": X, "q": MASKS}, mask_values={0: "sky"}, mask="q"),
    ),
    "a table's masks in colours": source(
        {"path": ["a.png"], "mask": ["m.png"]},
        r"tp.Table\(table, mask_values=",
        tp.Table({"path": ["a.png"], "mask": ["m.png"]}, mask_values={(200, 0, 9): "cat"}),
        ONE,
        AB | {"m.png": RED},
    ),
    "boxes without a format": source(A_BOX, r"tp.Table\(table, box_format=", boxes(A_BOX), ONE),
    "boxes in another format": source(
        boxes(SIZED := A_BOX | {"bounding_boxes": [[[9, 9, 5, 5]]]}),
        "check box_format",
        boxes(SIZED, box_format="xywh"),
        ONE,
    ),
    "boxes in fractions": source(
        boxes(SMALL := A_BOX | {"bounding_boxes": [[[0.1, 0.1, 0.5, 0.5]]]}),
        '"rel_"',
        boxes(SMALL, box_format="rel_xyxy"),
        ONE,
    ),
    "classes without boxes": source(
        tp.Table(NAMED := {"path": ["a.png"], "q": [[[1, 1, 5, 5]]], "k": [["cat"]]}, box_labels="k"),
        "pass boxes too",
        boxes(NAMED, box_labels="k", boxes="q"),
        ONE,
    ),
    "a row for each box": Case(
        AB,
        [
            Step("list them all in one row", ONE, source=boxes(A_BOX)),
            Step("a row for each box", BOXES, source={"path": ["a.png"] * 2, "xyxy": [[1, 1, 5, 5], [2, 2, 6, 6]]}),
        ],
        {"source": boxes({name: 2 * cells for name, cells in A_BOX.items()})},
    ),
    "flat keypoints": source(
        tp.Table(FLAT := {"path": ["a.png"], "keypoints": [[2, 2, 5, 5]]}),
        "pass keypoint_names",
        tp.Table(FLAT, keypoint_names=["nose", "tail"]),
        ONE,
    ),
    "keypoints in fractions": source(
        FLAT | {"keypoints": [[[0.1, 0.1], [0.5, 0.5]]]},
        "multiply them",
        FLAT | {"keypoints": [[[4, 2], [20, 10]]]},
        ONE,
    ),
}


@pytest.mark.parametrize("case", CASES.values(), ids=CASES)
def test_each_step_that_a_message_suggests_works(tmp_path, case):
    follow(case, tmp_path)
