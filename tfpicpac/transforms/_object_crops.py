"""Crops that keep objects in view."""

from collections.abc import Sequence

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Fill, Range, Size, Transform, resizing


class RandomObjectCrop(Transform):
    """Crops at random, but keeps objects in view. Where a record has only a mask, its foreground stands for them.

    It passes over crowds if there are other objects. A mask's foreground is all that is neither 0 nor 255. With nothing
    to keep, it crops at random.

    Args:
        keep: "one" takes a window of `size` that holds an object drawn at random, or lies within it if it is larger.
            "all" takes a window of that shape around every object, and resizes it to `size`.
        fill: The value of the padding, where the window is larger than the image.
        interpolation, antialias: As in `Resize`.
    """

    _needs_objects = True

    def __init__(
        self, size: Size, *, keep: str = "one", fill: Fill = 0, interpolation: str = "bilinear", antialias: bool = True
    ) -> None:
        super().__init__(
            size=check.size("size", size),
            keep=check.choice("keep", keep, ("one", "all")),
            fill=check.per_channel("fill", fill),
            **resizing(interpolation, antialias),
        )


class RandomIoUCrop(Transform):
    """SSD's crop: a window of random size that holds an object's centre, and overlaps its box enough.

    An object whose box's centre lies outside the window is dropped, even if part of it can be seen. Semantic masks
    still show it. An image without objects stays whole. Where a record has only a mask, its foreground is the object.

    Args:
        scale: The window's share of the width, and of the height, drawn for each.
        ratio: The limits of its width over its height.
        min_ious: One is drawn, as the least IoU of the window with some box. 1 leaves the image whole.
        trials: How many windows are tried before another IoU is drawn.
    """

    _needs_objects = True

    def __init__(
        self,
        *,
        scale: Range = (0.3, 1),
        ratio: Sequence[float] = (0.5, 2),
        min_ious: Sequence[float] = (0, 0.1, 0.3, 0.5, 0.7, 0.9, 1),
        trials: int = 40,
    ) -> None:
        if not check.is_list(min_ious) or len(min_ious) == 0:
            check.refuse("min_ious", "a list of numbers from 0 to 1", min_ious)
        super().__init__(
            scale=check.interval("scale", scale, 0.001, 1),
            ratio=check.interval("ratio", check.pair("ratio", ratio, "(low, high)"), 0.001, 1000),
            min_ious=tuple(check.number("each of min_ious", iou, 0, 1) for iou in min_ious),
            trials=check.integer("trials", trials, 1, 1000),
        )
