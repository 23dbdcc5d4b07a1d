"""Writes the files beside it with the libraries that own each format. It reaches no host.

pip install tensorflow-datasets importlib_resources webdataset datasets
python tests/golden/containers/make.py
"""

import io
import os
import shutil
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.append(str(HERE.parents[1] / "helpers"))
os.environ |= {"HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1", "NO_GCE_CHECK": "true"}

from container_scenes import CLASSES, HEIGHT, SPLITS, WIDTH, encoded, scenes  # noqa: E402


def write_photos(folder):
    """The JPEGs as plain files, since another version of Pillow may encode them differently."""
    for split in SPLITS:
        for scene in scenes(split):
            (folder / scene.name).write_bytes(scene.image)


def write_tfds(folder):
    import tensorflow_datasets as tfds

    tfds.core.utils.gcs_utils._is_gcs_disabled = True
    features = tfds.features

    class Pets(tfds.core.GeneratorBasedBuilder):
        VERSION = tfds.core.Version("1.0.0")

        def _info(self):
            return tfds.core.DatasetInfo(builder=self, features=features.FeaturesDict(self.features()))

        def _split_generators(self, dl_manager):
            return {split: self._generate_examples(split) for split in SPLITS}

        def _generate_examples(self, split):
            for scene in scenes(split):
                yield scene.name, {"image": io.BytesIO(scene.image), "file_name": scene.name, **self.labels(scene)}

        def features(self):
            label = features.ClassLabel(names=CLASSES)
            return {"image": features.Image(), "file_name": features.Text(), "label": label}

        def labels(self, scene):
            return {"label": scene.label}

    class Streets(Pets):
        def features(self):
            objects = features.Sequence({"bbox": features.BBoxFeature(), "label": features.ClassLabel(names=CLASSES)})
            images = {"image": features.Image(), "segmentation_mask": features.Image(shape=(None, None, 1))}
            return {**images, "file_name": features.Text(), "objects": objects}

        def labels(self, scene):
            boxes = [features.BBox(y0 / HEIGHT, x0 / WIDTH, y1 / HEIGHT, x1 / WIDTH) for x0, y0, x1, y1 in scene.boxes]
            objects = {"bbox": boxes, "label": scene.box_labels}
            return {"objects": objects, "segmentation_mask": scene.mask[..., None]}

    for builder in (Pets, Streets):
        with tempfile.TemporaryDirectory() as scratch:
            made = builder(data_dir=scratch)
            made.download_and_prepare(
                download_config=tfds.download.DownloadConfig(try_download_gcs=False, num_shards=2)
            )
            shutil.copytree(made.data_dir, folder / made.name / "1.0.0")


def write_webdataset(folder):
    import webdataset

    for split in SPLITS:
        with webdataset.ShardWriter(str(folder / f"{split}-%06d.tar"), maxcount=3, user="", group="") as writer:
            for scene in scenes(split):
                parts = {"jpg": scene.image, "cls": scene.label, "mask.png": encoded(scene.mask)}
                parts |= {"txt": f"a {CLASSES[scene.label]}", "json": {"boxes_drawn": len(scene.boxes)}}
                writer.write({"__key__": scene.name.removesuffix(".jpg"), **parts})


def write_datasets(folder):
    import datasets

    names = datasets.ClassLabel(names=CLASSES)
    objects = {"bbox": datasets.List(datasets.List(datasets.Value("float32"), 4)), "category": datasets.List(names)}
    layouts = {"pets": {"label": names}, "streets": {"objects": objects, "annotation": datasets.Image()}}
    for name, labels in layouts.items():
        features = datasets.Features({"image": datasets.Image(), **labels})
        (folder / name / "data").mkdir(parents=True)
        for split in SPLITS:
            rows = [{key: row[key] for key in features} for row in map(as_row, scenes(split))]
            whole = datasets.Dataset.from_list(rows, features)
            for index in range(2):
                path = folder / name / "data" / f"{split}-{index:05}-of-00002.parquet"
                whole.shard(2, index).to_parquet(path, batch_size=2)


def as_row(scene):
    boxes = [[x0, y0, x1 - x0, y1 - y0] for x0, y0, x1, y1 in scene.boxes]
    return {
        "image": {"bytes": scene.image, "path": scene.name},
        "label": scene.label,
        "objects": {"bbox": boxes, "category": scene.box_labels},
        "annotation": {"bytes": encoded(scene.mask), "path": None},
    }


if __name__ == "__main__":
    for write in (write_photos, write_webdataset, write_datasets, write_tfds):
        target = HERE / write.__name__.removeprefix("write_")
        shutil.rmtree(target, ignore_errors=True)
        target.mkdir()
        write(target)
