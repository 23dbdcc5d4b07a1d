"""Labels that are wrong, hostile, or drawn on turned pixels, and what the import says of them."""

import json

import cv2
import numpy as np
import pytest
from exports import BLANK, coco, labelme, picture, voc, write
from pycocotools import mask as coco_mask

import tfpicpac as tp
from tfpicpac._importers.foreign_headers import read_header
from tfpicpac._sources import documents, resolve_source
from tfpicpac.cli import main

BOX, ROW = {"bbox": [10, 5, 20, 10]}, "0 0.5 0.5 0.5 0.5"
STORED = np.zeros((20, 40, 3), np.uint8)
STORED[2:8, 4:14, 0] = 255


def box_of(mask):
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    return x, y, x + width, y + height


@pytest.mark.parametrize("tag", range(1, 9))
@pytest.mark.parametrize("drawn_on", [None, "stored"])
def test_labels_cover_their_object_under_every_exif_orientation(imported, tag, drawn_on):
    photo = picture(STORED, "JPEG", tag, quality=100, subsampling=0)
    red = cv2.imdecode(np.frombuffer(photo, np.uint8), cv2.IMREAD_COLOR)[..., 2] > 127  # OpenCV turns it
    seen = STORED[..., 0] > 0 if drawn_on else red
    x0, y0, x1, y1 = box_of(seen)
    runs = coco_mask.encode(np.asfortranarray(seen))
    annotations = [
        {"bbox": [x0, y0, x1 - x0, y1 - y0], "keypoints": [x0 + 0.5, y0 + 0.5, 2]},
        {"segmentation": [[x0, y0, x1, y0, x1, y1]]},
        {"segmentation": runs | {"counts": runs["counts"].decode()}},
    ]
    files = {"a.jpg": photo, "a.json": coco(annotations, ["a.jpg"], size=seen.shape[::-1])}
    result = imported(files, orientation=drawn_on, strict=True)
    box, outlined, masked = result.records[0].objects
    assert np.array_equal(result.records[0].image[..., 0] > 127, red) and result.report.turned == (tag != 1)
    assert box.xyxy == outlined.xyxy == (*outlined.polygons[0].min(0), *outlined.polygons[0].max(0)) == box_of(red)
    assert np.array_equal(masked.mask, red) and red[int(box.keypoints[0, 1]), int(box.keypoints[0, 0])]
    for role in ("mask", "target"):
        files = {"x/a.jpg": photo, "y/a.png": picture(seen.astype(np.uint8))}
        (record,) = imported(files, "x", orientation=drawn_on, **{f"{role}s": "y"}).records
        assert np.array_equal(getattr(record, role).squeeze(), red)


def test_a_stated_size_that_fits_only_the_stored_pixels_is_not_guessed_at(imported):
    files = {"a.jpg": picture(STORED, "JPEG", 6), "a.json": coco([{"bbox": [1, 2, 3, 4]}], ["a.jpg"])}
    with pytest.raises(tp.DataError, match="orientation='stored' or 'upright'"):
        imported(files)
    assert imported(files, orientation="upright").boxes == {"a.jpg": [("cat", 1, 2, 4, 6)]}


def test_images_resized_after_labelling(imported):
    result = imported(
        {
            "a.png": picture((10, 20)),
            "b.png": picture((20, 20)),
            "a.json": coco([BOX, BOX | {"image_id": 2}], ["a.png", "b.png"]),
        },
        allow_losses=True,
    )
    assert result.boxes == {"a.png": [("cat", 5, 2.5, 15, 7.5)]} and "scaled to the image's 20x10" in result.problems[0]
    assert "b.png: a.json states 40x20, but the image is 20x20" in result.skipped[0]


