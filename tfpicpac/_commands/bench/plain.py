"""The same work in plain tf.data, written as its guides teach.

Every doubt goes its way: the images are in memory, nothing is antialiased, a JPEG is decoded only inside a
leading random crop, and transforms that tf.image lacks are left out.
"""

from collections.abc import Callable, Sequence

import tensorflow as tf

from tfpicpac._base.json_types import Json
from tfpicpac._commands.bench.survey import Survey
from tfpicpac.transforms import Transform

FORMATS = {"jpeg", "png", "bmp", "gif", "webp"}


def left_out(steps: Sequence[Transform]) -> list[str]:
    return [str(step._type) for step in steps if step._type not in _STEPS]


def plain_dataset(
    survey: Survey, steps: Sequence[Transform], size: Sequence[int], batch_size: int, dtype: str, threads: int
) -> tf.data.Dataset:
    """Endless batches of images, each of this (height, width)."""
    steps = [step for step in steps if step._type in _STEPS]
    fused = set(survey.formats) == {"jpeg"} and bool(steps) and steps[0]._type == "RandomResizedCrop"
    images = tf.constant(survey.images)

    @tf.autograph.experimental.do_not_convert
    def load(index: tf.Tensor) -> tf.Tensor:
        data = tf.gather(images, index)
        if fused:
            corner, sides = _draw_window(tf.image.extract_jpeg_shape(data), steps[0]._arguments)
            window = tf.io.decode_and_crop_jpeg(data, tf.concat([corner[:2], sides[:2]], 0), channels=3)
            image = tf.image.resize(window, steps[0]._arguments["size"])
        else:
            image = tf.io.decode_image(data, channels=3, expand_animations=False)
        for step in steps[fused:]:
            image = _STEPS[str(step._type)](tf.ensure_shape(image, [None, None, 3]), step._arguments)
        return tf.cast(tf.image.resize_with_crop_or_pad(image, *size), dtype)

    order = tf.data.Dataset.range(len(survey.images)).repeat()
    return order.map(load, num_parallel_calls=threads).batch(batch_size).prefetch(1)


def _draw_window(shape: tf.Tensor, arguments: Json) -> tuple[tf.Tensor, tf.Tensor]:
    return tf.image.sample_distorted_bounding_box(
        shape,
        tf.zeros([1, 0, 4]),
        min_object_covered=0,
        aspect_ratio_range=arguments["ratio"],
        area_range=[max(share, 1e-6) for share in arguments["scale"]],
        max_attempts=10,
        use_image_if_no_bounding_boxes=True,
    )[:2]


def _resize(image: tf.Tensor, arguments: Json) -> tf.Tensor:
    if arguments["letterbox"]:
        return tf.image.resize_with_pad(image, *arguments["size"])
    if arguments["size"]:
        return tf.image.resize(image, arguments["size"])
    sides = tf.cast(tf.shape(image)[:2], tf.float32)
    lengths = {"short_side": tf.reduce_min(sides), "long_side": tf.reduce_max(sides)}
    lengths |= {"height": sides[0], "width": sides[1], "scale": 1.0}
    scale = tf.reduce_min([_drawn(arguments[name]) / length for name, length in lengths.items() if arguments[name]])
    return tf.image.resize(image, tf.maximum(tf.cast(tf.round(sides * scale), tf.int32), 1))


def _drawn(value: float | tuple[float, ...]) -> tf.Tensor:
    """Returns the number, or one from the span of several, which costs as much as one of them."""
    return tf.random.uniform([], min(value), max(value)) if isinstance(value, tuple) else tf.constant(float(value))


def _at_least(image: tf.Tensor, size: Sequence[int]) -> tf.Tensor:
    return tf.image.resize_with_crop_or_pad(image, *tf.unstack(tf.maximum(tf.shape(image)[:2], size)))


def _pad(image: tf.Tensor, arguments: Json) -> tf.Tensor:
    if arguments["size"]:
        return _at_least(image, arguments["size"])
    return tf.pad(image, [arguments["padding"][:2], arguments["padding"][2:], (0, 0)])


def _flip(image: tf.Tensor, arguments: Json) -> tf.Tensor:
    image = tf.image.random_flip_left_right(image) if "horizontal" in arguments["mode"] else image
    return tf.image.random_flip_up_down(image) if "vertical" in arguments["mode"] else image


def _jitter(image: tf.Tensor, arguments: Json) -> tf.Tensor:
    changes = {
        "brightness": tf.multiply,
        "contrast": tf.image.adjust_contrast,
        "saturation": tf.image.adjust_saturation,
        "hue": tf.image.adjust_hue,
    }
    image = tf.cast(image, tf.float32)
    for name, change in changes.items():
        if arguments[name][0] != arguments[name][1]:
            image = change(image, tf.random.uniform([], *arguments[name]))
    return image


_STEPS: dict[str, Callable[[tf.Tensor, Json], tf.Tensor]] = {
    "Resize": _resize,
    "Pad": _pad,
    "CenterCrop": lambda image, a: tf.image.resize_with_crop_or_pad(image, *a["size"]),
    "RandomCrop": lambda image, a: tf.image.random_crop(_at_least(image, a["size"]), (*a["size"], 3)),
    "RandomResizedCrop": lambda image, a: tf.image.resize(
        tf.slice(image, *_draw_window(tf.shape(image), a)), a["size"]
    ),
    "RandomFlip": _flip,
    "RandomRotate90": lambda image, _: tf.image.rot90(image, tf.random.uniform([], 0, 4, tf.int32)),
    "ColorJitter": _jitter,
    "Normalize": lambda image, a: (tf.cast(image, tf.float32) - a["mean"]) * [1 / value for value in a["std"]],
}
