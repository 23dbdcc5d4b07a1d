"""Layouts and slips that public sets have, rebuilt from generated files."""

import pytest
from exports import BLANK, MASK, PHOTO

import tfpicpac as tp


def yolo(names, ids):
    return {"a.png": BLANK, "classes.txt": names, "a.txt": "".join(f"{id} 0.5 0.5 0.5 0.5\n" for id in ids)}


def keras_yolo(names, ids):
    boxes = " ".join(f"10,5,30,15,{id}" for id in ids)
    return {"a.png": BLANK, "_classes.txt": names, "_annotations.txt": f"a.png {boxes}\n"}


@pytest.mark.parametrize("layout", [yolo, keras_yolo])
@pytest.mark.parametrize(
    ("names", "ids", "meant"),
    [
        ("ant\n\nbee\ncow\n", [2, 3], ["bee", "cow"]),
        ("\nant\nbee\ncow\n", [1, 3], ["ant", "cow"]),
        ("ant\n\nbee\ncow\n", [1, 2], ["bee", "cow"]),
        ("ant\n\nbee\ncow\n", [0], ["ant"]),
        ("ant\n\nbee\n\ncow\n\n", [0, 2], ["ant", "cow"]),
        ("# animals\nant\nbee\ncow\n\n\n", [2], ["cow"]),
    ],
    ids=["counted", "counted at the top", "skipped", "either", "double spaced", "at the end"],
)
def test_the_ids_in_use_show_whether_a_blank_line_is_a_class(imported, layout, names, ids, meant):
    result = imported(layout(names, ids))
    assert [name for name, *_ in result.boxes["a.png"]] == meant
    assert list(result.db.classes) == ["ant", "bee", "cow"]


@pytest.mark.parametrize(
    "files",
    [
        yolo("ant\n\nbee\ncow\n", [0, 2]),
        keras_yolo("ant\n\nbee\ncow\n", [2]),
        {"images/a.png": PHOTO, "masks/a.png": MASK, "classes.txt": "\nant\nbee\n"},
    ],
    ids=["yolo", "keras-yolo3", "masks"],
)
def test_a_blank_line_that_may_shift_the_classes_is_refused(imported, files):
    with pytest.raises(tp.DataError, match=r"classes\.txt has a blank line"):
        imported(files)


def test_darknet_s_settings_beside_keras_yolo3_s_lines_do_not_make_them_yolo(imported):
    files = {f"train/{name}": content for name, content in keras_yolo("ant\nbee\n", [1]).items()}
    settings = {
        "obj.data": "classes = 2\ntrain = train/_annotations.txt\nnames = obj.names\n",
        "obj.names": "ant\nbee\n",
    }
    assert imported(files | settings).boxes == {"train/a.png": [("bee", 10, 5, 30, 15)]}
