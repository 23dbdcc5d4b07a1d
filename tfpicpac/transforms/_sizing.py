"""Transforms that resize, pad and crop."""

from collections.abc import Sequence

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Fill, Range, Size, Transform, outside, patch, resizing

Length = int | Sequence[int]
_MOST_LENGTHS = 10_000


def _align(value: str) -> str:
    return check.choice("align", value, ("center", "top_left"))


def _length(name: str, value: Length) -> int | tuple[int, ...]:
    """Returns one length, (low, high), or three or more to choose from."""
    given = value if check.is_list(value) else [value]
    if not 0 < len(given) <= _MOST_LENGTHS:
        check.refuse(name, f"an integer, (low, high), or a list of up to {_MOST_LENGTHS:,} to choose from", value)
    lengths = tuple(check.integer(name, length, 1, check.MAX_SIDE) for length in given)
    if len(set(lengths)) == 1:
        return lengths[0]
    if len(lengths) == 2 and isinstance(value, range):
        return lengths * 2
    if len(lengths) == 2:
        check.interval(name, lengths)
    return lengths


def _factor(value: Range) -> float | tuple[float, float]:
    low, high = check.interval("scale", value, 0.001, 1000)
    return low if low == high else (low, high)


class Resize(Transform):
    """Resizes to `size`, or keeps the shape and sets the length of a side, or a factor.

    A length is drawn evenly if it is (low, high), which includes both, or else a `range` or a list of three or more.

        T.Resize(short_side=range(480, 801, 32), long_side=1333)

    Args:
        size: The result's size. The image is stretched to it unless `letterbox`.
        short_side, height, width: The length of that side.
        scale: A factor on both sides, or (low, high) to draw one from.
        long_side: The length of the longer side. With one of those four, the one that gives the smaller image holds.
        letterbox: Fits the image inside `size`, and fills the rest.
        fill: The letterbox's value, for all channels or for each.
        align: Where the image lies in the letterbox: "center" or "top_left".
        interpolation: "bilinear", "nearest", "bicubic", "lanczos3" or "area".
        antialias: Widens the filter when shrinking.
    """

    def __init__(
        self,
        size: Size | None = None,
        *,
        short_side: Length | None = None,
        long_side: Length | None = None,
        height: Length | None = None,
        width: Length | None = None,
        scale: Range | None = None,
        letterbox: bool = False,
        fill: Fill = 0,
        align: str = "center",
        interpolation: str = "bilinear",
        antialias: bool = True,
    ) -> None:
        lengths = {"short_side": short_side, "long_side": long_side, "height": height, "width": width}
        given = {name: value for name, value in {"size": size, **lengths, "scale": scale}.items() if value is not None}
        if not given or len(given.keys() - ({"long_side"} if size is None else set())) > 1:
            listed = ", ".join(f"{name}={value!r:.80}" for name, value in given.items())
            raise ValueError(
                "Resize takes either a size, which is (height, width), or long_side and/or one of short_side, height, "
                f"width and scale, but got {listed or 'none'}"
            )
        if check.flag("letterbox", letterbox) and size is None:
            raise ValueError("letterbox needs the size of the box, as in Resize((640, 640), letterbox=True)")
        super().__init__(
            size=None if size is None else check.size("size", size),
            **{name: None if value is None else _length(name, value) for name, value in lengths.items()},
            scale=None if scale is None else _factor(scale),
            letterbox=bool(letterbox),
            fill=check.per_channel("fill", fill),
            align=_align(align),
            **resizing(interpolation, antialias),
        )
        self._random = any(isinstance(self._arguments[name], tuple) for name in (*lengths, "scale"))

    @property
    def _pads(self) -> bool:
        return self._arguments["letterbox"]


class Pad(Transform):
    """Adds a margin, or pads up to a size.

    A mirrored `border` would show objects without their labels, so it is refused with the outputs for objects. Masks
    and targets are mirrored with the image, and a target larger than its image needs "symmetric". "edge" extends masks
    and targets, but not boxes and instance masks.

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


class Crop(Transform):
    """Keeps the window of `size` whose corner is at `top` and `left`.

    What lies outside the image is padded, with `Pad`'s `fill` and `border`.
    """

    _random = False

    def __init__(self, size: Size, *, top: int = 0, left: int = 0, fill: Fill = 0, border: str = "constant") -> None:
        super().__init__(
            size=check.size("size", size),
            top=check.integer("top", top, -check.MAX_SIDE, check.MAX_SIDE),
            left=check.integer("left", left, -check.MAX_SIDE, check.MAX_SIDE),
            **outside(fill, border),
        )


class RandomCrop(Transform):
    """Keeps a window of `size` at a random place.

    A smaller image lies at a random place in it, padded with `Pad`'s `fill` and `border`.

    Args:
        max_size: Draws each side evenly, from `size` up to this or to the image's own, as DETR does.
    """

    def __init__(self, size: Size, *, max_size: Size | None = None, fill: Fill = 0, border: str = "constant") -> None:
        least, most = check.size("size", size), None if max_size is None else check.size("max_size", max_size)
        if most and (most[0] < least[0] or most[1] < least[1]):
            check.refuse("max_size", f"at least the size, {least}", max_size)
        super().__init__(size=least, max_size=most, **outside(fill, border))


class RandomZoomOut(Transform):
    """With probability `p`, puts the image at a random place on a larger canvas of `fill`, as SSD does.

    Args:
        scale: The canvas's sides over the image's.
    """

    def __init__(self, scale: Range = (1, 4), p: float = 0.5, *, fill: Fill = 0) -> None:
        super().__init__(
            scale=check.interval("scale", scale, 1, 1000),
            p=check.number("p", p, 0, 1),
            fill=check.per_channel("fill", fill),
        )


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
