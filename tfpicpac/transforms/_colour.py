"""Transforms that change values."""

from collections.abc import Sequence

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Fill, Range, Scaling, Transform, patch, warping

_NEED_WHITE = ("posterize", "solarize", "auto_contrast", "equalize")
_OPERATIONS = (
    *("identity", "shear_x", "shear_y", "translate_x", "translate_y", "rotate", "brightness", "saturation"),
    *("contrast", "sharpness", *_NEED_WHITE),
)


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


class RandomGrayscale(Transform):
    """Removes the colour with probability `p`, and keeps the number of channels."""

    _moves = False
    _needs_levels = True

    def __init__(self, p: float = 0.1) -> None:
        super().__init__(p=check.number("p", p, 0, 1))


class GaussianBlur(Transform):
    """Blurs by `sigma` pixels: a fixed number, or drawn from (low, high)."""

    _moves = False

    def __init__(self, sigma: Range = (0.1, 2.0)) -> None:
        super().__init__(sigma=check.interval("sigma", sigma, 0, 100))


class GaussianNoise(Transform):
    """Adds noise to each value. Its deviation `std`, in the image's own units, is fixed or drawn from (low, high)."""

    _moves = False

    def __init__(self, std: Range = 10.0) -> None:
        super().__init__(std=check.interval("std", std, 0))

    @property
    def _levels(self) -> Sequence[float]:
        return self._arguments["std"]


class RandomErasing(Transform):
    """Paints over one rectangle with probability `p`.

    Args:
        scale: Its share of the image's area.
        ratio: Its width over its height.
        fill: A value for all channels or for each, or "noise": uniform, or standard normal after `Normalize`.
    """

    _moves = False

    def __init__(
        self, p: float = 0.5, *, scale: Range = (0.02, 0.33), ratio: Range = (0.3, 3.3), fill: Fill | str = 0
    ) -> None:
        if isinstance(fill, str) and fill != "noise":
            check.refuse("fill", 'a number, one for each channel, or "noise"', fill)
        fill = fill if isinstance(fill, str) else check.per_channel("fill", fill)
        super().__init__(p=check.number("p", p, 0, 1), **patch(scale, ratio), fill=fill)

    @property
    def _pads(self) -> bool:
        return False

    @property
    def _uses_white(self) -> bool:
        return bool(self._arguments["fill"] == "noise")


class RandAugment(Transform):
    """Applies `num_ops` operations drawn from `operations`, with torchvision's strengths.

    Args:
        magnitude: From 0 to 30: fixed, or drawn from (low, high) for each operation.
        operations: By default all of "identity", "shear_x", "shear_y", "translate_x", "translate_y", "rotate",
            "brightness", "saturation", "contrast", "sharpness", "posterize", "solarize", "auto_contrast", "equalize".
        interpolation, fill, border: As in `RandomAffine`.
    """

    _needs_levels = True

    def __init__(
        self,
        num_ops: int = 2,
        magnitude: Range = 9,
        *,
        operations: Sequence[str] = _OPERATIONS,
        interpolation: str = "bilinear",
        fill: Fill = 0,
        border: str = "constant",
    ) -> None:
        if not check.is_list(operations) or len(operations) == 0:
            check.refuse("operations", f"a list of some of {', '.join(_OPERATIONS)}", operations)
        super().__init__(
            num_ops=check.integer("num_ops", num_ops, 0, 100),
            magnitude=check.interval("magnitude", magnitude, 0, 30),
            operations=tuple(check.choice("each operation", name, _OPERATIONS) for name in operations),
            **warping(interpolation, fill, border),
        )

    @property
    def _uses_white(self) -> bool:
        return any(name in _NEED_WHITE for name in self._arguments["operations"])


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
