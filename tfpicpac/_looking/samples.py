"""Scenes from the named parts of one view of a batch."""

import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from tfpicpac._base.box_formats import FORMATS, BoxFormat
from tfpicpac._base.errors import warn
from tfpicpac._base.terminal import some
from tfpicpac._dataset.description import Appearance
from tfpicpac._looking import named_images
from tfpicpac._looking.axes import Axes, as_array, shape_of
from tfpicpac._looking.captions import label_caption, value_caption
from tfpicpac._looking.levels import to_rgb, undo_scaling
from tfpicpac._looking.parts import BOXES, Parts
from tfpicpac._looking.scene import Names, Scene, Thing, things_in
from tfpicpac._records.roles import MASK, PICTURES, TARGET, role_of
from tfpicpac._records.tally import MULTI_HOT

_OF_OBJECTS = {"boxes", "oriented_boxes", "classes", "confidence", "instance_masks", "keypoints", "crowd", "difficult"}
_NOT_DRAWN = {"ids", "sample_weights", "matrices", "original_sizes", "seeds", "box_counts"}
_LABELS = ("labels", MULTI_HOT)
_ON_THE_IMAGE = {"images", MASK, "padding_masks", *_OF_OBJECTS}
_MOST_CAPTIONS = 6
_NO_IMAGES = 'there are no images to show; put them first in a tuple or under "images", or pass like=their dataset'
_Row = dict[str, np.ndarray]


@dataclass(frozen=True)
class Knowledge:
    """What is known of a batch beyond its arrays."""

    appearance: Appearance | None
    names: Names
    box_format: BoxFormat | None = None
    no_data: Mapping[str, float | None] = field(default_factory=dict)  # of each measurement


