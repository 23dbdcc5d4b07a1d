"""Each task's own scoring code gives full marks to a model that answers with the truth, and not to one that errs."""

import runpy
from types import SimpleNamespace

import numpy as np
import pytest
from engine import encode, smooth
from exports import voc, write
from pages import ROOT, run_python
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import tfpicpac as tp

sea = runpy.run_path(str(ROOT / "notebooks/sea.py"))
# Each photo's (height, width), and its objects' classes and boxes. Import shrinks the first two.
PHOTOS = {
    "wide.jpg": ((900, 2000), [("dog", 100, 200, 500, 700), ("cat", 1200, 50, 1900, 450)]),
    "tall.jpg": ((1500, 700), [("cat", 300, 1100, 420, 1220)]),
    "empty.jpg": ((100, 100), []),
    "small.jpg": ((60, 90), [("dog", 10, 20, 35, 45)]),
}


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def imported(task):
    return run_python(f"docs/start/{task}.md", {}, "Import and look")


def scored(task, variables, **model):
    return run_python(f"docs/start/{task}.md", variables | {"model": SimpleNamespace(**model)}, "Score")


def test_accuracy_and_confusion():
    pictures = {"cat": [smooth(70, 90, n) // 4 for n in range(30)], "dog": [smooth(70, 90, n) | 192 for n in range(20)]}
    write(".", {f"photos/{pet}/{n}.png": encode(image) for pet in pictures for n, image in enumerate(pictures[pet])})
    variables = imported("classification")

    def by_brightness(dataset):
        return np.eye(2)[[int(image.mean() > 128) for images, _ in dataset for image in images.numpy()]]

    right = scored("classification", variables, predict=by_brightness)
    assert right["accuracy"] == 1
    cats, dogs = right["confusion"].diagonal()
    assert min(cats, dogs) > 0
    only_dogs = scored("classification", variables, predict=lambda dataset: by_brightness(dataset) * 0 + (0, 1))
    assert only_dogs["confusion"].tolist() == [[0, cats], [0, dogs]]
    assert only_dogs["accuracy"] == dogs / (cats + dogs)


def coco_labels():
    images, annotations, category_ids = [], [], {"cat": 17, "dog": 3}
    for id, (name, ((height, width), objects)) in zip((900, 5, 71, 0), PHOTOS.items(), strict=True):
        images.append({"id": id, "file_name": name, "height": height, "width": width})
        for pet, x0, y0, x1, y1 in objects:
            box = {"bbox": [x0, y0, x1 - x0, y1 - y0], "area": (x1 - x0) * (y1 - y0), "iscrowd": 0}
            annotations.append({"id": len(annotations) + 1, "image_id": id, "category_id": category_ids[pet]} | box)
    categories = [{"id": id, "name": name} for name, id in category_ids.items()]
    return {"annotations.json": {"info": {}, "images": images, "annotations": annotations, "categories": categories}}


def voc_labels():
    return {
        name.replace("jpg", "xml"): voc(
            *[(pet, x0 + 1, y0 + 1, x1, y1) for pet, x0, y0, x1, y1 in objects], filename=name, size=size[::-1]
        )
        for name, (size, objects) in PHOTOS.items()
    }


@pytest.mark.parametrize("labels", [coco_labels, voc_labels])
def test_map_is_in_the_original_photos(labels):
    photos = {name: encode(smooth(*size, cell=200), "JPEG") for name, (size, _) in PHOTOS.items()}
    for split in ("train", "val"):
        write(f"export/{split}", photos | labels())
    variables = imported("detection")
    assert sum(record.original_size is not None for record in tp.Database("val.db")) == 2
    (truth,) = tp.batches("val.db", variables["prepare"], outputs="bounding_boxes", box_format="yxyx", shuffle=False)
    truth["confidence"] = np.ones(truth["labels"].shape)

    right = scored("detection", variables, predict=lambda _: truth)
    # All, then small, medium and large objects. Only in the original photos is none medium.
    assert right["evaluation"].stats[[0, 3, 4, 5]] == pytest.approx([1, 1, -1, 1])
    shifted = scored("detection", variables, predict=lambda _: truth | {"boxes": truth["boxes"] + 3})
    assert shifted["evaluation"].stats[0] < 0.7

    if labels is coco_labels:
        own = COCO("export/val/annotations.json")
        for ours in (right, shifted):
            evaluation = COCOeval(own, own.loadRes(ours["results"]), "bbox")
            evaluation.evaluate()
            evaluation.accumulate()
            evaluation.summarize()
            assert evaluation.stats == pytest.approx(ours["evaluation"].stats)


def test_mean_iou_counts_the_whole_set_without_ignored_pixels():
    for n in range(20):  # each pixel's red tells its class, and the fourth class is absent
        image = smooth(70, 70 + 5 * n, seed=n)
        mask = image[..., 0] // 86
        mask[:9] = 255
        write("scenes", {f"images/{n}.png": encode(image), f"masks/{n}.png": encode(mask)})
    variables = imported("segmentation")

    def mean_iou(shift):
        def model(tiles):
            return np.eye(4, dtype="float32")[np.minimum(np.asarray(tiles)[..., 0].astype(int) + shift, 255) // 86]

        return run_python("docs/start/segmentation.md", variables | {"model": model}, "Score")["mean_iou"]

    assert mean_iou(0) == 1
    red = np.concatenate([image[9:, :, 0].ravel() for image, _ in variables["held"].as_numpy_iterator()]).astype(int)
    truth, found = red // 86, np.minimum(red + 30, 255) // 86
    expected = np.mean([np.sum((truth == c) & (found == c)) / np.sum((truth == c) | (found == c)) for c in range(3)])
    assert expected < 0.9
    assert mean_iou(30) == pytest.approx(expected)


def test_pck(tmp_path):
    sea["coco"](tmp_path / "poses", count=60, size=(100, 300))  # one or two creatures, of which fish have keypoints
    variables = imported("keypoints")
    db, letterbox, options = (variables[name] for name in ("db", "letterbox", "options"))
    options["records"] = [sum(thing.label == 0 for thing in record.objects) <= 1 for record in db]
    heatmaps = tp.targets.KeypointHeatmaps(128, 3, stride=4, sigma=1)
    batches = tp.batches(db, letterbox, outputs=("images", heatmaps), subset="validation", **options)
    truth = {images.tobytes(): target["heatmaps"] for images, target in batches}

    def pck(cells):
        model = SimpleNamespace(
            predict_on_batch=lambda images: np.roll(truth.get(images.tobytes(), np.ones((1, 32, 32, 3))), cells, 2)
        )
        given = variables | {"model": model, "count": 3}
        return run_python("docs/start/keypoints.md", given, "Predict and draw", "Score")["pck"]

    write(".", {"photo.jpg": encode(smooth(70, 90), "JPEG")})
    assert pck(0) == 1
    assert pck(2) == 0


def test_psnr():
    for n in range(20):
        small = smooth(40, 40 + n, seed=n) // 2
        write("pairs", {f"LR/{n}.png": encode(small), f"HR/{n}.png": encode(small.repeat(2, 0).repeat(2, 1))})
    variables = imported("image-pairs")

    def psnr(error):
        def enlarge(images):
            return images.numpy().repeat(2, 1).repeat(2, 2) + np.float32(error)

        return scored("image-pairs", variables, predict_on_batch=enlarge)["psnr"]

    assert psnr(0) == np.inf
    assert psnr(0.1) == pytest.approx(20, abs=0.001)
