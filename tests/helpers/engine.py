"""Runs the native engine without TensorFlow, and makes images to run it on."""

import io

import cv2
import numpy as np
from PIL import Image

from tfpicpac import _core
from tfpicpac._base import custom_ops
from tfpicpac._dataset.pipeline import Pipeline


def npy(array):
    out = io.BytesIO()
    np.save(out, array)
    return out.getvalue()


def encode(array, format="PNG", orientation=None, **options):
    out = io.BytesIO()
    if orientation:
        options["exif"] = exif = Image.Exif()
        exif[0x0112] = orientation
    Image.fromarray(array).save(out, format, **options)
    return out.getvalue()


def noise(height, width, channels=3, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (height, width, channels), np.uint8)


def smooth(height, width, seed=0, cell=16):
    """Like a photo in that neighbouring pixels are alike, so that two ways of resampling it can be compared."""
    coarse = noise(height // cell + 2, width // cell + 2, seed=seed)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def render_with_matrix(image, transforms=(), key=0, unfused=False, **options):
    """One image, given as an array or encoded, through the transforms. With Views, lists of results."""
    pipeline = Pipeline(transforms, **options)
    views = range(pipeline.view_count)
    outputs = [pipeline.image_output(view) for view in views]
    outputs += [{"kind": "matrices", "view": view, "dtype": "float32"} for view in views]
    spec = custom_ops.spec(**pipeline.spec(), outputs=outputs, unfused=unfused)
    encoded = image if isinstance(image, bytes) else npy(image)
    results = [batch[0] for batch in _core.engine.Engine(spec).encoded([encoded], [key])]
    return (results[: len(views)], results[len(views) :]) if pipeline.has_views else results


def render(*arguments, **options):
    return render_with_matrix(*arguments, **options)[0]


def render_many(image, transforms, count, **options):
    """Returns the images and the matrices that the keys below `count` give. The images must come out in one size."""
    pipeline = Pipeline(transforms, **options)
    outputs = [pipeline.image_output(), {"kind": "matrices", "view": 0, "dtype": "float32"}]
    engine = _core.engine.Engine(custom_ops.spec(**pipeline.spec(), outputs=outputs))
    return engine.encoded([npy(image)] * count, list(range(count)))


def difference(a, b):
    assert np.shape(a) == np.shape(b)
    return np.abs(np.asarray(a, np.float64) - np.asarray(b, np.float64))
