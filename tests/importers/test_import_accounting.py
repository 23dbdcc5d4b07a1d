"""Every file of a source is an image, a label that was used, a by-product or unexplained."""

import io

import numpy as np
import pytest
from exports import BLANK, MASK, PHOTO, coco, picture, voc, write

import tfpicpac as tp
from tfpicpac._sources import likeness, pairing, resolve_source
from tfpicpac._sources.exports import Export

ROW = "0 0.5 0.5 0.2 0.2\n"
CAT = ("cat", 2, 2, 9, 9)
BOX = {"bbox": [1, 1, 8, 8]}
STEMS = [f"photo {number}" for number in range(8)]
FLAT = {f"images/{stem}.png": BLANK for stem in STEMS}
NUMBERED = {f"images/{number}.png": BLANK for number in range(1, 9)}
CLASS_OF = dict(zip(STEMS, ["cat", "dog"] * 4, strict=True))
CLASSES = {f"{name}/{stem}.png": BLANK for stem, name in CLASS_OF.items()}
YOLO = FLAT | {f"labels/{stem}.txt": ROW for stem in STEMS}
VOC = FLAT | {f"Annotations/{stem}.xml": voc(CAT) for stem in STEMS}


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


def lines(template):
    return "".join(template.format(stem=s, name=CLASS_OF[s], id=n, odd=n % 2, third=n % 3) for n, s in enumerate(STEMS))


UNUSED = {
    "a JSON map": (FLAT, "map.json", {f"{stem}.png": name for stem, name in CLASS_OF.items()}),
    "JSON on many lines": (FLAT, "x.json", lines('{{\n"file": "{stem}.png",\n"kind": "{name}"\n}},\n')),
    "XML of many images": (FLAT, "x.xml", lines("<image file='C:\\set\\{stem}.png'>\n<box top='{id}'/>\n</image>\n")),
    "MXNet's list": (NUMBERED, "x.lst", "".join(f"{n}\t{n % 2}\t{n}.png\n" for n in range(1, 9))),
    "labels in the images' order": (FLAT, "ground_truth.txt", lines("{odd}\n")),
    "names in the images' order": (FLAT, "labels.txt", lines("{name}\n")),
    "MATLAB's labels": (FLAT, "imagelabels.mat", b"MATLAB\0"),
    "a spreadsheet": (FLAT, "diagnoses.xlsx", b"PK\0"),
    "an array of labels": (FLAT, "labels.npy", npy(np.arange(8))),
    "more than the class folders say": (CLASSES, "x.json", lines('{{"file": "{stem}.png", "grade": {third}}},\n')),
    "more than the objects say": (VOC, "x.json", lines('{{"file": "{stem}.png", "label": {third}}},\n')),
}


@pytest.mark.parametrize(("files", "name", "content"), UNUSED.values(), ids=UNUSED)
def test_a_file_of_labels_that_would_be_lost_is_named(imported, tmp_path, files, name, content):
    with pytest.raises(tp.DataError, match=f"{name} looks like labels"):
        imported(files | {name: content})
    assert not (tmp_path / "imported.db").exists()
    if files is not VOC:
        with pytest.raises(tp.DataError, match=f"{name} looks like labels"):
            resolve_source(write(tmp_path / "set", files | {name: content}))


@pytest.mark.parametrize("name", ["images/{}.pts", "notes/{}.png.json", "truth/gt_{}.txt", "points/{}.mat"])
@pytest.mark.parametrize("files", [FLAT, YOLO], ids=["alone", "beside YOLO"])
def test_sidecars_that_would_be_lost_are_named(imported, files, name):
    with pytest.raises(tp.DataError, match=f"{name.format(STEMS[0])} and the files like it look like labels"):
        imported(files | {name.format(stem): "one two" for stem in STEMS})


def test_a_long_table_is_judged_by_its_ends(imported):
    rows = [f'{{"file": "{stem}.png", "kind": "{CLASS_OF[stem][0]}"}},\n' * 2000 for stem in STEMS]
    assert imported(CLASSES | {"x.json": "".join(rows)}).db.classes == ["cat", "dog"]


def test_a_dataset_without_labels_is_of_use_whatever_lies_beside_it(tmp_path):
    write(tmp_path, YOLO)
    assert resolve_source(tmp_path / "images").labels is None


