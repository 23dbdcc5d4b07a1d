"""Out through the transforms and back, with pycocotools as the judge."""

import contextlib
import io
import json

import numpy as np
import pytest
from engine import encode, noise, render_with_matrix
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval
from scenes import first

import tfpicpac as tp
from tfpicpac import transforms as T

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:pycocotools")


def star(rng, height, width):
    angles = np.sort(rng.uniform(0, 2 * np.pi, 9))
    radii = rng.uniform(0.1, 0.25, (9, 1)) * (width, height)
    return (rng.uniform(0.3, 0.7, 2) * (width, height) + radii * np.c_[np.cos(angles), np.sin(angles)]).round(2)


def write_coco(folder):
    """Each image has one shape four times: as a polygon, as runs in a list and in text, and as a crowd."""
    rng, images, annotations = np.random.default_rng(0), [], []
    for image_id, (height, width) in {7: (150, 201), 3: (233, 120), 41: (160, 160)}.items():
        (folder / f"{image_id}.jpg").write_bytes(encode(noise(height, width), "JPEG"))
        images.append({"id": image_id, "file_name": f"{image_id}.jpg", "height": height, "width": width})
        polygons = [star(rng, height, width).ravel().tolist() for _ in range(2)]
        runs = rle.merge(rle.frPyObjects(polygons, height, width))
        changes = np.flatnonzero(np.diff(rle.decode(runs).ravel("F"), prepend=0, append=2))
        listed = runs | {"counts": np.diff(changes, prepend=0).tolist()}
        text = runs | {"counts": runs["counts"].decode()}
        for category, shape in zip((2, 5, 9, 11), (polygons, listed, text, text), strict=True):
            annotations.append(
                {"id": len(annotations) + 1, "image_id": image_id, "category_id": category, "segmentation": shape}
                | {"bbox": rle.toBbox(runs).tolist(), "area": int(rle.area(runs)), "iscrowd": int(category == 11)}
            )
    categories = [{"id": category, "name": f"kind {category}"} for category in (2, 5, 9, 11)]
    path = folder / "instances.json"
    path.write_text(json.dumps({"info": {}, "images": images, "annotations": annotations, "categories": categories}))
    return path


@pytest.fixture(params=["generated", "real"])
def coco_file(request, tmp_path):
    if request.param == "real":
        return request.getfixturevalue("real_data") / "coco" / "annotations" / "instances_val2017.json"
    return write_coco(tmp_path)


def imported(path, tmp_path, **options):
    tp.import_data(path, tmp_path / "coco.db", progress=False, **options)
    with contextlib.redirect_stdout(io.StringIO()):
        return tp.Database(tmp_path / "coco.db"), COCO(path)


def average_precision(truth, results, kind):
    with contextlib.redirect_stdout(io.StringIO()):
        scorer = COCOeval(truth, truth.loadRes(results), kind)
        scorer.evaluate(), scorer.accumulate(), scorer.summarize()
    return scorer.stats[0]


def test_ground_truth_that_is_mapped_back_scores_ap_1(coco_file, tmp_path):
    db, truth = imported(coco_file, tmp_path, short_side=110)
    names = ("image_id", "bounding_boxes", "matrices", "original_sizes")
    steps = [T.Resize((320, 416), letterbox=True), T.RandomFlip()]
    results = []
    for ids, found, matrices, sizes in tp.dataset(db.path, steps, outputs=names, box_format="rel_yxyx", ignore="crowd"):
        options = {"to_format": "xywh", "size": (320, 416), "original_sizes": sizes}
        boxes, labels = tp.map_back.boxes(found["boxes"], matrices, "rel_yxyx", **options), found["labels"].numpy()
        for image, row in np.argwhere(labels >= 0):
            category = db.category_ids[labels[image, row]]
            results.append({"image_id": int(ids[image]), "category_id": category, "bbox": boxes[image, row].tolist()})
    assert average_precision(truth, [result | {"score": 1} for result in results], "bbox") == pytest.approx(1)
    # AP forgives a large box a pixel or two.
    for result in results:
        given = np.array([annotation["bbox"] for annotation in truth.imgToAnns[result["image_id"]]])
        assert np.abs(given - result["bbox"]).max(1).min() < 0.02


def test_instance_masks_agree_with_pycocotools(coco_file, tmp_path):
    db, truth = imported(coco_file, tmp_path)
    names, differing, total = ("instance_masks", "crowd"), 0, 0
    data = tp.dataset(db.path, outputs=names, batch_size=None, ragged=True, shuffle=False, min_box_size=0)
    for record, (masks, crowds) in zip(db, data.as_numpy_iterator(), strict=True):
        for thing, mask, crowd in zip(record.objects, masks, crowds, strict=True):
            annotation = truth.anns[thing.id]
            expected = truth.annToMask(annotation)
            wrong = np.argwhere(mask != expected)[:, ::-1] + 0.5
            assert crowd == annotation["iscrowd"]
            if isinstance(annotation["segmentation"], dict):
                assert len(wrong) == 0
            elif len(wrong):  # pycocotools rounds to fifths of a pixel, so only centres next to an edge differ
                assert np.min([distance_to(ring, wrong) for ring in thing.polygons], 0).max() < 0.3
            differing, total = differing + len(wrong), total + int(expected.sum())
    assert differing < 0.01 * total


