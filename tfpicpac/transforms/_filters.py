"""Transforms that mix each pixel with its neighbours."""

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Integers, Range, Transform, varies


def _odd_sizes(size: Integers, largest: int) -> tuple[int, int]:
    low, high = check.integer_interval("size", size, 1, largest)
    if low % 2 == 0 or high % 2 == 0:
        check.refuse("size", "odd, so that the window has a centre", size)
    return low, high


class GaussianBlur(Transform):
    """Blurs by `sigma` pixels: a fixed number, or drawn from (low, high)."""

    _moves = False

    def __init__(self, sigma: Range = (0.1, 2.0)) -> None:
        super().__init__(sigma=check.interval("sigma", sigma, 0, 100))


class BoxBlur(Transform):
    """Takes the mean of the square around each pixel. Its odd `size` is fixed, or drawn from (low, high)."""

    _moves = False

    def __init__(self, size: Integers = (3, 7)) -> None:
        super().__init__(size=_odd_sizes(size, 255))
        self._random = varies(self._arguments["size"])


class MedianBlur(Transform):
    """Takes the median of the square around each pixel. Its odd `size` is fixed, or drawn from (low, high).

    Deeper images keep their precision, which makes a `size` above 7 slow on them.
    """

    _moves = False

    def __init__(self, size: Integers = (3, 7)) -> None:
        super().__init__(size=_odd_sizes(size, 31))
        self._random = varies(self._arguments["size"])


class MotionBlur(Transform):
    """Takes the mean along a line through each pixel, as a camera that moves does.

    Args:
        size: The line's odd length in pixels: fixed, or drawn from (low, high).
        angle: Its direction in degrees: fixed, or drawn from (low, high). 0 is horizontal.
        centered: False shortens and shifts the line at random, as Albumentations does by default. That moves the image
            by up to half of `size`, and its labels do not follow.
    """

    _moves = False

    def __init__(self, size: Integers = (3, 7), angle: Range = (0, 360), *, centered: bool = True) -> None:
        super().__init__(
            size=_odd_sizes(size, 255),
            angle=check.interval("angle", angle, -360, 360),
            centered=check.flag("centered", centered),
        )


class Sharpness(Transform):
    """Sharpens or softens as Pillow does, by a `factor` that is fixed or drawn from (low, high).

    0 smooths, 1 changes nothing and 2 sharpens. Pillow rounds twice, so above 2 it may differ by more than a level.
    """

    _moves = False

    def __init__(self, factor: Range = 2) -> None:
        super().__init__(factor=check.interval("factor", factor, 0, 100))
        self._random = varies(self._arguments["factor"])


class JPEGCompression(Transform):
    """Encodes the image as a JPEG and decodes it. The `quality`, from 1 to 100, is fixed or drawn from (low, high).

    That leaves 256 levels at every depth. Bands are compressed one by one, as grey.
    """

    _moves = False
    _needs_levels = True
    _uses_white = True

    def __init__(self, quality: Integers = (50, 100)) -> None:
        super().__init__(quality=check.integer_interval("quality", quality, 1, 100))
        self._random = varies(self._arguments["quality"])