class View:
    def __init__(self, parts: Parts, index: int, known: Knowledge, count: int) -> None:
        """Takes the first `count` samples."""
        self._index, self._known, self._appearance = index, known, known.appearance
        parts = _flatten(parts, known.box_format)
        self._axes, leader = self._find_axes(parts)
        total = shape_of(parts[leader])[0] if self._axes.batched else 1
        for name, part in list(parts.items()) if self._axes.batched else ():
            if (shape := shape_of(part))[:1] == (total,):
                continue
            if name in (*_ON_THE_IMAGE, *_LABELS, TARGET, "filenames"):
                raise ValueError(f"the batch has {total:,} images, but {shape[0] if shape else 1:,} {name}")
            del parts[name]  # it tells of the whole batch
        self._rows = [
            {name: as_array(part[i] if self._axes.batched else part) for name, part in parts.items()}
            for i in range(min(total, count))
        ]
        has_objects = any(name in parts for name in ("boxes", "oriented_boxes", "instance_masks"))
        self._names = dataclasses.replace(known.names, has_objects=has_objects)

    def samples(self) -> list[list[Scene]]:
        """Each one's scene, followed by those of its other images."""
        if not self._rows:
            return []
        first = self._rows[0]
        roles = {name: role for name in first if (role := self._role(name))}
        pictures = {name: self._rgb(name, role) for name, role in roles.items() if role in PICTURES}
        samples = []
        for i, row in enumerate(self._rows):
            image = pictures["images"][i] if "images" in row else None
            scenes = [self._scene(image, row)] if row.keys() & _ON_THE_IMAGE else []
            for name, role in roles.items():
                if name not in _ON_THE_IMAGE:
                    scenes += self._others(name, role, pictures[name][i] if name in pictures else row[name], image)
            if not scenes:
                raise ValueError(_NO_IMAGES)
            scenes[0].captions = [*self._captions(row, roles), *scenes[0].captions]
            samples.append(scenes)
        _warn_of_odd_boxes([sample[0] for sample in samples])
        return samples

    def _find_axes(self, parts: Parts) -> tuple[Axes, str]:
        """Also returns the name of the part that they were read from."""
        others = (name for name in parts if name not in _OF_OBJECTS and len(shape_of(parts[name])) >= 3)
        if (leader := "images" if "images" in parts else next(others, None)) is None or (
            leader != "images" and parts.keys() & _OF_OBJECTS
        ):
            raise ValueError(_NO_IMAGES)
        rank = len(shape_of(parts[leader]))
        if self._appearance and rank in (3, 4):
            first = self._appearance.pipeline.data_format == "channels_first"
            return Axes(rank == 4 or leader == "padding_masks", first), leader
        return Axes.of(parts[leader], [parts[name] for name in (*_LABELS, "filenames") if name in parts]), leader

    def _role(self, name: str) -> str | None:
        """Returns None for a part that is no image. Without a dataset to ask, its name and then its shape tell."""
        sample = self._rows[0][name]
        if name in ("images", "images again"):
            return "photo"
        if name in (*_ON_THE_IMAGE, *_LABELS) or sample.ndim not in (2, 3) or sample.dtype.kind in "OSU":
            return None
        if self._appearance and name in self._appearance.roles:
            return self._appearance.roles[name]
        values = self._axes.image(sample)
        if name != TARGET and min(values.shape[:2]) <= 4:  # coordinates
            return None
        channels = values.shape[-1]
        try:
            role = role_of(name, {})
        except ValueError:
            is_mask = channels == 1 and values.dtype.kind in "biu" and len(np.unique(values)) <= 32
            return "mask" if is_mask else "target" if channels in (3, 4) else "measurement"
        return "measurement" if role == "target" and channels == 2 else role

    def _rgb(self, name: str, role: str) -> list[np.ndarray]:
        """All samples get one scale, so that a dark one looks dark."""
        images = [self._axes.image(row[name]) for row in self._rows]
        pixels = np.concatenate([image.reshape(-1, image.shape[-1]) for image in images])
        if self._appearance:
            pipeline = self._appearance.pipeline
            pixels = undo_scaling(pixels, pipeline, self._index if role == "photo" else None)
        rgb = to_rgb(pixels, eight_bit=bool(self._appearance and self._appearance.pipeline.value_range))
        ends = np.cumsum([image.shape[0] * image.shape[1] for image in images])
        return [part.reshape(*image.shape[:2], 3) for image, part in zip(images, np.split(rgb, ends), strict=False)]

    def _others(self, name: str, role: str, values: np.ndarray, image: np.ndarray | None) -> list[Scene]:
        if role in PICTURES:
            return [named_images.picture_scene(name, values)]
        if role != "mask":
            return named_images.measured_scenes(name, role, self._axes.image(values), self._known.no_data.get(name))
        mask = self._classes(values)
        return [named_images.mask_scene(name, mask, _blank(mask) if image is None else image)]

    def _scene(self, image: np.ndarray | None, row: _Row) -> Scene:
        mask = self._classes(row[MASK]) if MASK in row else None
        fill = self._appearance.mask_fill if self._appearance else 0
        if mask is not None and fill >= len(self._names.mask_classes) > 0:
            mask = np.where(mask == fill, -1, mask)
        padding = self._classes(row["padding_masks"]) == 0 if "padding_masks" in row else None
        if image is None:
            image = _blank(next(each for each in (mask, padding) if each is not None))
        return Scene(image, self._names, (), self._things(row, image), mask, padding)

    def _things(self, row: _Row, image: np.ndarray) -> list[Thing]:
        row = dict(row)
        for name, width in (("boxes", 4), ("oriented_boxes", 5)):
            if name in row:
                if row[name].size and (row[name].ndim != 2 or row[name].shape[1] != width):
                    raise ValueError(f"an image's {name} must be [objects, {width}], but are {list(row[name].shape)}")
                row[name] = row[name].astype(np.float64).reshape(-1, width)
        if "boxes" in row and (box_format := self._known.box_format):
            unit = np.tile(image.shape[1::-1], 2) if box_format.relative else 1
            row["boxes"] = box_format.to_xyxy(row["boxes"]) * unit
        if "keypoints" in row and row["keypoints"].size:
            points = row["keypoints"][None] if row["keypoints"].ndim == 2 else row["keypoints"]
            if points.ndim != 3 or points.shape[-1] not in (2, 3):
                raise ValueError(f"an image's keypoints must be [objects, points, 3], but are {list(points.shape)}")
            row["keypoints"] = np.pad(points, [(0, 0), (0, 0), (0, 3 - points.shape[-1])], constant_values=2)
        return [thing for thing in things_in(row) if thing.label is None or thing.label >= 0]  # the rest is padding

    def _captions(self, row: _Row, roles: Mapping[str, str]) -> list[str]:
        mode = self._appearance.label_mode if self._appearance else None
        holds_classes = None if mode is None else mode != "float"
        captions = [label_caption(row[name], self._names, holds_classes) for name in _LABELS if name in row]
        captions += [value_caption(row["filenames"])] if "filenames" in row else []
        drawn = {*_ON_THE_IMAGE, *_LABELS, *roles, "filenames"}
        captions += [f"{name}: {value_caption(value)}" for name, value in row.items() if name not in drawn]
        return captions[:_MOST_CAPTIONS]

    def _classes(self, mask: np.ndarray) -> np.ndarray:
        """Returns each pixel's class, from a mask or from a model's scores. It is -1 where there is none."""
        if mask.ndim not in (2, 3):
            raise ValueError(f"a segmentation mask is [height, width] or has channels too, but is {list(mask.shape)}")
        values = self._axes.image(mask).astype(np.float64)
        if values.shape[-1] > 1:
            return np.where(values.any(-1), values.argmax(-1), -1)
        values = np.nan_to_num(values[..., 0], nan=-1, posinf=-1, neginf=-1)
        if (values != np.rint(values)).any():  # a binary model's probabilities or logits
            return (values > (0.5 if values.min() >= 0 and values.max() <= 1 else 0)).astype(np.int64)
        return values.astype(np.int64)