def test_masks_are_not_taken_for_a_class(imported, tmp_path):
    files = {f"{folder}/{n}.png": data for folder, data in [("aerial", PHOTO), ("roads", MASK)] for n in range(9)}
    with pytest.raises(tp.DataError, match=r"roads/0\.png looks like the mask of aerial/0\.png"):
        imported(files)
    with pytest.raises(tp.DataError, match="looks like the mask"):
        resolve_source(write(tmp_path / "set", files))
    assert imported(dict.fromkeys(files, PHOTO)).db.classes == ["aerial", "roads"]


def test_a_folder_of_images_and_its_twin_are_not_classes(imported):
    with pytest.raises(tp.DataError, match=r"semantic/a\.png looks like the mask of image_2/a\.png"):
        imported({"image_2/a.png": BLANK, "semantic/a.png": BLANK})


ORDINARY = {
    "documents and scripts": FLAT | {"README.roboflow.txt": lines("{stem}.png by {name}\n"), "label.py": "import os"},
    "a licence for each": CLASSES | {"LICENSE.txt": lines("{name}/{stem}.png CC-BY by someone{id}\n")},
    "a list of the files": FLAT | {"files.json": [f"{stem}.png" for stem in STEMS]},
    "a numbered list": CLASSES | {"images.lst": lines("{id} {name}/{stem}.png\n")},
    "the classes again": CLASSES | {"x.json": lines('{{"file": "{stem}.png", "y": {odd}, "size": {third}}},\n')},
    "predictions": FLAT | {"predictions.json": {f"{stem}.png": 1 for stem in STEMS}},
    "a log of epochs": NUMBERED | {"history.csv": "epoch,loss\n" + "".join(f"{n},0.{n}\n" for n in range(1, 9))},
    "a camera's notes": FLAT | {f"images/{stem}.xmp": "<x/>" for stem in STEMS},
    "one note": FLAT | {"images/photo 1.txt": "blurred"},
    "where objects were seen": VOC | {"places.json": lines('{{"file": "{stem}.png", "town": {third}}},\n')},
    "a conversion": VOC | YOLO,
    "COCO's other files": FLAT
    | {
        f"annotations/{name}.json": coco([entry] * 2, images=[f"{stem}.png" for stem in STEMS])
        for name, entry in [("instances", BOX), ("person_keypoints", BOX), ("captions", {"caption": "a cat"})]
    },
    "both of VOC's masks": VOC | {f"Segmentation{kind}/{s}.png": MASK for kind in ("Class", "Object") for s in STEMS},
    "a trainer's run": YOLO
    | {"runs/detect/train/results.png": BLANK, "runs/detect/predict/labels/photo 1.txt": ROW, "best.pt": b"\0"},
    "a trainer's caches": YOLO
    | {"labels.cache": npy(np.zeros(3))}
    | {f"images/{stem}.npy": npy(np.zeros((20, 40, 3), np.uint8)) for stem in STEMS},
    "thumbnails": dict.fromkeys(CLASSES, PHOTO) | {f"thumbnails/{stem}.png": picture((2, 4)) for stem in STEMS},
}


@pytest.mark.parametrize("files", ORDINARY.values(), ids=ORDINARY)
def test_what_lies_in_ordinary_sets_is_no_obstacle(imported, files):
    result = imported(files, strict=True)
    assert result.report.imported == 8
    assert "thumbnails" not in (result.db.classes or ())


def test_a_class_may_be_named_thumbnails(imported):
    files = {f"{name}/{number}.png": PHOTO for name in ("posters", "thumbnails") for number in range(3)}
    assert imported(files).db.classes == ["posters", "thumbnails"]


def test_another_split_s_labels_are_no_obstacle(imported):
    files = {f"{split}/{n}.png": BLANK for split in ("train", "test") for n in range(3)}
    files |= {f"train/{n}.pts": "1 2" for n in range(3)} | {"train.json": {f"{n}.png": "cat" for n in range(3)}}
    assert imported(files, split="test").report.passed_over == []
    assert imported(files, "test").report.imported == 3


def test_the_report_says_what_each_other_file_is(imported):
    others = {"README.md": "", "train.py": "", "odd.bin": b"\0", "classes.txt": "cat", "extra/logo.png": BLANK}
    files = {"a.png": BLANK, "a.json": coco([BOX]), "a.txt": ROW} | others
    assert dict(imported(files).report.passed_over) == {
        "README.md": "a document",
        "a.txt": "the labels are also in format 'yolo'",
        "extra/logo.png": "the labels do not name it",
        "odd.bin": "unexplained",
        "train.py": "a script or its settings",
    }


