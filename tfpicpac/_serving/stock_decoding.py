"""One image, decoded by TensorFlow's own ops as the engine would decode it."""

from __future__ import annotations

import tensorflow as tf

from tfpicpac._base.tensors import require
from tfpicpac._dataset.pipeline import Pipeline

_LUMA = (0.299, 0.587, 0.114)
_LONG = 4  # TIFF's type of a number of four bytes


def load(image: tf.Tensor, pipeline: Pipeline, channels: int | None) -> tuple[tf.Tensor, tf.Tensor]:
    """Float32 [height, width, channels], from a string or an array, and the value of white in it."""
    if image.dtype == tf.string:
        file = _File(image)
        pixels, white = _decode(file, obey_opacity=pipeline.version > 1)
        if pipeline.orientation == "upright":
            pixels = _turn_upright(pixels, _orientation(file, pipeline.version))
    else:
        pixels = tf.cast(image, tf.float32)
        white = tf.constant(image.dtype.max if image.dtype.is_integer else 1, tf.float32)
    if pipeline.white:
        white = tf.where(white == 255, white, pipeline.white)
    if pipeline.keep_bands and pixels.shape[-1] is None:
        message = "the arrays have bands, whose number must be in the input's shape; pass channels=3 for RGB"
        pixels = require(tf.reduce_any(tf.shape(pixels)[-1] == [1, 3]), message, pixels)
    if channels in (1, 3):
        pixels = pixels[..., :3] + tf.zeros(3)  # grey becomes three channels
    if channels == 1:
        pixels = tf.reduce_sum(pixels * _LUMA, -1, keepdims=True)
    pixels = tf.ensure_shape(pixels, [None, None, channels])
    return (pixels * (255 / white), tf.constant(255.0)) if pipeline.value_range else (pixels, white)


class _File:
    """An encoded image's bytes. Reading outside them is no error."""

    def __init__(self, data: tf.Tensor) -> None:
        self.data, self.size = data, tf.strings.length(data)
        self._values = tf.io.decode_raw(data, tf.uint8)

    def has(self, offset: int | tf.Tensor, expected: bytes) -> tf.Tensor:
        return tf.strings.substr(self.data, tf.minimum(offset, self.size), len(expected)) == expected

    def find(self, wanted: bytes) -> tf.Tensor:
        """The offset of its first occurrence, or the file's size."""
        return tf.strings.length(tf.raw_ops.StringSplitV2(input=[self.data], sep=wanted, maxsplit=1).values[0])

    def byte(self, offset: int | tf.Tensor) -> tf.Tensor:
        return tf.cast(tf.gather(self._values, tf.clip_by_value(offset, 0, self.size - 1)), tf.int32)

    def number(self, offset: int | tf.Tensor, big_endian: bool | tf.Tensor = True) -> tf.Tensor:
        """The number in two bytes."""
        first, second = self.byte(offset), self.byte(offset + 1)
        return tf.where(big_endian, first * 256 + second, second * 256 + first)


def _decode(file: _File, *, obey_opacity: bool) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns RGB, and the value of white."""
    png = file.has(0, b"\x89PNG")
    deep_png = png & file.has(24, b"\x10")

    def jpeg() -> tf.Tensor:
        return tf.cast(tf.io.decode_jpeg(file.data, 3, dct_method="INTEGER_ACCURATE"), tf.float32)

    def any_format(channels: int, dtype: tf.DType = tf.uint8) -> tf.Tensor:
        return tf.cast(tf.io.decode_image(file.data, channels, dtype, expand_animations=False), tf.float32)

    cases = [(file.has(0, b"\xff\xd8"), jpeg)]
    if obey_opacity:
        # To an opaque PNG of under 8 bits, TensorFlow adds an opacity of 1, 3 or 15 and not of 255.
        shallow_png = png & (file.byte(24) < 8) & (file.find(b"tRNS") > file.find(b"IDAT"))
        cases += [
            (shallow_png, lambda: any_format(3)),
            (deep_png, lambda: _lay_on_white(any_format(4, tf.uint16), 65535)),
            (png, lambda: _lay_on_white(any_format(4), 255)),
            (file.has(0, b"BM"), lambda: _bmp_colours(file, any_format(0))),
            (file.has(0, b"GIF"), lambda: _gif_on_white(file)),
            (file.has(8, b"WEBP"), lambda: _lay_on_white(any_format(0), 255)),
        ]
    else:
        cases += [(deep_png, lambda: any_format(3, tf.uint16))]
    pixels = tf.case(cases, lambda: any_format(3))
    return tf.ensure_shape(pixels, [None, None, 3]), tf.where(deep_png, 65535.0, 255.0)


def _lay_on_white(pixels: tf.Tensor, white: int) -> tf.Tensor:
    """RGB, from RGB or RGBA."""
    opacity = tf.reduce_prod(pixels[..., 3:] / white, -1, keepdims=True)  # 1 without a fourth channel
    return tf.round(white + (pixels[..., :3] - white) * opacity)


def _bmp_colours(file: _File, stored: tf.Tensor) -> tf.Tensor:
    """TensorFlow gives a palette's indices, and a fourth byte even where that is only padding."""
    header_size, bits, compression = (file.number(offset, big_endian=False) for offset in (14, 28, 30))
    has_alpha = (header_size >= 56) & (compression == 3) & (file.byte(69) > 0)
    palette = tf.cast(file.byte(14 + header_size + 4 * tf.range(256)[:, None] + [2, 1, 0]), tf.float32)
    return tf.case(
        [
            (bits == 8, lambda: tf.gather(palette, tf.cast(stored[..., 0], tf.int32))),
            (has_alpha & tf.reduce_any(stored[..., 3:] > 0), lambda: _lay_on_white(stored, 255)),
        ],
        lambda: stored[..., :3],
    )


