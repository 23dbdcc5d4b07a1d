"""The objects in an image, as users read and write them."""

import math
import operator
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from tfpicpac import _core
from tfpicpac._labels.names import MAX_INTEGER_LABEL, check_number, unknown_class
from tfpicpac._labels.shapes import MAX_COORDINATE, MAX_ID, Box, Runs, Shape


@dataclass(eq=False)
class Object:
    """A labelled thing in an image. Coordinates are pixels of the upright image, from its top left corner.

    >>> tp.Object("dog", xyxy=(10, 20, 110, 90))

    Attributes:
        label: Its class, from 0. A `Writer` that has classes takes a name too.
        xyxy: Its box: left, top, right, bottom. A `Writer` finds it from the polygons, mask or keypoints if it is None.
        polygons: Its outline: the union of these arrays of (x, y), [vertices, 2].
        mask: Or its pixels: bool, [height, width]. It has polygons or a mask, not both.
        keypoints: [keypoints, 3]: x, y, and 0 for not labelled, 1 for hidden or 2 for visible.
        crowd: Whether it stands for many objects, as in COCO.
        difficult: Pascal VOC's flag.
        id: Its number in the source.
        area: The area that the source gave it, in the source's pixels.
    """

    label: int | str
    _: KW_ONLY
    xyxy: Box | None = None
    polygons: Sequence[np.ndarray] = field(default=(), repr=False)
    mask: np.ndarray | None = field(default=None, repr=False)
    keypoints: np.ndarray | None = field(default=None, repr=False)
    crowd: bool = False
    difficult: bool = False
    id: int | None = None
    area: float | None = None


class _StoredMask:
    """An object's mask as a record holds it. An image may have thousands, so each is drawn only on demand."""

    def __init__(self, runs: Runs, width: int, height: int, *, keep: bool) -> None:
        """Unless the pixels are kept, they are drawn at each use, and read-only, since a change would be lost."""
        self._runs, self._size, self._keep = runs, (width, height), keep
        self._pixels: np.ndarray | None = None
        self.shape = (height, width)

    def pixels(self) -> np.ndarray:
        if self._pixels is not None:
            return self._pixels
        pixels = self._runs.to_mask(self._size)
        pixels.flags.writeable = self._keep
        if self._keep:
            self._pixels = pixels
        return pixels

    def runs(self) -> Runs:
        if self._pixels is None and (self._runs.width, self._runs.height) == self._size:
            return self._runs
        return Runs.from_mask(self._pixels if self._pixels is not None else self._runs.to_mask(self._size))


def _get_mask(thing: Object) -> np.ndarray | None:
    """A stored mask is drawn when it is first used."""
    mask = vars(thing)["mask"]
    return mask.pixels() if isinstance(mask, _StoredMask) else mask


# A dataclass cannot declare a field that is a property.
Object.mask = property(_get_mask, lambda thing, mask: vars(thing).update(mask=mask))  # type: ignore[assignment]


def has_mask(thing: Object) -> bool:
    """Whether `thing.mask` is set, without drawing it."""
    return vars(thing)["mask"] is not None


def mask_runs(thing: Object) -> Runs | None:
    """Returns `thing.mask` as run lengths, without drawing it if it is stored so."""
    mask = vars(thing)["mask"]
    if isinstance(mask, _StoredMask):
        return mask.runs()
    return None if mask is None else Runs.from_mask(np.asarray(mask))


def read_objects(annotation: bytes, width: int, height: int, max_pixels: int) -> list[Object]:
    """Rounding to a thousandth of a pixel undoes the storing as fractions."""
    parsed = _core.labels.parse(annotation, width, height)
    masks = sum(found["runs"] is not None for found in parsed)

    def stored_mask(parsed_runs: _core.labels.RunLengths) -> Any:
        runs = Runs(_core.labels.format_runs(parsed_runs.counts.tolist()), *parsed_runs.size)
        return _StoredMask(runs, width, height, keep=masks * width * height <= 8 * max_pixels)

    return [
        Object(
            int(found["label"]) if found["label"].is_integer() else found["label"],
            xyxy=tuple(round(side, 3) for side in found["box"]),
            polygons=[ring.round(3) for ring in found["rings"]],
            mask=found["runs"] and stored_mask(found["runs"]),
            keypoints=np.round(found["keypoints"], 3) if found["keypoints"] else None,
            **{name: found[name] for name in ("crowd", "difficult", "id", "area")},
        )
        for found in parsed
    ]


