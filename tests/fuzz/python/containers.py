"""TFRecords with their metadata, WebDataset's tars, and Parquet."""

import gzip
import json
import zlib
from pathlib import Path

import numpy as np
import pyarrow.parquet  # noqa: F401  (before the driver fences in what may be opened)
from cases import import_and_read, importing, mend_tar, reading
from container_scenes import detection_row, encoded, example, parquet, scene, tar, tfrecord

from tfpicpac._sources.formats.tfrecord.examples import parse_example
from tfpicpac._sources.formats.tfrecord.framing import framed

TFDS = Path(__file__).parents[2] / "golden/containers/tfds/streets/1.0.0"
SHARD = "streets-validation.tfrecord-00000-of-00002"
SCENE = scene(1)._replace(image=encoded(np.zeros((16, 32), np.uint8)))
BLOBS = {"image": SCENE.image, "mask": encoded(SCENE.mask)}
DETECTION = detection_row(SCENE, **{"image/encoded": "image", "image/object/mask": ["mask", "mask"]})
OURS = {"image": "image", "format": "png", "height": 16, "width": 32, "id": 0, "label2": 0, "label": 1, "class": "a"}
OURS |= {"objects/xyxy": [1.0, 1.0, 9.0, 9.0], "objects/label": 0, "objects/class": "b", "objects/crowd": 0}
OURS |= {"objects/keypoints": [2.0, 2.0, 2.0], "objects/segmentation": "[[1, 1, 9, 1, 9, 9]]", "target": "image"}
IMAGENET = {"image/encoded": "image", "image/class/label": 2, "image/class/synset": "n2", "weight": [0.5, 2.0]}
FLAT = [
    [DETECTION] * 2,
    [OURS] * 2,
    [IMAGENET] * 2,
    [{"x": "image", "y": "mask", "labels": [0, 1], "tags": ["a", "b"]}],
]
OBJECTS = {"bbox": [[1, 2, 3, 4]], "category": ["cat"], "area": [12], "segmentation": [[[1, 1, 9, 1, 9, 9]]]}
NESTED = [[{"image": {"bytes": "image", "path": "a.png"}, "objects": OBJECTS, "label": 1, "ok": True}] * 2]
PARTS = {"a.png": SCENE.image, "a.cls": "1", "a.txt": "a cat", "a.json": '{"b": 1}', "é.png": SCENE.image, "é.cls": "0"}
LABEL_MAP = (
    "item { id: 1 name: 'dog' }\nitem { id: 2, name: \"b\\303\\251\" display_name: 'cat' keypoints { id: 1 } } # a"
)


def with_blobs(value):
    if isinstance(value, dict):
        return {key: with_blobs(item) for key, item in value.items()}
    return list(map(with_blobs, value)) if isinstance(value, list) else BLOBS.get(value, value)


def as_webdataset(rows):
    parts = ({f"{n}.png": SCENE.image, f"{n}.json": json.dumps(row, default=str)} for n, row in enumerate(rows))
    return tar({name: data for sample in parts for name, data in sample.items()})


def import_both_ways(path):
    import_and_read(path)
    import_and_read(path, copy=False)


def rewritten(encode):
    """The input is turned into a file whose checksums are right."""

    def read(path):
        try:
            path.write_bytes(encode(path.read_bytes()))
        except Exception:  # it describes no such file
            return
        import_both_ways(path)

    return read


def from_rows(encode):
    return rewritten(lambda data: encode(with_blobs(json.loads(data))))


EXAMPLES = [example(with_blobs(rows[0])) for rows in FLAT]
RECORDS = tfrecord(with_blobs(FLAT[0]))
BESIDE = {name: (TFDS / name).read_bytes() for name in (SHARD, "objects-label.labels.txt")}
PARQUET = [parquet(with_blobs(NESTED[0]), use_dictionary=on, write_statistics=False) for on in (False, True)]

CASES = [
    (lambda data: parse_example(data, 0, True), EXAMPLES),
    reading(rewritten(framed), "a.tfrecord", EXAMPLES),
    reading(import_and_read, "a.tfrecord", [RECORDS, gzip.compress(RECORDS) * 2, zlib.compress(RECORDS)]),
    reading(from_rows(tfrecord), "a.tfrecord", FLAT),
    reading(from_rows(parquet), "a.parquet", FLAT + NESTED),
    reading(from_rows(as_webdataset), "a-0000.tar", FLAT + NESTED),
    reading(
        rewritten(mend_tar), "a-0000.tar", [tar(PARTS, format=format).rstrip(b"\0") + bytes(1535) for format in (1, 2)]
    ),
    reading(import_and_read, "a-0000.tgz", [tar(PARTS, "w:gz")]),
    reading(import_both_ways, "a.parquet", PARQUET),
    importing("a.pbtxt", [LABEL_MAP], {"a.record": RECORDS}),
    *(importing(name, [(TFDS / name).read_bytes()], BESIDE, SHARD) for name in ("features.json", "dataset_info.json")),
]
