"""Decoding the formats that only OpenCV reads. It passes over damage, so it gets only what we cannot read.

They are PNM, PFM, Radiance HDR, Sun raster, JPEG 2000, and AVIF or OpenEXR where OpenCV has them. AVIF, and images of
fewer than 8 bits, are stretched to their type's range.
"""

import io

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._importers.foreign_headers import Header, read_header
from tfpicpac._importers.orientation import ORIENTATION_TAG, turn_upright
from tfpicpac._records.images import as_pixels, swap_red_and_blue
from tfpicpac._records.meaning import Meaning


def decode_foreign(data: bytes, max_pixels: int) -> tuple[np.ndarray, Meaning, int] | None:
    """Returns upright pixels, their meaning and the file's orientation, or None if OpenCV cannot read it."""
    if (header := read_header(data)) is None:
        return None
    if header.pixels > max_pixels:
        raise DataError(f"{header.pixels} pixels are over the limit of {max_pixels}; raise max_pixels") from None
    import cv2

    # Silent, since the report has the failures. OpenCV 4.10 keeps this function at its top level.
    getattr(cv2.utils, "logging", cv2).setLogLevel(0)
    try:
        stored = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    except cv2.error:
        return None
    if stored is None:
        return None
    orientation = _orientation(data, header.format)
    pixels = turn_upright(as_pixels(stored), orientation)
    pixels, white = _settle_white(swap_red_and_blue(pixels) if header.bgr else pixels, header)
    return pixels, Meaning(header.alpha and pixels.shape[2] in (2, 4), white), orientation


def _settle_white(pixels: np.ndarray, header: Header) -> tuple[np.ndarray, int | None]:
    """Stretches photos and 8-bit images to their type's range. Others may be measurements, and keep their values."""
    if not header.white or pixels.dtype.kind != "u" or header.white >= (largest := np.iinfo(pixels.dtype).max):
        return pixels, None
    if pixels.dtype != np.uint8 and header.format != "avif":
        return pixels, header.white
    levels = np.minimum(np.rint(np.arange(largest + 1) * (largest / header.white)), largest).astype(pixels.dtype)
    return levels[pixels], None


def _orientation(data: bytes, format: str) -> int:
    """Unlike `Image.open`, these classes set no limit of their own on the size."""
    if format not in ("avif", "jpeg"):
        return 1
    from PIL.AvifImagePlugin import AvifImageFile
    from PIL.JpegImagePlugin import JpegImageFile

    try:
        picture = (AvifImageFile if format == "avif" else JpegImageFile)(io.BytesIO(data))
        orientation = picture.getexif().get(ORIENTATION_TAG)
    except (SyntaxError, OSError, RuntimeError, ValueError) as error:
        raise DataError(f"its {format.upper()} header is damaged ({error})") from None
    return orientation if isinstance(orientation, int) and 1 <= orientation <= 8 else 1
