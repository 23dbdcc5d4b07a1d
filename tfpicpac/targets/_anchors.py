"""Anchor boxes, their matching rules, and the offsets that lead from them to boxes."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.autograph import without_autograph
from tfpicpac._base.box_formats import FORMATS, check_format
from tfpicpac._base.json_types import Json
from tfpicpac._base.lazy import lazy_property
from tfpicpac._base.tensors import Array, TensorLike, any_tensor, as_array, as_input, convert_boxes
from tfpicpac.targets._base import BoxTarget


class Anchors(BoxTarget):
    """Anchors on a feature pyramid, matched with objects by IoU, as for RetinaNet and SSD.

    The target is "labels" [anchors], each a class, -1 for background or -2 for ignored, and "offsets" [anchors, 4],
    which are 0 where there is no object. Anchors are ordered by level, row, column, ratio and scale.

    The first box wins a tie. IoU is float64, since rounding decides which anchors tie for a small box. Background in an
    object that the dataset's `ignore` drops is ignored, as in a crowd. An image may have 2²⁴ anchors.

    Args:
        image_size: An integer or (height, width).
        strides: For each level, the pixels from one cell to the next.
        sizes: For each level, the side of a square anchor. By default four strides.
        ratios: Heights over widths.
        scales: Factors on the size.
        grids: For each level, (rows, columns). By default the image's size over the stride, rounded up.
        shift: Cell (i, j) is centred on (i + shift, j + shift) * stride.
        boxes: Your own anchors, [anchors, 4] in "yxyx" pixels, in place of a pyramid.
        positive_iou: An anchor takes the box that it overlaps most, if their IoU is at least this.
        negative_iou: Below this it is background. Between the two it is ignored.
        force: What a box gets, however low the IoU. "ties": all its best anchors turn positive, though for whichever
            box they overlap most. "best": its best anchor that no earlier box has claimed. None: nothing.
        crowd_overlap: Background with this share of its area inside a crowd is ignored.
        offset_units: Offsets are (dy / height, dx / width, log of the heights' ratio, log of the widths' ratio),
            divided by these. SSD's are (0.1, 0.1, 0.2, 0.2).
    """

    _type = "Anchors"

    def __init__(
        self,
        image_size: int | Sequence[int],
        *,
        strides: Sequence[float] = (8, 16, 32, 64, 128),
        sizes: Sequence[float] | None = None,
        ratios: Sequence[float] = (0.5, 1, 2),
        scales: Sequence[float] = (1, 2 ** (1 / 3), 2 ** (2 / 3)),
        grids: Sequence[Sequence[int]] | None = None,
        shift: float = 0.5,
        boxes: ArrayLike | None = None,
        positive_iou: float = 0.5,
        negative_iou: float = 0.4,
        force: str | None = "ties",
        crowd_overlap: float = 0.5,
        offset_units: Sequence[float] = (1, 1, 1, 1),
    ) -> None:
        if boxes is None:
            layout = _pyramid(check.size("image_size", image_size), strides, sizes, grids)
            layout |= {"ratios": _positive("ratios", ratios), "scales": _positive("scales", scales)}
            layout["shift"] = check.number("shift", shift)
        else:
            boxes = as_array(boxes, "float64")
            if boxes.ndim != 2 or boxes.shape[1] != 4 or not len(boxes) or not np.isfinite(boxes).all():
                raise ValueError(f"boxes must be finite and of shape (anchors, 4), but have the shape {boxes.shape}")
            layout = {"boxes": boxes.tolist()}
        self._has_own_layout = boxes is not None or grids is not None
        positive_iou = check.number("positive_iou", positive_iou, 0, 1)
        super().__init__(
            image_size,
            **layout,
            positive_iou=positive_iou,
            negative_iou=check.number("negative_iou", negative_iou, 0, positive_iou),
            force=check.choice("force", force, ("ties", "best", None)),
            crowd_overlap=check.number("crowd_overlap", crowd_overlap, 0, 1),
            offset_units=_positive("offset_units", offset_units, 4),
        )

    def __len__(self) -> int:
        """The number of anchors."""
        return self._parts[0][2][0]

    @lazy_property
    def boxes(self) -> np.ndarray:
        """float64 [anchors, 4], in "yxyx" pixels and not clipped."""
        given = self._arguments
        if "boxes" in given:
            boxes = np.array(given["boxes"])
        else:
            levels = zip(given["grids"], given["strides"], given["sizes"], strict=True)
            shapes = given["ratios"], given["scales"], given["shift"]
            boxes = np.concatenate(
                [
                    _core.targets.level_anchors(rows, columns, stride, size, *shapes)
                    for (rows, columns), stride, size in levels
                ]
            )
        boxes.flags.writeable = False
        return boxes

    @without_autograph
    def decode(self, offsets: TensorLike, *, box_format: str) -> Array:
        """The float32 boxes that offsets [..., anchors, 4] stand for. Gradients pass through, for IoU losses."""
        target = check_format("box_format", box_format)
        offsets = (as_input if any_tensor(offsets) else as_array)(offsets, "float32")
        self._check_offsets(offsets.shape)
        return convert_boxes(self._decode(offsets, self._centred()), FORMATS["yxyx"], target, self.image_size)

    @property
    def _spec_for_any_size(self) -> Json | None:
        return None if self._has_own_layout else self._spec | {"grids": None}

    def _shape_for_any_size(self, shape: Sequence[int]) -> Sequence[int | None]:
        return (None, *shape[1:])

    def _check_offsets(self, shape: Any) -> None:
        if getattr(shape, "rank", 0) is None:
            return
        if len(shape) < 2 or shape[-2] not in (None, len(self)) or shape[-1] not in (None, 4):
            raise ValueError(f"the anchors have the shape {(len(self), 4)}, but the offsets {tuple(shape)}")

    def _centred(self) -> np.ndarray:
        return FORMATS["center_xywh"].from_xyxy(self.boxes).astype("float32")  # y stays first

    def _decode(self, offsets: Array, centred: Array) -> Array:
        """Boxes in "yxyx", from the rows of `_centred` that the offsets belong to."""
        exp, join = np.exp, np.concatenate
        if any_tensor(offsets):
            import tensorflow as tf

            exp, join = tf.exp, tf.concat
        offsets = offsets * np.array(self._arguments["offset_units"], "float32")
        centre = offsets[..., :2] * centred[..., 2:] + centred[..., :2]
        reach = exp(offsets[..., 2:]) * centred[..., 2:] / 2
        return join([centre - reach, centre + reach], -1)


def _positive(name: str, values: object, count: int | None = None) -> list[float]:
    if not check.is_list(values) or len(values) == 0 or len(values) != (count or len(values)):
        check.refuse(name, f"a list of {count or 'some'} numbers", values)
    return [check.number(f"each of {name}", value, 1e-6, 1e6) for value in values]


def _pyramid(image_size: tuple[int, int], strides: object, sizes: object, grids: object) -> Json:
    strides = _positive("strides", strides)
    if grids is None:
        grids = [[int(-(-side // stride)) for side in image_size] for stride in strides]
    if not isinstance(grids, list | tuple | np.ndarray) or len(grids) != len(strides):
        check.refuse("grids", f"a list of (rows, columns) for each of the {len(strides)} strides", grids)
    return {
        "strides": strides,
        "sizes": _positive("sizes", [4 * stride for stride in strides] if sizes is None else sizes, len(strides)),
        "grids": [[check.integer("grids", n) for n in check.pair("each grid", g, "(rows, columns)")] for g in grids],
    }
