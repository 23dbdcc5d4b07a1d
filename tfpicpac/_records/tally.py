"""What a database has of objects, masks and targets. It is counted during the writing and kept in the summary."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from tfpicpac._base.json_types import Json
from tfpicpac._labels.shapes import Shape
from tfpicpac._records.metadata import Schema

MULTI_HOT = "multi_hot"  # the column of the labels, where an image may have several
IGNORED = (255, 65535)  # by convention, the largest value of a mask marks pixels without a class


@dataclass
class Tally:
    """Its fields are entries of the summary's `labels`, so their names can never change."""

    annotations: int = 0  # these four count records
    outlines: int = 0
    masks: int = 0
    targets: int = 0
    max_objects: int = 0
    max_keypoints: int = 0
    target_scales: Counter[int] = field(default_factory=Counter)
    objects_per_class: Counter[int] = field(default_factory=Counter)
    images_per_class: Counter[int] = field(default_factory=Counter)
    images_per_mask_value: Counter[int] = field(default_factory=Counter)

    def add(self, shapes: Sequence[Shape] | None, mask_values: Sequence[int] | None, target_scale: int | None) -> None:
        if shapes is not None:
            self.annotations += 1
            self.outlines += any(shape.has_outline for shape in shapes)
            self.max_objects = max(self.max_objects, len(shapes))
            self.max_keypoints = max(
                [self.max_keypoints, *(len(s.keypoints) for s in shapes if s.keypoints is not None)]
            )
            labels = [shape.label for shape in shapes]
            self.objects_per_class.update(labels)
            self.images_per_class.update(set(labels))
        if mask_values is not None:
            self.masks += 1
            self.images_per_mask_value.update(mask_values)
        if target_scale is not None:
            self.targets += 1
            self.target_scales[target_scale] += 1

    def absorb(self, other: "Tally") -> None:
        for name, value in vars(other).items():
            mine = getattr(self, name)
            setattr(self, name, max(mine, value) if name.startswith("max_") else mine + value)

    def __bool__(self) -> bool:
        return bool(self.annotations or self.masks or self.targets)

    def encode(self) -> Json:
        return {name: sorted(v.items()) if isinstance(v, Counter) else v for name, v in vars(self).items()}

    @classmethod
    def decode(cls, entries: Json) -> "Tally":
        known = {name: value for name, value in entries.items() if name in cls.__dataclass_fields__}
        values: Json = {name: Counter(dict(v)) if isinstance(v, list) else v for name, v in known.items()}
        return cls(**values)


def count_classes(
    schema: Schema, labels: Mapping[int, int], tally: Tally
) -> tuple[dict[str, int], dict[str, int], dict[int, int]]:
    """Images per class, objects per class and images per mask value. `labels` counts the records' own labels."""
    names = list(enumerate(schema.classes or ()))
    detection = bool(tally.objects_per_class)
    # The records' own labels are all 0 where they have none, or only repeat the class of a first object.
    has_own = schema.other.get("labelled", not tally.annotations or any(labels))
    images = labels if has_own and not detection else tally.images_per_class
    return (
        {name: images.get(label, 0) for label, name in names},
        {name: tally.objects_per_class[label] for label, name in names if detection},
        dict(sorted(tally.images_per_mask_value.items())),
    )


@dataclass(frozen=True)
class LabelInfo:
    """What `tp.dataset` can be asked for, and its static shapes."""

    max_objects: int
    has_boxes: bool  # records have annotations, though all may be empty
    has_outlines: bool  # some object is more than a box
    has_masks: bool
    has_targets: bool
    target_scale: int | None  # None without targets, or if they differ in it
    keypoint_count: int
    keypoint_flip: tuple[int, ...] | None  # after a mirroring, keypoint k is the one that was keypoint_flip[k]
    mask_class_count: int | None  # of stored masks, not counting the ignored 255; None if it is not known
