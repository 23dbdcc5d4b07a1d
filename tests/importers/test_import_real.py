"""Importing public data sets. The counts were made apart from this project, from the same files.

COCO's run lengths and polygons, as stored, give pycocotools the source's masks. LabelMe's outlines differ from its own
exported masks in under 0.1% of pixels when Pillow draws them, and in under 1% when `tp.dataset` does. Those all lie
within 2 pixels of an outline, since LabelMe paints that too.
"""

import json
from collections import Counter

import cv2
import numpy as np
import pytest
from exports import Imported
from PIL import Image, ImageDraw
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import tfpicpac as tp

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


@pytest.fixture
def real(real_data, tmp_path):
    return lambda source, **options: Imported(real_data / source, tmp_path / "a.db", **options)


@pytest.mark.parametrize(
    ("source", "split", "images", "objects"),
    [
        ("voc", "all", 364, {"Platelets": 361, "RBC": 4155, "WBC": 372}),
        ("voc", "test", 72, {"Platelets": 69, "RBC": 805, "WBC": 71}),
        ("yolo/cones", "train", 40, {"cone": 59, "cube": 32}),
        ("yolo/cones", "valid", 12, {"cone": 18, "cube": 10}),
        ("yolo/cones/data.yaml", "test", 8, {"cone": 10, "cube": 7}),
        ("csv", None, 30, {"raccoon": 39}),
        ("labelme/bbox_detection", None, 3, {"bus": 2, "car": 1, "person": 6}),
    ],
)
def test_boxes_per_class(real, source, split, images, objects):
    report = real(source, split=split, strict=True).report
    assert (report.imported, {name: n for name, n in report.object_counts.items() if n}) == (images, objects)


def test_labels_from_another_export_are_refused(real):
    with pytest.raises(tp.DataError, match=r"data.yaml names 1 class \('Ships'\), but the labels use ids up to 4"):
        real("yolo/ships")
    result = real("yolo/ships", classes=list("abcde"), strict=True)
    assert (len(result.db), list(result.report.object_counts.values())) == (21, [7, 4, 7, 5, 3])
    assert sum(bool(thing.polygons) for record in result.records for thing in record.objects) == 14


@pytest.mark.parametrize(("split", "images", "objects", "crowds"), [("train", 8, 91, 3), ("val", 23, 204, 3)])
def test_coco_agrees_with_pycocotools(real, real_data, split, images, objects, crowds):
    result, truth = (
        real("coco", split=split, strict=True),
        COCO(real_data / f"coco/annotations/instances_{split}2017.json"),
    )
    found = [(record, thing) for record in result.records for thing in record.objects]
    assert (len(result.db), len(found), sum(t.crowd for _, t in found)) == (images, objects, crowds)
    assert len(result.db.classes) == 80
    for record, thing in found:
        annotation = truth.anns[thing.id]
        expected = truth.annToRLE(annotation)
        assert (record.columns["image_id"], thing.area) == (annotation["image_id"], annotation["area"])
        assert result.db.classes[thing.label] == truth.cats[annotation["category_id"]]["name"]
        if thing.crowd:
            assert np.array_equal(thing.mask, coco_mask.decode(expected))
        else:
            rings = [ring.ravel().tolist() for ring in thing.polygons]
            assert coco_mask.merge(coco_mask.frPyObjects(rings, *expected["size"])) == expected


def test_a_shrunk_database_keeps_all_that_scoring_needs(real, real_data):
    result, truth = (
        real("coco", split="train", short_side=100),
        COCO(real_data / "coco/annotations/instances_train2017.json"),
    )
    predictions = []
    for record in result.records:
        scale = np.divide(record.original_size, record.image.shape[:2])[::-1]
        for thing in record.objects:
            start, end = np.reshape(thing.xyxy, (2, 2)) * scale
            ids = {"image_id": record.columns["image_id"], "category_id": result.db.category_ids[thing.label]}
            predictions.append(ids | {"bbox": [*start, *(end - start)], "score": 1})
    scoring = COCOeval(truth, truth.loadRes(predictions), "bbox")
    scoring.evaluate()
    scoring.accumulate()
    scoring.summarize()
    assert scoring.stats[0] == pytest.approx(1)


