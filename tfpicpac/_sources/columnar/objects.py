"""Reading a table's columns of boxes, keypoints and their classes."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfpicpac._base.box_formats import BoxFormat
from tfpicpac._base.errors import DataError
from tfpicpac._labels.names import MAX_INTEGER_LABEL
from tfpicpac._labels.shapes import MAX_COORDINATE, Runs, Shape
from tfpicpac._sources.cells import is_missing, parsed
from tfpicpac._sources.listing import number_labels

ROLES = ("boxes", "box_labels", "keypoints", "instance_masks", "crowd", "difficult")


def number_classes(
    values: Any, classes: list[str] | None, source: str, place: Callable[[int], str]
) -> tuple[list[np.ndarray], list[str] | None]:
    """Returns each row's class numbers, with -1 for padding, and the classes that go with them."""
    rows: list[list[Any]] = [
        [] if is_missing(cell) else np.ravel(np.asarray(parsed(cell), object)).tolist() for cell in values
    ]
    labels = [label.item() if isinstance(label, np.generic) else label for row in rows for label in row]
    row_of = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    real = [at for at, label in enumerate(labels) if not (isinstance(label, int | float) and label < 0)]
    found, classes = number_labels([labels[at] for at in real], classes, source, lambda at: place(row_of[real[at]]))
    if len(odd := np.flatnonzero((found % 1 != 0) | (found >= MAX_INTEGER_LABEL))):
        raise ValueError(f"{place(row_of[real[odd[0]]])}: an object's label {found[odd[0]]} is no class number")
    numbers = np.full(len(labels), -1)
    numbers[real] = found
    return np.split(numbers, np.cumsum(list(map(len, rows)))[:-1]), classes


