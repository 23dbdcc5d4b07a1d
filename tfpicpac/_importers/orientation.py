"""Turning pixels and points as an EXIF orientation says: mirror, then perhaps swap the axes."""

import io
import struct
import zlib
from contextlib import suppress

import numpy as np

ORIENTATIONS = ("upright", "stored")
_MIRRORS_X, _MIRRORS_Y = (2, 3, 7, 8), (3, 4, 6, 7)
ORIENTATION_TAG = 0x0112
_AFTER_PNG_HEADER = 33


def swaps_axes(orientation: int) -> bool:
    return orientation > 4


def turn_upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    mirrored = pixels[:: -1 if orientation in _MIRRORS_Y else 1, :: -1 if orientation in _MIRRORS_X else 1]
    return mirrored.swapaxes(0, 1) if swaps_axes(orientation) else mirrored


def turn_points(points: np.ndarray, orientation: int, stored_size: tuple[int, int]) -> np.ndarray:
    """[n, 2] of (x, y). The size is (width, height)."""
    mirrored = np.where((orientation in _MIRRORS_X, orientation in _MIRRORS_Y), stored_size - points, points)
    return mirrored[:, ::-1] if swaps_axes(orientation) else mirrored


def mirrors(orientation: int) -> bool:
    return orientation in (2, 4, 5, 7)


def with_standard_exif(image: bytes) -> bytes:
    """Gives a PNG the orientation that ImageMagick keeps in its text, in the chunk where decoders look for it."""
    if not image.startswith(b"\x89PNG") or b"Raw profile type exif\0" not in image or b"eXIf" in image:
        return image
    from PIL import Image, PngImagePlugin

    exif = Image.Exif()
    with suppress(OSError, SyntaxError, ValueError, struct.error):  # the decoder judges a damaged file
        exif[ORIENTATION_TAG] = PngImagePlugin.PngImageFile(io.BytesIO(image)).getexif().get(ORIENTATION_TAG, 1)
    if exif.get(ORIENTATION_TAG) not in range(2, 9):
        return image
    body = b"eXIf" + exif.tobytes().removeprefix(b"Exif\0\0")
    chunk = struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))
    return image[:_AFTER_PNG_HEADER] + chunk + image[_AFTER_PNG_HEADER:]
