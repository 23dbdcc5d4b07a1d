"""The outputs that have a row for each object.

A dropped object leaves all outputs together. With `instance_masks`, an object that covers no pixel is dropped too. A
point, or a skeleton whose box only spans its keypoints, stays however small it gets, while one of them is in view.

Boxes are clipped to what the output shows. What one step has cropped away stays away, even if a later one pads. An
object that is whole, and moved only by resizes, shifts, flips or quarter turns, keeps its stored box. Otherwise it gets
the tight box around the part of its outline in view or, without an outline, around its moved and clipped rectangle. The
box of a cut polygon reaches at most a pixel beyond the pixels that it covers, so the line by which YOLO joins an
object's parts adds nothing.

A cut object's oriented box keeps its direction, unless it is also distorted, and closes in on the part in view, so its
corners may lie outside the image.

Instance masks hold the pixels whose centres are inside the object. Polygons are drawn at the output's resolution, and
an object that is only a box gives a rectangle. A source of nothing but boxes is refused. Untransformed, run-length
masks equal those of pycocotools. Polygons differ from its masks only in pixels whose centres are within 0.3 pixels of
an edge.

By default `max_boxes` is the source's largest count, times the number of images that are mixed. In PicPac's own files,
a record without an annotation has no objects, and a shape with the label 0 is background.
"""

import functools
from collections.abc import Callable, Sequence

import numpy as np

from tfpicpac._base import arguments as check
from tfpicpac._base.box_formats import FORMATS, check_format
from tfpicpac._base.errors import warn
from tfpicpac._base.json_types import Json
from tfpicpac._base.lazy import lazy_property
from tfpicpac._base.terminal import some
from tfpicpac._dataset.catalog import spread
from tfpicpac._dataset.context import Context
from tfpicpac._dataset.request import Structure
from tfpicpac._labels.keypoints import unpaired_sides


class ObjectOptions:
    """The arguments are `tp.dataset`'s."""

    def __init__(
        self,
        *,
        box_format: str | None,
        max_boxes: int | None,
        ragged: bool,
        min_visibility: float,
        min_box_size: float,
        ignore: str | Sequence[str] | None,
    ) -> None:
        self.box_format = None if box_format is None else check_format("box_format", box_format)
        self.max_boxes = None if max_boxes is None else check.integer("max_boxes", max_boxes, 1, 2**24)
        self.ragged = check.flag("ragged", ragged)
        self.ignored: list[str] | None = None
        if ignore is not None:
            flags = [ignore] if isinstance(ignore, str) or not check.is_list(ignore) else ignore
            self.ignored = [check.choice("ignore", flag, ("crowd", "difficult")) for flag in flags]
        self.rules: Json = {
            "min_visibility": check.number("min_visibility", min_visibility, 0, 1),
            "min_size": check.number("min_box_size", min_box_size, 0),
            "ignore_difficult": "difficult" in (self.ignored or ()),
        }


