"""Transforms that flip, turn and distort."""

from collections.abc import Sequence

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Fill, Range, Transform, warping


class RandomFlip(Transform):
    """Mirrors with probability `p`.

    Args:
        mode: "horizontal", "vertical", or "horizontal_and_vertical" to draw for each by itself.
    """

    _mirrors = True

    def __init__(self, mode: str = "horizontal", *, p: float = 0.5) -> None:
        modes = ("horizontal", "vertical", "horizontal_and_vertical")
        super().__init__(mode=check.choice("mode", mode, modes), p=check.number("p", p, 0, 1))


class RandomRotate90(Transform):
    """Turns anticlockwise by a number of quarter turns, drawn from `turns`. An odd number swaps height and width."""

    def __init__(self, turns: Sequence[int] = (0, 1, 2, 3)) -> None:
        if not check.is_list(turns) or len(turns) == 0:
            check.refuse("turns", "a list of numbers of quarter turns, such as (0, 2)", turns)
        super().__init__(turns=tuple(check.integer("turns", count, -3, 3) % 4 for count in turns))


class RandomAffine(Transform):
    """Scales, shears, rotates and shifts about the centre, and keeps the size.

    Each amount is drawn from (low, high). One number reaches that far to each side of no change.

    Args:
        rotation: Degrees, anticlockwise.
        scale: The zoom; above 1 enlarges.
        translation: A share of the width and of the height, drawn for each.
        shear: Degrees, drawn for each axis.
        interpolation: "bilinear" or "nearest".
        fill, border: What lies outside the image, as in `Pad`.
    """

    def __init__(
        self,
        *,
        rotation: Range = 0,
        scale: Range = 0,
        translation: Range = 0,
        shear: Range = 0,
        interpolation: str = "bilinear",
        fill: Fill = 0,
        border: str = "constant",
    ) -> None:
        if not check.is_list(scale) and check.number("scale", scale) >= 1:
            check.refuse("scale", "(low, high), such as (0.8, 1.2), or a distance from 1 that is below 1", scale)
        super().__init__(
            rotation=check.interval("rotation", rotation, -360, 360, around=0),
            scale=check.interval("scale", scale, 0.001, 1000, around=1),
            translation=check.interval("translation", translation, -1, 1, around=0),
            shear=check.interval("shear", shear, -80, 80, around=0),
            **warping(interpolation, fill, border),
        )


class RandomPerspective(Transform):
    """Moves each corner towards the centre, by up to `distortion` of the way along each axis, and keeps the size.

    The other arguments are `RandomAffine`'s.
    """

    def __init__(
        self, distortion: float = 0.5, *, interpolation: str = "bilinear", fill: Fill = 0, border: str = "constant"
    ) -> None:
        super().__init__(
            distortion=check.number("distortion", distortion, 0, 1), **warping(interpolation, fill, border)
        )
