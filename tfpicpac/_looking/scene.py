"""An image with its labels, in the one form that is drawn."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tfpicpac._records.store import RecordStore
from tfpicpac._records.tally import IGNORED


@dataclass(frozen=True)
class Names:
    """What a source's numbers stand for."""

    classes: Sequence[str] = ()
    mask_classes: Sequence[str] = ()
    skeleton: Sequence[tuple[int, int]] = ()

    @classmethod
    def of(cls, database: RecordStore) -> "Names":
        return cls(database.schema.classes or (), database.schema.mask_classes or (), database.schema.skeleton)

    def label(self, label: float) -> str:
        if not float(label).is_integer():
            return f"{label:.6g}"
        return self.classes[int(label)] if 0 <= label < len(self.classes) else str(int(label))

    def shares(self, shares: Mapping[float, float]) -> str:
        """For a mixed image or a model's scores: the largest few."""
        ranked = sorted(((label, share) for label, share in shares.items() if share >= 0.005), key=lambda x: -x[1])
        return ", ".join(self.label(label) + (f" {share:.2f}" if share < 0.995 else "") for label, share in ranked[:4])

    def mask_value(self, value: int) -> str:
        if self.is_ignored(value):
            return "(ignored)"
        return self.mask_classes[value] if value < len(self.mask_classes) else str(value)

    def is_ignored(self, value: int) -> bool:
        return value < 0 or (value in IGNORED and value >= len(self.mask_classes))


@dataclass
class Thing:
    """An object, in its scene's pixels."""

    label: int | None
    xyxy: np.ndarray | None = None
    mask: np.ndarray | None = None  # [height, width], not 0 on the object
    keypoints: np.ndarray | None = None  # [keypoints, 3], as in COCO
    note: str = ""  # written after its name


def things_in(arrays: Mapping[str, np.ndarray]) -> list[Thing]:
    """From one image's arrays, which have a row for each object. Boxes are "xyxy"."""
    shapes = "boxes", "instance_masks", "keypoints"
    things = []
    for k in range(min((len(arrays[name]) for name in shapes if name in arrays), default=0)):
        label = int(arrays["classes"][k].item()) if "classes" in arrays else None
        notes = [f"{float(arrays['confidence'][k]):.2f}"] if "confidence" in arrays else []
        notes += [f"({flag})" for flag in ("crowd", "difficult") if flag in arrays and arrays[flag][k]]
        box, mask, points = (arrays[name][k] if name in arrays else None for name in shapes)
        things.append(Thing(label, box, None if mask is None else mask > 0.5, points, " ".join(notes)))
    return things


@dataclass
class Scene:
    image: np.ndarray  # uint8 RGB
    names: Names = Names()
    captions: Sequence[str] = ()
    things: Sequence[Thing] = ()
    mask: np.ndarray | None = None  # [height, width], a class for each pixel
    problem: str = ""  # why the image is blank
