"""The outputs that give each pixel a class: segmentation masks, and masks of other names.

Stored masks are sampled at the image's pixel centres, and decoded each time, since `cache` holds only images and
targets. In a mask that is drawn from objects, a crowd has its class. Objects that `ignore` names, and LabelMe's
`__ignore__` shapes, are drawn as `mask_fill`. In one-hot masks, a pixel that is 255, 65535 or `mask_fill` is all zeros,
unless that value is a class.

Padding is never given a class that it does not show. By default it is 255, for the loss's `ignore_class`, or 65535
where 255 is a class. It is 0 only if the masks ignore nothing and 0 is their background: they are drawn from objects,
name their first class `background` or `bg`, or hold just 0 and either 1 or 255, without names. Other masks of two
classes need a `mask_fill` if a transform can pad them, since a binary loss would take 255 for a label.

`classes` renumbers objects, and masks drawn from them, but never stored masks.
"""

import functools
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

import numpy as np

from tfpicpac._base import arguments as check
from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._dataset.context import Context
from tfpicpac._dataset.objects import ObjectOptions
from tfpicpac._dataset.request import Structure
from tfpicpac._labels.names import ignored_value
from tfpicpac._records.images import distinct_values
from tfpicpac._records.roles import MASK

MaskFill = int | Mapping[str, int] | None
_TRIMAP = {0, 127, 128, 255}  # the background, the unknown band as either rounding has it, and the object


def fill_of(name: str, fill: MaskFill) -> int | None:
    """Returns what the argument `mask_fill` gives the masks of this name."""
    return fill.get(name) if isinstance(fill, Mapping) else fill


def check_fill_names(fill: MaskFill, masks: Collection[str]) -> None:
    if isinstance(fill, Mapping) and (unknown := [name for name in fill if name not in masks]):
        raise ValueError(f"mask_fill names {unknown[0]!r}, but the masks are {some(masks)}")


class PixelOptions:
    """The arguments are `tp.dataset`'s."""

    def __init__(
        self, *, mask_fill: MaskFill, mask_dtype: object, one_hot_masks: int, target_channels: int | None
    ) -> None:
        self.dtype = check.choice("mask_dtype", check.dtype_name(mask_dtype), ("int32", "uint8"))
        self.fill: int | None = None  # until it is given, or the masks are asked for
        self.given_fill = mask_fill
        self.fills: dict[str, int] = {}  # of the masks that were asked for
        if (fill := fill_of(MASK, mask_fill)) is not None:
            self.fill = self.checked_fill(fill)
        is_flag = isinstance(one_hot_masks, bool | np.bool_)
        self.classes = (
            None if is_flag else check.integer("one_hot_masks, unless it is a bool,", one_hot_masks, 1, 2**16)
        )
        self.one_hot = bool(one_hot_masks)
        self.channels = None if target_channels is None else check.integer("target_channels", target_channels, 1)

    def checked_fill(self, value: int) -> int:
        limits = np.iinfo(self.dtype)
        return check.integer(f"mask_fill, for {self.dtype} masks,", value, limits.min, limits.max)


