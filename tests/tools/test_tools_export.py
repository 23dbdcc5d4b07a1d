"""Exports, read back by import, pycocotools and TensorFlow."""

import json
from pathlib import Path

import numpy as np
import pytest
from databases import PICPAC, bands, class_names, classified, make, masked, noise, objects, pixels, scenes
from exports import picture
from PIL import Image
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

import tfpicpac as tp
from tfpicpac import tools


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def round_trip(source, format, **options):
    report = tools.export(source, "out", format=format)
    back = tp.import_data("out", "back.db", strict=True, workers=1, **options)
    assert back.imported == report.read
    return report


def test_coco_comes_back_the_same():
    round_trip(scenes("a.db"), "coco")
    assert objects("back.db") == objects("a.db")
    before, after = tp.Database("a.db"), tp.Database("back.db")
    assert (after.classes, after.keypoint_names) == (before.classes, before.keypoint_names)
    assert [(r.fields[0], r.label, r.columns) for r in after] == [(r.fields[0], r.label, r.columns) for r in before]


@pytest.mark.filterwarnings("ignore:__array__ implementation")
@pytest.mark.parametrize("kind", ["bbox", "segm", "keypoints"])
def test_pycocotools_gives_an_export_s_own_objects_a_full_score(kind):
    posed = tp.Object(
        0, polygons=[[(20, 2), (36, 2), (28, 18)]], keypoints=[(25 + n / 4, 4, 2) for n in range(17)], id=0
    )
    painted = tp.Object(0, mask=np.pad(np.ones((5, 5), bool), [(14, 1), (1, 34)]), id=1)
    things = [posed, painted, tp.Object(0, xyxy=(2, 4, 12, 10), id=2)]
    tools.export(make("a.db", [{"objects": things}], keypoint_names=map(str, range(17))), "out", format="coco")
    truth = COCO("out/annotations.json")
    assert truth.annToMask(truth.dataset["annotations"][2]).sum() == 60
    key = "segmentation" if kind == "segm" else kind
    guesses = [
        {"image_id": 1, "category_id": 1, "score": 1, key: truth.annToRLE(thing) if kind == "segm" else thing[key]}
        for thing in truth.dataset["annotations"]
        if kind != "keypoints" or thing["num_keypoints"]
    ]
    scores = COCOeval(truth, truth.loadRes(guesses), kind)
    scores.evaluate()
    scores.accumulate()
    scores.summarize()
    assert scores.stats[0] == pytest.approx(1)


@pytest.mark.filterwarnings("ignore:__array__ implementation")
def test_pycocotools_reads_a_merged_and_shrunk_export():
    tools.convert([scenes("a.db"), "a.db"], "small.db", short_side=10)
    tools.export("small.db", "out", format="coco")
    found = COCO("out/annotations.json")
    assert (len(found.imgs), len(found.anns)) == (6, 8)
    box, triangle, crowd, _ = found.loadAnns([5, 6, 7, 8])
    assert (box["image_id"], box["bbox"], found.cats[box["category_id"]]["name"]) == (4, [1, 2, 5, 3], "cat")
    assert [thing["area"] for thing in (box, triangle, crowd)] == [15, 32, 15]
    assert triangle["keypoints"] == [11, 2, 2, 0, 0, 0] and abs(found.annToMask(triangle).sum() - 32) < 4
    assert found.annToMask(crowd)[2:5, 3:8].all() and crowd["iscrowd"] == 1


def test_coco_images_are_upright_for_readers_that_ignore_exif():
    image = picture(noise(0), "JPEG", orientation=6)
    round_trip(make("a.db", [{"image": image, "objects": [tp.Object(0, xyxy=(1, 25, 5, 35))]}]), "coco")
    assert np.asarray(Image.open("out/images/0.png")).tolist() == pixels("a.db")[0] == pixels("back.db")[0]
    assert tp.Database("back.db")[0].objects[0].xyxy == (1, 25, 5, 35)


