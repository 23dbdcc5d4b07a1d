"""Transforms that resize, pad and crop."""

from collections.abc import Sequence

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Fill, Range, Size, Transform, outside, patch, resizing


def _align(value: str) -> str:
    return check.choice("align", value, ("center", "top_left"))


def _side(name: str, value: int | None) -> int | None:
    return None if value is None else check.integer(name, value, 1, check.MAX_SIDE)


class Resize(Transform):
    """Resizes to `size`, or keeps the shape and sets the length of a side.

    Args:
        size: The result's size. The image is stretched to it unless `letterbox`.
        short_side: The length of the shorter side.
        long_side: The length of the longer side. With `short_side`, the one that gives the smaller image holds.
        letterbox: Fits the image inside `size`, and fills the rest.
        fill: The letterbox's value, for all channels or for each.
        align: Where the image lies in the letterbox: "center" or "top_left".
        interpolation: "bilinear", "nearest", "bicubic", "lanczos3" or "area".
        antialias: Widens the filter when shrinking.
    """

    _random = False

    def __init__(
        self,
        size: Size | None = None,
        *,
        short_side: int | None = None,
        long_side: int | None = None,
        letterbox: bool = False,
        fill: Fill = 0,
        align: str = "center",
        interpolation: str = "bilinear",
        antialias: bool = True,
    ) -> None:
        if (size is None) == (short_side is None and long_side is None):
            raise ValueError(
                "Resize takes either a size, or short_side and/or long_side, but got "
                f"size={size!r}, short_side={short_side!r}, long_side={long_side!r}"
            )
        if check.flag("letterbox", letterbox) and size is None:
            raise ValueError("letterbox needs the size of the box, as in Resize((640, 640), letterbox=True)")
        super().__init__(
            size=None if size is None else check.size("size", size),
            short_side=_side("short_side", short_side),
            long_side=_side("long_side", long_side),
            letterbox=bool(letterbox),
            fill=check.per_channel("fill", fill),
            align=_align(align),
            **resizing(interpolation, antialias),
        )

    @property
    def _pads(self) -> bool:
        return self._arguments["letterbox"]


class Pad(Transform):
    """Adds a margin, or pads up to a size.

    Args:
        padding: Pixels for every side, (vertical, horizontal), or (top, bottom, left, right).
        size: In place of `padding`: the least size of the result. Larger images keep theirs.
        align: With `size`, where the image lies: "center" or "top_left".
        fill: The margin's value, for all channels or for each.
        border: "constant" for `fill`, or "edge", "reflect" or "symmetric", as in `numpy.pad`.
    """

    _random = False

    def __init__(
        self,
        padding: int | Sequence[int] | None = None,
        *,
        size: Size | None = None,
        align: str = "center",
        fill: Fill = 0,
        border: str = "constant",
    ) -> None:
        if (padding is None) == (size is None):
            raise ValueError(f"Pad takes either padding or size, but got padding={padding!r}, size={size!r}")
        super().__init__(
            padding=None if padding is None else check.margins("padding", padding),
            size=None if size is None else check.size("size", size),
            align=_align(align),
            **outside(fill, border),
        )


class PadToMultiple(Transform):
    """Pads each side up to a multiple of `multiple`, for a network's stride. The other arguments are `Pad`'s."""

    _random = False

    def __init__(self, multiple: int, *, align: str = "top_left", fill: Fill = 0, border: str = "constant") -> None:
        multiple = check.integer("multiple", multiple, 1, check.MAX_SIDE)
        super().__init__(multiple=multiple, align=_align(align), **outside(fill, border))


class CenterCrop(Transform):
    """Keeps a window of `size` in the middle. A smaller image is padded, with `Pad`'s `fill` and `border`."""

    _random = False

    def __init__(self, size: Size, *, fill: Fill = 0, border: str = "constant") -> None:
        super().__init__(size=check.size("size", size), **outside(fill, border))


class RandomCrop(Transform):
    """Keeps a window of `size` at a random place.

    A smaller image lies at a random place in it, padded with `Pad`'s `fill` and `border`.
    """

    def __init__(self, size: Size, *, fill: Fill = 0, border: str = "constant") -> None:
        super().__init__(size=check.size("size", size), **outside(fill, border))


class RandomResizedCrop(Transform):
    """Crops a window of random area and shape, and resizes it to `size`.

    Args:
        scale: The window's share of the image's area.
        ratio: Its width over its height, drawn evenly in the logarithm.
        interpolation, antialias: As in `Resize`.
    """

    def __init__(
        self,
        size: Size,
        *,
        scale: Range = (0.08, 1.0),
        ratio: Range = (3 / 4, 4 / 3),
        interpolation: str = "bilinear",
        antialias: bool = True,
    ) -> None:
        super().__init__(size=check.size("size", size), **patch(scale, ratio), **resizing(interpolation, antialias))


class LargeScaleJitter(Transform):
    """Resizes to fit `size` times a factor drawn from `scale`, and keeps the shape. Then makes the result `size`.

    A larger image is cropped at random, and a smaller one padded with `fill` on the right and below. The other
    arguments are `Resize`'s.
    """

    def __init__(
        self,
        size: Size,
        *,
        scale: Range = (0.1, 2.0),
        fill: Fill = 0,
        interpolation: str = "bilinear",
        antialias: bool = True,
    ) -> None:
        super().__init__(
            size=check.size("size", size),
            scale=check.interval("scale", scale, 0.001, 1000),
            fill=check.per_channel("fill", fill),
            **resizing(interpolation, antialias),
        )


class RandomObjectCrop(Transform):
    """Crops at random, but keeps objects in view. Where a record has only a mask, its foreground stands for them.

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