@pytest.mark.parametrize(
    ("annotation", "problem", "kept"),
    [
        ({"bbox": [30, -2, 20, 10]}, "reaches outside the 40x20 image; clipped it", (30, 0, 40, 8)),
        ({"bbox": [30, 15, -20, -10]}, "wrong order", (10, 5, 30, 15)),
        ({"bbox": [50, 5, 5, 5]}, "lies outside", None),
        ({"bbox": [0, 0, 0, 0]}, "has no area", None),
        ({"bbox": [1, 2, 3]}, "4 numbers", None),
        ({"bbox": [1, 2, 3, float("nan")]}, "nan", None),
        ({"bbox": [1, 2, 3, 10**400]}, "no coordinate", None),
        ({}, "no bbox", None),
        (BOX | {"image_id": 9}, "no image has the id 9", None),
        (BOX | {"category_id": [1]}, "no category has", None),
        (BOX | {"segmentation": [[1, 2, 3, 4, 5]]}, "dropped its outline", (10, 5, 30, 15)),
        (BOX | {"segmentation": [[1, 2, 3, 4]]}, "under 3 vertices", (10, 5, 30, 15)),
        (BOX | {"segmentation": {"size": [20, 40], "counts": [5, -1]}}, "not a run-length mask", (10, 5, 30, 15)),
        (BOX | {"segmentation": {"size": [20, 40], "counts": "5"}}, "do not add up", (10, 5, 30, 15)),
        (BOX | {"segmentation": {"size": [40, 20], "counts": [0, 800]}}, "its mask is 20x40", (10, 5, 30, 15)),
        ({"bbox": "?", "segmentation": [[1, 2, 9, 2, 5, 6]]}, "took its outline's box", (1, 2, 9, 6)),
    ],
)
def test_each_changed_label_is_reported_by_id(imported, annotation, problem, kept):
    files = {"a.json": coco([annotation | {"id": 77}]), "a.png": BLANK}
    result = imported(files, allow_losses=True)
    assert result.boxes == {"a.png": [("cat", *kept)] if kept else []}
    (reported,) = result.problems
    assert reported.startswith("a.json annotation 77: ") and problem in reported and reported in str(result.report)
    with pytest.raises(tp.DataError, match="annotation 77"):
        imported(files, strict=True)


@pytest.mark.parametrize(
    ("file", "content", "place"),
    [
        ("a.txt", f"{ROW}\n\n0 20 10 20 10", "a.txt line 3: coordinates must be fractions"),
        ("a.txt", f"{ROW}\n{ROW}", "a.txt line 2: it repeats"),
        ("a.txt", f"{ROW}\n-1 .5 .5 .1 .1", "a.txt line 2: its class is -1"),
        ("a.xml", voc(("cat", 1, 1, 5, 5), ("cat", 1, "", 5, 5)), "a.xml object 2: ymin is missing"),
        ("a.json", labelme(("cat", "point", [[1, 1]]), ("cat", "cuboid", [])), "a.json shape 2: its shape_type"),
        ("a.csv", 'file,x1,y1,x2,y2\na.png,1,1,5,5\na.png,1,1,"1,234",5', "a.csv line 3: '1,234' is not plainly"),
    ],
    ids=range(6),
)
def test_an_unreadable_label_is_reported_by_line(imported, file, content, place):
    result = imported({file: content, "a.png": BLANK}, allow_losses=True)
    assert len(result.boxes["a.png"]) == 1 and [problem[: len(place)] for problem in result.problems] == [place]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ({"a.json": coco([{"bbox": [0.25, 0.25, 0.5, 0.5]}])}, "fractions of the image's size"),
        ({"a.xml": voc(("cat", 0.25, 0.25, 0.5, 0.5))}, "fractions of the image's size"),
        ({"a.json": coco([{"file_name": "a.png", "segments_info": []}])}, "panoptic segments, which are not read"),
        ({"a.json": coco([]) | {"images": [{"id": 1, "file_name": "a.png"}] * 2}}, "two images have the id 1"),
        ({"a.csv": 'image,bbox\na.png,"[1, 2, 3, 4]"'}, "do not say how its boxes are laid out"),
    ],
)
def test_a_set_that_would_be_misread_is_refused(imported, labels, message):
    with pytest.raises(tp.DataError, match=message):
        imported(labels | {"a.png": BLANK})


def test_yolo_takes_unlabelled_images_as_backgrounds_only_among_labelled_ones(imported):
    result = imported({"a.txt": ROW} | dict.fromkeys(["a.png", "b.png", "runs/plot.png"], BLANK))
    assert list(result.boxes) == ["a.png", "b.png"] and result.skipped == ["runs/plot.png: it has no label file"]


def test_missing_images_and_label_files_are_listed(imported):
    files = dict.fromkeys(["a.png", "bare.png", "cut.png"], BLANK) | {"cut.xml": voc()[:-5], "a.xml": voc()}
    files["gone.xml"] = voc()  # it states a.png, which has its own
    result = imported(files, allow_losses=True)
    assert result.boxes == {"a.png": []} and result.skipped[0] == "bare.png: it has no label file"
    assert "cut.xml: it is not valid XML" in result.skipped[1] and result.skipped[2] == "gone.xml: its image is missing"
    with pytest.raises(tp.DataError, match=r"bare\.png"):
        imported(files, strict=True)


