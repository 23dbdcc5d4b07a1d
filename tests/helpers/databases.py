"""Small databases for the tests of the tools, and their labels by name."""

from pathlib import Path

import numpy as np
from exports import picture

import tfpicpac as tp

PICPAC = Path(__file__).parents[1] / "golden" / "picpac" / "db"


def noise(seed, height=20, width=40):
    return np.random.default_rng(seed).integers(0, 256, (height, width, 3), np.uint8)


def make(path, records, **schema):
    """Each record is the arguments of `append`. Its image is noise unless it has one."""
    with tp.Writer(path, **schema) as writer:
        for number, record in enumerate(records):
            writer.append(**{"image": picture(noise(number)), "filename": f"{number}.png"} | record)
    return path


def classified(path, names, classes=None):
    return make(path, [{"label": name, "patient": n // 2} for n, name in enumerate(names)], classes=classes)


def scenes(path, classes=("dog", "cat", "bird")):
    """Every kind of object, and an image without any."""
    painted = np.zeros((20, 40), bool)
    painted[4:10, 6:16] = True
    first = [
        tp.Object("cat", xyxy=(2, 4, 12, 10), difficult=True, id=7),
        tp.Object("dog", polygons=[[(20, 2), (36, 2), (28, 18)]], keypoints=[(22, 4, 2), (0, 0, 0)], id=8, area=128),
    ]
    last = [tp.Object("bird", mask=painted, crowd=True, id=9), tp.Object("cat", xyxy=(30.5, 10, 40, 20), id=11)]
    records = [{"objects": objects, "image_id": 100 + n} for n, objects in enumerate([first, [], last])]
    return make(path, records, classes=classes, keypoint_names=["left_eye", "right_eye"])


def masked(path, names, rows=((0, 1, 2, 255), (0, 0, 1, 1))):
    """Each row gives the values of a mask's four upright bands."""
    return make(path, [{"mask": np.tile(np.repeat(row, 10), (20, 1))} for row in rows], mask_classes=names)


def bands(path):
    db = tp.Database(path)
    name_of = dict(enumerate(db.mask_classes or ()))
    return [[name_of.get(value, value) for value in r.mask[0, :: r.mask.shape[1] // 4].tolist()] for r in db]


def class_names(path):
    db = tp.Database(path)
    return [db.classes[record.label] for record in db]


def objects(path):
    """For each record, all that is known of each object but its area."""
    db = tp.Database(path)

    def listed(array):
        return None if array is None else array.tolist()

    def describe(o):
        keypoints = o.keypoints if np.any(o.keypoints) else None  # as good as none, if none is labelled
        parts = [listed(ring) for ring in o.polygons], listed(o.mask), listed(keypoints)
        return db.classes[o.label], o.xyxy, *parts, o.crowd, o.difficult, o.id

    return [[describe(thing) for thing in record.objects] for record in db]


def pixels(path):
    return [record.image.tolist() for record in tp.Database(path)]
