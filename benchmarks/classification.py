"""The recipes for feeding a classifier, in tfpicpac and in each peer. All end in normalised float32 batches.

train    a random crop of 8-100% of the area, resized to 224; a flip
val      the short side resized to 256; the central 224
affine   a resize to 224; a flip; up to 15 degrees of rotation and 20% of zoom; brightness and contrast
tiny     for 32x32 images: 4 pixels of padding; a random crop back to 32; a flip
"""

import itertools
import os
import tarfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from photo_sets import image_folder, image_paths
from PIL import Image
from workload import Task

SIDE, SHORT_SIDE, TINY, PADDING = 224, 256, 32, 4
MEAN = np.array([123.675, 116.28, 103.53], np.float32)
STD = np.array([58.395, 57.12, 57.375], np.float32)


def transforms(recipe: str) -> list[Any]:
    from tfpicpac import transforms as T

    steps: dict[str, list[Any]] = {
        "train": [T.RandomResizedCrop(SIDE), T.RandomFlip()],
        "val": [T.Resize(short_side=SHORT_SIDE), T.CenterCrop(SIDE)],
        "affine": [
            T.Resize(SIDE),
            T.RandomFlip(),
            T.RandomAffine(rotation=15, scale=(0.8, 1.2)),
            T.ColorJitter(brightness=0.2, contrast=0.2),
        ],
        "tiny": [T.Pad(PADDING), T.RandomCrop(TINY), T.RandomFlip()],
    }
    return [*steps[recipe], T.Normalize(MEAN, STD)]


def tfrecords(task: Task) -> Path:
    """Returns the one file of Examples that tf.data reads, and that we link."""
    import tensorflow as tf

    def write(path: Path) -> None:
        with tf.io.TFRecordWriter(str(path)) as writer:
            for file in image_paths(task.data):
                example = tf.train.Example()
                example.features.feature["jpeg"].bytes_list.value.append(file.read_bytes())
                writer.write(example.SerializeToString())

    return task.stored("images.tfrecord", write)


def tfpicpac(
    recipe: str, task: Task, storage: str = "jpeg", merged: int = 1, front_end: str = "dataset", **options: Any
) -> Iterator[Any]:
    """`storage` is "jpeg" or "raw" for a database, "linked" for one that points into TFRecords, or "files".

    `merged` batches are made as one, and then split.
    """
    import tfpicpac as tp

    source = folder = image_folder(task.data)
    if storage == "linked":
        source = task.stored("linked.db", lambda path: tp.import_data(tfrecords(task), path, copy=False))
    elif storage != "files":
        source = task.stored(f"{storage}.db", lambda path: tp.import_data(folder, path, encoding=storage))
    options |= {"batch_size": task.batch_size * merged, "num_parallel_calls": task.threads}
    batches = getattr(tp, front_end)(source, transforms(recipe), seed=0, repeat=True, **options)
    return iter(batches.rebatch(task.batch_size) if merged > 1 else batches)


def shuffled_records(task: Task) -> Any:
    """Returns the endless, shuffled dataset of the TFRecord file's records, from which `parse` takes the JPEGs."""
    import tensorflow as tf

    # Large records get a smaller buffer, which the warm-up can fill.
    buffer = min(256, len(image_paths(task.data)))
    return tf.data.TFRecordDataset(str(tfrecords(task))).repeat().shuffle(buffer)


def parse(records: Any) -> Any:
    import tensorflow as tf

    return tf.io.parse_example(records, {"jpeg": tf.io.FixedLenFeature([], tf.string)})["jpeg"]


