"""Importing files that list boxes by image, and tables of run-length masks."""

import json

import numpy as np
import pandas as pd
import pytest
from exports import BLANK, Imported, write

import tfpicpac as tp
from tfpicpac._sources import resolve_source

IMAGES = dict.fromkeys(["train/a.png", "train/b c.png", "train/d.png"], BLANK)
BOXES = {"train/a.png": [("dog", 22, 2, 30, 8), ("cat", 1, 1, 9, 9)], "train/b c.png": [("dog", 25, 10, 38, 19)]}
BOXES["train/d.png"] = []
LINES = "a.png 22,2,30,8,0 1,1,9,9,1\nb c.png 25,10,38,19,0\nd.png\n"


def metadata(objects_of):
    lines = (
        json.dumps({"file_name": name[6:], "objects": objects_of(boxes), "by": "me"}) for name, boxes in BOXES.items()
    )
    return {"train/metadata.jsonl": "\n".join(lines)}


def sized(x0, y0, x1, y1):
    return [x0, y0, x1 - x0, y1 - y0]


LAYOUTS = [
    {"train/_annotations.txt": LINES, "train/_classes.txt": "dog\ncat\n"},
    metadata(lambda boxes: {"bbox": [sized(*box[1:]) for box in boxes], "categories": [box[0] for box in boxes]}),
    metadata(lambda boxes: {"bbox": [box[1:] for box in boxes], "category": [box[0] for box in boxes]}),
    metadata(lambda boxes: [{"bbox": sized(*box[1:]), "label": box[0], "id": box[1]} for box in boxes]),
    {"train.csv": 'image_id,class,bbox\na,dog,"[22, 2, 8, 6]"\na,cat,"[1, 1, 8, 8]"\nb c,dog,"[25, 10, 13, 9]"\nd,,'},
]


@pytest.mark.parametrize("labels", LAYOUTS)
def test_boxes_that_are_listed_by_image(imported, tmp_path, labels):
    for source in "", next(iter(labels)):
        assert list(imported(labels | IMAGES, source, strict=True).boxes.values()) == list(BOXES.values())
        with pytest.raises(ValueError, match="must be imported"):
            resolve_source(write(tmp_path / "set", labels | IMAGES) / source)


def test_ids_in_lines_are_named_by_the_list_beside_them(imported):
    assert imported(LAYOUTS[0] | IMAGES).db.classes == ["dog", "cat"]
    assert imported({"train/_annotations.txt": LINES} | IMAGES).db.classes == ["0", "1"]
    with pytest.raises(tp.DataError, match=r"has class 1, but .*_classes\.txt ends before it"):
        imported(LAYOUTS[0] | IMAGES | {"train/_classes.txt": "dog"})


def test_objects_with_fewer_classes_than_boxes_are_refused(imported):
    with pytest.raises(tp.DataError, match=r"line 1: the lists in 'objects' have the lengths \[1, 2\]"):
        imported(metadata(lambda boxes: {"bbox": [[1, 1, 2, 2]] * 2, "categories": [0]}) | IMAGES)


MASKS = np.zeros((3, 20, 40), bool)
MASKS[0, :6, :9], MASKS[1, 5:, 30:], MASKS[2, 3:12, 7:15] = True, True, True


def run_lengths(mask, order="F"):
    """One run for each pixel that starts one, counted the slow way."""
    pixels, runs = mask.ravel(order).tolist(), []
    for position, pixel in enumerate(pixels, 1):
        if pixel and runs and sum(runs[-1]) == position:
            runs[-1][1] += 1
        elif pixel:
            runs.append([position, 1])
    return " ".join(f"{start} {length}" for start, length in runs)


def assert_has_the_masks(result):
    assert [[o.label for o in record.objects] for record in result.records] == [[1, 3], [2], []]
    assert np.array_equal([o.mask for record in result.records for o in record.objects], MASKS)
    assert result.records[1].objects[0].xyxy == (7, 3, 15, 12)


@pytest.mark.parametrize("order", "FC")
@pytest.mark.parametrize(
    ("header", "joint"),
    [("ImageId,ClassId,EncodedPixels", ","), ("ImageId_ClassId,EncodedPixels", "_"), ("id,class,rle", ",")],
)
def test_run_lengths_give_one_record_for_each_image(imported, header, joint, order):
    runs = [*(run_lengths(mask, order) for mask in MASKS), ""]
    rows = zip(["a.png", "a.png", "b c.png", "d.png"], [1, 3, 2, 1], runs, strict=True)
    table = f"{header}\n" + "".join(f"{name}{joint}{label},{cell}\n" for name, label, cell in rows)
    submission = f"{header}\nt.png{joint}1,1 1"
    assert_has_the_masks(imported(IMAGES | {"train.csv": table, "sample_submission.csv": submission}, strict=True))


def test_run_lengths_in_a_data_frame(tmp_path):
    table = {
        "ImageId": ["a", "a", "b c", "d"],
        "ClassId": [1, 3, 2, 1],
        "EncodedPixels": [*map(run_lengths, MASKS), None],
    }
    assert_has_the_masks(Imported(pd.DataFrame(table), tmp_path / "a.db", root=write(tmp_path / "set", IMAGES)))


@pytest.mark.parametrize(
    ("runs", "message"),
    [("799 3", "outside the 40x20 image"), ("0 3", "from 1"), ("9 3 2 1", "rising"), ("1 2 3", "pairs")],
)
def test_bad_run_lengths_are_refused_with_their_line(imported, runs, message):
    with pytest.raises(tp.DataError, match=f"line 2: .*{message}"):
        imported({"a.png": BLANK, "t.csv": f"img,rle_mask\na.png,{runs}"})
