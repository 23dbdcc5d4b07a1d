"""`tp.show`: a sheet from a dataset or a batch."""

import dataclasses
import os
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from PIL import Image

from tfpicpac._base.box_formats import BoxFormat, check_format
from tfpicpac._base.errors import DataError
from tfpicpac._base.tensors import with_own_passes
from tfpicpac._dataset.description import Appearance
from tfpicpac._labels.names import check_classes
from tfpicpac._looking import OVERLAYS, parts
from tfpicpac._looking.named_images import no_data_of
from tfpicpac._looking.samples import Knowledge, View
from tfpicpac._looking.scene import Names, Scene
from tfpicpac._looking.sheets import Layout, sheet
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
            `tp.dataset`'s outputs. Tensors and arrays both do. Without `like`, a tuple's second part is labels or
            scores if it is [batch] or [batch, classes], and boxes if it is a dict with "boxes". It is a mask if it has
            a whole number for each pixel, shares that add up to 1, or over 4 channels; or else a target image, which is
            also what the second of two bare views is taken for.
        like: The result of `tp.dataset` that `data` came from. It knows the class names, the box format and the
            normalisation, which a batch does not state, and which `map` and `take` lose.
        box_format: Keras's name for the boxes' form. It is never guessed, and `like` does not vouch for predictions.
            Oriented boxes, with five numbers each, need none.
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
    known = _knowledge_of(appearance) if appearance else Knowledge(None, Names())
    if listed := check_classes(classes):
        names = dataclasses.replace(known.names, classes=listed, mask_classes=known.names.mask_classes or listed)
        known = dataclasses.replace(known, names=names)
    stated = None if box_format in (None, "rotated") else check_format("box_format", box_format)
    if hasattr(data, "_appearance") and stated and data._appearance.box_format not in (None, stated):
        raise ValueError(f"the dataset was made with another box_format than {box_format!r}; leave it out here")
    samples: list[list[Scene]] = []
    for batch in _batches(data):
        samples += _samples(batch, known, stated, layout.count - len(samples))
        if len(samples) == layout.count:
            break
    if not samples:
        raise ValueError("there is nothing to show: the dataset or batch is empty")
    return sheet([scene for sample in samples for scene in sample], layout, len(samples[0]))


def _knowledge_of(appearance: Appearance) -> Knowledge:
    classes = appearance.classes or ()
    stores = [RecordStore(each) if isinstance(each, str) else each for each in appearance.databases]
    masked = [store.schema for store in stores if store.tally.masks]
    mask_classes = (masked[0].mask_classes or ()) if masked else ["background", *classes]
    posed = next((store.schema for store in stores if store.schema.keypoint_names), None)
    names = Names(classes, mask_classes, posed.skeleton if posed else (), (posed and posed.keypoint_names) or ())
    no_data = {}
    for name in (name for name, role in appearance.roles.items() if role == "measurement"):
        with suppress(DataError, IndexError):
            no_data[name] = no_data_of(stores[0][0], name)
    return Knowledge(appearance, names, no_data=no_data)


def _batches(data: Any) -> Iterable[Any]:
    if hasattr(data, "as_numpy_iterator"):  # a tf.data.Dataset, so TensorFlow is loaded already
        return with_own_passes(data)
    if hasattr(data, "_preview"):
        return data._preview()
    return data if hasattr(data, "element_spec") or isinstance(data, Iterator) else [data]


def _samples(batch: Any, known: Knowledge, box_format: BoxFormat | None, count: int) -> list[list[Scene]]:
    """Returns the scenes of the first samples, each with all its views side by side."""
    views = parts.by_outputs(batch, known.appearance.outputs) if known.appearance else None
    if views is None:
        views = parts.by_shape(batch, len(known.names.mask_classes))
    elif known.appearance:
        # A model's boxes may stand in the labels' place, so `like` vouches only for what the dataset can have made.
        box_format = box_format or known.appearance.box_format
    known = dataclasses.replace(known, box_format=box_format)
    each_view = [View(view, index, known, count).samples() for index, view in enumerate(views)]
    return [[scene for scenes in sample for scene in scenes] for sample in zip(*each_view, strict=False)]
