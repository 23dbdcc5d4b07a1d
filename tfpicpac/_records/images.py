"""Between arrays and the bytes that a record stores. Arrays are RGB(A), [height, width, channels].

How files are decoded:

- Grey of 1, 2 or 4 bits is stretched to 0-255, and a TIFF of 9 to 15 bits becomes uint16 without stretching. In TIFF
  and `.npy`, bool becomes uint8, float16 becomes float32, and uint32 and 64-bit integers become int32, with an error if
  a value does not fit.
- A TIFF's image is its first full-size page, and never a preview. Grey pages of one size and type are bands, as OpenCV,
  ImageJ and tifffile write them.
- An orientation in XMP or in a PNG's text is ignored, as browsers and OpenCV do. Only import obeys the latter, for an
  image without objects, mask or target.
- Premultiplied colours are divided by their opacity. A BMP whose opacity is 0 throughout is opaque, as in a browser.
  The transparent value of a grey PNG always becomes opacity, where Pillow and OpenCV sometimes ignore it.
- A mask with a palette gives its indices. A grey one gives its stored values, never stretched or inverted, and a
  no-data value such as -9999 becomes 255. Colour is an error unless its channels are equal.
- A file too short for what its header claims is refused before memory is set aside, unless it is WebP, 1-bit or sparse
  TIFF, run-length BMP or arithmetic JPEG, which can be that small.

Damaged files:

- Cut off inside its pixels: An error, whichever part of it is wanted.
- PNG with a wrong CRC: An error, unless the chunk is text, a colour profile, or follows the pixels.
- PNG with trailing data, surplus rows or no `IEND`: Decodes.
- JPEG with stray bytes between segments, trailing data or no end marker: Decodes.
- Undecodable data that the region does not need: Goes unnoticed, except by import and `tfpicpac check`.
- A large TIFF that is written to while a window is read: An error.
- Altered bytes in any other format: May go unnoticed, except in a database, whose records have checksums.
"""

import struct
import zlib

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._records.columns import cast_exactly

# In the order of a raw array's type numbers.
_DEPTHS = ("uint8", "int8", "uint16", "int16", "int32", "float32", "float64")
_SCALE_GROUPS = (("uint8",), ("uint16", "int8", "int16", "int32"), ("float32", "float64"))
_MAX_CHANNELS = 512
ANY_SIZE = 2**62  # as `max_pixels`, where only a header is read


def as_pixels(image: object) -> np.ndarray:
    """An array of a depth that can be stored, with the same values."""
    array = np.asarray(image)
    if array.dtype.kind not in "buif":
        raise ValueError(
            f"an image is encoded bytes or an array of numbers, but got {image!r:.80}; "
            "for a file, pass Path(name).read_bytes()"
        )
    if len(shape := array.shape) == 2:
        array = array[..., None]
    if array.ndim != 3 or array.size == 0 or array.shape[2] > _MAX_CHANNELS:
        raise ValueError(
            f"an image is [height, width] or [height, width, 1 to {_MAX_CHANNELS} channels], but got {shape}"
        )
    if array.dtype.name in _DEPTHS:
        return array.astype(array.dtype.name, copy=False)  # in this machine's byte order
    for depth in {"b": ["uint8"], "f": ["float32", "float64"]}.get(array.dtype.kind, ["int32", "float64"]):
        if (cast := cast_exactly(array, depth)) is not None:
            return cast
    raise ValueError(f"these {array.dtype} pixels fit none of {', '.join(_DEPTHS)}; convert them first")


def scale_group(scale: str) -> tuple[str, ...]:
    """The scales that may stand beside a header's `scale`: 8-bit levels, other integers, floats, or itself."""
    return next((group for group in _SCALE_GROUPS if scale in group), (scale,))


def swap_red_and_blue(pixels: np.ndarray) -> np.ndarray:
    """RGB(A) to the BGR(A) of raw arrays and OpenCV, or back. Other channel counts have no colour order."""
    channels = pixels.shape[2]
    return pixels.take([2, 1, 0, 3][:channels], axis=2) if channels in (3, 4) else pixels


def upright_size(image: bytes, max_pixels: int = ANY_SIZE) -> tuple[int, int]:
    """(width, height), from the header."""
    info = _core.codecs.probe(image, max_pixels=max_pixels)
    return (info.height, info.width) if info.orientation > 4 else (info.width, info.height)


def visible_pixels(image: bytes, max_pixels: int) -> np.ndarray:
    """Decodes an image as a dataset sees it: upright, laid on white without its opacity, and 0 where it has no data."""
    pixels = _core.codecs.decode(image, max_pixels=max_pixels, upright=True, visible=True)
    return pixels[..., :-1] if _core.codecs.probe(image, max_pixels=max_pixels).alpha else pixels


def target_scale(image: tuple[int, int], target: tuple[int, int]) -> int:
    """How many times the image's (width, height) its target's is."""
    scale = target[0] // image[0]
    if target != (scale * image[0], scale * image[1]):
        raise DataError(
            "it is {}x{}, which is no whole multiple of the image's {}x{}; crop or resize it to one".format(
                *target, *image
            )
        )
    return scale


def encode_mask(mask: np.ndarray) -> tuple[bytes, list[int]]:
    """A grey PNG of class numbers, and which of them occur."""
    stored = cast_exactly(mask, np.uint8)
    stored = cast_exactly(mask, np.uint16) if stored is None else stored
    if stored is None:
        raise DataError(
            f"a mask holds whole numbers from 0 to 65535, but has {mask.min()} to {mask.max()}; 255 is ignored"
        )
    return _unfiltered_png(stored), distinct_values(stored).tolist()


def _unfiltered_png(grey: np.ndarray) -> bytes:
    """Without filters, a mask's rows become long copies of the rows above: a third of the time to decode.

    Neither Pillow nor OpenCV 4.10 can turn the filters off.
    """
    height, width = grey.shape[:2]
    rows = np.zeros((height, 1 + width * grey.itemsize), np.uint8)  # each starts with the number of its filter
    rows[:, 1:] = np.ascontiguousarray(grey, grey.dtype.newbyteorder(">")).reshape(height, width).view(np.uint8)
    chunks = [
        b"IHDR" + struct.pack(">2IB4x", width, height, 8 * grey.itemsize),
        b"IDAT" + zlib.compress(rows.data, 3),  # the level that decodes fastest
        b"IEND",
    ]
    framed = (struct.pack(">I", len(chunk) - 4) + chunk + struct.pack(">I", zlib.crc32(chunk)) for chunk in chunks)
    return b"".join([b"\x89PNG\r\n\x1a\n", *framed])


def distinct_values(mask: np.ndarray) -> np.ndarray:
    """Sorted. Masks are mostly long runs, so only the ends of runs are looked at."""
    flat = mask.ravel()
    return np.unique(np.append(flat[:-1][flat[:-1] != flat[1:]], flat[-1]))


def encode_raw(pixels: np.ndarray) -> bytes:
    height, width, channels = pixels.shape
    kind = _DEPTHS.index(pixels.dtype.name) + 8 * (channels - 1)
    return struct.pack("<4i", kind, height, width, channels * pixels.itemsize) + swap_red_and_blue(pixels).tobytes()
