"""The generated images and labels that every container in the tests holds."""

import io
import struct
import tarfile
from typing import NamedTuple

import numpy as np
from PIL import Image

CLASSES = ["dog", "cat", "bird"]  # not sorted, so that a reader that sorts them is caught
WIDTH, HEIGHT = 32, 16  # powers of two, so that fractions of them are exact
SPLITS = {"train": range(6), "validation": range(6, 8)}  # validation has no dog


class Scene(NamedTuple):
    name: str
    image: bytes
    label: int
    boxes: list[tuple[int, int, int, int]]  # two corners, in pixels
    box_labels: list[int]
    mask: np.ndarray


def encoded(pixels, format="PNG"):
    Image.fromarray(pixels).save(file := io.BytesIO(), format)
    return file.getvalue()


def scene(number):
    pixels = np.random.default_rng(number).integers(0, 256, (4, 8, 3), np.uint8).repeat(4, 0).repeat(4, 1)
    boxes = [(10 + number, 2, 30, 9), (1, 6, 7, 15)][: (number + 1) % 3]
    labels = [(number + index + 1) % 3 for index in range(len(boxes))]
    mask = np.zeros((HEIGHT, WIDTH), np.uint8)
    for (x0, y0, x1, y1), label in zip(boxes, labels, strict=True):
        mask[y0:y1, x0:x1] = label + 1
    label = number % 3 if number in SPLITS["train"] else number % 2 + 1
    return Scene(f"{number}.jpg", encoded(pixels, "JPEG"), label, boxes, labels, mask)


def scenes(split):
    return [scene(number) for number in SPLITS[split]]


def example(features):
    """Serialises {name: a value or a list of them} as a tf.train.Example."""

    def varint(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)

    def field(number, data):
        return bytes([number << 3 | 2]) + varint(len(data)) + data

    def feature(values):
        if any(isinstance(value, float) for value in values):
            return field(2, field(1, struct.pack(f"<{len(values)}f", *values)))
        if any(isinstance(value, int) for value in values):
            return field(3, field(1, b"".join(varint(value % 2**64) for value in values)))
        return field(1, b"".join(field(1, value.encode() if isinstance(value, str) else value) for value in values))

    lists = {name: cell if isinstance(cell, list) else [cell] for name, cell in features.items()}
    return field(1, b"".join(field(1, field(1, n.encode()) + field(2, feature(v))) for n, v in lists.items()))


def tfrecord(rows):
    from tfpicpac._sources.formats.tfrecord.framing import framed

    return b"".join(framed(example(row)) for row in rows)


def detection_row(scene, **more):
    """As the Object Detection API's scripts write it."""
    row = {"image/encoded": scene.image, "image/filename": scene.name, "image/format": "jpg", "image/width": WIDTH}
    for index, side in enumerate(["xmin", "ymin", "xmax", "ymax"]):
        row[f"image/object/bbox/{side}"] = [box[index] / (WIDTH, HEIGHT)[index % 2] for box in scene.boxes]
    row["image/object/class/label"] = [label + 1 for label in scene.box_labels]
    row["image/object/class/text"] = [CLASSES[label] for label in scene.box_labels]
    return row | more


def tar(files, mode="w", format=tarfile.PAX_FORMAT):
    with tarfile.open(fileobj=(file := io.BytesIO()), mode=mode, format=format) as archive:
        for name, content in files.items():
            data = content.encode() if isinstance(content, str) else content
            entry = tarfile.TarInfo(name)
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return file.getvalue()


def parquet(rows, **options):
    import pyarrow as pa
    import pyarrow.parquet as pq

    pq.write_table(pa.Table.from_pylist(rows), file := io.BytesIO(), **{"compression": "none"} | options)
    return file.getvalue()