FOREIGN = {
    "PASCAL": {"Annotation/a.txt": '# Compatible with PASCAL Annotation Version 1.00\nImage filename : "a.png"\n'},
    "DOTA": {"labels/a.txt": "imagesource:GoogleEarth\ngsd:0.5\n2 2 12 2 12 9 2 9 small-vehicle 0\n"},
    "KITTI": {"label_2/a.txt": "Car 0.00 0 1.50 2.00 3.00 20.00 15.00 1.60 1.80 3.60 -1.50 2.30 50.00 1.50\n"},
    "WIDER FACE": {"gt.txt": "0--Parade/a.jpg\n1\n1 2 2 2 0 0 0 0 0 0 \n"},
    "MOTChallenge": {"gt/gt.txt": "1,1,0,4,4,8,1,3,1.0\n"},
    "CreateML": {"a.json": [{"image": "a.png", "annotations": [{"label": "cat", "coordinates": {"x": 1}}]}]},
    "Supervisely": {"ann/a.png.json": {"objects": [{"classTitle": "cat"}]}},
    "Cityscapes": {"a_polygons.json": {"imgHeight": 20, "imgWidth": 40, "objects": []}},
    "Datumaro": {"annotations/default.json": {"categories": {"label": {"labels": []}}, "items": []}},
    "BDD100K": {"det.json": [{"name": "a.png", "labels": [{"category": "car", "box2d": {"x1": 1}}]}]},
    "VoTT": {"export.json": {"assets": {"1": {"asset": {"name": "a.png"}, "regions": []}}}},
    "LabelMe 3": {"a.xml": "<annotation><object><name>cat</name><segm><mask>m.png</mask></segm></object></annotation>"},
    "Open Images": {"labels.csv": "ImageID,Source,LabelName,Confidence\na,verification,/m/0,1\na,human,/m/1,0\n"},
    "DICOM": {f"images/{number}.dcm": b"\0" for number in range(3)},
    "video": {f"clips/{number}.mp4": b"\0" for number in range(3)},
}


@pytest.mark.parametrize(("name", "files"), FOREIGN.items(), ids=FOREIGN)
def test_a_format_that_is_not_read_is_refused_by_name(imported, tmp_path, name, files):
    files = files | {"images/a.png": BLANK}
    with pytest.raises(tp.DataError, match=f"{name}.*which is not read"):
        imported(files)
    with pytest.raises(tp.DataError, match=f"{name}.*which is not read"):
        resolve_source(write(tmp_path / "set", files))


@pytest.mark.parametrize(("file", "name"), [("a.mat", "MATLAB"), ("a.nii.gz", "NIfTI"), ("a.h5", "HDF5")])
@pytest.mark.parametrize("is_source", [False, True])
def test_a_file_that_holds_the_images_is_refused_by_name(imported, file, name, is_source):
    with pytest.raises(tp.DataError, match=f"{file} is an? {name}"):
        imported({file: b"\0\xff"}, file if is_source else "")


@pytest.mark.parametrize("labels", ["labels/video{}", "labels/part{}/more", "clip{}_labels"])
def test_pairing_looks_at_each_folder_a_few_times(monkeypatch, labels):
    """Each video numbers its frames from 0. The last layout gives no way to tell them apart."""
    images = labels.replace("labels", "images")
    looks = []
    differ, choose = likeness._splits_differ, pairing._choose
    monkeypatch.setattr(likeness, "_splits_differ", lambda *paths: looks.append(1) or differ(*paths))
    monkeypatch.setattr(pairing, "_choose", lambda found, name: looks.append(len(found)) or choose(found, name))
    index = pairing.ImageIndex(f"{images.format(n)}/0.png" for n in range(300))
    matches = index.match([pairing.Wanted(labels.format(n), "0") for n in range(300)])
    if labels.startswith("labels/"):
        assert [match.image for match in matches] == [f"{images.format(n)}/0.png" for n in range(300)]
    assert sum(looks) <= 3 * 300


def test_a_dataset_looks_into_few_of_many_strange_files(tmp_path, monkeypatch):
    write(tmp_path, CLASSES | {f"logs/{number}.json": "{}" for number in range(600)})
    peeked, peek = set(), Export.peek
    monkeypatch.setattr(Export, "peek", lambda self, name, **how: peeked.add(name) or peek(self, name, **how))
    assert len(resolve_source(tmp_path)) == 8
    assert 0 < len(peeked) <= 50
