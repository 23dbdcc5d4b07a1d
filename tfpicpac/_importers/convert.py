"""Checking an image, and shrinking or re-encoding it. OpenCV is loaded only if one needs it.

An image that is shrunk, or re-encoded other than as "fast", is stored upright. Any other keeps its EXIF orientation,
which is applied on reading. With "jpeg", an image with transparency, more than 8 bits or other channel counts stays
lossless. With "raw", one with transparency stays a PNG, since an array cannot say that a channel is opacity.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.errors import DataError
from tfpicpac._importers.foreign import decode_foreign
from tfpicpac._importers.orientation import turn_upright
from tfpicpac._importers.shrinking import average, average_around_holes, sample_nearest
from tfpicpac._records.fast import is_fast, make_fast
from tfpicpac._records.images import ANY_SIZE, as_pixels, encode_raw, swap_red_and_blue, target_scale
from tfpicpac._records.meaning import Meaning, encode_tiff
from tfpicpac._records.roles import PICTURES, check_fit, is_deep_grey

ENCODINGS = ("fast", "jpeg", "png", "raw", "original")
_KEPT = ("jpeg", "png", "raw")  # by PicPac too
_DEFAULT_QUALITY = 90
_MAX_JPEG_SIDE, _MAX_PNG_SIDE = 65500, 1_000_000


@dataclass(frozen=True)
class Converted:
    data: bytes
    original_size: tuple[int, int] | None  # upright, if the image was shrunk
    size: tuple[int, int]  # upright (height, width), as stored
    orientation: int  # the source's, by EXIF
    reencoded: bool
    spared: bool  # the encoding that was asked for would have lost its depth or channels
    is_deep_grey: bool


@dataclass(frozen=True)
class Converter:
    short_side: int | None
    long_side: int | None
    encoding: str | None
    quality: int | None
    max_pixels: int
    baseline_jpeg: bool = False

    def __post_init__(self) -> None:
        for name in ("short_side", "long_side", "quality", "max_pixels"):
            if (value := getattr(self, name)) is not None:
                check.integer(name, value, 1, 100 if name == "quality" else math.inf)
        check.choice("encoding", self.encoding, (None, *ENCODINGS))
        may_shrink_jpegs = (self.short_side or self.long_side) and self.encoding not in ("png", "raw")
        if self.quality is not None and self.encoding != "jpeg" and not may_shrink_jpegs:
            raise ValueError("quality applies to new JPEGs; pass encoding='jpeg' or a size to shrink to")

    def convert(
        self, data: bytes, leader: Converted | None = None, turn: bool = False, role: str | None = "photo"
    ) -> Converted:
        """Raises DataError unless the whole image decodes.

        A named image has its sample's own as `leader`, and shrinks with it. With `turn`, one that has no orientation of
        its own takes the leader's. `role` is None for a target whose role is not stated.
        """
        if not data:
            raise DataError("the file is empty")
        converted = self._convert(data, leader, turn, role)
        if not self.stores_fast(data):
            return converted
        fast = make_fast(converted.data)
        return replace(converted, data=fast, reencoded=fast != data)

    def stores_fast(self, source: bytes) -> bool:
        """Whether what is made of this image or mask gets the fast encoding."""
        return self.encoding == "fast" or (self.encoding == "original" and is_fast(source))

    def _convert(self, data: bytes, leader: Converted | None, turn: bool, role: str | None) -> Converted:
        """Does all but the fast encoding."""
        pixels, source, meaning, orientation = self._decode(data)
        turn = turn and leader is not None and orientation == 1 != leader.orientation
        if leader and turn:
            pixels = turn_upright(pixels, leader.orientation)
        whole = (pixels.shape[0], pixels.shape[1])
        size = _following(leader, whole) if leader else self._shrunk_size(*whole)
        deep_grey = is_deep_grey(pixels.shape[2], pixels.dtype.name)
        if leader:
            check_fit(role, pixels.shape[2], whole[0] // (leader.original_size or leader.size)[0])
        takes_any_format = self.encoding in ("original", "fast")
        wanted = None if takes_any_format else self.encoding
        is_exact = role not in (None, *PICTURES)
        if is_exact and wanted == "jpeg":
            wanted = None
        if wanted:
            keep = wanted == source and self.quality is None
        else:
            keep = source is not None and (source in _KEPT or takes_any_format)
        if keep and size is None and not turn:
            baseline = _core.jpeg.to_baseline(data) if self.baseline_jpeg and source == "jpeg" else b""
            return Converted(baseline or data, None, whole, orientation, bool(baseline), False, deep_grey)
        if size is not None:
            may_be_depth = role is None and deep_grey and not (leader and leader.is_deep_grey)
            pixels = _shrink(pixels, size, meaning, role or "target", may_be_depth)
        origin = _core.codecs.probe(data, ANY_SIZE).origin if source else ""
        choice = wanted or {"jpeg": "jpeg", "npy": "raw", "raw": "raw"}.get(origin, "png")
        if choice == "jpeg" and (is_exact or (self.encoding == "fast" and size is None)):
            choice = "png"
        stored, encoding = encode_pixels(pixels, choice, meaning, self.quality)
        if size is None and encoding == source == "png" and not turn:
            return Converted(data, None, whole, orientation, False, True, deep_grey)
        return Converted(
            stored, size and whole, size or whole, orientation, True, wanted not in (None, encoding), deep_grey
        )

    def _decode(self, data: bytes) -> tuple[np.ndarray, str | None, Meaning, int]:
        """Upright pixels, the format (None if only OpenCV reads it), their meaning, and the orientation."""
        try:
            info = _core.codecs.probe(data, max_pixels=self.max_pixels)
        except DataError:
            if (found := decode_foreign(data, self.max_pixels)) is None:
                raise
            pixels, meaning, orientation = found
            return pixels, None, meaning, orientation
        pixels = _core.codecs.decode(data, max_pixels=self.max_pixels, upright=True)
        return pixels, info.format, Meaning.of(info), info.orientation

    def _shrunk_size(self, height: int, width: int) -> tuple[int, int] | None:
        limits = ((self.short_side, min(height, width)), (self.long_side, max(height, width)))
        scale = min((limit / side for limit, side in limits if limit), default=1)
        return (max(1, int(height * scale + 0.5)), max(1, int(width * scale + 0.5))) if scale < 1 else None


def _following(leader: Converted, size: tuple[int, int]) -> tuple[int, int] | None:
    scale = target_scale((leader.original_size or leader.size)[::-1], size[::-1])
    return leader.original_size and (scale * leader.size[0], scale * leader.size[1])


def _shrink(pixels: np.ndarray, size: tuple[int, int], meaning: Meaning, role: str, may_be_depth: bool) -> np.ndarray:
    if role == "depth":
        return sample_nearest(pixels, size)
    if role == "measurement" or may_be_depth:
        return average_around_holes(pixels, size, meaning, may_be_depth and meaning.no_data is None)
    return average(pixels, size, meaning)


def encode_pixels(pixels: np.ndarray, wanted: str, meaning: Meaning, quality: int | None = None) -> tuple[bytes, str]:
    """In the wanted encoding if that holds the depth and channels, else in the first of PNG, raw and TIFF that does.

    A fourth channel is opacity in a PNG and a band in a raw array. Only a TIFF holds a white or a no-data value.
    """
    if meaning.white or meaning.no_data is not None:
        return encode_tiff(pixels, meaning), "tiff"
    alpha = meaning.alpha
    if alpha and pixels.shape[2] == 2:  # OpenCV has no grey with alpha
        pixels = pixels.take([0, 0, 0, 1], axis=2)
    if alpha and wanted != "png" and pixels[..., -1].min() >= meaning.white_in(pixels.dtype):
        pixels, alpha = pixels[..., :-1], False
    side, plain = max(pixels.shape[:2]), pixels.shape[2] in (1, 3)
    if wanted == "jpeg" and pixels.dtype == np.uint8 and plain and side <= _MAX_JPEG_SIDE:
        return _encode_with_opencv(".jpg", pixels, quality or _DEFAULT_QUALITY), "jpeg"
    suits_png = (alpha and pixels.shape[2] == 4) or (plain and wanted != "raw")
    if suits_png and pixels.dtype in (np.uint8, np.uint16) and side <= _MAX_PNG_SIDE:
        return _encode_with_opencv(".png", pixels, None), "png"
    if alpha:
        return encode_tiff(pixels, meaning), "tiff"
    try:
        return encode_raw(as_pixels(pixels)), "raw"
    except ValueError as error:
        raise DataError(f"{error}; keep the file as it is with encoding='original'") from None


def _encode_with_opencv(suffix: str, pixels: np.ndarray, quality: int | None) -> bytes:
    import cv2

    options = [] if quality is None else [cv2.IMWRITE_JPEG_QUALITY, int(quality)]
    done, encoded = cv2.imencode(suffix, np.ascontiguousarray(swap_red_and_blue(pixels)), options)
    if not done:
        raise DataError(f"OpenCV could not encode the image as {suffix}; use encoding='raw'")
    return encoded.tobytes()
