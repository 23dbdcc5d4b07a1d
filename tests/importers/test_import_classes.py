"""One class never becomes two by its spelling, and two never become one."""

import pytest
from exports import BLANK, labelme, voc

import tfpicpac as tp

# Each makes the files of a set with these classes, and names the source among them.
SETS = {
    "folders": lambda names: ({f"{name}/a.png": BLANK for name in names}, ""),
    "table": lambda names: (
        {f"{n}.png": BLANK for n in range(len(names))}
        | {"t.csv": "".join(f"{n}.png,{name}\n" for n, name in enumerate(names))},
        "t.csv",
    ),
    "voc": lambda names: ({"a.png": BLANK, "a.xml": voc(*((name, 1, 1, 5, 5) for name in names))}, ""),
    "labelme": lambda names: ({"a.png": BLANK, "a.json": labelme(*((name, "point", [[9, 9]]) for name in names))}, ""),
    "boxes": lambda names: ({"a.png": BLANK, "t.csv": "".join(f"a.png,1,1,5,5,{name}\n" for name in names)}, ""),
}


def counts(result):
    return result.report.object_counts or result.report.class_counts


@pytest.mark.parametrize("format", SETS)
def test_spacing_and_unicode_form_make_no_other_class(imported, format):
    result = imported(*SETS[format](["big ému", "big  ému ", "big e\u0301mu", "cat"]))
    assert counts(result) == {"big ému": 3, "cat": 1}


@pytest.mark.parametrize("other", ["Big cat", "big_cat", "bigcat", "big cat."])
@pytest.mark.parametrize("format", SETS)
def test_names_that_are_alike_are_refused_until_classes_says_what_they_are(imported, format, other):
    files, source = SETS[format](["big cat", other, "dog"])
    with pytest.raises(tp.DataError, match=f"'{other}'.*may be one.*--classes"):
        imported(files, source)
    assert counts(imported(files, source, classes=["big cat", "dog"])) == {"big cat": 2, "dog": 1}
    assert list(counts(imported(files, source, classes=["big cat", other, "dog"])).values()) == [1, 1, 1]


def test_letters_signs_and_ranges_are_classes_of_their_own(imported):
    names = ["1-2", "12", "A", "A+", "A-", "a"]
    assert imported(*SETS["folders"](names)).db.classes == names


def test_a_column_that_may_hold_the_classes_of_boxes_is_not_dropped(imported):
    files = {"a.png": BLANK, "t.csv": "file,species,x1,y1,x2,y2\na.png,cat,1,1,5,5\na.png,dog,1,1,5,5"}
    with pytest.raises(tp.DataError, match="label_column='species'"):
        imported(files)
    assert imported(files, label_column="species").db.classes == ["cat", "dog"]
    assert imported(files, classes=["pet"]).report.object_counts == {"pet": 2}
