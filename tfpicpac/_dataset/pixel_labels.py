"""The outputs that label each pixel: segmentation masks and target images."""

from collections.abc import Callable

import numpy as np

from tfpicpac._base import arguments as check
from tfpicpac._base.terminal import some
from tfpicpac._dataset.context import Context
from tfpicpac._dataset.objects import ObjectOptions
from tfpicpac._dataset.request import Structure
from tfpicpac._labels.names import ignored_value


class PixelOptions:
    """The arguments are `tp.dataset`'s."""

    def __init__(
        self, *, mask_fill: int | None, mask_dtype: object, one_hot_masks: int, target_channels: int | None
    ) -> None:
        self.dtype = check.choice("mask_dtype", check.dtype_name(mask_dtype), ("int32", "uint8"))
        self.fill: int | None = None  # until it is given, or the masks are asked for
        if mask_fill is not None:
            self.set_fill(mask_fill)
        is_flag = isinstance(one_hot_masks, bool | np.bool_)
        self.classes = (
            None if is_flag else check.integer("one_hot_masks, unless it is a bool,", one_hot_masks, 1, 2**16)
        )
        self.one_hot = bool(one_hot_masks)
        self.channels = None if target_channels is None else check.integer("target_channels", target_channels, 1)

    def set_fill(self, value: int) -> None:
        limits = np.iinfo(self.dtype)
        self.fill = check.integer(f"mask_fill, for {self.dtype} masks,", value, limits.min, limits.max)


class PixelOutputs:
    def __init__(self, context: Context, options: PixelOptions, objects: ObjectOptions) -> None:
        self._context, self._options, self._ignored = context, options, objects.ignored

    def makers(self) -> dict[str, Callable[[], Structure]]:
        return {"segmentation_masks": self._masks, "targets": self._targets}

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
            options.set_fill(self._default_fill(from_objects, draw_crowds))

        def view(index: int) -> Structure:
            return context.request.add(
                "segmentation_masks",
                "float32" if classes else options.dtype,
                context.pipeline.image_shape(context.image_shapes[0][index], classes or 1),
                view=index,
                classes=classes,
                channels_first=context.pipeline.data_format == "channels_first",
                fill=options.fill,
                from_objects=from_objects,
                draw_crowds=draw_crowds and from_objects,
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

    def _targets(self) -> Structure:
        context, pipeline = self._context, self._context.pipeline
        scales = {info.target_scale for info in context.label_infos if info.has_targets}
        if not scales:
            raise ValueError(context.lacking("target images", "targets"))
        scale = scales.pop() if len(scales) == 1 else None
        if scale is None and context.batch_size > 1:
            raise ValueError("the targets are different multiples of their images' sizes, so they need batch_size=1")
        context.request.settings["target_channels"] = self._options.channels
        channels = self._options.channels or pipeline.channels

        def view(index: int) -> Structure:
            height, width = context.size(index)
            size = (height * scale, width * scale) if height and width and scale else None
            image = pipeline.image_output(index, size, channels)
            return context.request.add("targets", pipeline.dtype, pipeline.image_shape(size, channels), image=image)

        return context.each_view(view)
