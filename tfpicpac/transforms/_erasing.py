"""Transforms that paint over parts of the image."""

import numpy as np

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Fill, Integers, Range, Transform, patch


def _paint(fill: Fill | str) -> tuple[float, ...] | str:
    if isinstance(fill, str) and fill != "noise":
        check.refuse("fill", 'a number, one for each channel, or "noise"', fill)
    return fill if isinstance(fill, str) else check.per_channel("fill", fill)


def _extent(name: str, value: Range) -> tuple[float, float]:
    low, high = check.interval(name, value, 0)
    if high < 1:
        return low, high
    if low < 1 or not np.issubdtype(np.asarray(value).dtype, np.integer):
        check.refuse(name, "in shares of the image's side, below 1, or in pixels, as integers from 1", value)
    return check.integer_interval(name, value, 1, check.MAX_SIDE)


class RandomErasing(Transform):
    """Paints over one rectangle with probability `p`. Labels stay as they are.

    Args:
        scale: Its share of the image's area.
        ratio: Its width over its height.
        fill: A value for all channels or for each, or "noise": uniform, or standard normal after `Normalize`,
            which is timm's `--remode pixel`.
    """

    _moves = False
    _pads = False

    def __init__(
        self, p: float = 0.5, *, scale: Range = (0.02, 0.33), ratio: Range = (0.3, 3.3), fill: Fill | str = 0
    ) -> None:
        super().__init__(p=check.number("p", p, 0, 1), **patch(scale, ratio), fill=_paint(fill))

    @property
    def _uses_white(self) -> bool:
        return bool(self._arguments["fill"] == "noise")


class CoarseDropout(Transform):
    """Paints over several rectangles, each of its own size and place, as Albumentations does. Labels stay as they are.

    Args:
        holes: How many: fixed, or drawn from (low, high) with both ends included.
        height, width: Fixed or drawn from (low, high): shares of the image's side below 1, or whole pixels.
        fill: As in `RandomErasing`.
    """

    _moves = False
    _pads = False

    def __init__(
        self, holes: Integers = (1, 2), height: Range = (0.1, 0.2), width: Range = (0.1, 0.2), *, fill: Fill | str = 0
    ) -> None:
        super().__init__(
            holes=check.integer_interval("holes", holes, 0, 1000),
            height=_extent("height", height),
            width=_extent("width", width),
            fill=_paint(fill),
        )

    @property
    def _uses_white(self) -> bool:
        return bool(self._arguments["fill"] == "noise")
