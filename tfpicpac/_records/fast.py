"""`encoding="fast"`: storing an image, without loss, in a form from which a crop is cheap."""

from tfpicpac import _core
from tfpicpac._records.images import ANY_SIZE

SLOW_KINDS = "PNG, WebP, GIF or progressive JPEG"
SLOW_SHARE = 0.1  # of a set's images; with more, the encoding is advised
_SLOW_FORMATS = ("png", "webp", "gif")
_FEWEST_PIXELS_THAT_GAIN = 128 * 128


def make_fast(image: bytes, max_pixels: int = ANY_SIZE) -> bytes:
    """Returns a JPEG as a baseline one, and any other image as fast tiles. Raises DataError if it does not decode."""
    format = _core.codecs.probe(image, max_pixels).format
    if format == "jpeg" and _is_slow_jpeg(image):
        _core.codecs.decode(image, max_pixels)  # the rewriting would hide damage
        return _core.jpeg.to_baseline(image) or image
    if format in ("jpeg", "fast"):
        return image
    return _core.codecs.to_fast(image, max_pixels) or image


def is_fast(image: bytes) -> bool:
    """Whether it is stored as fast tiles, which no other program reads."""
    return image.startswith(_core.codecs.FAST_SIGNATURE)


def gains_from_fast(image: bytes) -> bool:
    """Whether its crops would load several times as fast."""
    header = _core.codecs.probe(image, ANY_SIZE)
    if header.width * header.height < _FEWEST_PIXELS_THAT_GAIN:
        return False
    return _is_slow_jpeg(image) if header.format == "jpeg" else header.format in _SLOW_FORMATS


def _is_slow_jpeg(image: bytes) -> bool:
    return not _core.jpeg.is_indexable(image)