def _gif_on_white(file: _File) -> tf.Tensor:
    """TensorFlow paints the transparent index black, so it is given a copy in which that index is an opaque white."""

    def table_size(flags: tf.Tensor) -> tf.Tensor:
        return tf.where(flags >= 128, tf.bitwise.left_shift(2, flags % 8), 0)

    def skip_extension(at: tf.Tensor, control: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        (end,) = tf.while_loop(
            lambda block: (block < file.size) & (file.byte(block) > 0),
            lambda block: (block + 1 + file.byte(block),),
            (at + 2,),
        )
        return end + 1, tf.where(file.byte(at + 1) == 0xF9, at, control)

    # The first frame's descriptor, and the graphic control extension before it.
    frame, control = tf.while_loop(
        lambda at, _: file.has(at, b"!"), skip_extension, (13 + 3 * table_size(file.byte(10)), tf.constant(0))
    )
    transparent = (control > 0) & (file.byte(control + 3) % 2 == 1)
    index, local_size = file.byte(control + 6), table_size(file.byte(frame + 9))
    table = tf.where(local_size > 0, frame + 10, 13)
    size = tf.where(local_size > 0, local_size, table_size(file.byte(10)))
    data = tf.cond(
        transparent & (index < size),
        lambda: _overwritten(_overwritten(file.data, control + 3, b"\0"), table + 3 * index, b"\xff\xff\xff"),
        lambda: file.data,
    )
    # It also takes the frame for the whole picture. Around the frame lies the transparent index, or else the first.
    left, top, width, height = (file.number(frame + offset, big_endian=False) for offset in (1, 3, 5, 7))
    right = tf.maximum(file.number(6, big_endian=False) - left - width, 0)
    bottom = tf.maximum(file.number(8, big_endian=False) - top - height, 0)
    pixels = tf.io.decode_image(_overwritten(data, frame + 1, bytes(4)), 3, expand_animations=False)[:height, :width]
    around = tf.cast(tf.where(transparent, 255, file.byte(table + tf.range(3))), tf.float32)
    return tf.pad(tf.cast(pixels, tf.float32) - around, [[top, bottom], [left, right], [0, 0]]) + around


def _overwritten(data: tf.Tensor, offset: tf.Tensor, new: bytes) -> tf.Tensor:
    rest = tf.strings.substr(data, tf.minimum(offset + len(new), tf.strings.length(data)), -1)
    return tf.strings.join([tf.strings.substr(data, 0, offset), new, rest])


def _orientation(file: _File, version: int) -> tf.Tensor:
    """From EXIF, or 1. Version 1 reads only a JPEG's, and only a number of two bytes."""
    tiff = tf.cond(file.has(0, b"\xff\xd8"), lambda: _jpeg_exif(file), lambda: _other_exif(file, version))
    big_endian = file.has(tiff, b"MM")
    directory = tiff + file.number(tiff + tf.where(big_endian, 6, 4), big_endian)
    count = tf.where(big_endian | file.has(tiff, b"II"), file.number(directory, big_endian), 0)
    entries = directory + 2 + 12 * tf.range(count)
    low_half_last = big_endian & (file.number(entries + 2) == _LONG) & (version > 1)
    values = file.number(entries + tf.where(low_half_last, 10, 8), big_endian)
    tag = tf.reduce_max(tf.where(file.number(entries, big_endian) == 0x0112, values, 0))
    return tf.where((tag >= 1) & (tag <= 8), tag, 1)


def _jpeg_exif(file: _File) -> tf.Tensor:
    """The offset of the EXIF data's TIFF header, or the file's size."""

    def is_exif(segment: tf.Tensor) -> tf.Tensor:
        return (file.number(segment) == 0xFFE1) & file.has(segment + 4, b"Exif\0\0")

    def before_exif(segment: tf.Tensor) -> tf.Tensor:
        marker = file.number(segment)
        return (segment < file.size) & (marker >= 0xFFC0) & (marker != 0xFFDA) & ~is_exif(segment)

    (segment,) = tf.while_loop(before_exif, lambda at: (at + 2 + file.number(at + 2),), (tf.constant(2),))
    return tf.where(is_exif(segment), segment + 10, file.size)


def _other_exif(file: _File, version: int) -> tf.Tensor:
    """The same for a PNG or a WebP, which have it in a chunk."""
    if version == 1:
        return file.size
    start = tf.case(
        [
            (file.has(0, b"\x89PNG"), lambda: file.find(b"eXIf") + 4),
            (file.has(8, b"WEBP"), lambda: file.find(b"EXIF") + 8),
        ],
        lambda: file.size,
    )
    return tf.where(file.has(start, b"Exif\0\0"), start + 6, start)


def _turn_upright(pixels: tf.Tensor, tag: tf.Tensor) -> tf.Tensor:
    pixels = tf.transpose(pixels, tf.where(tag >= 5, [1, 0, 2], [0, 1, 2]))
    mirrored = [tf.reduce_any(tag == tf.constant(tags)) for tags in ([3, 4, 7, 8], [2, 3, 6, 7])]
    return tf.reverse(pixels, tf.boolean_mask([0, 1], mirrored))
