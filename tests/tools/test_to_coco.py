"""`Database.to_coco` gives back the labels that were imported, in the photos' own pixels."""

import numpy as np
import pytest
from engine import encode, smooth
from exports import write
from pycocotools import mask as coco_masks

import tfpicpac as tp

IMAGE = smooth(80, 120)


def test_it_undoes_shrinking_and_keeps_ids_in_label_order(tmp_path):
    mask = np.zeros((80, 120), "uint8", order="F")
    mask[20:60, 40:80] = 1
    runs = {"size": [80, 120], "counts": coco_masks.encode(mask)["counts"].decode()}
    dog = {"id": 8, "category_id": 3, "bbox": [10, 5, 41, 30], "area": 615, "iscrowd": 0}
    dog |= {"segmentation": [[10, 5, 51, 5, 10, 35]], "keypoints": [13, 7, 2], "num_keypoints": 1}
    cats = {"id": 4, "category_id": 17, "bbox": [40, 20, 40, 40], "area": 1600, "iscrowd": 1}
    cats |= {"segmentation": runs, "keypoints": [0, 0, 0], "num_keypoints": 0}
    document = {
        "images": [{"id": 42, "file_name": "a.png", "width": 120, "height": 80}],
        "annotations": [thing | {"image_id": 42} for thing in (dog, cats)],
        "categories": [{"id": id, "name": name, "keypoints": ["nose"]} for id, name in ((3, "dog"), (17, "cat"))],
    }
    write(tmp_path / "export", {"a.png": encode(IMAGE), "labels.json": document})
    tp.import_data(tmp_path / "export", tmp_path / "a.db", short_side=20, classes=["cat", "bird", "dog"])
    db = tp.Database(tmp_path / "a.db")
    assert db[0].image.shape == (20, 30, 3)

    found = db.to_coco()
    assert found["images"] == document["images"]
    assert found["annotations"] == document["annotations"]
    assert [(entry["name"], entry["id"]) for entry in found["categories"]] == [("cat", 17), ("bird", 19), ("dog", 3)]


def test_it_numbers_images_that_share_an_id_and_measures_them_upright(tmp_path):
    with tp.Writer(tmp_path / "a.db", classes=["cat"]) as writer:
        writer.append(IMAGE, objects=[], image_id=7)
        writer.append(encode(IMAGE, "JPEG", orientation=6), objects=[tp.Object(0, xyxy=(1, 2, 11, 102))], image_id=7)
    found = tp.Database(tmp_path / "a.db").to_coco()
    assert [(image["id"], image["width"]) for image in found["images"]] == [(1, 120), (2, 80)]
    (cat,) = found["annotations"]
    assert (cat["id"], cat["image_id"], cat["category_id"], cat["bbox"], cat["area"]) == (
        1,
        2,
        1,
        [1, 2, 10, 100],
        1000,
    )


@pytest.mark.parametrize("classes, message", [(["cat"], "record 0.*no annotation"), (None, "no class names")])
def test_it_refuses_what_cannot_be_scored_against(tmp_path, classes, message):
    with tp.Writer(tmp_path / "a.db", classes=classes) as writer:
        writer.append(IMAGE, 0)
    with pytest.raises(ValueError, match=message):
        tp.Database(tmp_path / "a.db").to_coco()
