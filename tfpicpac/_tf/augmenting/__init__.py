"""`tp.augment`: the front end that runs the engine on a batch of tensors."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tfpicpac._base import arguments as check
from tfpicpac._base.autograph import without_autograph
from tfpicpac._base.limits import MAX_PIXELS
from tfpicpac._dataset.objects import ObjectOptions
from tfpicpac._dataset.pipeline import Pipeline
from tfpicpac._dataset.pixel_labels import MaskFill, check_fill_names, fill_of
from tfpicpac._labels.names import check_classes
from tfpicpac._records.roles import MASK, check_roles
from tfpicpac._tf.augmenting.batch import MOVED, as_tensor, check_unmoved, described, find_images, repack, unpack
from tfpicpac._tf.augmenting.call import Call
from tfpicpac._tf.augmenting.pictures import is_batch, read_pictures
from tfpicpac.transforms import Transform


@without_autograph
def augment(
    batch: Any,
    transforms: Transform | Sequence[Transform] = (),
    seed: Any = None,
    *,
    box_format: str | None = None,
    max_boxes: int | None = None,
    min_visibility: float = 0,
    min_box_size: float = 1,
    keypoint_names: Sequence[str] | None = None,
    roles: Mapping[str, str] | None = None,
    mask_fill: MaskFill = None,
    one_hot_masks: int | None = None,
    dtype: object = "float32",
    channels: int | str | None = "auto",
    value_range: tuple[float, float] | None = None,
    orientation: str = "upright",
    data_format: str = "channels_last",
    max_pixels: int = MAX_PIXELS,
) -> Any:
    """Runs transforms on tensors, eagerly or inside `dataset.map` or a `tf.function`. It returns the same structure.

        images = tp.augment(jpegs, [T.RandomResizedCrop(224), T.RandomFlip()], seed=[0, step])
        batch = tp.augment({"images": images, "bounding_boxes": boxes}, steps, seed=seeds, box_format="xyxy")

    It is stateless: the same arguments give the same result. Steps that mix images take the others from the batch.

    Mixing blends `labels` and `sample_weights`, which must then be floats. Objects keep their form, padded with the
    label -1 or ragged. Any other entry passes through if it is text or one number an image, and is otherwise refused
    unless `roles` names it, since it would not move.

    Colour steps take floats to run to 255, or to 1 if none in the batch is above 2. `T.WhiteLevel` states that instead.

    Args:
        batch: Images, (images, labels), (images, labels, sample_weights), or a dict with the names of `tp.dataset`'s
            outputs. Images are encoded strings, or [batch, height, width, channels], which may be ragged or a list.
            One image, with its labels, may stand without the axis of the batch.
        transforms: Steps from `tfpicpac.transforms`.
        seed: Two whole numbers, or [batch, 2] for a pair for each image. Random steps need it, or the batch's "seeds".
        box_format: Keras's name for the form of the boxes, both given and returned.
        max_boxes: The rows that each image's objects are cut or padded to. By default enough for all.
        keypoint_names: In their order. A flip swaps names that differ only in left and right, and needs them.
        roles: The batch's further images, each with its role: "photo", "target", "mask", "depth" or "measurement". A
            part "depth" or "disparity" needs no naming.
        mask_fill: A mask's value where the image is padded: 255 for the loss to ignore, or 0 for a background. Steps
            that can pad need it, unless the masks are bool or `one_hot_masks` is given. A dict gives one for each name.
        one_hot_masks: The number of classes, to get float32 masks with a channel for each. `MixUp` needs it.
        channels: "auto" keeps the channels of arrays, and decodes strings as RGB. Or 1, 3 or 4.
        min_visibility, min_box_size, dtype, value_range, orientation, data_format, max_pixels: As in `tp.dataset`.
            `data_format` is only the result's.
    """
    parts = unpack(batch)
    batched = is_batch(parts["images"])
    images = read_pictures("images", parts["images"], batched)
    pipeline = Pipeline(
        transforms,
        dtype=dtype,
        channels=None if isinstance(channels, str) and channels == "auto" and not images.encoded else channels,
        value_range=value_range,
        orientation=orientation,
        data_format=data_format,
        max_pixels=max_pixels,
    )
    if not batched and (step := pipeline.find(lambda step: step._mixes > 1)):
        raise ValueError(f"{step._type} mixes the images of a batch, but this is one image; call batch() before map()")
    if step := pipeline.find(lambda step: step._needs_step):
        raise ValueError(
            f"{step._type} counts a dataset's batches, which tp.augment cannot; put it among the transforms of "
            "tp.dataset, or choose between two calls with tf.cond"
        )
    others = find_images(parts, check_roles(roles), batched)
    for name in parts.keys() - MOVED - others.keys():
        check_unmoved(name, parts[name], batched, images.count, pipeline.most_images > 1)

    call = Call(pipeline, parts, images, batched)
    check_fill_names(mask_fill, [name for name, role in others.items() if role == "mask"])
    classes = None if one_hot_masks is None else check.integer("one_hot_masks", one_hot_masks, 1, 2**16)
    for name, role in others.items():
        if role == "mask":
            call.add_masks(name, fill_of(name, mask_fill), classes if name == MASK else None)
        else:
            call.add_image(name, role)
    if "padding_masks" in parts:
        call.add_padding_masks()
    options = ObjectOptions(
        box_format=box_format,
        max_boxes=max_boxes,
        ragged=False,
        min_visibility=min_visibility,
        min_box_size=min_box_size,
        ignore=(),
    )
    call.add_objects(options, check_classes(keypoint_names, "keypoint_names"))
    return repack(batch, parts | call.run(_as_seed(parts.get("seeds") if seed is None else seed, pipeline)))


def _as_seed(seed: Any, pipeline: Pipeline) -> tf.Tensor:
    if seed is None:
        if step := pipeline.find(lambda step: step._random):
            raise ValueError(
                f"{step._type} is random, so tp.augment needs a seed that differs from batch to batch, such as "
                'seed=[0, step] or the output "seeds" of tp.dataset'
            )
        seed = [0, 0]
    if isinstance(seed, list | tuple) and any(map(tf.is_tensor, seed)):
        seed = [tf.cast(_whole(as_tensor("seed", part)), tf.int64) for part in seed]
    seed = _whole(as_tensor("seed", seed))
    if seed.shape.rank not in (1, 2) or seed.shape[-1] not in (2, None):
        raise ValueError(f"seed must be two numbers, such as [0, step], or [batch, 2], but is {described(seed)}")
    return tf.cast(seed, tf.int64)


def _whole(seed: tf.Tensor) -> tf.Tensor:
    if not seed.dtype.is_integer:
        raise ValueError(f"seed must hold whole numbers, but is {described(seed)}")
    return seed