@dataclass
class ObjectReader:
    """Its `columns` and their `names` are by role. Those of "box_labels" are from `number_classes`."""

    columns: Mapping[str, Any]
    names: Mapping[str, str]
    box_format: BoxFormat | None
    keypoint_count: int | None  # the first row that has any settles it, unless they are named

    def read(self, row: int, default_label: int) -> list[Shape]:
        """Returns the row's objects, without the padding. One that has only keypoints has an empty box."""
        cells = {role: parsed(values[row]) for role, values in self.columns.items()}
        parts: dict[str, Sequence[Any] | np.ndarray] = {}
        for role, cell in cells.items():
            read = {"boxes": self._boxes, "keypoints": self._keypoints}.get(role, np.atleast_1d)
            parts[role] = [] if is_missing(cell) else read(cell)
        count = len(parts.get("boxes", parts.get("keypoints", ())))
        if "keypoints" in parts and not len(parts["keypoints"]):  # its objects' were not labelled
            del parts["keypoints"]
        if any(len(part) != count for part in parts.values()):
            lengths = {self.names[role]: len(part) for role, part in parts.items()}
            raise ValueError(f"each column needs a value for each object, but they have the lengths {lengths}")
        shapes = (self._shape({role: part[at] for role, part in parts.items()}, default_label) for at in range(count))
        return [shape for shape in shapes if shape]

    def _shape(self, part: Mapping[str, Any], default_label: int) -> Shape | None:
        shape = Shape(int(part.get("box_labels", default_label)), (0, 0, 0, 0), keypoints=part.get("keypoints"))
        has_keypoints = shape.keypoints is not None and shape.keypoints[:, 2].any()
        box = part.get("boxes")
        # Without labels, padding is told by its box, which Keras fills with 0 or -1.
        is_blank = box is None or ("box_labels" not in part and (not box.any() or (box == -1).all()))
        if shape.label < 0 or (is_blank and not has_keypoints):
            return None
        if box is not None and self.box_format and not is_blank:
            x0, y0, x1, y1 = self.box_format.to_xyxy(self._finite("boxes", box)).tolist()
            if x1 < x0 or y1 < y0:
                raise ValueError(f"the box {box.tolist()} ends before it starts; check box_format")
            shape.box = x0, y0, x1, y1
        if "instance_masks" in part:
            if np.ndim(part["instance_masks"]) != 2:
                raise ValueError("instance_masks must be [objects, height, width]")
            shape.runs = Runs.from_mask(part["instance_masks"])
        shape.crowd, shape.difficult = bool(part.get("crowd")), bool(part.get("difficult"))
        return shape

    def _boxes(self, cell: Any) -> np.ndarray:
        boxes = self._numbers("boxes", cell)
        if boxes.size and (boxes.ndim not in (1, 2) or boxes.shape[-1] != 4):
            raise ValueError(f"column {self.names['boxes']!r} must hold [objects, 4], but has {list(boxes.shape)}")
        return boxes.reshape(-1, 4)

    def _keypoints(self, cell: Any) -> np.ndarray:
        points, count = self._numbers("keypoints", cell), self.keypoint_count
        if not points.size:
            return np.zeros((0, 0, 3))
        shape = list(points.shape)
        if count and points.ndim in (1, 2) and shape[-1] in (2 * count, 3 * count):  # flat, as COCO's are
            points = points.reshape(-1, count, shape[-1] // count)
        if points.ndim not in (2, 3) or points.shape[-1] not in (2, 3) or count not in (None, points.shape[-2]):
            each = f"{count or 'keypoints'}, 2 or 3]"
            raise ValueError(
                f"column {self.names['keypoints']!r} must hold [{each} or [objects, {each}, but has {shape}"
                + ("" if count else "; for flat lists, pass keypoint_names to tp.Table")
            )
        self.keypoint_count = points.shape[-2]
        points = points.reshape(-1, *points.shape[-2:])
        visibility = points[..., 2:] if points.shape[-1] == 3 else np.full_like(points[..., :1], 2)
        labelled = ~np.isnan(points).any(-1, keepdims=True) & (visibility != 0) & (visibility != -1)
        points = np.where(labelled, np.concatenate([points[..., :2], visibility], -1), 0)
        if not np.isin(points[..., 2], (0, 1, 2)).all():
            raise ValueError("a keypoint's third number is 0 for not labelled, 1 for hidden or 2 for visible")
        return self._finite("keypoints", points)

    def _numbers(self, role: str, cell: Any) -> np.ndarray:
        try:
            # pandas gives Parquet's nested lists as arrays of arrays.
            return np.array(_as_lists(cell), np.float64)
        except (ValueError, TypeError, OverflowError):
            raise ValueError(f"column {self.names[role]!r} must hold lists of numbers, but has {cell!r:.80}") from None

    def _finite(self, role: str, values: np.ndarray) -> np.ndarray:
        if not (np.abs(values) < MAX_COORDINATE / 2).all():
            raise ValueError(f"column {self.names[role]!r} must hold finite pixels, but has {np.abs(values).max()}")
        return values


def check_units(shapes: Sequence[Shape], relative: bool, roles: Mapping[str, str]) -> None:
    """Refuses coordinates that are plainly pixels where fractions were stated, or the other way round."""
    boxes = np.array([shape.box for shape in shapes])
    if relative and boxes.size and np.median(boxes.max(1)) > 2:
        raise DataError(
            f"the boxes in {roles['boxes']!r} reach {boxes.max():g}, but box_format says they are fractions"
        )
    if not relative and _are_fractions(boxes):
        raise DataError(f'the boxes in {roles["boxes"]!r} are fractions; pass a box_format that starts with "rel_"')
    if _are_fractions(np.array([shape.keypoints[:, :2] for shape in shapes if shape.keypoints is not None])):
        raise DataError(f"the keypoints in {roles['keypoints']!r} are fractions; multiply them by the image's size")


def _are_fractions(coordinates: np.ndarray) -> bool:
    return bool(coordinates.size and coordinates.max() < 1.5 and (coordinates % 1).any())


def _as_lists(cell: Any) -> Any:
    return [_as_lists(item) for item in cell] if getattr(cell, "dtype", None) == np.dtype(object) else cell
