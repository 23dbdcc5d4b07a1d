"""From a model's dense anchor maps back to shapes."""

from typing import ClassVar

import numpy as np
from numpy.typing import ArrayLike

from tfpicpac import _core
from tfpicpac._base import arguments as check

_OUTLINE = (255, 0, 0)
_FAR = 2**20  # OpenCV takes whole pixels, and is slow or wrong for huge ones


class _Proposal:
    _circles: ClassVar[bool]

    def __init__(self, stride: int, min_score: float, max_overlap: float) -> None:
        self._stride = check.integer("stride", stride, 1, check.MAX_SIDE)
        self._thresholds = check.number("min_score", min_score), check.number("max_overlap", max_overlap)

    def apply(self, prob: ArrayLike, params: ArrayLike, image: np.ndarray | None = None) -> np.ndarray:
        """The shapes that no better one overlaps by more than `max_overlap`, best first.

        Args:
            prob: Scores, [rows, columns] or [rows, columns, priors].
            params: [rows, columns, priors * n], as `anchors.dense.box` or `.circle` makes them.
            image: If given, the shapes' outlines are drawn on it.
        """
        shapes, _ = _core.nms.propose(self._circles, prob, params, self._stride, *self._thresholds)
        if image is not None:
            self._draw(image, np.rint(shapes).clip(-_FAR, _FAR).astype(int).tolist())
        return shapes

    def _draw(self, image: np.ndarray, shapes: list[list[int]]) -> None:
        import cv2

        if not isinstance(image, np.ndarray) or image.ndim not in (2, 3):
            raise ValueError("image must be None, or an array [height, width] or [height, width, channels]")
        canvas = np.ascontiguousarray(image)
        for x, y, *rest in shapes:
            if self._circles:
                cv2.circle(canvas, (x, y), max(rest[0], 0), _OUTLINE)
            else:
                cv2.rectangle(canvas, (x, y), rest, _OUTLINE)
        image[...] = canvas


class BoxProposal(_Proposal):
    """Turns dense anchor maps into boxes, float32 [N, 4]: x1, y1, x2, y2.

    Overlap is intersection / (union + 1).

    Args:
        stride: The pixels from one cell of the maps to the next.
        min_score: Cells that score less propose nothing.
        max_overlap: A box that a better one overlaps by more is dropped.
    """

    _circles = False


class CircleProposal(_Proposal):
    """Turns dense anchor maps into circles, float32 [N, 3]: x, y, radius.

    Overlap is 1 - the centres' distance / (the larger radius + 1).

    Args:
        stride: The pixels from one cell of the maps to the next.
        min_score: Cells that score less propose nothing.
        max_overlap: A circle that a better one overlaps by more is dropped.
    """

    _circles = True