@pytest.mark.parametrize(("split", "counts"), [("train", (16, 3, 41)), ("val", (61, 22, 260))])
def test_coco_keypoints(real, real_data, split, counts):
    file = f"coco/annotations/person_keypoints_{split}2017.json"
    result, truth = real(file, strict=True), COCO(real_data / file)
    objects = [thing for record in result.records for thing in record.objects]
    labelled = [np.count_nonzero(thing.keypoints[:, 2]) for thing in objects]
    assert (len(objects), np.count_nonzero(labelled), sum(labelled)) == counts
    assert all(thing.keypoints.ravel().tolist() == truth.anns[thing.id]["keypoints"] for thing in objects)
    assert result.db._store.label_info().keypoint_flip[:5] == (0, 2, 1, 4, 3) and len(result.db.skeleton) == 19


def test_labelme_outlines_give_its_own_exported_masks(real, real_data):
    result = real("labelme/instance_segmentation")
    shapes = Counter(
        result.db.classes[t.label] for record in result.records for t in record.objects for _ in t.polygons
    )
    assert shapes == {"person": 7, "sofa": 4, "__ignore__": 2, "bus": 2, "bottle": 1, "chair": 1, "car": 1}
    for record in result.records:
        folder, name = real_data / "labelme/instance_segmentation_masks", record.filename.replace(".jpg", ".png")
        classes, instances = (np.asarray(Image.open(folder / f"Segmentation{k}" / name)) for k in ("Class", "Object"))
        canvas = Image.new("L", classes.shape[::-1])
        for number, thing in enumerate(record.objects, 1):
            for ring in thing.polygons:
                ImageDraw.Draw(canvas).polygon(ring.ravel().tolist(), fill=number, outline=number)
        values = np.array([0, *(255 if thing.crowd else thing.label + 1 for thing in record.objects)])
        known = classes != 255
        assert np.mean(values[np.asarray(canvas)] != classes) < 0.001
        assert np.mean((np.asarray(canvas) != instances)[known]) < 0.001


def test_labelme_masks_in_a_dataset_are_near_its_exported_ones(real, real_data):
    result = real("labelme/instance_segmentation")
    options = {"batch_size": 1, "shuffle": False, "ignore": "crowd", "mask_fill": 255}
    masks = tp.dataset(result.db, outputs="segmentation_masks", **options)
    for record, mask in zip(result.records, masks.as_numpy_iterator(), strict=True):
        folder = real_data / "labelme/instance_segmentation_masks/SegmentationClass"
        exported = np.asarray(Image.open(folder / record.filename.replace(".jpg", ".png")))
        wrong = (mask[0, ..., 0] != exported) & (exported != 255)
        # LabelMe rounds vertices down and paints the outline too, so its masks are a little larger.
        rings = [np.int32(ring) for thing in record.objects for ring in thing.polygons]
        edges = cv2.polylines(np.zeros_like(exported), rings, True, 1, thickness=3) > 0
        assert wrong.mean() < 0.01 and not (wrong & ~edges).any()


def test_the_other_labelme_examples(real, real_data):
    (record,) = real("labelme/primitives", strict=True).records
    assert [(len(thing.polygons), thing.mask is not None) for thing in record.objects] == [
        *[(0, False), (1, False), (0, False), (1, False), (1, False), (1, False), (3, False), (0, True)]
    ]
    (record,) = real("labelme/tutorial", strict=True).records
    shapes = json.loads((real_data / "labelme/tutorial/apc2016_obj3.json").read_text())["shapes"]
    for thing, shape in zip(record.objects, shapes, strict=True):
        np.testing.assert_allclose(thing.polygons[0], shape["points"], atol=0.001)
    result = real("labelme/classification", strict=True)
    assert [result.db.classes[record.label] for record in result.records] == ["cat", "dog"]


@pytest.mark.parametrize(("name", "count"), [("voc", 3), ("camvid", 10), ("ade", 3)])
def test_masks_keep_their_values(real, real_data, name, count):
    records = real(f"segmentation/{name}", strict=True).records
    files = sorted((real_data / "segmentation" / name / "masks").iterdir())
    assert len(records) == count
    assert all(np.array_equal(record.mask, Image.open(file)) for record, file in zip(records, files, strict=True))


def test_a_mask_in_colour(real, real_data):
    result = real("segmentation/large", strict=True)
    colours = np.uint8([list(bytes.fromhex(name[1:])) for name in result.db.mask_classes])
    expected = Image.open(real_data / "segmentation/large/ADE_train_00016869_seg.png")
    assert len(colours) == 52 and np.array_equal(colours[result.records[0].mask], expected)
    merged = {(r, g, b): r // 10 * 256 + g for r, g, b in colours.tolist()}
    assert len(real("segmentation/large", mask_values=merged, strict=True).report.mask_counts) == 14
