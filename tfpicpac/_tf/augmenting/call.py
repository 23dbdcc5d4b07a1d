"""One call of the op behind `tp.augment`: its inputs, what it is asked for, and the batch's parts that result."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.json_types import Json
from tfpicpac._dataset.objects import ObjectOptions
from tfpicpac._dataset.pipeline import Pipeline, Size
from tfpicpac._dataset.request import Request, Structure, map_parts
from tfpicpac._records.roles import MASK, PICTURES, TARGET
from tfpicpac._tf.augmenting import white
from tfpicpac._tf.augmenting.batch import BLENDED, OBJECTS, as_tensor, blend, described
from tfpicpac._tf.augmenting.objects import Objects
from tfpicpac._tf.augmenting.pictures import Pictures, read_pictures
from tfpicpac._tf.parts import tensor_of

_SHOWN = "the padding masks of these steps alone"


class Call:
    def __init__(self, pipeline: Pipeline, parts: Mapping[str, Any], images: Pictures, batched: bool) -> None:
        self._pipeline, self._parts, self._images, self._batched = pipeline, parts, images, batched
        self._request, self._inputs = Request(images.count), images.inputs("images")
        self._sizes = pipeline.fixed_sizes(images.size)
        self._asked: list[dict[str, Structure]] = [{} for _ in self._sizes]  # for each view
        self._roles: dict[str, str | None] = {}  # of the other images, as they are added
        self._mask_types: dict[str, tf.DType] = {}  # that masks get back
        self._without_channels: list[str] = []  # the images that came without that axis, and get none back
        self._objects: Objects | None = None
        pipeline.choose_cutouts("instance_masks" in parts, "segmentation_masks" in parts)
        self._add_images()
        for view, asked in enumerate(self._asked if "matrices" in parts else ()):
            pipeline.check_has_matrices()
            asked["matrices"] = self._request.add("matrices", "float32", (3, 3), view=view)

    def add_image(self, name: str, role: str | None) -> None:
        """Adds a part that is an image, but no mask. `role` is None for targets unless it was stated."""
        pipeline, images, others = self._pipeline, self._images, self._read(name, role)
        may_be_depth = role is None and others.is_deep_grey and not (images.encoded or images.is_deep_grey)
        if may_be_depth or role not in (None, *PICTURES):
            pipeline.refuse_blending(name, role)
        named: Json = {"name": name, "role": role, "channels": None}
        if role == "photo":
            channels = pipeline.channels or others.channels
        elif role in (None, "target"):
            channels = named["channels"] = others.channels or pipeline.channels or 3
        else:
            channels = 1 if role == "depth" else others.channels
        if name != TARGET and not others.has_channel_axis and channels == 1:
            self._without_channels.append(name)
        scale = others.size[0] // images.size[0] if others.size and images.size else 1 if role == "photo" else None
        for view, (asked, size) in enumerate(zip(self._asked, self._sizes, strict=True)):
            scaled: Size | None = (size[0] * scale, size[1] * scale) if size and scale else None
            output = pipeline.image_output(view, channels=channels, named=named)
            asked[name] = self._request.add("images", output["dtype"], pipeline.image_shape(scaled, channels), **output)

    def add_masks(self, name: str, fill: int | None, classes: int | None) -> None:
        pipeline, masks = self._pipeline, self._read(name, "mask")
        if name != MASK:
            pipeline.refuse_blending(name, "mask")
        if masks.channels not in (1, None):
            raise ValueError(
                f"{name} must hold one class number a pixel, but have {masks.channels} channels; pass "
                f"tf.argmax(masks, -1) with one_hot_masks={masks.channels}"
            )
        if not classes and (step := pipeline.find(lambda step: step._blends)):
            raise ValueError(f"{step._type} gives a pixel two classes; pass one_hot_masks=their number, or use CutMix")
        given = masks.values.dtype
        if fill is None and not classes and given != tf.bool and (step := pipeline.find(lambda step: step._pads)):
            raise ValueError(
                f"{step._type} can pad the masks, which do not say what their classes are; pass mask_fill=0 if class 0 "
                "is the background, or else mask_fill=255 and have the loss ignore it"
            )
        if keeps_type := not (classes or masks.encoded):
            self._mask_types[name] = given
            self._without_channels += [] if masks.has_channel_axis else [name]
        limits = (0, 1) if given == tf.bool else (given.min, given.max) if given.is_integer else (-(2**24), 2**24)
        low, high = limits if keeps_type else (tf.int32.min, tf.int32.max)
        fill = (-1 if classes else 0) if fill is None else fill
        fill = check.integer(f"mask_fill, for {given.name} masks,", fill, max(low, -(2**31)), min(high, 2**31 - 1))
        for view, asked in enumerate(self._asked):
            asked[name] = self._request.add(
                "segmentation_masks",
                "float32" if classes else "uint8" if given in (tf.uint8, tf.bool) else "int32",
                pipeline.image_shape(self._sizes[view], classes or 1),
                view=view,
                classes=classes,
                channels_first=pipeline.data_format == "channels_first",
                fill=fill,
                name=name,
            )

    def add_padding_masks(self) -> None:
        """They move as a mask does, and turn False also where a border repeats the image."""
        name = "padding_masks"
        self.add_masks(name, 0, None)
        if self._mask_types.get(name) != tf.bool or name not in self._without_channels:
            raise ValueError(f"{name} must be bool [batch, height, width], and True on the image")
        for view, (asked, size) in enumerate(zip(self._asked, self._sizes, strict=True)):
            asked[_SHOWN] = self._request.add(name, "bool", size or (None, None), view=view)

    def add_objects(self, options: ObjectOptions, keypoint_names: Sequence[str] | None) -> None:
        """Adds those that the batch has, if any."""
        pipeline = self._pipeline
        if not (named := [name for name in OBJECTS if name in self._parts]):
            if MASK not in self._roles and (step := pipeline.find(lambda step: step._needs_objects)):
                raise ValueError(f'{step._type} needs "bounding_boxes" or "segmentation_masks" in the batch')
            return
        pipeline.check_labels_objects(named[0])
        objects = Objects(self._parts, self._batched, options.box_format, options.max_boxes, pipeline.most_images)
        self._objects = objects
        self._inputs |= objects.inputs()
        rules = options.rules | {"keypoint_flip": objects.keypoint_flip(keypoint_names, pipeline)}
        rules["needs_pixels"] = "instance_masks" in self._parts
        box_format = options.box_format and options.box_format._asdict()
        self._request.settings |= {"objects": rules, "box_format": box_format}
        for view, asked in enumerate(self._asked):
            asked |= objects.ask(self._request, view, self._sizes[view])

    def run(self, seed: tf.Tensor) -> dict[str, Any]:
        """Returns the parts that have changed."""
        pipeline, request = self._pipeline, self._request
        blended = [name for name in BLENDED if name in self._parts and pipeline.most_images > 1]
        mixture = tuple(
            request.add(kind, dtype, (pipeline.most_images,), mixed=pipeline.most_images)
            for kind, dtype in (("positions", "int64"), ("shares", "float32"))
            if blended
        )

        def call_op(inputs: white.Inputs, white_level: float | None) -> list[tf.Tensor]:
            options = pipeline.spec() | request.settings | {"white": white_level, "named_images": list(self._roles)}
            options["one_depth"] = not pipeline.has_one_white
            options["unknown_scale"] = self._images.encoded and not (
                pipeline.has_one_white or pipeline.takes_stored_depths
            )
            return custom_ops.library().tfpicpac_augment(
                seed,
                list(inputs.values()),
                types=[tf.as_dtype(output["dtype"]) for output in request.outputs],
                spec=custom_ops.spec(**options, outputs=request.outputs, inputs=list(inputs)),
            )

        targets = [f"image {name}" for name, role in self._roles.items() if role in (None, "target")]
        arrays = white.on_their_scale(pipeline, self._inputs, targets, call_op)
        *views, mixed = map_parts((*self._asked, mixture), lambda part: tensor_of(part, arrays))
        views = [self._restore(made) for made in views]
        parts = {name: tuple(view[name] for view in views) for name in views[0]} if pipeline.has_views else views[0]
        return parts | {name: blend(name, as_tensor(name, self._parts[name]), *mixed) for name in blended}

    def _add_images(self) -> None:
        pipeline, images = self._pipeline, self._images
        if channels := pipeline.channels or images.channels:
            pipeline.check_channel_count(channels)
        for view, (asked, size) in enumerate(zip(self._asked, self._sizes, strict=True)):
            output = pipeline.image_output(view, channels=channels)
            asked["images"] = self._request.add(
                "images", pipeline.dtype, pipeline.image_shape(size, channels), **output
            )

    def _read(self, name: str, role: str | None) -> Pictures:
        pictures = read_pictures(name, self._parts[name], self._batched)
        self._inputs |= pictures.inputs(f"image {name}")
        self._roles[name] = role
        return pictures

    def _restore(self, made: dict[str, Any]) -> dict[str, Any]:
        """Gives one view's tensors the types and axes that their parts came with."""
        parts = self._objects.restore(made) if self._objects else made
        for name, dtype in self._mask_types.items():
            parts[name] = tf.cast(parts[name], dtype)
        for name in self._without_channels:
            parts[name] = tf.squeeze(parts[name], 1 if self._pipeline.data_format == "channels_first" else 3)
        if _SHOWN in parts:
            parts["padding_masks"] &= parts.pop(_SHOWN)
        if not self._batched:
            parts = tf.nest.map_structure(lambda tensor: tensor[0], parts)
        if "matrices" in parts:
            earlier = as_tensor("matrices", self._parts["matrices"])
            if not earlier.shape.is_compatible_with(parts["matrices"].shape):
                raise ValueError(f"matrices must be [batch, 3, 3], but are {described(earlier)}")
            parts["matrices"] = tf.cast(parts["matrices"], earlier.dtype) @ earlier
        return parts