def as_shape(thing: object, width: int, height: int, classes: list[str] | None, keypoint_count: int) -> Shape:
    """Checks what a user gave for an image of this size."""
    if not isinstance(thing, Object):
        raise ValueError(f"expected tp.Object(label, xyxy=...), but got {thing!r:.80}")
    rings = [_coordinates("a polygon", ring, (-1, 2)) for ring in thing.polygons]
    if any(len(ring) < 3 for ring in rings):
        raise ValueError("a polygon needs at least 3 vertices")
    given, keypoints = vars(thing)["mask"], None
    mask_shape = given.shape if isinstance(given, _StoredMask) else np.shape(given)
    if given is not None and (rings or mask_shape != (height, width)):
        raise ValueError(f"its mask must be [{height}, {width}], as the image is, and stand without polygons")
    runs = mask_runs(thing)
    if thing.keypoints is not None:
        if not keypoint_count:
            raise ValueError("it has keypoints, so the Writer needs keypoint_names")
        keypoints = _coordinates("keypoints", thing.keypoints, (keypoint_count, 3))
        if not np.isin(keypoints[:, 2], (0, 1, 2)).all():
            raise ValueError("a keypoint's third number is 0 for not labelled, 1 for hidden or 2 for visible")
    if thing.id is not None and abs(operator.index(thing.id)) > MAX_ID:
        raise ValueError(f"its id is {thing.id}, over the limit of 2**53")
    if thing.area is not None and not math.isfinite(thing.area):
        raise ValueError(f"its area is {thing.area}")
    shape = Shape(_class_number(thing.label, classes), (0, 0, 0, 0), rings, runs, keypoints)
    if (box := shape.extent() if thing.xyxy is None else _checked_box(thing.xyxy)) is None:
        raise ValueError("it is nowhere; give it xyxy, polygons, keypoints or a mask that is not empty")
    shape.box, shape.crowd, shape.difficult = box, bool(thing.crowd), bool(thing.difficult)
    shape.id = None if thing.id is None else int(thing.id)
    shape.area = None if thing.area is None else float(thing.area)
    return shape


def _checked_box(xyxy: object) -> Box:
    x0, y0, x1, y1 = _coordinates("xyxy", xyxy, (4,)).tolist()
    if x1 < x0 or y1 < y0:
        raise ValueError(f"xyxy is left, top, right, bottom, but got {(x0, y0, x1, y1)}")
    return x0, y0, x1, y1


def _class_number(label: object, classes: list[str] | None) -> int:
    if isinstance(label, str):
        if classes is None:
            raise ValueError(f"its label is the name {label!r}, so the Writer needs classes")
        if label not in classes:
            raise ValueError(unknown_class(label, classes))
        return classes.index(label)
    number = check_number(label, classes)
    if not (number.is_integer() and 0 <= number < MAX_INTEGER_LABEL):
        raise ValueError(f"its label must be a class number, from 0, but is {label}")
    return int(number)


def _coordinates(name: str, values: object, shape: tuple[int, ...]) -> np.ndarray:
    array = np.asarray(values, np.float64)
    if array.ndim != len(shape) or any(want not in (-1, got) for want, got in zip(shape, array.shape, strict=True)):
        raise ValueError(f"{name} must have shape {str(list(shape)).replace('-1', 'n')}, but has {list(array.shape)}")
    if not (np.abs(array) < MAX_COORDINATE / 2).all():
        raise ValueError(f"{name} must be finite numbers of pixels, but has {np.abs(array).max()}")
    return array
