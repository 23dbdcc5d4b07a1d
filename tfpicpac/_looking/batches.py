"""`tp.show`: scenes from datasets and batches."""

import dataclasses
import itertools
import os
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from PIL import Image

from tfpicpac._base.box_formats import FORMATS, BoxFormat, check_format
from tfpicpac._base.errors import warn
from tfpicpac._base.tensors import with_own_passes
from tfpicpac._base.terminal import some
from tfpicpac._dataset.description import Appearance
from tfpicpac._labels.names import check_classes
from tfpicpac._looking import OVERLAYS
from tfpicpac._looking import parts as find
from tfpicpac._looking.drawing import Layout, sheet
from tfpicpac._looking.levels import to_rgb, undo_scaling
from tfpicpac._looking.scene import Names, Scene, things_in
from tfpicpac._records.store import HasStore, RecordStore


def show(
    data: Any,
    *,
    like: Any = None,
    box_format: str | None = None,
    classes: Sequence[str] | None = None,
    count: int = 12,
    columns: int | None = None,
    size: int = 160,
    overlays: Collection[str] = OVERLAYS,
) -> Image.Image:
    """Draws what a model is fed, or what it predicts. The picture displays itself in a notebook, and has `save(path)`.

        tp.show(train)
        tp.show(next(iter(train)), like=train)
        tp.show((images, detections), like=held, box_format="xyxy")

    Args:
        data: A dataset or a batch: images, a tuple (images, labels of any kind), or a dict with the names of
            `tp.dataset`'s outputs. Tensors and arrays both do.
        like: The result of `tp.dataset` that `data` came from. It knows the class names, the box format and the
            normalisation, which a batch does not state, and which `map` and `take` lose.
        box_format: Keras's name for the boxes' form. It is never guessed, and `like` does not vouch for predictions.
        classes: Class names in label order.
        count: How many samples to draw.
        columns: By default, as many as fit 1000 pixels.
        size: The longer side of each image, in pixels.
        overlays: Which of "boxes", "masks", "keypoints" and "names" to draw.
    """
    layout = Layout(count, columns, size, overlays)
    if isinstance(data, HasStore | str | os.PathLike):
        raise ValueError("tp.show takes a dataset or a batch; for stored records, use tp.Database(path).show()")
    if like is not None and not hasattr(like, "_appearance"):
        raise ValueError("like must be what tp.dataset or tp.batches returned, before any map, take or other step")
    appearance: Appearance | None = getattr(data if like is None else like, "_appearance", None)
    names = _names_of(appearance) if appearance else Names()
    if listed := check_classes(classes):
        names = dataclasses.replace(names, classes=listed, mask_classes=names.mask_classes or listed)
    stated = None if box_format is None else check_format("box_format", box_format)
    if hasattr(data, "_appearance") and stated and data._appearance.box_format not in (None, stated):
        raise ValueError(f"the dataset was made with another box_format than {box_format!r}; leave it out here")
    batches = _batches(data)
    samples = (sample for batch in batches for sample in _Batch(batch, appearance, names, stated).samples(layout.count))
    scenes = [scene for sample in itertools.islice(samples, layout.count) for scene in sample]
    if not scenes:
        raise ValueError("there is nothing to show: the dataset or batch is empty")
    return sheet(scenes, layout)


def _names_of(appearance: Appearance) -> Names:
    classes = appearance.classes or ()
    stores = [RecordStore(each) if isinstance(each, str) else each for each in appearance.databases]
    masked = [store.schema for store in stores if store.tally.masks]
    mask_classes = (masked[0].mask_classes or ()) if masked else ["background", *classes]
    return Names(classes, mask_classes, next((store.schema.skeleton for store in stores if store.schema.skeleton), ()))


def _batches(data: Any) -> Iterable[Any]:
    if hasattr(data, "as_numpy_iterator"):  # a tf.data.Dataset, so TensorFlow is loaded already
        return with_own_passes(data)
    if hasattr(data, "_preview"):
        return data._preview()
    return data if hasattr(data, "element_spec") or isinstance(data, Iterator) else [data]


