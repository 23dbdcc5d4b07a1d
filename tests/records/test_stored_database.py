"""tests/golden/everything-v1.db holds every block, extra and annotation key of version 1. It is never rewritten: a
later format gets a file of its own."""

import io
from pathlib import Path

import numpy as np
import picpac_reader
from PIL import Image, ImageOps

import tfpicpac as tp
from tfpicpac import _core
from tfpicpac._records.columns import key_of

PATH = Path(__file__).parents[1] / "golden" / "everything-v1.db"
BLOB = np.pad(np.ones((6, 25), bool), [(3, 11), (5, 10)])


def test_its_metadata():
    db = tp.Database(PATH)
    assert (len(db), db.classes, db.category_ids) == (3, ["cat", "café"], [7, 90])
    assert (db.mask_classes, db.keypoint_names, db.skeleton) == (["sky", "road"], ["left_ear", "right_ear"], [(0, 1)])
    assert list(map(str, db.columns.values())) == ["int64", "string", "bool", "float32", "float64[2]"]
    assert (
        db._store.keys("image_id").tolist() == [2**40, 5, 6]
        and db._store.keys("farm")[0] == key_of("Ærø") == -8905477419591153652
    )
    assert tuple(vars(db._store.label_info()).values()) == (6, True, True, True, True, 2, 2, (1, 0), 2)
    assert db._store.class_counts() == [1, 2] and db._store.tally.objects_per_class == {0: 5, 1: 1}


def test_its_records():
    labelled, photo, deep = tp.Database(PATH)
    assert [(r.id, r.label, r.filename) for r in (labelled, photo, deep)] == [
        (0, 1, "é/a.png"),
        (9, 0, None),
        (2, 1, "\udcff"),
    ]
    assert (labelled.original_size, photo.original_size, photo.objects, deep.objects) == ((200, 400), None, [], None)
    assert labelled.columns.pop("place").tolist() == [0.1, -2]
    assert labelled.columns == {"image_id": 2**40, "farm": "Ærø", "night": True, "weight": 0.5}
    assert np.array_equal(labelled.image[..., 0], BLOB * 200) and np.array_equal(labelled.mask, BLOB)
    assert np.array_equal(labelled.target[..., 0], BLOB.repeat(2, 0).repeat(2, 1))
    assert (
        np.array_equal(deep.image, np.arange(18).reshape(2, 3, 3) * 1000) and deep.mask.tolist() == [[0, 1, 65535]] * 2
    )
    assert np.array_equal(photo.image, ImageOps.exif_transpose(Image.open(io.BytesIO(photo.fields[0]))))
    assert [record.fields for record in picpac_reader.read(PATH)] == [list(r.fields) for r in (labelled, photo, deep)]


def test_its_objects():
    box, polygon, polygons, ellipse, point, masked = objects = tp.Database(PATH)[0].objects
    assert [thing.label for thing in objects] == [1, 0, 0, 0, 0, 0]
    assert (box.xyxy, box.id, box.area, box.difficult, box.crowd) == ((1.5, 2, 30, 19), 2**40, 7.5, True, False)
    assert box.keypoints.tolist() == [[3, 4, 2], [0, 0, 0]]
    assert polygon.xyxy == (0, 0, 10, 9) and np.array_equal(polygon.polygons, [[(1, 1), (9.25, 1), (5, 8)]])
    assert np.array_equal(polygons.polygons, [[(1, 1), (9.25, 1), (5, 8)], [(11, 11), (19.25, 11), (15, 18)]])
    assert (*ellipse.polygons[0].min(0), *ellipse.polygons[0].max(0)) == ellipse.xyxy == (10, 4, 30, 12)
    assert point.xyxy == (15, 5, 25, 15) and masked.crowd and np.array_equal(masked.mask, BLOB)


def test_its_seek_index():
    db = tp.Database(PATH)
    index = db._store.file.read(1, len(db.columns), 2**20)["extras"][_core.records.SEEK_INDEX]
    region, photo = (70, 40, 120, 60), db[1].fields[0]
    sought, plain = (_core.codecs.decode_region(photo, region, seek_index=given)[0] for given in (index, b""))
    assert _core.jpeg.accepts_seek_index(photo, index) and not _core.jpeg.accepts_seek_index(photo, index[:-1])
    assert all(np.array_equal(a["pixels"], b["pixels"]) for a, b in zip(sought, plain, strict=True))
