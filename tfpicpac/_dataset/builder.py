"""Checks `tp.dataset`'s arguments and joins its parts into a graph."""

import os
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tfpicpac import _arguments as check
from tfpicpac import _machine, _ops
from tfpicpac._autograph import without_autograph
from tfpicpac._database import MAX_PIXELS, MAX_RECORD_BYTES
from tfpicpac._dataset import label_checks, splits, weighting
from tfpicpac._dataset.catalog import Catalog, FileCatalog, open_catalog
from tfpicpac._dataset.objects import ObjectOptions
from tfpicpac._dataset.order import Order
from tfpicpac._dataset.outputs import Outputs
from tfpicpac._dataset.pixel_labels import PixelOptions
from tfpicpac._dataset.request import Batch
from tfpicpac._dataset.resume import Resume
from tfpicpac._errors import DataError
from tfpicpac._looking.appearance import Appearance
from tfpicpac._pipeline import Pipeline
from tfpicpac._source_spec import INDEX_MEMORY, source_spec
from tfpicpac.transforms import Transform

ByClass = Mapping[Any, float] | Sequence[float]


@without_autograph
def dataset(
    source: Any,
    transforms: Transform | Sequence[Transform] = (),
    *,
    outputs: Any = ("images", "labels"),
    batch_size: int | None = 32,
    shuffle: bool | None = None,
    seed: int | None = None,
    repeat: bool = False,
    start_step: int | Resume = 0,
    drop_remainder: bool = False,
    shard: tuple[int, int] | None = None,
    validation_split: float | None = None,
    fold: tuple[int, int] | None = None,
    subset: str | None = None,
    group_by: str | None = None,
    balance: bool | ByClass = False,
    source_weights: Sequence[float] | None = None,
    class_weights: str | ByClass | None = None,
    classes: Sequence[str] | None = None,
    label_mode: str | None = None,
    box_format: str | None = None,
    max_boxes: int | None = None,
    ragged: bool = False,
    min_visibility: float = 0,
    min_box_size: float = 1,
    ignore: str | Sequence[str] = (),
    mask_fill: int = 0,
    mask_dtype: Any = "int32",
    one_hot_masks: bool | int = False,
    target_channels: int | None = None,
    dtype: Any = "float32",
    channels: int | str | None = "auto",
    value_range: tuple[float, float] | None = None,
    orientation: str = "upright",
    data_format: str = "channels_last",
    image_column: str | None = None,
    label_column: str | None = None,
    root: str | os.PathLike[str] | None = None,
    split: str | None = None,
    on_error: str = "raise",
    max_pixels: int = MAX_PIXELS,
    max_record_bytes: int = MAX_RECORD_BYTES,
    cache: bool | float = False,
    index_memory: float = INDEX_MEMORY,
    num_parallel_calls: int | None = None,
) -> tf.data.Dataset:
    """Makes a prefetched `tf.data.Dataset` of decoded, transformed batches. Its `class_names` are by label, or None.

        train = tp.dataset("photos.db", [T.RandomResizedCrop(224), T.RandomFlip()], batch_size=64, seed=0)
        model.fit(train, epochs=10)

    Splits, `balance` and `class_weights` go by each image's own label. For an image of objects that is the first one's
    class, unless it was written with another. They never look at masks.

    Args:
        source: A database, several, a glob, a folder of class folders, a list of image paths, a CSV or a table.
        transforms: Steps from `tfpicpac.transforms`.
        outputs: A name, or a tuple or dict of names, which gives each element its structure: "images", "labels",
            "ids", "filenames", "sample_weights", "matrices", "original_sizes", or a column of the source. From
            objects: "bounding_boxes", "instance_masks", "keypoints", "crowd", "difficult" and "box_counts". For each
            pixel: "segmentation_masks" and "targets". An object from `tfpicpac.targets` also serves as a name.
        batch_size: None gives single samples.
        shuffle: A new order of all records for each epoch. By default on, except for subset="validation".
        seed: Fixes the order and the random draws. By default it is drawn from TensorFlow's global seed.
        repeat: One endless stream of full batches, in place of one pass for each iteration.
        start_step: The stream's first batch, or a `Resume` that finds it. Needs `repeat` and `seed`.
        drop_remainder: Leaves out a pass's last, smaller batch.
        shard: (i, n) takes every n-th batch from the i-th. If shuffled, needs `repeat` and `seed`.
        validation_split: The share of each class that is held out.
        fold: (k, K) holds out the k-th of K stratified folds.
        subset: "training" or "validation".
        group_by: A column whose equal values stay on one side of the split.
        balance: True draws all classes equally often. A list by label, or a dict by name or label, gives their ratios.
        source_weights: How often each database is drawn from, whatever its size.
        class_weights: Factors on "sample_weights": a list or dict as for `balance`, or "balanced" to give each class
            an equal total in an epoch.
        classes: Class names in label order.
        label_mode: "int", "categorical" (one-hot), "binary" or "float". By default "int" if all labels are whole.
        box_format: Keras's name for the form of boxes, such as "xyxy", "yxyx" or "rel_xywh". It has no default.
        max_boxes: The rows that each image's objects are padded to, with the label -1. By default enough for all.
        ragged: Gives objects as ragged tensors, without padding.
        min_visibility: An object with less than this share of its area in view is dropped.
        min_box_size: So is one whose box is narrower or lower than this, in pixels of the output.
        ignore: "crowd", "difficult" or both: such objects are dropped, and drawn as `mask_fill` in masks.
        mask_fill: A mask's value where the image is padded, such as the label that the loss ignores.
        mask_dtype: "int32" or "uint8".
        one_hot_masks: True, or the number of classes, gives float32 masks with a channel for each class.
        target_channels: The targets' number of channels, if it is not `channels`.
        dtype: "float32", "float16", "bfloat16", "uint8" or "uint16".
        channels: "auto" gives RGB, with transparent parts laid on white, and all the bands of an image that has 2, 4
            or more. Or 1, 3 or 4, or None for those stored.
        value_range: The values that black and white get. By default values are kept as stored, so the images
            must be of one depth.
        orientation: "upright" turns images as their EXIF tag says; "stored" does not.
        data_format: "channels_last" or "channels_first".
        image_column, label_column, root, split: How a table, list or folder is read, as in `import_data`.
        on_error: "raise", or "skip" to put a stand-in of weight 0 in a bad record's place.
        max_pixels, max_record_bytes: A larger image or record is bad.
        cache: Bytes of memory for decoded images, or True for a quarter of the machine's.
        index_memory: Bytes of memory for the JPEG seek indexes that the source does not store.
        num_parallel_calls: How many batches are made at once. By default, one for each core.
    """
    pipeline = Pipeline(
        transforms,
        dtype=dtype,
        channels=channels,
        value_range=value_range,
        orientation=orientation,
        data_format=data_format,
        max_pixels=max_pixels,
    )
    objects = ObjectOptions(
        box_format=box_format,
        max_boxes=max_boxes,
        ragged=ragged,
        min_visibility=min_visibility,
        min_box_size=min_box_size,
        ignore=ignore,
    )
    pixels = PixelOptions(
        mask_fill=mask_fill, mask_dtype=mask_dtype, one_hot_masks=one_hot_masks, target_channels=target_channels
    )
    on_error = check.choice("on_error", on_error, ("raise", "skip"))
    budgets = {
        "max_record_bytes": check.integer("max_record_bytes", max_record_bytes, 1, 2**50),
        "pixel_budget": _cache_bytes(cache),
        "index_budget": int(check.number("index_memory", index_memory, 0, 2**50)),
    }
    if num_parallel_calls is None:
        num_parallel_calls = _machine.cores()
    elif num_parallel_calls != tf.data.AUTOTUNE:
        num_parallel_calls = check.integer("num_parallel_calls", num_parallel_calls, 1, 4096)

    table_options = {"image_column": image_column, "label_column": label_column, "root": root, "split": split}
    catalog = open_catalog(source, classes, on_error, max_record_bytes, **table_options)
    if not len(catalog):
        raise DataError(f"the source has no records: {source!r:.200}")
    pool = splits.select(catalog, validation_split, fold, subset, group_by)
    if pool is not None and subset:
        label_checks.check_subset(catalog, pool, subset)
    pool, groups = weighting.arrange(catalog, pool, balance, source_weights)

    # A dataset that is made inside a tf.function is still made only once, so its passes differ.
    with tf.init_scope():
        order = Order(
            batch_size=batch_size,
            shuffle=subset != "validation" if shuffle is None else shuffle,
            seed=seed,
            repeat=repeat,
            start_step=start_step,
            drop_remainder=drop_remainder,
            shard=shard,
            random=pipeline.random,
        )
        named = Outputs(
            outputs,
            catalog,
            pool,
            groups,
            pipeline,
            order,
            label_mode=label_mode,
            class_weights=class_weights,
            objects=objects,
            pixels=pixels,
        )
        engine = pipeline.spec() | catalog.class_spec() | named.request.settings
        engine |= {"on_error": on_error, "outputs": named.request.outputs}
        paths = [database.path for database in catalog.databases]
        appearance = Appearance(outputs, pipeline, objects.box_format, label_mode, pixels.fill, catalog.classes, paths)
        batches = _batches(catalog, pool, groups, order, named, engine, budgets, num_parallel_calls)
    batches.class_names = appearance.classes
    batches._appearance = appearance
    return batches


