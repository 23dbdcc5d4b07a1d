"""Data that is not in our files: JPEGs in a TFRecord pipeline, and small images in an array.

The recipes are those of classification.py.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import classification as recipes
import numpy as np
import photo_sets
from classification import MEAN, PADDING, STD, TINY
from PIL import Image
from workload import Contender, Task, Workload

_COPIES = 10  # of the thumbnails, so that 300 photos make an array of about CIFAR-10's size


def augment(task: Task) -> Iterator[Any]:
    import tfpicpac as tp

    def load(step: Any, records: Any) -> Any:
        return tp.augment(recipes.parse(records), recipes.transforms("train"), seed=[0, step])

    batches = recipes.shuffled_records(task).batch(task.batch_size, drop_remainder=True).enumerate()
    return iter(batches.map(load, num_parallel_calls=task.threads).prefetch(2))


def thumbnail_array(photos: Path, data: Path) -> None:
    photo_sets.thumbnails(photos, data)
    images = [np.asarray(Image.open(path)) for path in photo_sets.image_paths(data)]
    np.save(data / "images.npy", np.stack(images * _COPIES))


def _arrays(task: Task) -> tuple[np.ndarray, np.ndarray]:
    images = np.load(task.data / "images.npy")
    return images, np.arange(len(images), dtype=np.int32) % 10


def from_arrays(task: Task, front_end: str = "dataset") -> Iterator[Any]:
    import tfpicpac as tp

    options = {"batch_size": task.batch_size, "num_parallel_calls": task.threads}
    return iter(getattr(tp, front_end)(_arrays(task), recipes.transforms("tiny"), seed=0, repeat=True, **options))


def constant(task: Task) -> Iterator[Any]:
    """One batch for ever, which is as fast as any tf.data pipeline can be."""
    import tensorflow as tf

    batch = tf.zeros((task.batch_size, TINY, TINY, 3)), tf.zeros(task.batch_size, tf.int32)
    return iter(tf.data.Dataset.from_tensors(batch).repeat())


def _padded(images: np.ndarray) -> np.ndarray:
    """The peers pad once, before they are timed."""
    return np.pad(images, [(0, 0), (PADDING, PADDING), (PADDING, PADDING), (0, 0)])


def _normalise(images: Any) -> Any:
    """Each image is one row meanwhile, since TensorFlow is slow to broadcast over three channels."""
    import tensorflow as tf

    rows = tf.reshape(tf.cast(images, tf.float32), [-1, TINY * TINY * 3])
    return tf.reshape((rows - np.tile(MEAN, TINY * TINY)) * np.tile(1 / STD, TINY * TINY), [-1, TINY, TINY, 3])


def tfdata_by_image(task: Task) -> Iterator[Any]:
    """`tf.image.random_crop` takes one window a call, so it runs for each image. The rest runs once a batch."""
    import tensorflow as tf

    images, labels = _arrays(task)
    samples = tf.data.Dataset.from_tensor_slices((_padded(images), labels)).repeat().shuffle(1024)
    crops = samples.map(lambda x, y: (tf.image.random_crop(x, (TINY, TINY, 3)), y), task.threads)
    batches = crops.batch(task.batch_size, drop_remainder=True)
    return iter(batches.map(lambda x, y: (_normalise(tf.image.random_flip_left_right(x)), y), task.threads).prefetch(2))


def tfdata_gathered(task: Task) -> Iterator[Any]:
    """One `tf.gather` of pixels picks, crops and flips a whole batch. It beats `crop_and_resize`, and two gathers."""
    import tensorflow as tf

    images, labels = _arrays(task)
    pixels, classes = tf.constant(_padded(images).reshape(-1, 3)), tf.constant(labels)
    side, size, steps = TINY + 2 * PADDING, task.batch_size, np.arange(TINY, dtype=np.int32)

    def epoch(_: Any) -> Any:
        order = tf.random.shuffle(tf.range(len(images)))[: len(images) // size * size]
        return tf.data.Dataset.from_tensor_slices(tf.reshape(order, [-1, size]))

    def load(chosen: Any) -> Any:
        top, left = tf.unstack(tf.random.uniform([2, size, 1], 0, 2 * PADDING + 1, tf.int32))
        rows = (chosen[:, None] * side + top + steps) * side
        columns = left + tf.where(tf.random.uniform([size, 1]) < 0.5, steps[::-1], steps)
        return _normalise(tf.gather(pixels, rows[:, :, None] + columns[:, None, :])), tf.gather(classes, chosen)

    return iter(tf.data.Dataset.range(1).repeat().flat_map(epoch).map(load, task.threads).prefetch(2))


WORKLOADS = [
    Workload(
        "augment",
        photo_sets.original,
        [Contender("tfpicpac", augment)],
        [
            Contender("tf.data", partial(recipes.tfdata, "train"), antialiased=False),
            Contender("tf.data, antialiased", partial(recipes.tfdata, "train", antialias=True)),
            Contender("tf.data, reduced", partial(recipes.tfdata, "train", reduced=True), antialiased=False),
        ],
    ),
    Workload(
        "arrays",
        thumbnail_array,
        [
            Contender("tfpicpac", from_arrays),
            Contender("tfpicpac, tp.batches", partial(from_arrays, front_end="batches")),
            Contender("a constant from tf.data", constant),
        ],
        [Contender("tf.data", tfdata_by_image), Contender("tf.data, gathered", tfdata_gathered)],
    ),
]
