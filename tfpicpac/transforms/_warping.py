"""Transforms that flip, turn and distort."""

from collections.abc import Sequence

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Fill, Range, Transform, warping


class RandomFlip(Transform):
    """Mirrors with probability `p`.

    Left and right keypoints swap. The pairs come from their names (`left_eye`, `RKnee`, `paw_FL`) or from a YOLO file's
    `flip_idx`. It is refused if the keypoints have neither, or if one of a side has no partner, and warns if no names
    are pairs. Classes never swap, so it is also refused if two class names differ only in `left` and `right`.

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


class ElasticTransform(Transform):
    """Moves each pixel by smoothed noise, as in U-Net's training, and keeps the size.

    The displacements are distributed as torchvision's are. Along each axis their deviation is `0.081 * alpha / sigma`
    pixels, and their correlation falls to 1/e over `2 * sigma` pixels. For Albumentations' `alpha`, pass 0.72 times as
    much, or twice as much if its noise is "uniform".

    Unlike theirs, the displacements are no larger near the edges, and never fold the image over itself: a draw that
    would stretch some place over tenfold is weakened as a whole until it does not. On a large image, that becomes
    common once `alpha` passes `3 * sigma ** 2`.

    Args:
        alpha: The strength, up to `5 * sigma ** 2`.
        sigma: The deviation of the smoothing, in pixels.
        interpolation, fill, border: As in `RandomAffine`.
    """

    _bends = True

    def __init__(
        self,
        alpha: float = 50,
        sigma: float = 5,
        *,
        interpolation: str = "bilinear",
        fill: Fill = 0,
        border: str = "constant",
    ) -> None:
        alpha, sigma = check.number("alpha", alpha, 0), check.number("sigma", sigma, 1, 10_000)
        if alpha > (most := 5 * sigma**2):
            check.refuse("alpha", f"at most {most:g} for sigma={sigma:g}, or the image would fold over itself", alpha)
        super().__init__(alpha=alpha, sigma=sigma, **warping(interpolation, fill, border))


class GridDistortion(Transform):
    """Stretches and squeezes the columns and rows of a grid, and keeps the image's size and edges.

    It is Albumentations' with `normalized=True`, but the cells are equal even where they do not divide the image, and
    no line of pixels is repeated where they meet.

    Args:
        cells: How many there are along each axis: Albumentations' `num_steps`.
        distortion: Each column and row shows 1 plus this times its share of the input, before all are scaled to fit.
            It is drawn from (low, high), within (-0.9, 1). `0.3` means `(-0.3, 0.3)`.
        interpolation: "bilinear" or "nearest".
    """

    _bends = True

    def __init__(self, cells: int = 5, distortion: Range = 0.3, *, interpolation: str = "bilinear") -> None:
        super().__init__(
            cells=check.integer("cells", cells, 2, 256),
            distortion=_unfolding(distortion, -0.9, 1),
            interpolation=check.choice("interpolation", interpolation, ("bilinear", "nearest")),
        )


class OpticalDistortion(Transform):
    """Bends the image about its centre as a lens does, and keeps the size.

    It is Albumentations', without the half pixel by which that shifts the image.

    Args:
        distortion: `k` is drawn from (low, high), within (-0.3, 2); much below that the image would fold over itself.
            `0.05` means `(-0.05, 0.05)`. Above 0 the image bulges like a barrel, and its corners show the fill.
        mode: With "camera", a pixel at `r` widths and heights from the centre shows the point that is
            `1 + k * (r**2 + r**4)` times as far. With "fisheye", that is `1 + k * r**2`, and `r` is in half diagonals.
        interpolation, fill, border: As in `RandomAffine`.
    """

    _bends = True

    def __init__(
        self,
        distortion: Range = 0.05,
        *,
        mode: str = "camera",
        interpolation: str = "bilinear",
        fill: Fill = 0,
        border: str = "constant",
    ) -> None:
        super().__init__(
            distortion=_unfolding(distortion, -0.3, 2),
            mode=check.choice("mode", mode, ("camera", "fisheye")),
            **warping(interpolation, fill, border),
        )


def _unfolding(distortion: Range, least: float, most: float) -> tuple[float, float]:
    """Returns (low, high) for a distortion that would fold the image, or nearly, below `least`."""
    low, high = check.interval("distortion", distortion, around=0)
    if low < least or high > most:
        wanted = f"a range within ({least}, {most}), so that the image cannot fold over itself"
        check.refuse("distortion", wanted, distortion)
    return low, high