class PixelOutputs:
    def __init__(self, context: Context, options: PixelOptions, objects: ObjectOptions) -> None:
        self._context, self._options, self._ignored = context, options, objects.ignored

    def makers(self) -> dict[str, Callable[[], Structure]]:
        names = [name for name, role in self._context.catalog.roles.items() if role == "mask"]
        check_fill_names(self._options.given_fill, [MASK, *names])
        return {MASK: self._masks} | {name: functools.partial(self._named_masks, name) for name in names}

    def _masks(self) -> Structure:
        context, options = self._context, self._options
        from_objects = not any(info.has_masks for info in context.label_infos)
        if from_objects:
            if not any(info.has_boxes for info in context.label_infos):
                raise ValueError(context.lacking("masks or objects", "segmentation_masks"))
            context.check_object_classes()
            context.require_outlines("segmentation_masks")
        else:
            self._check_stored_masks()
        if not options.one_hot and (step := context.pipeline.find(lambda step: step._blends)):
            raise ValueError(f"{step._type} gives a pixel two classes; pass one_hot_masks=True, or use CutMix")
        classes = (options.classes or self._class_count(from_objects)) if options.one_hot else None
        # The pixels of a crowd of people are people, though LabelMe's __ignore__ shapes, crowds too, have no class.
        draw_crowds = self._ignored is None and "__ignore__" not in (context.catalog.classes or ())
        if options.fill is None:
            options.fill = options.checked_fill(self._default_fill(from_objects, draw_crowds))
        drawing = {"from_objects": from_objects, "draw_crowds": draw_crowds and from_objects}
        return self._request(MASK, options.fill, classes, **drawing)

    def _named_masks(self, name: str) -> Structure:
        self._context.pipeline.refuse_blending(name, self._context.role_of(name))
        fill = fill_of(name, self._options.given_fill)
        return self._request(name, self._options.checked_fill(self._usual_fill(name) if fill is None else fill), None)

    def _usual_fill(self, name: str) -> int:
        """The background of binary masks and trimaps, as far as some records tell. In others, padding is ignored."""
        values: set[int] = set()
        for record in self._context.some_records:
            with suppress(DataError):
                if (mask := record._decode(name)) is not None:
                    values.update(distinct_values(mask).tolist())
        return 0 if values <= {0, 1} or values <= _TRIMAP else 255 if max(values) <= 255 else 65535

    def _request(self, name: str, fill: int, classes: int | None, **drawing: bool) -> Structure:
        context, self._options.fills[name] = self._context, fill

        def view(index: int) -> Structure:
            return context.request.add(
                "segmentation_masks",
                "float32" if classes else self._options.dtype,
                context.pipeline.image_shape(context.image_shapes[0][index], classes or 1),
                view=index,
                classes=classes,
                channels_first=context.pipeline.data_format == "channels_first",
                fill=fill,
                name=name,
                **drawing,
            )

        return context.each_view(view)

    def _default_fill(self, from_objects: bool, draw_crowds: bool) -> int:
        """Padding shows no object, so it is the background if masks have one and ignore nothing. Else it is ignored."""
        databases = self._context.databases
        if from_objects:
            if draw_crowds or self._ignored == []:
                return 0
            labels = [label + 1 for label in self._context.catalog.object_classes]
            return 255 if max([len(self._context.catalog.classes or ()), *labels]) < 255 else 65535
        values = {value for database in databases for value in database.tally.images_per_mask_value}
        names = next((database.schema.mask_classes for database in databases if database.schema.mask_classes), None)
        ignored = 65535 if max(values, default=0) > 255 else ignored_value(names)
        if names and ignored not in values and names[0].strip("_").lower() in ("background", "bg"):
            return 0
        if not names and 0 in values and (values <= {0, 1} or values <= {0, 255}):
            return 0
        # A binary loss ignores nothing, and would take 255 for a label without complaint.
        binary = ignored not in values and (len(names) == 2 if names else values == {1})
        if binary and not self._options.one_hot and (step := self._context.pipeline.find(lambda step: step._pads)):
            raise ValueError(
                f"{step._type} can pad the masks, and neither of their two classes is named the background; pass "
                "mask_fill=0 if class 0 is that, or else mask_fill=255 and have the loss ignore it"
            )
        return ignored

    def _check_stored_masks(self) -> None:
        databases = [database for database in self._context.databases if len(database)]
        for database in databases:
            if not database.label_info().has_masks:
                raise ValueError(f"{database.path} has no masks, unlike the other databases; leave it out")
        named = [database for database in databases if database.schema.mask_classes]
        self._context.refuse_mirrored_classes(named[0].schema.mask_classes if named else None)
        for other in named[1:]:
            if other.schema.mask_classes != named[0].schema.mask_classes:
                raise ValueError(
                    f"the masks of {named[0].path} and {other.path} number their classes differently; "
                    "import both with the same classes, or join them with tp.tools.merge"
                )
        classes = self._context.catalog.classes
        only_masks = not any(database.schema.classes or database.tally.max_objects for database in databases)
        if named and only_masks and classes and classes != named[0].schema.mask_classes:
            raise ValueError(
                f"classes does not renumber stored masks, and those of {named[0].path} count "
                f"{some(named[0].schema.mask_classes or ())} from 0; leave it out, or reorder them with "
                "tp.tools.relabel"
            )

    def _class_count(self, from_objects: bool) -> int:
        context = self._context
        if not from_objects:
            count = max(info.mask_class_count or 0 for info in context.label_infos)
        elif context.catalog.classes:
            count = len(context.catalog.classes) + 1
        else:
            count = max((label + 2 for db in context.databases for label in db.tally.objects_per_class), default=0)
        if not count:
            raise ValueError("the source does not say how many classes its masks have; pass one_hot_masks=that number")
        return count