def tfdata(recipe: str, task: Task, antialias: bool = False, reduced: bool = False) -> Iterator[Any]:
    """TensorFlow's own recipe for ImageNet: TFRecords, and decoding only the window.

    With `reduced`, libjpeg also shrinks by the largest power of two that leaves the window at least 224 wide.
    """
    import tensorflow as tf

    def window_of(jpeg: Any) -> Any:
        shape = tf.image.extract_jpeg_shape(jpeg)
        if recipe == "val":
            side = tf.minimum(shape[0], shape[1]) * SIDE // SHORT_SIDE
            return tf.stack([(shape[0] - side) // 2, (shape[1] - side) // 2, side, side])
        corner, size, _ = tf.image.sample_distorted_bounding_box(
            shape,
            tf.zeros([1, 0, 4]),
            min_object_covered=0,
            area_range=(0.08, 1),
            max_attempts=10,
            use_image_if_no_bounding_boxes=True,
        )
        return tf.concat([corner[:2], size[:2]], 0)

    def decode(jpeg: Any, window: Any) -> Any:
        def at(ratio: int) -> Any:
            return lambda: tf.io.decode_and_crop_jpeg(jpeg, window // ratio, channels=3, ratio=ratio)

        if not reduced:
            return tf.io.decode_and_crop_jpeg(jpeg, window, channels=3)
        halvings = tf.reduce_sum(tf.cast(tf.reduce_min(window[2:]) >= [2 * SIDE, 4 * SIDE, 8 * SIDE], tf.int32))
        return tf.ensure_shape(tf.switch_case(halvings, [at(1), at(2), at(4), at(8)]), [None, None, 3])

    def normalise(images: Any) -> Any:
        return (tf.cast(images, tf.float32) - MEAN) * (1 / STD)

    def load(record: Any) -> Any:
        jpeg = parse(record)
        image = decode(jpeg, window_of(jpeg))
        image = tf.image.random_flip_left_right(image) if recipe == "train" else image
        return normalise(tf.image.resize(image, (SIDE, SIDE), antialias=antialias))

    def load_tiny(record: Any) -> Any:
        image = tf.pad(tf.io.decode_jpeg(parse(record), channels=3), [[PADDING] * 2, [PADDING] * 2, [0, 0]])
        return tf.image.random_crop(image, (TINY, TINY, 3))

    batches = shuffled_records(task).map(load_tiny if recipe == "tiny" else load, num_parallel_calls=task.threads)
    batches = batches.batch(task.batch_size, drop_remainder=True)
    if recipe == "tiny":  # an op costs more than so few pixels do, so these two run once for each batch
        batches = batches.map(lambda images: normalise(tf.image.random_flip_left_right(images)), task.threads)
    return iter(batches.prefetch(2))


def keras_layers(recipe: str, task: Task) -> Iterator[Any]:
    """What the Keras guides teach. It serves for `affine`, since tf.data cannot rotate."""
    import keras
    from keras import layers

    augment = layers.Pipeline(
        [
            layers.RandomFlip("horizontal"),
            layers.RandomRotation(15 / 360),
            layers.RandomZoom(0.2),
            layers.RandomBrightness(0.2),
            layers.RandomContrast(0.2),
        ]
    )
    images = keras.utils.image_dataset_from_directory(
        image_folder(task.data), label_mode=None, batch_size=None, image_size=(SIDE, SIDE), verbose=False
    )
    batches = images.repeat().batch(task.batch_size)
    return iter(batches.map(lambda x: (augment(x) - MEAN) * (1 / STD), num_parallel_calls=task.threads).prefetch(2))


def dali(recipe: str, task: Task) -> Iterator[Any]:
    """DALI's operators for the CPU."""
    from nvidia.dali import Pipeline, fn, types

    def uniform(low: float, high: float) -> Any:
        return fn.random.uniform(range=[low, high])

    def warped(image: Any) -> Any:
        middle, zoom = [SIDE / 2] * 2, uniform(0.8, 1.2)
        turn = fn.transforms.rotation(angle=uniform(-15, 15), center=middle)
        image = fn.warp_affine(
            image, fn.transforms.scale(turn, scale=fn.stack(zoom, zoom), center=middle), fill_value=0
        )
        return fn.brightness_contrast(image, brightness=uniform(0.8, 1.2), contrast=uniform(0.8, 1.2))

    with Pipeline(task.batch_size, task.threads, device_id=None) as pipeline:
        jpeg, _ = fn.readers.file(file_root=str(image_folder(task.data)), random_shuffle=True, initial_fill=256)
        last: dict[str, Any] = {} if recipe == "val" else {"mirror": fn.random.coin_flip()}
        if recipe == "train":
            image = fn.resize(fn.decoders.image_random_crop(jpeg, random_area=[0.08, 1]), size=[SIDE, SIDE])
        elif recipe == "val":
            image = fn.resize(fn.decoders.image(jpeg), resize_shorter=SHORT_SIDE)
            last["crop"] = [SIDE, SIDE]
        elif recipe == "affine":
            image = warped(fn.resize(fn.decoders.image(jpeg), size=[SIDE, SIDE]))
        else:  # a shift is a pad and a crop in one operator
            offset = fn.random.uniform(values=list(range(-PADDING, PADDING + 1)), shape=[2])
            shift = fn.transforms.translation(offset=offset)
            image = fn.warp_affine(fn.decoders.image(jpeg), shift, fill_value=0, interp_type=types.INTERP_NN)
        pipeline.set_outputs(
            fn.crop_mirror_normalize(
                image, mean=MEAN.tolist(), std=STD.tolist(), dtype=types.FLOAT, output_layout="HWC", **last
            )
        )
    pipeline.build()
    while True:
        yield pipeline.run()


def _write_beton(files: list[Path], path: Path) -> None:
    from ffcv.fields import RGBImageField, rgb_image
    from ffcv.writer import DatasetWriter

    class Unchanged:
        """FFCV encodes the pixels that it is given. Swapping its encoder makes it store the files' own bytes."""

        def __len__(self) -> int:
            return len(files)

        def __getitem__(self, index: int) -> tuple[np.ndarray]:
            rgb_image.encode_jpeg = lambda *_: np.fromfile(files[index], np.uint8)
            with Image.open(files[index]) as image:
                return (np.zeros((image.height, image.width, 3), np.uint8),)

    writer = DatasetWriter(str(path), {"image": RGBImageField(write_mode="jpg")}, num_workers=1)
    writer.from_indexed_dataset(Unchanged())


def ffcv(recipe: str, task: Task) -> Iterator[Any]:
    """FFCV's compiled loader. It cannot rotate."""
    from ffcv import transforms as F
    from ffcv.fields import decoders
    from ffcv.loader import Loader, OrderOption

    steps = {
        "train": [decoders.RandomResizedCropRGBImageDecoder((SIDE, SIDE)), F.RandomHorizontalFlip()],
        "val": [decoders.CenterCropRGBImageDecoder((SIDE, SIDE), SIDE / SHORT_SIDE)],
        "tiny": [decoders.SimpleRGBImageDecoder(), F.RandomTranslate(PADDING), F.RandomHorizontalFlip()],
    }[recipe]
    loader = Loader(
        str(task.stored("images.beton", lambda path: _write_beton(image_paths(task.data), path))),
        task.batch_size,
        num_workers=task.threads,
        order=OrderOption.RANDOM,
        pipelines={"image": [*steps, F.NormalizeImage(MEAN, STD, np.float32)]},
    )
    while True:
        yield from loader


def _write_tar(files: list[Path], path: Path) -> None:
    with tarfile.open(path, "w") as archive:
        for file in files:
            archive.add(file, file.name)


def turboloader(task: Task, antialias: bool = False) -> Iterator[Any]:
    """Its fused path, which has only the recipe `train`. Channels first is the layout that it is built for."""
    import turboloader

    loader = turboloader.DataLoader(
        str(task.stored("images.tar", lambda path: _write_tar(image_paths(task.data), path))),
        batch_size=task.batch_size,
        num_workers=task.threads,
        image_size=SIDE,
        output_format="pytorch",
        transform=turboloader.ImageNetNormalize(),
        shuffle=True,
        drop_last=True,
        train_aug=True,
        antialias=antialias,
    )
    for epoch in itertools.count():
        loader.set_epoch(epoch)
        yield from loader


def opencv(recipe: str, task: Task) -> Iterator[Any]:
    """Albumentations on OpenCV in a pool of threads, with the files already in memory."""
    os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"
    import albumentations as A
    import cv2

    cv2.setNumThreads(0)
    steps = {
        "train": [A.RandomResizedCrop((SIDE, SIDE)), A.HorizontalFlip()],
        "val": [A.SmallestMaxSize(SHORT_SIDE), A.CenterCrop(SIDE, SIDE)],
        "affine": [
            A.Resize(SIDE, SIDE),
            A.HorizontalFlip(),
            A.Affine(scale=(0.8, 1.2), rotate=(-15, 15), p=1),
            A.RandomBrightnessContrast(p=1),
        ],
        "tiny": [A.Pad(PADDING), A.RandomCrop(TINY, TINY), A.HorizontalFlip()],
    }[recipe]
    augment = A.Compose([*steps, A.Normalize()])
    jpegs = [np.fromfile(path, np.uint8) for path in image_paths(task.data)]

    def load(index: int) -> np.ndarray:
        return augment(image=cv2.imdecode(jpegs[index], cv2.IMREAD_COLOR_RGB))["image"]

    random = np.random.default_rng(0)
    with ThreadPoolExecutor(task.threads) as pool:
        while True:
            yield np.stack(list(pool.map(load, random.integers(len(jpegs), size=task.batch_size))))
