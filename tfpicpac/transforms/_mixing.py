"""Transforms that bring other images into each sample.

Each partner is another record of the same subset, which has come through the earlier transforms with its own draws.

A partner is chosen by the sample's place in the stream, so seeds, resuming and sharding work as without mixing. Under
`on_error="skip"`, a bad partner is replaced and the sample keeps its weight. A column named `labels` that holds floats
or vectors is weighted too, and other columns are refused. `ids`, `filenames`, `matrices` and `original_sizes` are those
of the sample's own record.
"""

from tfpicpac._base import arguments as check
from tfpicpac.transforms._base import Fill, Range, Size, Transform, resizing


class Mosaic(Transform):
    """Makes one image of `size` from four, which meet at a random point.

    Args:
        center: Where they meet, as a share of the width and of the height, drawn for each.
        resize: Crops each image at random to its tile's shape, and resizes it to that. If False, as in YOLO, each
            keeps its scale and has a corner at the meeting point.
        fill: The value of what the images leave uncovered.
        interpolation, antialias: As in `Resize`.
    """

    _mixes = 4

    def __init__(
        self,
        size: Size,
        *,
        center: Range = (0.25, 0.75),
        resize: bool = True,
        fill: Fill = 0,
        interpolation: str = "bilinear",
        antialias: bool = True,
    ) -> None:
        if min(check.size("size", size)) < 2:
            check.refuse("size", "at least 2, to hold four images", size)
        super().__init__(
            size=check.size("size", size),
            center=check.interval("center", center, 0, 1),
            resize=check.flag("resize", resize),
            fill=check.per_channel("fill", fill),
            **resizing(interpolation, antialias),
        )

    @property
    def _pads(self) -> bool:
        return not self._arguments["resize"]


class MixUp(Transform):
    """Blends in a partner, resized to the image. Their shares are drawn from Beta(`alpha`, `alpha`).

    Labels and one-hot masks are blended too, and the objects of both are kept. Detectors use an `alpha` near 32.

    The sample's own record gets the larger share. With objects, an `alpha` below 1 is refused, since one image is then
    mostly too faint to see. So are masks that are not one-hot, and further images other than photos and targets without
    holes.
    """

    _mixes = 2
    _blends = True

    def __init__(self, alpha: float = 0.2) -> None:
        super().__init__(alpha=check.number("alpha", alpha, 0.001, 10**6))
        self._fades = alpha < 1


class CutMix(Transform):
    """Covers a patch with the same patch of a partner. Its share of the area is drawn from Beta(`alpha`, `alpha`).

    Labels are weighted by area. Masks, objects and keypoints are those that can be seen.
    """

    _mixes = 2

    def __init__(self, alpha: float = 1.0) -> None:
        super().__init__(alpha=check.number("alpha", alpha, 0.001, 10**6))


class CopyPaste(Transform):
    """Pastes some of a partner's objects by their outlines, where they lie once it is resized to the image.

    They bring all their labels. What they cover is cut from the masks, boxes and keypoints beneath, and an object that
    is wholly covered is dropped. An object that lies mostly on a pasted one, as a tie does on a person, comes along.
    Crowds, difficult objects, points and bare boxes are never chosen themselves. To follow Ghiasi et al. (2021), put
    `LargeScaleJitter` before it.

    If the source has masks and no outlines, whole classes of the partner's mask are pasted, but never 0 or 255.

    Args:
        share: The probability that each object, or each class, is pasted.
    """

    _mixes = 2
    _needs_outlines = True

    def __init__(self, share: float = 0.5) -> None:
        super().__init__(share=check.number("share", share, 0, 1))
