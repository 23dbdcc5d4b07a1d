"""Transforms that change each pixel's colour, or its scale."""

from collections.abc import Sequence

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Fill, Range, Scaling, Transform


class ColorJitter(Transform):
    """Changes brightness, contrast, saturation and hue, in a random order.

    Each amount is drawn from (low, high). One number reaches that far to each side of no change.

    Args:
        brightness: A factor on the values.
        contrast: A factor on their distance from the image's mean grey, which is taken from 64 to 127 of its rows.
        saturation: A factor on their distance from their pixel's grey.
        hue: Turns of the colour wheel, from -0.5 to 0.5.
    """

    _moves = False
    _needs_levels = True

    def __init__(self, brightness: Range = 0, contrast: Range = 0, saturation: Range = 0, hue: Range = 0) -> None:
        super().__init__(
            brightness=check.interval("brightness", brightness, 0, around=1),
            contrast=check.interval("contrast", contrast, 0, around=1),
            saturation=check.interval("saturation", saturation, 0, around=1),
            hue=check.interval("hue", hue, -0.5, 0.5, around=0),
        )

    @property
    def _needs_rgb(self) -> bool:
        return bool(self._arguments["saturation"] != (1, 1) or self._arguments["hue"] != (0, 0))


class RandomPhotometricDistort(Transform):
    """SSD's colour changes: each of `ColorJitter`'s four, and then `ChannelShuffle`, with probability `p`.

    The ranges are as in `ColorJitter`. The order is torchvision's, with contrast either second or fourth.
    """

    _moves = False
    _needs_levels = True
    _needs_rgb = True

    def __init__(
        self,
        brightness: Range = 0.125,
        contrast: Range = 0.5,
        saturation: Range = 0.5,
        hue: Range = 0.05,
        p: float = 0.5,
    ) -> None:
        super().__init__(**ColorJitter(brightness, contrast, saturation, hue)._arguments, p=check.number("p", p, 0, 1))


class HSVJitter(Transform):
    """Turns the hue and multiplies HSV's saturation and value, as Ultralytics does with its `hsv_h`, `hsv_s`, `hsv_v`.

    Each amount is drawn from (low, high). One number reaches that far to each side of no change. The result is that of
    OpenCV's HSV in floats. Ultralytics uses its 8-bit HSV, whose steps of 2 degrees in hue can cost several levels.

    Args:
        hue: Turns of the colour wheel, from -0.5 to 0.5.
        saturation: A factor on how far a pixel's lowest channel lies below its highest.
        value: A factor on its highest channel. A pixel that would pass white keeps its hue and saturation.
    """

    _moves = False
    _needs_levels = True
    _needs_rgb = True

    def __init__(self, hue: Range = 0.015, saturation: Range = 0.7, value: Range = 0.4) -> None:
        super().__init__(
            hue=check.interval("hue", hue, -0.5, 0.5, around=0),
            saturation=check.interval("saturation", saturation, 0, around=1),
            value=check.interval("value", value, 0, around=1),
        )


class RGBShift(Transform):
    """Adds an amount to each of red, green and blue, in levels of 255 at every depth. Grey gets their luma.

    Each amount is drawn from (low, high). One number reaches that far to each side of 0.
    """

    _moves = False
    _needs_levels = True
    _needs_rgb = True
    _uses_white = True

    def __init__(self, red: Range = 20, green: Range = 20, blue: Range = 20) -> None:
        shifts = {"red": red, "green": green, "blue": blue}
        super().__init__(**{name: check.interval(name, shift, -255, 255, around=0) for name, shift in shifts.items()})


class ChannelShuffle(Transform):
    """Puts the colours or bands in a random order, or in the given `order`: (2, 1, 0) makes BGR of RGB.

    Opacity stays last, and a grey image is unchanged.
    """

    _moves = False

    def __init__(self, order: Sequence[int] | None = None) -> None:
        if order is not None:
            listed = check.is_list(order) and tuple(check.integer("each of order", place) for place in order)
            if not listed or sorted(listed) != list(range(len(listed))):
                check.refuse("order", "a list that has each channel's number once, such as (2, 1, 0)", order)
            order = listed
        super().__init__(order=order)
        self._random = order is None

    def _check_channels(self, channels: int) -> None:
        order = self._arguments["order"]
        with_opacity = channels == 4 and order and len(order) == 3
        if order and channels > 2 and len(order) != channels and not with_opacity:
            check.refuse("ChannelShuffle's order", f"a list of all {channels} channels", order)


class RandomGrayscale(Transform):
    """Removes the colour with probability `p`, and keeps the number of channels."""

    _moves = False
    _needs_levels = True
    _needs_rgb = True

    def __init__(self, p: float = 0.1) -> None:
        super().__init__(p=check.number("p", p, 0, 1))


class GaussianNoise(Transform):
    """Adds noise to each value. Its deviation `std`, in the image's own units, is fixed or drawn from (low, high)."""

    _moves = False

    def __init__(self, std: Range = 10.0) -> None:
        super().__init__(std=check.interval("std", std, 0))

    @property
    def _levels(self) -> Sequence[float]:
        return self._arguments["std"]


class WhiteLevel(Transform):
    """Says which value is white in images of more than 8 bits, where their files do not. It comes first.

    A 12-bit scan in a 16-bit PNG needs `WhiteLevel(4095)`, and a photo in floats up to 255 needs `WhiteLevel(255)`.
    `value_range`, `Normalize` and the colour steps then take values to run from 0 to `white`, and the colour steps
    keep them there. It does not apply to targets.
    """

    _moves = False
    _random = False

    def __init__(self, white: float) -> None:
        self._white = check.number("white", white, 1e-30, 1e30)
        super().__init__(white=self._white)


class Normalize(Transform):
    """Computes (value - mean) / std, with one number for all channels or one for each.

    The constants may be written for either scale, so these two give nearly the same:

        T.Normalize(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
        T.Normalize(mean=(124, 116, 104), std=(58, 57, 57))

    If none is above 1 and some are fractions, they are shares of white: of 255, or of a deeper image's white.
    Otherwise they are in the image's own values, so `Normalize(0, 1)` changes nothing.

    A dataset refuses constants that its first images contradict, such as those for 0 to 1 on floats that run to 255.
    With `value_range=(0, 255)`, every depth is first brought to that range. After this step, a `fill` or a noise's
    `std` counts in deviations, so the default fill is the mean colour. One that is plainly in levels, such as
    `fill=114`, is refused there.
    """

    _moves = False
    _random = False
    _needs_levels = True

    def __init__(self, mean: Fill, std: Fill) -> None:
        deviations = check.per_channel("std", std)
        if min(deviations) < 1e-30:
            check.refuse("std", "above 0", std)
        super().__init__(mean=check.per_channel("mean", mean), std=deviations)
        self._scaling = Scaling(**self._arguments)
