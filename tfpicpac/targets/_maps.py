"""Targets on one grid of cells. It has rows = ceil(height / stride), and columns likewise."""

from collections.abc import Sequence

import numpy as np

from tfpicpac._base import arguments as check
from tfpicpac.targets._base import BoxTarget, KeypointTarget

Size = int | Sequence[int]


def _stride(value: int) -> int:
    return check.integer("stride", value, 1, check.MAX_SIDE)


class CenterHeatmaps(BoxTarget):
    """A Gaussian on each object's centre, with its size and exact place, as for CenterNet.

    The target is:
        "heatmaps" [rows, columns, classes]: exactly 1 in the cell of a centre.
        "heatmap_weights" [rows, columns]: 0 in crowds, and else 1.
        "sizes" [rows, columns, 2]: in a centre's cell, the box's height and width in pixels.
        "offsets" [rows, columns, 2]: the centre's y and x within that cell, from 0 to 1.
        "box_weights" [rows, columns]: 1 where those two are set. The smallest box wins a shared cell.

    Args:
        image_size: An integer or (height, width).
        stride: The pixels from one cell to the next. There are ceil(height / stride) rows, and columns likewise.
        num_classes: How many channels the heatmaps have.
        spread: The Gaussian's deviation along each axis, as a share of the box's side.
    """

    _type = "CenterHeatmaps"

    def __init__(self, image_size: Size, num_classes: int, *, stride: int = 4, spread: float = 0.09) -> None:
        super().__init__(
            image_size,
            num_classes=check.integer("num_classes", num_classes, 1, 2**20),
            stride=_stride(stride),
            spread=check.number("spread", spread, 1e-3, 1e3),
        )


class KeypointHeatmaps(KeypointTarget):
    """A Gaussian on each keypoint, for pose models.

    The target is "heatmaps" [rows, columns, channels], sampled at the cells' centres, and "weights" [channels], which
    is 1 where the image has such a keypoint.

    Args:
        image_size, stride: As in `CenterHeatmaps`.
        num_keypoints: How many each object has. Keypoint k has channel k.
        num_classes: Gives each class its own channels: label * num_keypoints + k.
        sigma: The deviation, in cells.
    """

    _type = "KeypointHeatmaps"

    def __init__(
        self, image_size: Size, num_keypoints: int, *, num_classes: int | None = None, stride: int = 4, sigma: float = 2
    ) -> None:
        sigma = check.number("sigma", sigma, 1e-3, 1e6)
        super().__init__(image_size, num_keypoints, num_classes, stride=_stride(stride), sigma=sigma)


class KeypointMaps(KeypointTarget):
    """PicPac's keypoint maps. Cell (row, column) sits at the pixel position (row, column) * stride.

    The target is "mask" [rows, columns, channels], which is 1 within `radius` pixels of a keypoint, and "offsets"
    [rows, columns, 2 * channels], the (dx, dy) from such a cell to the keypoint.

    Args:
        image_size, stride: As in `CenterHeatmaps`.
        num_keypoints, num_classes: They give the channels, as in `KeypointHeatmaps`.
    """

    _type = "KeypointMaps"

    def __init__(
        self,
        image_size: Size,
        num_keypoints: int,
        *,
        num_classes: int | None = None,
        stride: int = 1,
        radius: float = 5,
    ) -> None:
        radius = check.number("radius", radius, 0)
        super().__init__(image_size, num_keypoints, num_classes, stride=_stride(stride), radius=radius)


class DenseAnchors(BoxTarget):
    """PicPac's dense anchors: each cell takes the object that scores highest there, whatever its class.

    Cell (row, column) sits at the pixel position (row, column) * stride. The target is "anchors", "anchor_weights" and
    "param_weights", each [rows, columns, priors], and "params" [rows, columns, priors * n].

    Args:
        image_size, stride: As in `CenterHeatmaps`.
        shape: "point", "circle" or "box". The n parameters are (dx, dy) from the cell to the object's centre, and then
            a circle's radius, or a box's width and height.
        priors: For boxes, a list of (width, height) that are scored by IoU. Without it each cell has one anchor.
        lower, upper: From `upper` on a score is positive, and between the two it has an anchor weight of 0.
        weighted: Divides a circle's or box's parameter weight by its size.
        params_default: The parameters of cells without an object.
    """

    _type = "DenseAnchors"

    def __init__(
        self,
        image_size: Size,
        shape: str = "box",
        *,
        stride: int = 1,
        priors: Sequence[Sequence[float]] | None = None,
        lower: float = 0.4,
        upper: float = 0.6,
        weighted: bool = False,
        params_default: float = 0,
    ) -> None:
        shape, upper = check.choice("shape", shape, ("point", "circle", "box")), check.number("upper", upper, 0, 1)
        if priors is not None:
            if shape != "box" or not isinstance(priors, list | tuple | np.ndarray):
                check.refuse("priors", 'a list of (width, height), and only for shape="box"', priors)
            pairs = [check.pair("each prior", prior, "(width, height)") for prior in priors]
            priors = [[check.number("a prior's side", side, 0) for side in pair] for pair in pairs]
        super().__init__(
            image_size,
            shape=shape,
            stride=_stride(stride),
            priors=priors,
            lower=check.number("lower", lower, 0, upper),
            upper=upper,
            weighted=check.flag("weighted", weighted),
            params_default=check.number("params_default", params_default),
        )
