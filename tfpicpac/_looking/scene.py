"""An image with its labels, in the one form that is drawn."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from tfpicpac._base.lazy import lazy_property
from tfpicpac._records.images import distinct_values
from tfpicpac._records.store import RecordStore
from tfpicpac._records.tally import IGNORED

_MOST_SHARES = 4
_PAST_ALL_LABELS = 2**32


class Category(NamedTuple):
    """A class of objects or of a mask's pixels. Its number picks its colour, and is -1 for ignored pixels."""

    number: int
    name: str


@dataclass(frozen=True)
class Names:
    """What a source's numbers stand for."""

    classes: Sequence[str] = ()
    mask_classes: Sequence[str] = ()
    skeleton: Sequence[tuple[int, int]] = ()
    keypoints: Sequence[str] = ()
    has_objects: bool = False
    mask_name: str = ""  # of a mask other than the segmentation mask, whose values have no names

    @classmethod
    def of(cls, database: RecordStore) -> "Names":
        schema, has_objects = database.schema, bool(database.tally.max_objects)
        keypoints = schema.keypoint_names or ()
        return cls(schema.classes or (), schema.mask_classes or (), schema.skeleton, keypoints, has_objects)

    def label(self, label: float) -> str:
        if not float(label).is_integer():
            return f"{label:.6g}"
        return self.classes[int(label)] if 0 <= label < len(self.classes) else str(int(label))

    def shares(self, shares: Mapping[float, float]) -> str:
        """For several labels, a mixed image or a model's probabilities: all that are sure, or the largest few."""
        ranked = sorted(((label, share) for label, share in shares.items() if share >= 0.005), key=lambda x: -x[1])
        shown = ranked[: max(_MOST_SHARES, sum(share >= 0.5 for _, share in ranked))]
        listed = (self.label(label) + (f" {share:.2f}" if share < 0.995 else "") for label, share in shown)
        return ", ".join(listed) or "(no class)"

    def keypoint(self, index: int) -> str:
        return f"{index} {self.keypoints[index]}" if index < len(self.keypoints) else f"point {index}"

    def mask_value(self, value: int) -> str:
        if self.is_ignored(value):
            return "(ignored)"
        return self.mask_classes[value] if value < len(self.mask_classes) else str(value)

    def is_ignored(self, value: int) -> bool:
        return value < 0 or (value in IGNORED and value >= len(self.mask_classes) and not self.mask_name)

    def object_category(self, label: int | None) -> Category | None:
        return None if label is None else Category(label, self.label(label))

    def mask_category(self, value: int) -> Category:
        """It is an object's category only if it has that one's name."""
        name = self.mask_value(value)
        if self.is_ignored(value):
            return Category(-1, name)
        if self.mask_name:
            return Category(value - 1, f"{self.mask_name} = {value}")
        if value < len(self.mask_classes) and name in self._labels:
            return Category(self._labels[name], name)
        first = len(self.classes) or (_PAST_ALL_LABELS if self.has_objects else 0)
        is_bare = self.has_objects and value >= len(self.mask_classes)
        return Category(first + value - 1, f"mask {value}" if is_bare else name)

    def categories(self, labels: Iterable[int | None], mask: np.ndarray | None) -> set[Category]:
        """Those of some objects and of a mask, whose 0 stays clear."""
        values = () if mask is None else distinct_values(mask).tolist()
        found = {*map(self.object_category, labels), *(self.mask_category(value) for value in values if value)}
        return {category for category in found if category}

    @lazy_property
    def _labels(self) -> dict[str, int]:
        return {name: label for label, name in enumerate(self.classes)}


@dataclass
class Thing:
    """An object, in its scene's pixels."""

    label: int | None
    xyxy: np.ndarray | None = None
    mask: np.ndarray | None = None  # [height, width], not 0 on the object
    keypoints: np.ndarray | None = None  # [keypoints, 3], as in COCO
    corners: np.ndarray | None = None  # [4, 2], of its oriented box
    note: str = ""  # written after its name


def things_in(arrays: Mapping[str, np.ndarray]) -> list[Thing]:
    """From one image's arrays, which have a row for each object. Boxes are "xyxy"."""
    shapes = "boxes", "instance_masks", "keypoints", "oriented_boxes"
    things = []
    for k in range(min((len(arrays[name]) for name in shapes if name in arrays), default=0)):
        label = int(arrays["classes"][k].item()) if "classes" in arrays else None
        notes = [f"{float(arrays['confidence'][k]):.2f}"] if "confidence" in arrays else []
        notes += [f"({flag})" for flag in ("crowd", "difficult") if flag in arrays and arrays[flag][k]]
        box, mask, points, oriented = (arrays[name][k] if name in arrays else None for name in shapes)
        corners = None if oriented is None else _corners(*oriented.tolist())
        things.append(Thing(label, box, None if mask is None else mask > 0.5, points, corners, " ".join(notes)))
    return things


def _corners(x: float, y: float, width: float, height: float, angle: float) -> np.ndarray:
    return np.asarray(cv2.boxPoints(((x, y), (width, height), angle)))


@dataclass
class Scene:
    image: np.ndarray  # uint8 RGB
    names: Names = Names()
    captions: Sequence[str] = ()
    things: Sequence[Thing] = ()
    mask: np.ndarray | None = None  # [height, width], a class for each pixel
    padding: np.ndarray | None = None  # [height, width], True where the image is only padding
    problem: str = ""  # why the image is blank

    def categories(self, overlays: Collection[str]) -> set[Category]:
        """Those that are drawn."""
        labels = [thing.label for thing in self.things] if {"boxes", "masks", "names"} & {*overlays} else []
        return self.names.categories(labels, self.mask if "masks" in overlays else None)