class _Batch:
    def __init__(self, batch: Any, appearance: Appearance | None, names: Names, box_format: BoxFormat | None) -> None:
        self._appearance, self._names = appearance, names
        parts = find.by_outputs(batch, appearance.outputs) if appearance else None
        # A model's boxes may stand in the labels' place, so `like` vouches only for what the dataset can have made.
        self._box_format = box_format or (appearance.box_format if appearance and parts is not None else None)
        self._parts = find.by_shape(batch) if parts is None else parts
        if "images" not in self._parts:
            raise ValueError('there are no images to show; they come first in a tuple, or under "images" in a dict')
        if "bounding_boxes" in self._parts and not self._box_format:
            raise ValueError(
                "boxes do not state their format, and a wrong guess would draw them in the wrong place; pass "
                f"box_format, one of {some(FORMATS, 20)}, or for an unchanged batch like=the dataset that made it"
            )

    def samples(self, count: int) -> Iterator[list[Scene]]:
        """Each sample's scenes: one for each view, each followed by its target's."""
        images = self._parts["images"]
        views = [self._view(view, count) for view in range(len(images) if isinstance(images, tuple) else 1)]
        return ([scene for scenes in sample for scene in scenes] for sample in zip(*views, strict=True))

    def _view(self, view: int, count: int) -> list[list[Scene]]:
        parts = {name: part[view] if isinstance(part, tuple) else part for name, part in self._parts.items()}
        if "bounding_boxes" in parts:
            boxes = parts.pop("bounding_boxes")
            if not isinstance(boxes, Mapping) or "boxes" not in boxes:
                raise ValueError('bounding_boxes must be a dict with "boxes", and with "labels" if they have classes')
            keys = {"boxes": "boxes", "labels": "classes", "confidence": "confidence"}
            parts |= {name: boxes[key] for key, name in keys.items() if key in boxes}
        shape = np.shape(parts["images"])
        if len(shape) not in (3, 4):
            raise ValueError(f"images must be [batch, height, width, channels], but are {list(shape)}")
        if len(shape) == 3:
            parts = {name: [part] for name, part in parts.items()}
        total = 1 if len(shape) == 3 else shape[0]
        for name, part in parts.items():
            if (length := part.shape[0] if hasattr(part, "shape") else len(part)) != total:
                raise ValueError(f"the batch has {total:,} images, but {length:,} {name}")
        rows = [{name: np.asarray(part[i]) for name, part in parts.items()} for i in range(min(total, count))]
        scenes = [[self._scene(image, row)] for image, row in zip(self._rgb(rows, "images", view), rows, strict=True)]
        for sample, target in zip(scenes, self._rgb(rows, "targets", None), strict=False):
            sample.append(Scene(target, captions=["target"]))
        _warn_of_odd_boxes([sample[0] for sample in scenes])
        return scenes

    def _rgb(self, rows: list[dict[str, np.ndarray]], name: str, view: int | None) -> list[np.ndarray]:
        if not rows or name not in rows[0]:
            return []
        images = np.stack([self._channels_last(row[name]) for row in rows])
        if not self._appearance:
            return list(to_rgb(images))
        pipeline = self._appearance.pipeline
        return list(to_rgb(undo_scaling(images, pipeline, view), eight_bit=bool(pipeline.value_range)))

    def _channels_last(self, image: np.ndarray) -> np.ndarray:
        if self._appearance:
            first = self._appearance.pipeline.data_format == "channels_first"
        else:
            first = image.shape[0] <= 4 < image.shape[-1]
        return np.moveaxis(image, 0, -1) if first and image.ndim == 3 else image

    def _scene(self, image: np.ndarray, row: dict[str, np.ndarray]) -> Scene:
        captions = [self._caption(row[name]) for name in ("labels", "filenames") if name in row]
        mask = self._mask(row["segmentation_masks"]) if "segmentation_masks" in row else None
        if "boxes" in row and self._box_format:
            if row["boxes"].ndim != 2 or row["boxes"].shape[1] != 4:
                raise ValueError(f"an image's boxes must be [objects, 4], but are {list(row['boxes'].shape)}")
            unit = np.tile(image.shape[1::-1], 2) if self._box_format.relative else 1
            row = row | {"boxes": self._box_format.to_xyxy(row["boxes"].astype(np.float64)) * unit}
        things = [thing for thing in things_in(row) if thing.label is None or thing.label >= 0]  # the rest is padding
        return Scene(image, self._names, captions, things, mask)

    def _caption(self, label: np.ndarray) -> str:
        if label.dtype.kind in "OSU":
            return ", ".join(os.fsdecode(text) for text in label.ravel().tolist())
        values, mode = label.astype(np.float64).ravel(), self._appearance and self._appearance.label_mode
        if mode == "binary" and len(values) == 1:
            values = np.append(1 - values, values)
        if len(values) == 1:
            return self._names.label(values[0])
        if values.size and values.min() >= 0 and values.max() <= 1:
            return self._names.shares(dict(enumerate(values.tolist())))
        return ", ".join(f"{value:.3g}" for value in values[:20])

    def _mask(self, mask: np.ndarray) -> np.ndarray:
        mask = self._channels_last(mask) if mask.ndim == 3 else mask[..., None]
        if mask.ndim != 3:
            raise ValueError(f"a segmentation mask is [height, width] or has channels too, but is {list(mask.shape)}")
        if mask.shape[-1] > 1:  # one-hot, or a model's scores
            return np.where(mask.any(-1), mask.argmax(-1), -1)
        classes = np.rint(np.nan_to_num(mask[..., 0].astype(np.float64), nan=-1)).astype(np.int64)
        fill = self._appearance.mask_fill if self._appearance else 0
        return np.where(classes == fill, -1, classes) if fill >= len(self._names.mask_classes) > 0 else classes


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
