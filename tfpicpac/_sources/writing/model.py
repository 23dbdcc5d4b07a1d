"""What a format's `write` is given: a database's contents, with its images as ordinary files."""

import enum
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._base.lazy import lazy_property
from tfpicpac._labels.objects import Object
from tfpicpac._records.images import upright_size
from tfpicpac._records.metadata import Schema
from tfpicpac._records.record import Record


class Part(enum.Enum):
    """Something that a format may have no place for. The value names it in a report."""

    LABELS = "images' own labels"
    COLUMNS = "columns"
    MASKS = "stored masks"
    TARGETS = "targets"
    NAMED_IMAGES = "named images"
    OBJECTS = "objects"  # their classes and boxes
    POLYGONS = "objects' polygons"
    OBJECT_MASKS = "objects' masks"
    KEYPOINTS = "keypoints"
    CROWD = "crowd flags"
    DIFFICULT = "difficult flags"


class ImageFile(NamedTuple):
    data: bytes
    format: str

    @property
    def suffix(self) -> str:
        return ".jpg" if self.format == "jpeg" else f".{self.format}"

    @property
    def size(self) -> tuple[int, int]:
        """The upright (width, height)."""
        return upright_size(self.data)


@dataclass
class Entry:
    """One record on its way out."""

    record: Record
    image: ImageFile
    target: ImageFile | None
    named_images: dict[str, ImageFile]  # but for the mask and the target
    has_own_label: bool  # whether its label says more than its first object's class
    classes: list[str]

    @lazy_property
    def objects(self) -> list[tuple[int, Object]]:
        """Each of the record's objects after its label, which is a position in `classes`."""
        found = []
        for thing in self.record.objects or ():
            if not (isinstance(thing.label, int) and 0 <= thing.label < len(self.classes)):
                raise DataError(f"an object has the label {thing.label}, which is no class; relabel or drop it")
            found.append((thing.label, thing))
        return found


@dataclass
class Contents:
    """What is to be exported.

    Attributes:
        name: Names it in a message.
        object_classes: The schema's classes, or else the objects' labels as text.
        keypoint_count: The most that an object has.
        labels: Each record's own.
        labels_follow_objects: Whether those only repeat the first objects' classes. It reads every record.
        is_distinct: Whether no two records share a value of the named column.
        entries: Yields the records in order. An error that is raised before the next one is asked for gets the
            record's place. With `upright`, an image that EXIF turns becomes an upright PNG, since many readers ignore
            EXIF and would misplace its labels.
        notes: Sentences for the report. What the format's `holds` lacks is noted for it.
        changes: How often each thing was done to the labels, by the words that the report puts before the count.
    """

    name: str
    schema: Schema
    has_objects: bool
    has_outlines: bool
    has_masks: bool
    has_targets: bool
    object_classes: list[str]
    keypoint_count: int
    labels: np.ndarray
    labels_are_whole: bool
    labels_follow_objects: Callable[[], bool]
    is_distinct: Callable[[str], bool]
    entries: Callable[..., Iterator[Entry]]  # takes upright=True
    notes: list[str] = field(default_factory=list)
    changes: Counter[str] = field(default_factory=Counter)
