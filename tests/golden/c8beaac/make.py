"""Wrote the files in this folder, with release c8beaac installed. They are never rewritten.

python make.py EMPTY_FOLDER
"""

import io
import os
import sys
import tempfile
from pathlib import Path

import cv2
import keras
import numpy as np
import tensorflow as tf
from PIL import Image

import tfpicpac as tp
from tfpicpac import transforms as T

DATABASES = ("shrunk.db", "scenes.db", "crops.db", "shard-0.db", "shard-1.db")
STREAMS = {"endless": {"repeat": True, "seed": 3}, "one_pass": {"repeat": False, "seed": 4}}


def stream(folder, name):
    """The dataset whose iterator is saved under `name`."""
    steps = [T.RandomResizedCrop(6), T.RandomFlip(), T.ColorJitter(0.2)]
    options = {"outputs": ("images", "labels", "ids"), "batch_size": 2, "shuffle": True, "dtype": "uint8"}
    return tp.dataset(str(folder / "shard-*.db"), steps, **options, **STREAMS[name])


def contents(path):
    """All that a database holds, as arrays by name."""
    db = tp.Database(path)
    found = {"classes": db.classes}
    for position, record in enumerate(db):
        found[f"{position}/image"] = record.image
        found[f"{position}/facts"] = repr((record.id, record.label, record.filename, record.original_size))
        found[f"{position}/columns"] = repr(record.columns)
        found[f"{position}/objects"] = [(thing.label, *thing.xyxy) for thing in record.objects or ()]
    return {f"{path.name}/{name}": np.asarray(value) for name, value in found.items()}


def picture(height, width, seed, channels=3):
    coarse = np.random.default_rng(seed).integers(0, 256, (3, 3, channels), np.uint8)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_LINEAR)


def encode(pixels, format, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, format, **options)
    return file.getvalue()


def cut_out():
    """A PNG with colours under its transparent pixels."""
    pixels = picture(12, 16, 1, channels=4)
    pixels[:5, :, 3] = 0
    return encode(pixels, "PNG")


def deep():
    return cv2.imencode(".png", picture(12, 16, 2).astype(np.uint16) * 257)[1].tobytes()


def premultiplied():
    """Pillow writes straight opacity, so the value of the ExtraSamples tag is changed afterwards."""
    entry = b"\x52\x01\x03\x00\x01\x00\x00\x00"
    return encode(picture(6, 8, 3, channels=4), "TIFF").replace(entry + b"\x02", entry + b"\x01")


def write_databases(folder):
    files = {"cat/a.jpg": encode(picture(40, 60, 0), "JPEG"), "cat/b.png": cut_out(), "dog/c.png": deep()}
    with tempfile.TemporaryDirectory() as source:
        for name, data in files.items():
            Path(source, name).parent.mkdir(exist_ok=True)
            Path(source, name).write_bytes(data)
        tp.import_data(source, folder / "shrunk.db", short_side=8, progress=False)
    with tp.Writer(folder / "scenes.db", classes=["cat", "dog"]) as writer:
        for seed, format in enumerate(["JPEG", "PNG"]):
            objects = [tp.Object("cat", xyxy=(1, 2, 9, 8)), tp.Object("dog", xyxy=(8, 4, 15, 11))]
            writer.append(encode(picture(12, 16, seed), format), objects=objects, filename=f"{seed}.img", farm="north")
    tp.tools.crop(folder / "scenes.db", folder / "crops.db", progress=False)
    for shard, classes in enumerate([["cat", "dog"], ["dog", "owl"]]):
        with tp.Writer(folder / f"shard-{shard}.db", classes=classes) as writer:
            for id in range(6 * shard, 6 * shard + 6):
                writer.append(picture(8, 10, id), classes[id % 2], id=id)
    return {name: value for file in DATABASES for name, value in contents(folder / file).items()}


def write_checkpoints(folder):
    """Each is saved after two batches. The one pass is the dataset's second."""
    expected = {}
    for name in STREAMS:
        dataset = stream(folder, name)
        next(iter(dataset))
        iterator = iter(dataset)
        next(iterator)
        next(iterator)
        tf.train.Checkpoint(data=iterator).write(str(folder / name))
        batches = [next(iterator) for _ in range(8)] if name == "endless" else list(iterator)
        for index, part in enumerate(zip(*batches, strict=True)):
            expected[f"{name}/{index}"] = np.concatenate(part)
    return expected


def write_models(folder):
    random = np.random.default_rng(0)
    bands = io.BytesIO()
    np.save(bands, picture(6, 8, 4, channels=4))
    files = [encode(picture(20, 30, 0), "JPEG"), cut_out(), deep()]
    anchors = tp.targets.Anchors(32, strides=(16,), ratios=(1,), scales=(1,))
    shared = {
        "arrays": random.integers(0, 256, (1, 6, 8, 4)).astype(np.float32),
        "offsets": random.normal(0, 0.5, (2, 4, 4)).astype(np.float32),
        "logits": random.normal(0, 2, (2, 4, 2)).astype(np.float32),
    }
    expected = {}
    for name in ("native", "stock"):
        options = {"stock_ops": name == "stock"}
        values = shared | {"files": files if name == "stock" else [*files, premultiplied(), bands.getvalue()]}
        inputs = {key: keras.Input(value.shape[1:], name=key) for key, value in shared.items()}
        inputs["files"] = keras.Input((), dtype="string", name="files")
        unit = T.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
        steps = [T.Resize(short_side=6), T.CenterCrop(5), unit, T.Pad(1, fill=900)]
        sharp = T.Resize((7, 9), interpolation="bicubic")
        outputs = {
            "normalized": tp.Preprocess(steps, **options)(inputs["files"]),
            "scaled": tp.Preprocess(sharp, value_range=(-1, 1), **options)(inputs["files"]),
            "from_arrays": tp.Preprocess(T.Resize(4), value_range=(0, 1), **options)(inputs["arrays"]),
            **tp.DecodeDetections(anchors, box_format="xyxy", max_detections=4, **options)(
                inputs["offsets"], inputs["logits"]
            ),
        }
        model = keras.Model(inputs, outputs)
        model.save(folder / f"{name}.keras")
        model.export(folder / name, verbose=False)
        tensors = {key: tf.constant(value) for key, value in values.items()}
        expected |= {f"{name}/in/{key}": value for key, value in shared.items()}
        expected |= {f"{name}/file/{i}": np.frombuffer(file, np.uint8) for i, file in enumerate(values["files"])}
        for form, run in {"keras": model, "exported": tf.saved_model.load(folder / name).serve}.items():
            expected |= {f"{name}/{form}/{key}": value.numpy() for key, value in run(tensors).items()}
    return expected


if __name__ == "__main__":
    os.chdir(sys.argv[1])
    here = Path()
    np.savez_compressed("expected.npz", **write_databases(here), **write_checkpoints(here), **write_models(here))