class ObjectOutputs:
    def __init__(self, context: Context, options: ObjectOptions, crowds_marked: bool) -> None:
        """Unless the batch marks them, crowds are dropped by default, since each would pass for one object."""
        self._context, self._options = context, options
        self._request = context.request
        self._drops_crowds_unasked = options.ignored is None and not crowds_marked
        ignore_crowds = self._drops_crowds_unasked or "crowd" in (options.ignored or ())
        self._request.settings["objects"] = options.rules | {"ignore_crowds": ignore_crowds}

    def makers(self) -> dict[str, Callable[[], Structure]]:
        by_view: dict[str, Callable[[int], Structure]] = {
            "bounding_boxes": self._bounding_boxes,
            "oriented_boxes": self._oriented_boxes,
            "instance_masks": self._instance_masks,
            "keypoints": self._keypoints,
            "crowd": lambda view: self._rows("crowd_flags", "bool", (), view),
            "difficult": lambda view: self._rows("difficult_flags", "bool", (), view),
            "box_counts": self._counts,
        }
        return {name: functools.partial(self.make, name, make) for name, make in by_view.items()}

    def make(self, name: str, make: Callable[[int], Structure]) -> Structure:
        self._context.require_objects(name)
        if self._drops_crowds_unasked and self._has_only_crowds:
            raise ValueError(
                f"the source marks its objects as crowds, which {name} would leave out; if they are single objects, "
                'pass ignore=(), or else ignore="crowd"'
            )
        return self._context.each_view(make)

    @lazy_property
    def _has_only_crowds(self) -> bool:
        catalog = self._context.catalog
        crowds = catalog.peek_objects(np.array(spread(len(catalog)))).crowds
        return bool(len(crowds) and crowds.all())

    @lazy_property
    def _limit(self) -> int | None:
        """The number of rows that samples are cut to, and dense ones padded to."""
        most = max(info.max_objects for info in self._context.label_infos) * self._context.pipeline.most_images
        limit = self._options.max_boxes
        if limit is None:
            return None if self._options.ragged else max(most, 1)
        if limit < most:
            warn(
                f"an image can have {most:,} objects, and max_boxes={limit} keeps only the largest; "
                'the output "box_counts" has each image\'s number before the cut'
            )
        return limit

    def _counts(self, view: int) -> Structure:
        return self._request.add("object_counts", "int32", view=view)

    def _rows(self, kind: str, dtype: str, shape: Sequence[int | None], view: int, **options: object) -> Structure:
        limit = self._limit
        if not self._options.ragged:
            return self._request.add(kind, dtype, (limit, *shape), view=view, rows=limit, **options)
        lengths = self._request.add("object_counts", "int32", view=view, rows=limit)
        return self._request.add_rows(kind, dtype, shape, lengths, view=view, rows=limit, **options)

    def _bounding_boxes(self, view: int) -> Structure:
        if self._options.box_format is None:
            raise ValueError(
                f"bounding_boxes needs a box_format, since a wrong one trains without complaint: {some(FORMATS, 20)}. "
                'KerasHub\'s detectors take "yxyx"'
            )
        boxes = self._rows("boxes", "float32", (4,), view, **self._options.box_format._asdict())
        labels = self._rows("object_classes", "int32", (), view)
        return {"boxes": boxes, "labels": labels}

    def _oriented_boxes(self, view: int) -> Structure:
        boxes = self._rows("oriented_boxes", "float32", (5,), view)
        return {"boxes": boxes, "labels": self._rows("object_classes", "int32", (), view)}

    def _instance_masks(self, view: int) -> Structure:
        self._context.require_outlines("instance_masks")
        self._request.settings["objects"]["needs_pixels"] = True
        height, width = self._context.size(view)
        size = self._context.batch_size * (self._limit or 0) * (height or 0) * (width or 0)
        if size > 2**30 and not self._options.ragged:
            warn(
                f"padded to {self._limit} objects, a batch of instance_masks takes {size / 2**30:.1f} GiB, and each "
                "thread holds one; pass ragged=True, or a smaller max_boxes"
            )
        return self._rows("instance_masks", "uint8", (height, width), view)

    def _keypoints(self, view: int) -> Structure:
        count = self.use_keypoints()
        return self._rows("keypoints", "float32", (count, 3), view, count=count)

    def use_keypoints(self) -> int:
        """Has the engine swap left and right, and gives the number that each object has."""
        context = self._context
        having = [
            (db, info) for db, info in zip(context.databases, context.label_infos, strict=True) if info.keypoint_count
        ]
        if not having:
            raise ValueError('the source has no keypoints, so no output "keypoints"')
        first, info = having[0]
        for other, its in having:
            alike = its.keypoint_count == info.keypoint_count and its.keypoint_flip == info.keypoint_flip
            if not alike or other.schema.keypoint_names != first.schema.keypoint_names:
                raise ValueError(
                    f"{first.path} and {other.path} have different keypoints, so they cannot be read as one"
                )
        mirror = context.pipeline.find(lambda step: step._mirrors)
        if mirror and (unpaired := unpaired_sides(first.schema.keypoint_names or (), info.keypoint_flip)):
            raise ValueError(
                f"{mirror._type} would move the keypoints {some(unpaired)} of {first.path} to the other side, but "
                "they have no partners to swap with; leave it out, or make the database again with names that differ "
                "only in left and right"
            )
        if mirror and info.keypoint_flip is None and info.keypoint_count > 1:
            if all(name.isdigit() for name in first.schema.keypoint_names or ()):
                raise ValueError(
                    f"the keypoints of {first.path} have no names, so {mirror._type} cannot tell which swap left "
                    "for right; leave it out, or give flip_idx in YOLO's data.yaml or keypoint_names to tp.Table or "
                    "tp.Writer"
                )
            warn(f"{first.path} names no left and right keypoints, so {mirror._type} swaps none")
        self._request.settings["objects"]["keypoint_flip"] = info.keypoint_flip
        return info.keypoint_count
