"""The transforms and the options that decide pixels, checked together and written as the engine's spec."""

import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tfpicpac import _arguments as check
from tfpicpac import _core
from tfpicpac._database import MAX_PIXELS
from tfpicpac.targets import Target
from tfpicpac.transforms import Normalize, Transform, Views
from tfpicpac.transforms._base import as_steps, to_json, walk
from tfpicpac.transforms._mixing import most_images

Size = tuple[int, int]
_MOST_MIXED = 64
_LARGEST = {"uint8": 255, "uint16": 65535, "float16": None, "bfloat16": None, "float32": None}


class Pipeline:
    """The arguments are `tp.dataset`'s."""

    def __init__(
        self,
        transforms: Any = (),
        *,
        dtype: Any = "float32",
        channels: int | None = 3,
        value_range: Sequence[float] | None = None,
        orientation: str = "upright",
        data_format: str = "channels_last",
        max_pixels: int = MAX_PIXELS,
    ) -> None:
        self.steps = as_steps("transforms", () if transforms is None else transforms)
        self.dtype = check.choice("dtype", check.dtype_name(dtype), _LARGEST)
        self.channels = None if channels is None else check.integer("channels", channels, 1)
        self.value_range = None if value_range is None else _check_value_range(value_range)
        self.orientation = check.choice("orientation", orientation, ("upright", "stored"))
        self.data_format = check.choice("data_format", data_format, ("channels_last", "channels_first"))
        self.max_pixels = check.integer("max_pixels", max_pixels, 1, 2**40)
        self._shared, self._views = _split_views(self.steps)
        self.most_images = most_images(self.steps)  # that one sample is made of
        if self.most_images > _MOST_MIXED:
            raise ValueError(
                f"the transforms mix {self.most_images:,} images into each, over the limit of {_MOST_MIXED}"
            )
        if self.most_images > 1 and self._views:
            raise ValueError("Views show one record, so they cannot go with Mosaic, MixUp or CutMix")
        self._check_values()

    @property
    def random(self) -> bool:
        return any(step._random for step in walk(self.steps))

    @property
    def has_views(self) -> bool:
        return bool(self._views)

    @property
    def view_count(self) -> int:
        return len(self._views) or 1

    def spec(self) -> dict[str, Any]:
        return {
            "transforms": to_json(self._shared),
            "views": to_json(self._views),
            "channels": self.channels,
            "value_range": self.value_range,
            "orientation": self.orientation,
            "max_pixels": self.max_pixels,
        }

    def fixed_sizes(self, size: Size | None = None) -> list[Size | None]:
        """Each view's (height, width) for every upright image of `size`, or of any size. None where it varies."""
        sizes = _core.engine.fixed_sizes(json.dumps(self.spec()), *(size or (0, 0)))
        return [size if size[0] else None for size in sizes]

    def image_output(self, view: int = 0, size: Size | None = None, channels: int | None = None) -> dict[str, Any]:
        """The engine's output for a view, which it holds to `size` and `channels` where they are given."""
        first = self.data_format == "channels_first"
        return {
            "kind": "images",
            "view": view,
            "dtype": self.dtype,
            "channels_first": first,
            "size": size,
            "channels": channels,
        }

    def image_shape(self, size: Size | None, channels: int | None) -> tuple[int | None, ...]:
        sides = size or (None, None)
        return (channels, *sides) if self.data_format == "channels_first" else (*sides, channels)

    def _check_values(self) -> None:
        largest = _LARGEST[self.dtype]
        if _check_order(self.steps, normalized=False):
            if largest:
                raise ValueError(
                    f'Normalize gives fractions, which dtype="{self.dtype}" cannot hold; use a float dtype'
                )
            if self.value_range not in (None, (0, 255)):
                raise ValueError(
                    f"value_range={self.value_range} and Normalize both set the scale; Normalize takes values from "
                    "0 to 255, so pass value_range=(0, 255) or none"
                )
        if largest and self.value_range and not (self.value_range[0] >= 0 and self.value_range[1] <= largest):
            check.refuse("value_range", f'within (0, {largest}) for dtype="{self.dtype}"', self.value_range)
        for step in walk(self.steps) if self.channels else ():
            for name in ("fill", "mean", "std") if isinstance(step, Normalize) else ("fill",):
                values = step._arguments.get(name)
                if isinstance(values, tuple) and len(values) not in (1, self.channels):
                    wanted = f"one number, or one for each of the {self.channels} channels"
                    check.refuse(f"{step._type}'s {name}", wanted, values)


def map_names(outputs: Any, function: Callable[[Any], Any]) -> Any:
    """`outputs`, with each name replaced. Lists become tuples, since tf.data would stack them."""
    if isinstance(outputs, str | Target):
        return function(outputs)
    if isinstance(outputs, Mapping) and outputs:
        return {key: map_names(value, function) for key, value in outputs.items()}
    if isinstance(outputs, list | tuple) and outputs:
        return tuple(map_names(value, function) for value in outputs)
    check.refuse("outputs", "a name, or a tuple or dict of names", outputs)


def _check_value_range(value: Any) -> tuple[float, float]:
    low, high = check.interval("value_range", check.pair("value_range", value, "(low, high) or None"))
    if low == high:
        check.refuse("value_range", "(low, high) with low below high", value)
    return low, high


def _split_views(steps: Sequence[Transform]) -> tuple[Sequence[Transform], list[list[Transform]]]:
    """The steps that all views share, and each view's own."""
    found = [step for step in walk(steps) if isinstance(step, Views)]
    if not found:
        return steps, []
    if len(found) > 1 or found[0] not in steps:
        raise ValueError("Views may stand once in the list of transforms, and not inside another transform")
    at = steps.index(found[0])
    return steps[:at], [[*view, *steps[at + 1 :]] for view in found[0]._branches()]


def _check_order(steps: Sequence[Transform], normalized: bool) -> bool:
    """Returns whether the image may be normalised after the steps."""
    for step in steps:
        if normalized and step._needs_levels:
            raise ValueError(f"{step._type} works on values from 0 to 255, so it cannot follow Normalize; move it up")
        inner = [_check_order(branch, normalized) for branch in step._branches()]
        normalized = normalized or any(inner) or isinstance(step, Normalize)
    return normalized
