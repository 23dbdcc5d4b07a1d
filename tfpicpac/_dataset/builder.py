"""From the arguments of `tp.dataset` and `tp.batches` to a description."""

import functools
import inspect
import os
from collections.abc import Callable, Sequence
from typing import Any, ParamSpec, TypeVar

import numpy as np

from tfpicpac import _machine
from tfpicpac._base import arguments as check
from tfpicpac._base.arrangement import Arrangement
from tfpicpac._base.errors import DataError
from tfpicpac._base.limits import MAX_PIXELS, MAX_RECORD_BYTES
from tfpicpac._base.terminal import with_progress
from tfpicpac._base.text_files import DEFAULT_ENCODING
from tfpicpac._dataset import labelling, splits, weighting
from tfpicpac._dataset.catalog import open_catalog
from tfpicpac._dataset.context import Context
from tfpicpac._dataset.description import Appearance, Description
from tfpicpac._dataset.objects import ObjectOptions
from tfpicpac._dataset.order import MovingStart, Order
from tfpicpac._dataset.outputs import LABEL_MODES, Outputs, is_supervised
from tfpicpac._dataset.pipeline import OutputNames, Pipeline, flat_names
from tfpicpac._dataset.pixel_labels import MaskFill, PixelOptions
from tfpicpac._dataset.request import Request
from tfpicpac._dataset.running import Runner
from tfpicpac._dataset.streaming import plan_streaming
from tfpicpac._dataset.subset import CatalogSubset, choose
from tfpicpac._dataset.table_store import TableStore
from tfpicpac._dataset.weighting import Weights
from tfpicpac._records.source_spec import INDEX_MEMORY, source_spec
from tfpicpac.samplers import Sampler
from tfpicpac.transforms import Transform

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")
_AUTOTUNE = -1  # as in tf.data