def test_picpacs_boxes_come_back_from_coco():
    tools.export(PICPAC / "boxes.db", "out", format="coco")
    tp.import_data("out", "back.db", workers=1)
    before, after = (
        [[(o.label, *o.xyxy) for o in r.objects or ()] for r in tp.Database(p)]
        for p in (PICPAC / "boxes.db", "back.db")
    )
    inside = [[(label, *np.clip(box, 0, (48, 32, 48, 32))) for label, *box in boxes] for boxes in before]
    assert any(before) and after == inside


def test_real_coco_comes_back_the_same(real_data):
    tp.import_data(next((real_data / "coco").rglob("instances*.json")), "a.db", short_side=32, workers=1)
    tools.export("a.db", "out", format="coco")
    tp.import_data("out", "back.db", workers=1)
    assert objects("back.db") == objects("a.db") and pixels("back.db") == pixels("a.db")
    assert tp.Database("back.db").category_ids == tp.Database("a.db").category_ids


def test_class_folders_come_back_the_same():
    images = [picture(noise(0), "JPEG", orientation=6), noise(1), noise(2).astype(np.uint16), noise(3).astype("f4")]
    records = [{"image": image, "label": name, "age": np.nan} for image, name in zip(images, "aacc", strict=True)]
    round_trip(make("a.db", records, classes=["a", "b", "c"]), "folders")
    assert pixels("back.db") == pixels("a.db") and class_names("back.db") == class_names("a.db")
    assert tp.Database("back.db").classes == ["a", "b", "c"] and Path("out/a/0.jpg").read_bytes() == images[0]
    last = json.loads(Path("out/metadata.jsonl").read_text().splitlines()[-1])
    assert (last["file_name"], last["class"], last["columns"]) == ("c/3.npy", "c", {"age": None})


def test_numbered_labels_keep_their_numbers():
    round_trip(classified("a.db", [2, 10, 11]), "folders")
    assert [record.label for record in tp.Database("back.db")] == [2, 10, 11]


@pytest.mark.parametrize("classes", [["ok", "defect"], ["train", "test"], ["cardigan", "Cardigan"], ["b/c", "a  b"]])
def test_classes_keep_their_labels_in_any_order(classes):
    round_trip(make("a.db", [{"label": 0}, {"label": 1}], classes=classes), "folders")
    before, after = ({r.image.tobytes(): r.label for r in tp.Database(path)} for path in ("a.db", "back.db"))
    assert len(before) == 2
    assert after == before


def test_a_class_keeps_its_label_when_an_empty_folder_before_it_is_gone():
    tools.export(make("a.db", [{"label": "cat"}], classes=["dog", "cat"]), "out", format="folders")
    Path("out/dog").rmdir()
    tp.import_data("out", "back.db")
    assert tp.Database("back.db").classes == ["dog", "cat"]


def test_masks_come_back_the_same():
    round_trip(masked("a.db", ["sky", "road", "car"]), "folders")
    assert bands("back.db") == bands("a.db") and pixels("back.db") == pixels("a.db")


def test_a_mask_class_whose_name_is_not_text_is_exported():
    round_trip(masked("a.db", ["sky", "caf\udce9", "car"]), "folders")
    assert tp.Database("back.db").mask_classes == ["sky", "caf_", "car"]


@pytest.mark.parametrize("values", [[0, 255], [0, 128, 255]])
def test_ignored_pixels_do_not_come_back_as_white(values):
    mask = np.sort(np.resize(np.uint8(values), 800)).reshape(20, 40)
    round_trip(make("a.db", [{"mask": mask}]), "folders")
    assert np.unique(tp.Database("back.db")[0].mask).tolist() == values


def test_targets_come_back_the_same():
    round_trip(make("a.db", [{"target": noise(n, 40, 80)} for n in (5, 6)]), "folders")
    assert np.array_equal(tp.Database("back.db")[1].target, noise(6, 40, 80)) and pixels("back.db") == pixels("a.db")


def test_fields_that_are_left_out_are_reported():
    assert "no known kind" in tools.export(PICPAC / "masks.db", "out", format="folders").notes[-1]


