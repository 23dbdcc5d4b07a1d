"""The outputs of the images that records have beside their own, but for masks."""

import functools
from collections.abc import Callable
from typing import Any

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._dataset.context import Context
from tfpicpac._dataset.request import Structure
from tfpicpac._dataset.scales import group_of
from tfpicpac._records.images import target_scale, upright_size
from tfpicpac._records.roles import PICTURES, TARGET, is_deep_grey


class NamedOutputs:
    def __init__(self, context: Context, target_channels: int | None) -> None:
        self._context, self._target_channels = context, target_channels

    def makers(self) -> dict[str, Callable[[], Structure]]:
        names = [TARGET, *(name for name, role in self._context.catalog.roles.items() if role != "mask")]
        return {name: functools.partial(self._output, name) for name in names}

    def spec(self, name: str) -> Json:
        """Returns how the engine is asked for the image."""
        role = self._context.role_of(name)
        return {"name": name, "role": role, "channels": self._target_channels if role in (None, "target") else None}

    def _output(self, name: str) -> Structure:
        context, pipeline, named = self._context, self._context.pipeline, self.spec(name)
        role = named["role"] or "target"
        headers, scales, has_holes = self._look(name, named["role"])
        if name == TARGET:
            if not any(info.has_targets for info in context.label_infos):
                raise ValueError(context.lacking("target images", TARGET))
            scales = {info.target_scale for info in context.label_infos if info.has_targets}
        if has_holes or role not in PICTURES:
            pipeline.refuse_blending(name, named["role"])
        scale = next(iter(scales)) if len(scales) == 1 else None
        if scales and scale is None and context.batch_size > 1:
            raise ValueError(
                f"the sizes of {name!r} are different multiples of their images', so they need batch_size=1"
            )
        channels = self._channels(role, headers)
        has_own_scale = role != "photo" and not (role == "target" and pipeline.value_range)
        depths = group_of(headers[0].scale) if has_own_scale and headers else None

        def view(index: int) -> Structure:
            height, width = context.size(index)
            size = (height * scale, width * scale) if height and width and scale else None
            output: Json = pipeline.image_output(index, size, channels, named) | {"depths": depths}
            return context.request.add("images", output["dtype"], pipeline.image_shape(size, channels), **output)

        return context.each_view(view)

    def _channels(self, role: str, headers: list[Any]) -> int | None:
        if role == "photo":
            return self._context.image_shapes[1]
        if role == "target":
            return self._target_channels or self._context.pipeline.channels
        return 1 if role == "depth" else headers[0].channels if headers else None

    def _look(self, name: str, role: str | None) -> tuple[list[Any], set[int | None], bool]:
        """Returns some of these images' headers and scales, and whether any has holes that its role does not tell."""
        headers, scales, has_holes = [], set[int | None](), False
        probe = functools.partial(_core.codecs.probe_for_regions, max_pixels=self._context.pipeline.max_pixels)
        for record in self._context.some_records:
            stored = record._stored_images().get(name, b"")
            try:
                own, header = probe(record._encoded), probe(stored)
                scales.add(target_scale(upright_size(record._encoded), upright_size(stored)))
            except DataError:  # which the engine reports or skips
                continue
            headers.append(header)
            is_depth = is_deep_grey(header.channels, header.dtype) and not is_deep_grey(own.channels, own.dtype)
            has_holes |= (role is None and is_depth) or (role != "photo" and header.no_data is not None)
        return headers, scales, has_holes
