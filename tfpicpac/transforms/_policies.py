"""Transforms that choose among a set of operations. The geometric ones move labels with the image."""

from collections.abc import Sequence

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Fill, Range, Transform, warping

_NEED_WHITE = ("posterize", "solarize", "auto_contrast", "equalize")
_OPERATIONS = (
    *("identity", "shear_x", "shear_y", "translate_x", "translate_y", "rotate", "brightness", "saturation"),
    *("contrast", "sharpness", *_NEED_WHITE),
)


class RandAugment(Transform):
    """Applies `num_ops` operations drawn from `operations`, with torchvision's strengths.

    It shears about the image's centre, where torchvision shears about the top left corner.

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

    @property
    def _needs_rgb(self) -> bool:
        return "saturation" in self._arguments["operations"]


class TimmRandAugment(Transform):
    """timm's variant of `RandAugment`. The defaults are its "rand-m9-mstd0.5-inc1", which DeiT and ConvNeXt use.

    It has no "identity", adds inverting and brightening the dark half, and posterizes to 4 bits or fewer. timm also
    resamples bicubically, and fills with the mean colour: for ImageNet, pass `fill=(124, 116, 104)`.

    Args:
        num_ops: How many operations are drawn. Each is applied with probability `p`.
        magnitude, magnitude_std: The mean and deviation of each one's magnitude, which is kept from 0 to 10.
        interpolation, fill, border: As in `RandomAffine`.
    """

    _needs_levels = True
    _needs_rgb = True
    _uses_white = True

    def __init__(
        self,
        num_ops: int = 2,
        magnitude: float = 9,
        magnitude_std: float = 0.5,
        p: float = 0.5,
        *,
        interpolation: str = "bilinear",
        fill: Fill = 0,
        border: str = "constant",
    ) -> None:
        super().__init__(
            num_ops=check.integer("num_ops", num_ops, 0, 100),
            magnitude=check.number("magnitude", magnitude, 0, 10),
            magnitude_std=check.number("magnitude_std", magnitude_std, 0, 100),
            p=check.number("p", p, 0, 1),
            **warping(interpolation, fill, border),
        )


class TrivialAugmentWide(Transform):
    """Applies one of `RandAugment`'s 14 operations at a random strength, with torchvision's wide ranges.

    Args:
        interpolation, fill, border: As in `RandomAffine`.
    """

    _needs_levels = True
    _needs_rgb = True
    _uses_white = True

    def __init__(self, *, interpolation: str = "bilinear", fill: Fill = 0, border: str = "constant") -> None:
        super().__init__(**warping(interpolation, fill, border))


class AutoAugment(Transform):
    """Applies one of the 25 pairs of operations that AutoAugment learned for a dataset, with torchvision's strengths.

    Args:
        policy: "imagenet", "cifar10" or "svhn".
        interpolation, fill, border: As in `RandomAffine`.
    """

    _needs_levels = True
    _needs_rgb = True
    _uses_white = True

    def __init__(
        self, policy: str = "imagenet", *, interpolation: str = "bilinear", fill: Fill = 0, border: str = "constant"
    ) -> None:
        super().__init__(
            policy=check.choice("policy", policy, ("imagenet", "cifar10", "svhn")),
            **warping(interpolation, fill, border),
        )
