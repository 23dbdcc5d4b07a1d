"""The recipe for feeding a detector or a segmenter, in tfpicpac and in each peer.

The long side becomes 0.5 to 2 times 512; a random crop to 512, or padding; a flip; brightness and contrast;
normalised float32. `detect` adds clipped and padded boxes, and `segment` a uint8 mask whose padding is 255.
"""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import labelled_sets
import numpy as np
from classification import MEAN, STD
from workload import Contender, Task, Workload

SIDE, SCALES, COLOUR, MAX_BOXES, IGNORED = 512, (0.5, 2.0), 0.2, 32, 255


def tfpicpac(recipe: str, task: Task) -> Iterator[Any]:
    import tfpicpac as tp
    from tfpicpac import transforms as T

    def write(path: Path) -> None:
        with tp.Writer(path) as writer:
            for image, label in labelled_sets.read_samples(task.data):
                if isinstance(label, bytes):
                    writer.append(image, mask=label)
                else:
                    writer.append(image, objects=[tp.Object(int(row[4]), xyxy=row[:4]) for row in label])

    steps = [
        T.LargeScaleJitter(SIDE, scale=SCALES),
        T.RandomFlip(),
        T.ColorJitter(COLOUR, COLOUR),
        T.Normalize(MEAN, STD),
    ]
    options: dict[str, Any] = {"batch_size": task.batch_size, "num_parallel_calls": task.threads}
    if recipe == "detect":
        options |= {"outputs": ("images", "bounding_boxes"), "box_format": "xyxy", "max_boxes": MAX_BOXES}
    else:
        options |= {"outputs": ("images", "segmentation_masks"), "mask_fill": IGNORED, "mask_dtype": "uint8"}
    return iter(tp.dataset(task.stored("labelled.db", write), steps, seed=0, repeat=True, **options))


def tfdata(recipe: str, task: Task, antialias: bool = False) -> Iterator[Any]:
    """It works out the window first, decodes and resizes only that, and changes colours before it pads."""
    import tensorflow as tf

    def write(path: Path) -> None:
        with tf.io.TFRecordWriter(str(path)) as writer:
            for image, label in labelled_sets.read_samples(task.data):
                example = tf.train.Example()
                features = example.features.feature
                features["image"].bytes_list.value.append(image)
                features["label"].bytes_list.value.append(bytes(label))
                features["size"].int64_list.value.extend(tf.io.decode_image(image).shape[:2])
                writer.write(example.SerializeToString())

    def move_boxes(stored: Any, corner: Any, scale: Any, shown: Any, flip: Any) -> Any:
        rows = tf.reshape(tf.io.decode_raw(stored, tf.float32), [-1, 5])
        points = (tf.reshape(rows[:, :4], [-1, 2, 2]) - tf.cast(corner[::-1], tf.float32)) * scale
        x0, y0, x1, y1 = tf.unstack(tf.reshape(tf.clip_by_value(points, 0, shown[::-1]), [-1, 4]), axis=1)
        boxes = tf.stack([tf.where(flip, shown[1] - x1, x0), y0, tf.where(flip, shown[1] - x0, x1), y1, rows[:, 4]], 1)
        boxes = tf.boolean_mask(boxes, tf.minimum(x1 - x0, y1 - y0) >= 1)
        return tf.pad(boxes, [[0, MAX_BOXES - tf.shape(boxes)[0]], [0, 0]], constant_values=-1)

    def load(record: Any) -> Any:
        text = tf.io.FixedLenFeature([], tf.string)
        fields = tf.io.parse_example(
            record, {"image": text, "label": text, "size": tf.io.FixedLenFeature([2], tf.int64)}
        )
        size, draws = tf.cast(fields["size"], tf.float32), tf.random.uniform([6])
        scale = (SCALES[0] + (SCALES[1] - SCALES[0]) * draws[0]) * SIDE / tf.reduce_max(size)
        shown = tf.round(tf.minimum(size * scale, SIDE))
        window = tf.minimum(tf.round(shown / scale), size)
        corner, window = tf.cast((size - window) * draws[1:3], tf.int32), tf.cast(window, tf.int32)
        height, width = tf.unstack(tf.cast(shown, tf.int32))
        flip = draws[3] < 0.5

        def cut(pixels: Any) -> Any:
            return pixels[corner[0] : corner[0] + window[0], corner[1] : corner[1] + window[1]]

        def flipped(pixels: Any) -> Any:
            return tf.cond(flip, lambda: tf.reverse(pixels, [1]), lambda: pixels)

        image = tf.cond(
            tf.io.is_jpeg(fields["image"]),
            lambda: tf.io.decode_and_crop_jpeg(fields["image"], tf.concat([corner, window], 0), channels=3),
            lambda: cut(tf.io.decode_png(fields["image"], channels=3)),
        )
        # As rows of numbers, since TensorFlow broadcasts slowly along an axis of 3.
        rows = tf.reshape(tf.image.resize(flipped(image), [height, width], antialias=antialias), [height, width * 3])
        brightness, contrast = tf.unstack(1 + COLOUR * (2 * draws[4:] - 1))
        rows = tf.clip_by_value(
            rows * (brightness * contrast) + tf.reduce_mean(rows) * brightness * (1 - contrast), 0, 255
        )
        rows = tf.pad(rows, [[0, SIDE - height], [0, 3 * (SIDE - width)]])
        image = tf.reshape(rows * np.tile(1 / STD, SIDE) - np.tile(MEAN / STD, SIDE), [SIDE, SIDE, 3])
        if recipe == "detect":
            return image, move_boxes(fields["label"], corner, scale, shown, flip)
        mask = tf.image.resize(flipped(cut(tf.io.decode_png(fields["label"], channels=1))), [height, width], "nearest")
        return image, tf.pad(mask[..., 0], [[0, SIDE - height], [0, SIDE - width]], constant_values=IGNORED)

    records = tf.data.TFRecordDataset(str(task.stored("labelled.tfrecord", write))).repeat().shuffle(64)
    return iter(records.map(load, task.threads).batch(task.batch_size, drop_remainder=True).prefetch(2))


