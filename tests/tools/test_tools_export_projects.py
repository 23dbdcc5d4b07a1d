"""Exports for CVAT, VIA and Label Studio, read again by import."""

import numpy as np
import pytest
from exports import Imported, picture

import tfpicpac as tp

FORMATS = ["cvat", "via", "labelstudio"]
CLASSES = ["zebra", "unused", 'é <"ant">']
TRIANGLES = [np.array([(1, 1), (9, 1), (1, 9.5)]), np.array([(20, 10), (20, 18), (30, 18)])]
MASK = np.random.default_rng(0).random((200, 400)) < 0.001
MASK[100:] = True  # a run too long for one of Label Studio's


def exported(tmp_path, format, records, **options):
    with tp.Writer(tmp_path / "a.db", **options) as writer:
        for record in records:
            writer.append(picture((200, 400)), **record)
    report = tp.tools.export(tmp_path / "a.db", tmp_path / "out", format=format)
    return Imported(tmp_path / "out", tmp_path / "b.db"), report


@pytest.mark.parametrize("format", FORMATS)
def test_objects_come_back(tmp_path, format):
    objects = [
        tp.Object(2, xyxy=(10.25, 5, 30, 15), keypoints=[(12, 6, 2), (0, 0, 0), (14.5, 8, 2)]),
        tp.Object(0, polygons=TRIANGLES[:1]),
        tp.Object(0, polygons=TRIANGLES),
        tp.Object(2, mask=MASK),
    ]
    records = [{"objects": objects}, {"objects": []}]
    found, report = exported(tmp_path, format, records, classes=CLASSES, keypoint_names=["nose", "ear", "eye"])
    assert (found.report.format, found.db.classes, found.problems) == (format, CLASSES, [])
    before = [[(thing.label, thing.xyxy) for thing in record.objects] for record in tp.Database(tmp_path / "a.db")]
    assert [[(thing.label, thing.xyxy) for thing in record.objects] for record in found.records] == before
    posed, triangle, parts, painted = found.records[0].objects
    np.testing.assert_array_equal(triangle.polygons, TRIANGLES[:1])
    assert set(map(tuple, np.concatenate(parts.polygons))) == set(map(tuple, np.concatenate(TRIANGLES)))
    if format == "via":
        assert "objects' masks of 1 record" in str(report)
    else:
        np.testing.assert_array_equal(painted.mask, MASK)
        np.testing.assert_array_equal(posed.keypoints, objects[0].keypoints)
        assert found.db.keypoint_names == ["nose", "ear", "eye"]


@pytest.mark.parametrize("format", FORMATS)
def test_classes_come_back(tmp_path, format):
    found, _ = exported(tmp_path, format, [{"label": 2}, {"label": 0}], classes=CLASSES)
    assert (found.db.classes, [record.label for record in found.records]) == (CLASSES, [2, 0])


@pytest.mark.parametrize("format", FORMATS)
def test_labels_that_are_no_classes_are_refused(tmp_path, format):
    with pytest.raises(ValueError, match="not whole numbers"):
        exported(tmp_path, format, [{"label": 0.5}])