def test_entities_and_tags_are_never_expanded_or_run(imported, tmp_path):
    (tmp_path / "secret").write_text("secret")
    for declaration in ('"laugh"', f'SYSTEM "file://{tmp_path}/secret"'):
        xml = f"<!DOCTYPE annotation [<!ENTITY e {declaration}>]>" + voc(("&e;", 1, 1, 5, 5))
        with pytest.raises(tp.DataError, match="entities, which are never expanded"):
            imported({"a.xml": xml, "a.png": BLANK})
    bomb = "a0: &a0 [x]\n" + "".join(f"a{i + 1}: &a{i + 1} [*a{i}, *a{i}, *a{i}]\n" for i in range(40))
    config = f"{bomb}download: !!python/object/apply:os.mkdir ['{tmp_path}/ran']\nnames: "
    assert imported({"a.txt": ROW, "a.png": BLANK, "data.yaml": config + "[cat]"}).db.classes == ["cat"]
    assert not (tmp_path / "ran").exists()
    with pytest.raises(tp.DataError, match="no name"):
        imported({"a.txt": ROW, "a.png": BLANK, "data.yaml": config + "*a40"})


def test_depth_and_size_are_limited(imported, tmp_path):
    with pytest.raises(tp.DataError, match="nested too deeply"):
        imported({"a.json": json.dumps(coco([]))[:-1] + ', "x": ' + "[" * 100_000})
    with pytest.raises(tp.DataError, match="nested too deeply"):
        imported({"a.txt": ROW, "a.png": BLANK, "data.yaml": "names:\n" + "- " * 2000 + "x"})
    with pytest.raises(tp.DataError, match="over the limit of 1 MiB"):
        imported({"a.txt": ROW, "a.png": BLANK, "data.yaml": "names: [a]\n" + "#" * documents.MAX_CONFIG_BYTES})


def test_detection_does_not_hang_on_long_runs(imported):
    files = {"a.png": BLANK, "a.txt": " ".join(["1" * 20_000] * 4), "a.yaml": "\n" * 200_000}
    with pytest.raises(tp.DataError, match="no known format"):
        imported(files)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"annotations/a.json": ""}, "damaged, or in no known format"),
        ({"label_2/a.txt": "Car 0.00 0 1.85 387.63 181.54 423.81 203.12"}, "no known format"),
    ],
)
def test_an_unknown_format_is_refused_with_the_known_ones(imported, files, message):
    with pytest.raises(tp.DataError, match=f"{message}.*coco, .*voc, yolo"):
        imported(files | {"images/a.png": BLANK})
    assert imported(files | {"images/a.png": BLANK}, format="folders").report.imported == 1


@pytest.mark.parametrize(
    ("labels", "source"),
    [
        ({"labels/a.txt": ROW}, ""),
        ({"Annotations/a.xml": voc()}, ""),
        ({"masks/a.png": BLANK}, ""),
        ({"a.json": coco([]), "train/a.png": BLANK, "val/a.png": BLANK}, ""),
        ({"a.json": coco([])}, "a.json"),
        ({"a.csv": "file,class,x1,y1,x2,y2\na.png,cat,1,1,5,5\na.png,cat,2,2,6,6"}, "a.csv"),
    ],
)
def test_an_export_is_not_taken_for_class_folders(tmp_path, labels, source):
    write(tmp_path, labels | {"images/a.png": BLANK})
    with pytest.raises(ValueError, match=f"tfpicpac import {tmp_path / source} "):
        resolve_source(tmp_path / source)
    assert len(resolve_source(tmp_path / "images/*.png")) == 1


@pytest.mark.parametrize("suffix", [".ppm", ".pam", ".pfm", ".hdr", ".ras", ".jp2", ".avif"])
def test_opencv_s_formats_declare_their_size(suffix):
    _, data = cv2.imencode(suffix, np.zeros((33, 47, 3), np.float32 if suffix in (".pfm", ".hdr") else np.uint8))
    assert read_header(data.tobytes()).pixels == 33 * 47


def test_opencv_never_sees_an_image_over_max_pixels(imported, monkeypatch):
    monkeypatch.delattr(cv2, "imdecode")
    with pytest.raises(tp.DataError, match="900000000 pixels are over the limit"):
        imported({"a.ppm": b"P6\n# a comment\n30000 30000\n255\n"})


def test_the_commands_show_images_and_boxes_per_class(tmp_path, capsys):
    document = coco([BOX, BOX, {"bbox": [30, 5, 20, 10], "image_id": 2}], ["a.png", "b.png"], ["cat", "dog"])
    write(tmp_path, {"set/a.json": document, "set/a.png": BLANK, "set/b.png": BLANK})
    assert main(["import", str(tmp_path / "set"), str(tmp_path / "a.db"), "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["label_problems"][0]["name"] == "a.json annotation 3"
    assert main(["info", str(tmp_path / "a.db")]) == 0
    rows = [line.split() for line in capsys.readouterr().out.splitlines()[2:5]]
    assert rows == [["label", "images", "boxes", "class"], ["0", "2", "3", "cat"], ["1", "0", "0", "dog"]]