def _cache_bytes(cache: Any) -> int:
    if isinstance(cache, bool | None):
        return _machine.memory() // 4 if cache else 0
    # So few bytes hold no image: a share of the memory, or gigabytes, must have been meant.
    if isinstance(cache, str) or 0 < check.number("cache", cache, 0, 2**50) < 1024:
        check.refuse("cache", "True, False or a number of bytes, such as 8e9", cache)
    return int(cache)


def _batches(
    catalog: Catalog,
    pool: np.ndarray | None,
    groups: weighting.Groups,
    order: Order,
    named: Outputs,
    engine: dict[str, Any],
    budgets: dict[str, Any],
    parallel_calls: int,
) -> tf.data.Dataset:
    ops = _ops.library()
    source = source_spec(catalog.source_spec(), **budgets)
    paths = tf.constant(np.array(catalog.paths if isinstance(catalog, FileCatalog) else [], object), tf.string)
    catalog.release()  # before the ops index the databases for themselves
    hold = ops.tfpicpac_hold(_ops.spec(**source))
    positions_in_pool = tf.constant([] if pool is None else pool, tf.int64)
    # Stand-ins and partners never come from a class or database of weight 0.
    sizes, quotas = np.transpose(groups)
    drawn = (
        positions_in_pool if pool is None or quotas.all() else tf.constant(pool[np.repeat(quotas > 0, sizes)], tf.int64)
    )
    sample_spec, batch_spec = _ops.spec(**order.spec(), groups=groups), _ops.spec(**engine, source=source)

    @tf.autograph.experimental.do_not_convert
    def load(pass_key: tf.Tensor, step: tf.Tensor) -> Any:
        positions, keys, counted = ops.tfpicpac_sample(order.seed, pass_key, step, positions_in_pool, spec=sample_spec)
        types = named.request.types()
        arrays = ops.tfpicpac_batch(positions, keys, drawn, paths, hold, types=types, spec=batch_spec)
        element = named.assemble(Batch(arrays, tf.ensure_shape(counted, [named.request.batch_size])))
        return element if order.batched else tf.nest.map_structure(lambda tensor: tensor[0], element)

    options = tf.data.Options()
    # Checkpoints then hold the step and no pixels.
    options.experimental_symbolic_checkpoint = True
    steps = order.steps(sum(size for size, _ in groups))
    policies = tf.data.experimental.AutoShardPolicy
    options.experimental_distribute.auto_shard_policy = policies.OFF if order.shards > 1 else policies.DATA
    return steps.map(load, num_parallel_calls=parallel_calls, deterministic=True).prefetch(1).with_options(options)