def albumentations(recipe: str, task: Task) -> Iterator[Any]:
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations as A

    steps = [
        # One resize, to a size drawn from the range. The flip and the colours then see only the crop.
        A.LongestMaxSize(list(range(int(SIDE * SCALES[0]), int(SIDE * SCALES[1]) + 1, 16))),
        A.RandomCrop(SIDE, SIDE, pad_if_needed=True, pad_position="top_left", fill_mask=IGNORED),
        A.HorizontalFlip(),
        A.RandomBrightnessContrast(COLOUR, COLOUR, p=1),
        A.Normalize(),
    ]
    rules = A.BboxParams("pascal_voc", min_width=1, min_height=1, check_each_transform=False)
    augment = A.Compose(steps, bbox_params=rules if recipe == "detect" else None)

    def transform(image: np.ndarray, label: np.ndarray, to_image: np.ndarray, to_label: np.ndarray) -> None:
        done = augment(image=image, **{"bboxes" if recipe == "detect" else "mask": label})
        label = done["bboxes" if recipe == "detect" else "mask"]
        to_image[:], to_label[: len(label)] = done["image"], label.reshape(-1, to_label.shape[1])

    return _in_threads(recipe, task, transform)


def opencv(recipe: str, task: Task) -> Iterator[Any]:
    """By hand: it resizes only the window, and one table takes its bytes straight into the float batch."""
    import cv2

    random, levels = np.random.default_rng(0), np.arange(256, dtype=np.float32).reshape(256, 1, 1)

    def transform(image: np.ndarray, label: np.ndarray, to_image: np.ndarray, to_label: np.ndarray) -> None:
        draws, size = random.random(6), np.array(image.shape[1::-1])
        scale = (SCALES[0] + (SCALES[1] - SCALES[0]) * draws[0]) * SIDE / size.max()
        shown = np.minimum(size * scale, SIDE).round().astype(int)
        window = np.minimum((shown / scale).round().astype(int), size)
        (x, y), (width, height), flip = ((size - window) * draws[1:3]).astype(int), shown, draws[3] < 0.5

        def moved(pixels: np.ndarray, interpolation: int) -> np.ndarray:
            pixels = cv2.resize(pixels[y : y + window[1], x : x + window[0]], shown, interpolation=interpolation)
            return cv2.flip(pixels, 1) if flip else pixels

        image = moved(image, cv2.INTER_LINEAR)
        brightness, contrast = (1 + COLOUR * (2 * draws[4:] - 1)).tolist()
        grey = float(np.mean(cv2.mean(image[::8])[:3]))
        table = (np.clip((levels * contrast + grey * (1 - contrast)) * brightness, 0, 255) - MEAN) / STD
        cv2.LUT(cv2.copyMakeBorder(image, 0, SIDE - height, 0, SIDE - width, cv2.BORDER_CONSTANT), table, to_image)
        if recipe == "segment":
            to_label[:height, :width] = moved(label, cv2.INTER_NEAREST)
            return
        rows = np.c_[np.clip((label[:, :4] - [x, y, x, y]) * scale, 0, [*shown, *shown]), label[:, 4]]
        if flip:
            rows[:, [2, 0]] = width - rows[:, [0, 2]]
        rows = rows[(rows[:, 2:4] - rows[:, :2]).min(1) >= 1]
        to_label[: len(rows)] = rows

    return _in_threads(recipe, task, transform)


def _in_threads(recipe: str, task: Task, transform: Callable[..., None]) -> Iterator[Any]:
    """The files are already in memory, and each thread writes its sample's part of the batch."""
    import cv2

    cv2.setNumThreads(0)
    samples, random = labelled_sets.read_samples(task.data), np.random.default_rng(0)

    def load(index: int, to_image: np.ndarray, to_label: np.ndarray) -> None:
        image, stored = samples[index]
        label: Any = stored
        if isinstance(label, bytes):
            label = cv2.imdecode(np.frombuffer(label, np.uint8), cv2.IMREAD_UNCHANGED)
        transform(cv2.imdecode(np.frombuffer(image, np.uint8), cv2.IMREAD_COLOR_RGB), label, to_image, to_label)

    count = task.batch_size
    buffers = [np.empty((count, SIDE, SIDE, 3), np.float32) for _ in range(3)]  # fresh memory would cost page faults
    with ThreadPoolExecutor(task.threads) as pool:
        while True:
            for images in buffers:
                if recipe == "detect":
                    labels = np.full((count, MAX_BOXES, 5), -1, np.float32)
                else:
                    labels = np.full((count, SIDE, SIDE), IGNORED, np.uint8)
                list(pool.map(load, random.integers(len(samples), size=count), images, labels))
                yield images, labels


def _workload(recipe: str, prepare: Callable[[Path, Path], None]) -> Workload:
    peers = [
        Contender("tf.data", partial(tfdata, recipe), antialiased=False),
        Contender("tf.data, antialiased", partial(tfdata, recipe, antialias=True)),
        Contender("Albumentations", partial(albumentations, recipe), antialiased=False, external=True),
        Contender("OpenCV", partial(opencv, recipe), antialiased=False, external=True),
    ]
    return Workload(
        recipe, prepare, [Contender("tfpicpac", partial(tfpicpac, recipe), warm_up=8)], peers, batch_size=16
    )


WORKLOADS = [_workload("detect", labelled_sets.voc_boxes), _workload("segment", labelled_sets.segmentation_masks)]