def _flatten(parts: Parts, box_format: BoxFormat | None) -> Parts:
    """Leaves out what is not drawn, and puts the members of the dicts of boxes among the other parts."""
    flat = {name: part for name, part in parts.items() if name not in _NOT_DRAWN and not isinstance(part, Mapping)}
    for name in filter(parts.__contains__, BOXES):
        boxes: Any = parts[name]
        if not isinstance(boxes, Mapping) or "boxes" not in boxes:
            raise ValueError(f'{name} must be a dict with "boxes", and with "labels" if they have classes')
        is_oriented = name == "oriented_boxes" or (not box_format and shape_of(boxes["boxes"])[-1:] == (5,))
        if not is_oriented and not box_format:
            raise ValueError(
                "boxes do not state their format, and a wrong guess would draw them in the wrong place; pass "
                f"box_format, one of {some(FORMATS, 20)}. like= supplies it only if the batch still has exactly "
                "that dataset's outputs"
            )
        keys = {"boxes": "oriented_boxes" if is_oriented else "boxes", "labels": "classes", "confidence": "confidence"}
        flat |= {new: boxes[key] for key, new in keys.items() if key in boxes}
    return flat


def _blank(mask: np.ndarray) -> np.ndarray:
    return np.full((*mask.shape, 3), 128, np.uint8)


def _warn_of_odd_boxes(scenes: Sequence[Scene]) -> None:
    """Catches the wrong formats that can be caught. Swapped x and y in a square image cannot."""
    found = [(t.xyxy, s.image.shape[1::-1]) for s in scenes for t in s.things if t.xyxy is not None and t.xyxy.any()]
    if not found:
        return
    boxes, sizes = (np.array(each) for each in zip(*found, strict=True))
    signs = {
        "some end before they start": (boxes[:, 2:] < boxes[:, :2]).any(),
        "all lie within the first pixel": (np.abs(boxes) <= 1.001).all() and sizes.min() > 1,
        "some start outside the image": (boxes[:, :2] > sizes).any(),
    }
    if seen := [sign for sign, present in signs.items() if present]:
        warn(f"box_format may be wrong for these boxes: {' and '.join(seen)}")
