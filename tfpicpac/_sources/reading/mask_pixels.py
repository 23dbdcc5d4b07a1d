"""Reading a mask file's values, colours and palette, and telling what kind of picture it is."""

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._records.images import distinct_values
from tfpicpac._sources.files import read_bytes

Palette = dict[int, int]  # from an index to its colour, packed as 0xRRGGBB
MAX_FILE_BYTES = 2**32
_MAX_CLASSES, _FLAT = 64, 0.7  # in one mask; the share of its pixels that equal their neighbour
_BLOCK, _MIN_BLOCKS, _JPEG_NOISE = 4, 4, 16  # an area of a class has this many blocks of 4x4 pixels that vary no more


def read_values(data: bytes, max_pixels: int) -> np.ndarray:
    """Indices or greys; or the opacity, if that is all that varies."""
    if is_jpeg(data):  # its channels are never quite equal
        pixels = _core.codecs.decode(data, max_pixels=max_pixels, upright=True)
        if (np.ptp(pixels, axis=2) > 64).any():
            raise DataError("it is a JPEG in colour; export the masks as PNG")
        return pixels[..., pixels.shape[2] // 2]
    mask = _core.codecs.decode_mask(data, max_pixels=max_pixels, upright=True)
    if _core.codecs.probe(data, max_pixels).alpha and mask.min() == mask.max():
        opacity = _core.codecs.decode(data, max_pixels=max_pixels, upright=True)[..., -1]
        return opacity if opacity.min() != opacity.max() or not opacity.any() else mask
    return mask


def read_colours(data: bytes, max_pixels: int) -> np.ndarray:
    """Packed as 0xRRGGBB. What is transparent is black."""
    pixels = _core.codecs.decode(data, max_pixels=max_pixels, upright=True)
    if pixels.dtype != np.uint8 or pixels.shape[2] > 4:
        raise DataError(f"a mask in colour must be 8-bit RGB, but is {pixels.shape[2]} channels of {pixels.dtype}")
    red, green, blue = (pixels[..., c if pixels.shape[2] > 2 else 0].astype(np.int32) for c in range(3))
    packed = red << 16 | green << 8 | blue
    return packed * (pixels[..., -1] > 0) if pixels.shape[2] in (2, 4) else packed


def read_palette(data: bytes, indices: np.ndarray, max_pixels: int) -> Palette:
    """Returns the entries that the mask uses, whose `indices` are from `read_values`. Plain greys have none."""
    if is_jpeg(data) or indices.dtype != np.uint8 or _core.codecs.probe(data, max_pixels).channels < 3:
        return {}
    colours = np.full(256, -1, np.int32)
    colours[indices] = read_colours(data, max_pixels)
    palette = {index: colour for index, colour in enumerate(colours.tolist()) if colour >= 0}
    return {} if all(colour == index * 0x010101 for index, colour in palette.items()) else palette


def is_jpeg(data: bytes) -> bool:
    return data.startswith(b"\xff\xd8")


def is_soft(mask: np.ndarray, lossy: bool) -> bool:
    """Smoothing leaves thin bands of all sorts of greys between black and white. Classes fill areas."""
    if mask.dtype != np.uint8 or mask.max() < 224:
        return False
    if lossy:
        return 4 * int(np.count_nonzero((mask >= 32) & (mask < 224))) < mask.size and not has_grey_area(mask)
    grey = (mask > 0) & (mask < 255)
    flat = grey[1:, 1:] & (mask[1:, 1:] == mask[1:, :-1]) & (mask[1:, 1:] == mask[:-1, 1:])
    return bool(4 * flat.sum() < grey.sum() < mask.size / 2 and np.ptp(mask[grey]) > 64)


def has_grey_area(mask: np.ndarray) -> bool:
    """Whether a JPEG has an area that is evenly grey, and so is a class and no blurred edge."""
    rows, columns = (side // _BLOCK for side in mask.shape)
    blocks = mask[: rows * _BLOCK, : columns * _BLOCK].reshape(rows, _BLOCK, columns, _BLOCK)
    darkest, lightest = blocks.min(axis=1).min(axis=2), blocks.max(axis=1).max(axis=2)
    are_grey = (darkest >= 32) & (lightest < 224) & (lightest - darkest <= _JPEG_NOISE)
    return int(are_grey.sum()) >= _MIN_BLOCKS


def flatness(pixels: np.ndarray) -> float:
    """The share of the values that equal their neighbour's on the left."""
    return np.count_nonzero(pixels[:, 1:] == pixels[:, :-1]) / pixels.size


def flat_values(path: str) -> list[int] | None:
    """Returns a picture's values or colours if it is painted in a few flat ones, as a mask is, and else None."""
    max_pixels = _core.codecs.DEFAULT_MAX_PIXELS
    try:
        if is_jpeg(data := read_bytes(path, MAX_FILE_BYTES)):
            return None
        try:
            pixels = read_values(data, max_pixels)
        except DataError:
            pixels = read_colours(data, max_pixels)
    except DataError:
        return None
    if flatness(pixels) < _FLAT:
        return None
    values = distinct_values(pixels).tolist()
    return values if len(values) <= _MAX_CLASSES else None