def test_folders_refuse_what_they_cannot_hold():
    for source, message in [(scenes("a.db"), "has objects"), (classified("b.db", [0.5]), "are not classes")]:
        with pytest.raises(ValueError, match=message):
            tools.export(source, "out", format="folders")


@pytest.mark.parametrize("format", ["folders", "coco", "voc", "yolo", "labelme"])
def test_no_name_leads_out_of_the_destination(format, tmp_path):
    names = [
        "../../up",
        f"{tmp_path}/top",
        "..",
        ".",
        "CON",
        "a\\b",
        "x\0y\n",
        "Same",
        "same",
        "same-2",
        "é" * 300,
        "\udcff",
        "labels",
        " spaced out ",
    ]
    labels = [
        {"label": n} if format == "folders" else {"objects": [tp.Object(n, xyxy=(1, 1, 5, 5))]} for n in range(12)
    ]
    records = [label | {"filename": name} for label in labels[::11] for name in names]
    make("a.db", records, classes=names)
    tools.export("a.db", "deep/er/out", format=format)
    files = {path for path in tmp_path.rglob("*") if path.is_file()} - {tmp_path / "a.db"}
    assert all(path.is_relative_to(tmp_path / "deep/er/out") for path in files)
    assert tp.import_data("deep/er/out", "back.db", workers=1).imported == len(records)
    assert sorted(pixels("back.db")) == sorted(pixels("a.db"))


def read_examples(path):
    import tensorflow as tf

    examples = [tf.train.Example.FromString(data) for data in tf.data.TFRecordDataset(path).as_numpy_iterator()]
    return [{k: list(getattr(f, f.WhichOneof("kind")).value) for k, f in e.features.feature.items()} for e in examples]


def test_tensorflow_reads_the_objects_in_tfrecords():
    tools.export(scenes("a.db"), "out.tfrecord", format="tfrecord")
    first, empty, last = read_examples("out.tfrecord")
    assert first["image"] == [tp.Database("a.db")[0].fields[0]] and (first["height"], first["width"]) == ([20], [40])
    assert (first["objects/label"], first["objects/class"]) == ([1, 0], [b"cat", b"dog"])
    assert first["objects/xyxy"] == [2, 4, 12, 10, 20, 2, 36, 18] and first["objects/difficult"] == [1, 0]
    assert first["objects/keypoints"] == [0] * 6 + [22, 4, 2, 0, 0, 0]
    assert json.loads(first["objects/segmentation"][1]) == [[20, 2, 36, 2, 28, 18]]
    assert "label" not in empty and "class" not in empty
    assert empty["objects/xyxy"] == [] and (last["objects/crowd"], last["columns/image_id"]) == ([1, 0], [102])


def test_tensorflow_parses_labels_masks_and_columns():
    import tensorflow as tf

    mask = np.arange(800).reshape(20, 40) % 3
    columns = {"site": "Zürich", "big": -(2**62), "vector": [0.5, 2.0]}
    make("a.db", [{"image": noise(0), "label": -0.25, "mask": mask, "target": noise(1), **columns}])
    tools.export("a.db", "out.tfrecord", format="tfrecord")
    kinds = dict.fromkeys(["image", "mask", "target", "columns/site"], ((), tf.string))
    kinds |= {"label": ((), tf.float32), "columns/big": ((), tf.int64), "columns/vector": ((2,), tf.float32)}
    (data,) = tf.data.TFRecordDataset("out.tfrecord")
    found = tf.io.parse_single_example(data, {name: tf.io.FixedLenFeature(*kind) for name, kind in kinds.items()})
    for name, expected in {"image": noise(0), "mask": mask[..., None], "target": noise(1)}.items():
        assert np.array_equal(tf.io.decode_image(found[name]), expected)
    assert found["label"] == -0.25 and found["columns/big"] == -(2**62) and found["columns/site"] == "Zürich"
    assert found["columns/vector"].numpy().tolist() == [0.5, 2]