def describe(
    source: Any,
    transforms: Transform | Sequence[Transform] = (),
    *,
    outputs: OutputNames | None = None,
    batch_size: int | None = 32,
    shuffle: bool | None = None,
    seed: int | None = None,
    repeat: bool = False,
    start_step: int | MovingStart = 0,
    drop_remainder: bool = False,
    shard: tuple[int, int] | None = None,
    sampler: Sampler | None = None,
    records: Sequence[int] | np.ndarray | None = None,
    validation_split: float | None = None,
    fold: tuple[int, int] | None = None,
    subset: str | None = None,
    group_by: str | None = None,
    stratify: bool = False,
    balance: bool | Weights = False,
    source_weights: Sequence[float] | None = None,
    class_weights: str | Weights | None = None,
    classes: Sequence[str] | None = None,
    label_mode: str | None = None,
    box_format: str | None = None,
    max_boxes: int | None = None,
    ragged: bool = False,
    min_visibility: float = 0,
    min_box_size: float = 1,
    ignore: str | Sequence[str] | None = None,
    mask_fill: MaskFill = None,
    mask_dtype: object = "int32",
    one_hot_masks: bool | int = False,
    target_channels: int | None = None,
    dtype: object = "float32",
    channels: int | str | None = "auto",
    value_range: tuple[float, float] | None = None,
    orientation: str = "upright",
    data_format: str = "channels_last",
    image_column: str | None = None,
    label_column: str | None = None,
    root: str | os.PathLike[str] | None = None,
    split: str | None = None,
    text_encoding: str = DEFAULT_ENCODING,
    on_error: str = "raise",
    max_pixels: int = MAX_PIXELS,
    max_record_bytes: int = MAX_RECORD_BYTES,
    cache: bool | float = False,
    index_memory: float = INDEX_MEMORY,
    num_parallel_calls: int | None = None,
) -> Description:
    """Checks the arguments of `tp.dataset` and `tp.batches`, and works out all that their batches follow from.

    Args:
        source: A database, several, a glob, a folder of class folders, a list of image paths, a CSV, a table or a
            `Table`, or arrays: (images, labels), or a dict with the names of outputs.
        transforms: Steps from `tfpicpac.transforms`.
        outputs: A name, or a tuple or dict of names, which gives each element its structure: "images", "labels",
            "ids", "filenames", "sample_weights", "matrices", "original_sizes", "seeds", or a column of the source.
            From objects: "bounding_boxes", "oriented_boxes", "instance_masks", "keypoints", "crowd", "difficult" and
            "box_counts". For each pixel: "segmentation_masks", "targets", the source's other images by their names, and
            "padding_masks", which are True on the image. An object from `tfpicpac.targets` also serves as a name.
            By default the images with the source's labels, boxes, masks or targets, or alone if it has none.
        batch_size: None gives single samples.
        shuffle: A new order of all records for each epoch. By default on for training, and off for a validation or
            test split and for outputs with nothing to learn, so that predictions line up with their files.
        seed: Fixes the order and the random draws. By default it is drawn from the global seed.
        repeat: One endless stream of full batches, in place of one pass for each iteration.
        start_step: The stream's first batch, or a `Resume` that finds it. Needs `repeat` and `seed`.
        drop_remainder: Leaves out a pass's last, smaller batch.
        shard: (i, n) takes every n-th batch from the i-th. If shuffled, needs `repeat` and `seed`.
        sampler: An order from `tfpicpac.samplers`, in place of a shuffle of all records.
        records: The only records to use: their positions in the source, which may repeat, or a boolean mask. A split
            is made of the whole source, and keeps those of them that are on its side.
        validation_split: The share of the records that is held out. A record's side follows from a hash of its image.
        fold: (k, K) holds out the k-th of K folds, which are found in the same way.
        subset: "training" or "validation".
        group_by: A column whose equal values stay on one side of the split.
        stratify: Gives each side its exact share of each class. Records may then change sides when the source changes.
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
        ignore: "crowd", "difficult", both, or () for neither: such objects are dropped, and drawn as `mask_fill` in
            masks. By default crowds are left out of the objects, unless "crowd" is among the outputs.
        mask_fill: A mask's value where the image is padded. By default 255, for the loss to ignore, or 0 if that is
            the background of masks that ignore nothing. A dict gives one for each mask, by its name.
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
        image_column, label_column, root, split, text_encoding: How a table, list or folder is read, as in
            `import_data`.
        on_error: "raise", or "skip" to pass over bad records. In training, a stand-in of weight 0 takes the place of
            each. Otherwise every record is tried when the dataset is made, and the bad ones are left out.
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
    budgets: dict[str, Any] = {
        "max_record_bytes": check.integer("max_record_bytes", max_record_bytes, 1, 2**50),
        "pixel_budget": _cache_bytes(cache),
        "index_budget": int(check.number("index_memory", index_memory, 0, 2**50)),
    }
    parallel_calls = _machine.cores() if num_parallel_calls is None else num_parallel_calls
    if parallel_calls != _AUTOTUNE:
        parallel_calls = check.integer("num_parallel_calls", parallel_calls, 1, 4096)

    table_options = {"image_column": image_column, "label_column": label_column, "root": root, "split": split}
    catalog = open_catalog(
        source, classes, on_error, max_record_bytes, box_format, text_encoding=text_encoding, **table_options
    )
    if not len(catalog):
        raise DataError(f"the source has no records: {source!r:.200}")
    if outputs is None:
        outputs = labelling.default_outputs(catalog, box_format, label_mode, class_weights)
    pool = choose(records, len(catalog), splits.select(catalog, subset, validation_split, fold, group_by, stratify))
    label_mode = check.choice("label_mode", label_mode, LABEL_MODES)
    names = outputs
    random = pipeline.random or ("seeds" in flat_names(names) and "seeds" not in catalog.columns)

    def described(arrangement: Arrangement, order: Order, failures: bool = False) -> Description:
        """With `failures`, its elements only say which records are bad."""
        pool = arrangement.pool
        size = len(catalog) if pool is None else len(pool)
        request = Request(order.static_batch_size(size))
        context = Context(catalog, arrangement, pipeline, order.batch_size, request)
        made = Outputs(names, context, label_mode, class_weights, objects, pixels)
        structure = made.add_failures() if failures else made.structure
        engine = pipeline.spec() | catalog.class_spec() | request.settings | {"outputs": request.outputs}
        engine |= {"on_error": on_error, "source": source_spec(catalog.source_spec(), **budgets)}
        files = catalog.files(with_names="filenames" in flat_names(names))
        stores = [store if isinstance(store, TableStore) else store.path for store in catalog.databases]
        labels = objects.box_format, label_mode, pixels.fill or 0, catalog.classes
        look = Appearance(names, pipeline, *labels, stores, catalog.roles, pixels.fills)
        is_unsorted = pool is not None and bool(np.any(pool[1:] < pool[:-1]))
        jumps = is_unsorted or arrangement.draws is not None or pipeline.most_images > 1
        streaming = plan_streaming(catalog, size, order, jumps)
        return Description(engine, files, arrangement, size, order, structure, look, parallel_calls, streaming)

    if not isinstance(sampler, Sampler | None):
        check.refuse("sampler", "an object from tp.samplers, such as tp.samplers.Blocks()", sampler)
    weighted = weighting.is_balanced(balance) or source_weights is not None
    if weighted and sampler is not None:
        raise ValueError(
            f"sampler={sampler!r} sets the order, so it cannot go with balance or source_weights; "
            'leave them out, and weight the loss with class_weights="balanced" or a column sample_weights'
        )
    if not repeat and (step := pipeline.find(lambda step: step._needs_step)):
        raise ValueError(
            f"{step._type} counts the batches of an endless stream, while each pass would start it again; "
            "pass repeat=True, and give fit steps_per_epoch"
        )
    trains = check.flag("repeat", repeat) or random or weighted or bool(sampler and sampler._redraws)
    if shuffle is None:
        meant_for_training = seed is not None or sampler is not None or is_supervised(names)
        may_train = meant_for_training and (subset == "training" or not catalog.held_out)
        shuffle = subset != "validation" and (trains or may_train)
    order = Order(
        batch_size=batch_size,
        shuffle=shuffle,
        seed=seed,
        repeat=repeat,
        start_step=start_step,
        drop_remainder=drop_remainder,
        shard=shard,
        sampler=sampler,
        random=random,
    )
    # A metric cannot tell a stand-in from a record, so a dataset that may be scored leaves the bad ones out.
    if on_error == "skip" and not (order.shuffle and (trains or subset == "training")):
        pool = np.arange(len(catalog)) if pool is None else pool
        trial = described(Arrangement(pool, {"type": "Uniform"}), Order(batch_size=order.batch_size), failures=True)
        batches = with_progress(Runner(trial, 0).stream(0, trial.steps), len(trial.steps), "batches", True)
        pool = pool[~np.concatenate(list(batches))]
    if sampler is None:
        return described(weighting.arrange(catalog, pool, balance, source_weights), order)
    mixes, upright = pipeline.most_images > 1, pipeline.orientation == "upright"
    chosen = CatalogSubset(pool, len(catalog), order.batch_size, order.shuffle, mixes, catalog, upright)
    return described(sampler._arrange(chosen), order)


def front_end(
    describer: Callable[Arguments, Description], *, with_arguments: bool = False
) -> Callable[[Callable[[Description], Result]], Callable[Arguments, Result]]:
    """Has a function of a description take `describer`'s arguments. `with_arguments` adds theirs to its docstring."""

    def decorate(make: Callable[[Description], Result]) -> Callable[Arguments, Result]:
        @functools.wraps(make)
        def function(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
            return make(describer(*arguments, **options))

        returns = inspect.signature(make).return_annotation
        vars(function)["__signature__"] = inspect.signature(describer).replace(return_annotation=returns)
        if with_arguments and make.__doc__ and describer.__doc__:
            function.__doc__ = (
                inspect.cleandoc(make.__doc__) + "\n\n" + inspect.cleandoc(describer.__doc__).partition("\n\n")[2]
            )
        return function

    return decorate


def _cache_bytes(cache: bool | float) -> int:
    if isinstance(cache, bool | None):
        return _machine.memory() // 4 if cache else 0
    # So few bytes hold no image: a share of the memory, or gigabytes, must have been meant.
    if isinstance(cache, str) or 0 < check.number("cache", cache, 0, 2**50) < 1024:
        check.refuse("cache", "True, False or a number of bytes, such as 8e9", cache)
    return int(cache)
