"""Labelled databases for tests, and a way to read them through the engine without building a graph."""

import json

import numpy as np

import tfpicpac as tp
from tfpicpac import _core
from tfpicpac._dataset.catalog import DatabaseCatalog
from tfpicpac._dataset.pipeline import Pipeline

_OUTPUTS = {
    "boxes": {"kind": "boxes", "dtype": "float32", "form": "corners", "ragged": True},
    "oriented": {"kind": "oriented_boxes", "dtype": "float32", "ragged": True},
    "labels": {"kind": "object_classes", "dtype": "int32", "ragged": True},
    "instances": {"kind": "instance_masks", "dtype": "uint8", "ragged": True},
    "keypoints": {"kind": "keypoints", "dtype": "float32", "count": 3, "ragged": True},
    "shown": {"kind": "padding_masks", "dtype": "bool"},
    "mask": {"kind": "segmentation_masks", "dtype": "int32", "fill": 255},
    "drawn": {"kind": "segmentation_masks", "dtype": "uint8", "fill": 255, "from_objects": True},
}


def write(path, records, **options):
    """Each record is the keyword arguments of `Writer.append`."""
    with tp.Writer(path, **options) as writer:
        for record in records:
            writer.append(**record)
    return tp.Database(path)


def load(db, transforms, names, position=0, key=0, **options):
    """One sample's outputs, without padding or a batch axis."""
    pipeline = Pipeline(transforms, **options)
    image = pipeline.image_output()
    known = _OUTPUTS | {"image": image, "target": pipeline.image_output(named={"name": "targets"})}
    outputs = [{"view": 0} | known[name] for name in names.split()]
    limits = {"token": "", "max_record_bytes": 2**30, "index_budget": 0, "pixel_budget": 0}
    spec = pipeline.spec() | {
        "outputs": outputs,
        "source": DatabaseCatalog([db._store], None).source_spec() | limits,
        "objects": {"min_visibility": 0, "min_size": 0, "keypoint_flip": db._store.label_info().keypoint_flip},
    }
    arrays = _core.engine.Engine(json.dumps(spec)).records([position], np.uint64([key]).view(np.int64))
    return [array if output.get("ragged") else array[0] for array, output in zip(arrays, outputs, strict=True)]


def first(source, transforms=(), **options):
    """The first batch of a dataset, in stored order."""
    source = source.path if isinstance(source, tp.Database) else source
    return next(iter(tp.dataset(source, transforms, **{"shuffle": False, "seed": 0} | options).as_numpy_iterator()))


def bounds(mask):
    """xyxy of the pixels that are set."""
    rows, columns = np.nonzero(mask)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1]
