"""One image, decoded by TensorFlow's own ops as the engine would decode it."""

from __future__ import annotations

import tensorflow as tf

from tfpicpac._pipeline import Pipeline

_LUMA = (0.299, 0.587, 0.114)


def load(image: tf.Tensor, pipeline: Pipeline) -> tf.Tensor:
    """Float32 [height, width, channels], from a string or an array."""
    if image.dtype == tf.string:
        pixels, white = _decode(image)
        if pipeline.orientation == "upright":
            pixels = _turn_upright(pixels, _jpeg_orientation(image))
    else:
        pixels, white = tf.cast(image, tf.float32), float(image.dtype.max if image.dtype.is_integer else 1)
    pixels = pixels[..., :3] + tf.zeros(3)  # grey becomes three channels
    if pipeline.channels == 1:
        pixels = tf.reduce_sum(pixels * _LUMA, -1, keepdims=True)
    pixels = tf.ensure_shape(pixels, [None, None, pipeline.channels])
    return pixels * (255 / white) if pipeline.value_range else pixels


def _starts_with(data: tf.Tensor, offset: int | tf.Tensor, expected: bytes) -> tf.Tensor:
    return tf.strings.substr(data, tf.minimum(offset, tf.strings.length(data)), len(expected)) == expected


def _decode(data: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    jpeg = _starts_with(data, 0, b"\xff\xd8")
    deep_png = _starts_with(data, 0, b"\x89PNG") & _starts_with(data, 24, b"\x10")
    pixels = tf.case(
        [
            (jpeg, lambda: tf.cast(tf.io.decode_jpeg(data, 3, dct_method="INTEGER_ACCURATE"), tf.float32)),
            (deep_png, lambda: tf.cast(tf.io.decode_png(data, 3, tf.uint16), tf.float32)),
        ],
        lambda: tf.cast(tf.io.decode_image(data, 3, expand_animations=False), tf.float32),
    )
    return tf.ensure_shape(pixels, [None, None, 3]), tf.where(deep_png, 65535.0, 255.0)


def _jpeg_orientation(data: tf.Tensor) -> tf.Tensor:
    """The EXIF tag, or 1."""
    values = tf.io.decode_raw(data, tf.uint8)

    def number(offset: tf.Tensor, big_endian: bool | tf.Tensor = True) -> tf.Tensor:
        """Of two bytes; an offset outside the file reads its last byte."""
        first, second = (
            tf.cast(tf.gather(values, tf.clip_by_value(offset + i, 0, tf.size(values) - 1)), tf.int32) for i in (0, 1)
        )
        return tf.where(big_endian, first * 256 + second, second * 256 + first)

    def is_exif(segment: tf.Tensor) -> tf.Tensor:
        return (number(segment) == 0xFFE1) & _starts_with(data, segment + 4, b"Exif\0\0")

    def before_exif(segment: tf.Tensor) -> tf.Tensor:
        marker = number(segment)
        return (segment < tf.size(values)) & (marker >= 0xFFC0) & (marker != 0xFFDA) & ~is_exif(segment)

    (segment,) = tf.while_loop(before_exif, lambda at: (at + 2 + number(at + 2),), (tf.constant(2),))
    tiff = segment + 10
    big_endian = _starts_with(data, tiff, b"MM")
    directory = tiff + number(tiff + tf.where(big_endian, 6, 4), big_endian)
    entries = directory + 2 + 12 * tf.range(number(directory, big_endian))
    tag = tf.reduce_max(tf.where(number(entries, big_endian) == 0x0112, number(entries + 8, big_endian), 0))
    return tf.where(_starts_with(data, 0, b"\xff\xd8") & is_exif(segment) & (tag >= 1) & (tag <= 8), tag, 1)


def _turn_upright(pixels: tf.Tensor, tag: tf.Tensor) -> tf.Tensor:
    pixels = tf.transpose(pixels, tf.where(tag >= 5, [1, 0, 2], [0, 1, 2]))
    mirrored = [tf.reduce_any(tag == tf.constant(tags)) for tags in ([3, 4, 7, 8], [2, 3, 6, 7])]
    return tf.reverse(pixels, tf.boolean_mask([0, 1], mirrored))