def distance_to(ring, points):
    along, offset = np.roll(ring, -1, 0) - ring, points[:, None] - ring
    share = np.clip((offset * along).sum(-1) / np.maximum((along**2).sum(-1), 1e-12), 0, 1)
    return np.linalg.norm(offset - share[..., None] * along, axis=-1).min(1)


def test_run_length_masks_come_back_exactly_from_an_enlarged_image(tmp_path):
    db, truth = imported(write_coco(tmp_path), tmp_path)
    names = ("instance_masks", "matrices", "original_sizes")
    batch = first(db, [T.Resize(400, letterbox=True), T.RandomRotate90()], outputs=names, ignore=())
    for record, masks, matrix, size in zip(db, *batch, strict=True):
        back = tp.map_back.mask(np.moveaxis(masks[1:], 0, -1), matrix, size)
        assert (back == truth.annToMask(truth.anns[record.objects[1].id])[..., None]).all()


def test_points_masks_and_turned_boxes_go_back_to_where_they_came_from():
    places = np.dstack(np.meshgrid(np.arange(90) + 0.5, np.arange(70) + 0.5)).astype(np.float32)
    steps = [T.CenterCrop(60), T.RandomAffine(rotation=(20, 40), scale=(1.5, 2)), T.RandomPerspective(0.2)]
    image, matrix = render_with_matrix(places, steps, channels=None)
    scored = [[20.5, 30.5, 0.9], [35.5, 25.5, 0.1]]
    assert np.allclose(
        tp.map_back.points([scored], [matrix]), [[[*image[30, 20], 0.9], [*image[25, 35], 0.1]]], atol=0.05
    )
    corners = image[[20, 20, 40, 40], [25, 35, 25, 35]]
    box = tp.map_back.boxes([25.5, 20.5, 35.5, 40.5], matrix, "xyxy")
    assert np.allclose(box, [*corners.min(0), *corners.max(0)], atol=0.05)
    back = tp.map_back.mask(image, matrix, (70, 90), fill=-1)
    assert np.abs(back - places)[28:42, 38:52].max() < 0.6 and (back[:, :10] == -1).all()


@pytest.mark.parametrize("stride", [1, 2, 8])
@pytest.mark.parametrize(
    ("steps", "centred"),
    [
        ([T.Resize(256, letterbox=True)], True),
        ([T.Resize((192, 256))], True),
        ([T.Resize(short_side=256), T.CenterCrop(224)], True),
        ([T.Resize(256, letterbox=True, align="top_left")], False),
        ([T.Resize(257)], True),
    ],
)
def test_a_coarse_mask_goes_back_onto_its_object_or_is_refused(steps, centred, stride):
    truth = np.zeros((241, 333), np.uint8)
    truth[60:200, 120:260] = 255
    image, matrix = render_with_matrix(truth, steps, channels=1)
    coarse, options = image[stride // 2 :: stride, stride // 2 :: stride, 0] > 127, {}
    if stride > 1 and not centred:
        with pytest.raises(ValueError, match="pass that input's size"):
            tp.map_back.mask(coarse, matrix, truth.shape)
        options = {"size": image.shape[:2]}
    back = tp.map_back.mask(coarse, matrix, truth.shape, **options)
    assert (back & (truth > 0)).sum() > 0.88 * (back | (truth > 0)).sum()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: tp.map_back.mask(np.ones((16, 16)), np.eye(3), (8, 8)), "another scale"),
        (lambda: tp.map_back.boxes(np.ones((2, 4)), np.eye(3), "rel_xyxy"), "pass its size"),
        (lambda: tp.map_back.boxes(np.ones((2, 4)), np.eye(3), "rel_xyxy", size=8), "needs original_sizes"),
        (lambda: tp.map_back.boxes(np.ones((3, 5, 4)), [np.eye(3)] * 2, "xyxy"), "the batch has 2 images"),
        (lambda: tp.map_back.points(np.ones((3, 2)), np.eye(2)), "matrices must"),
        (lambda: tp.map_back.mask(np.ones((2, 4, 4)), [np.eye(3)] * 2, (4, 4)), "one at a time"),
    ],
)
def test_what_does_not_fit_is_refused(call, message):
    with pytest.raises(ValueError, match=message):
        call()
