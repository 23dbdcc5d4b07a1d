"""The transforms and the options that decide pixels, checked together and written as the engine's spec."""

import itertools
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.limits import MAX_PIXELS
from tfpicpac._records.roles import PICTURES
from tfpicpac.targets import Target
from tfpicpac.transforms import Transform
from tfpicpac.transforms._base import as_steps, most_images, to_json, walk

Size = tuple[int, int]
OutputNames = str | Target | Sequence["OutputNames"] | Mapping[str, "OutputNames"]
# Models that were saved with version 1 keep the pixels that they were trained on. It ignores opacity, takes
# Normalize's constants as they are, and lets depths mix.
VERSION = 2
# A float's white is 1. Images whose mean is above this are on some other scale.
BRIGHTEST_FLOAT = 2
_MOST_MIXED = 64
_LARGEST = {"uint8": 255, "uint16": 65535, "float16": None, "bfloat16": None, "float32": None}


class Pipeline:
    """The arguments are `tp.dataset`'s, but for `version`."""

    def __init__(
        self,
        transforms: Any = (),
        *,
        dtype: Any = "float32",
        channels: int | str | None = 3,
        value_range: Sequence[float] | None = None,
        orientation: str = "upright",
        data_format: str = "channels_last",
        max_pixels: int = MAX_PIXELS,
        version: int = VERSION,
    ) -> None:
        self.version = check.integer("a saved model's version", version, 1, VERSION)
        self.steps = as_steps("transforms", () if transforms is None else transforms)
        self.dtype = check.choice("dtype", check.dtype_name(dtype), _LARGEST)
        self.keep_bands = isinstance(channels, str) and channels == "auto"
        self.channels = 3 if self.keep_bands else _check_channels(channels)
        self.value_range = None if value_range is None else _check_value_range(value_range)
        self.orientation = check.choice("orientation", orientation, ("upright", "stored"))
        self.data_format = check.choice("data_format", data_format, ("channels_last", "channels_first"))
        self.max_pixels = check.integer("max_pixels", max_pixels, 1, 2**40)
        self.white = self.steps[0]._white if self.steps else None
        acting = self.steps[1:] if self.white else self.steps
        if any(step._white for step in walk(acting)):
            raise ValueError("WhiteLevel describes the stored images, so it must be the first of the transforms")
        self._shared, self._views = _split_views(acting)
        self.most_images = most_images(self.steps)  # that one sample is made of
        if self.most_images > _MOST_MIXED:
            raise ValueError(
                f"the transforms mix {self.most_images:,} images into each, over the limit of {_MOST_MIXED}"
            )
        if self.most_images > 1 and self._views:
            raise ValueError(
                "Views show one record, so they cannot go with a transform that mixes images, such as Mosaic"
            )
        self.scalings = {step: step._scaling for step in walk(self.steps) if step._scaling}
        # The scales that the engine lets photos have, or none for any. A dataset sets them from its source.
        self.depths: tuple[str, ...] = ()
        self.rescale_photos = False  # whether deeper colour pictures are brought to 0 to 255
        self._pastes_by_mask = False
        self._check_values()
        if self.channels and not self.keep_bands:
            self.check_channel_count(self.channels)

    def find(self, trait: Callable[[Transform], bool]) -> Transform | None:
        """Returns the first step that has the trait, nested ones included."""
        return next(filter(trait, walk(self.steps)), None)

    @property
    def random(self) -> bool:
        return any(step._random for step in walk(self.steps))

    @property
    def has_views(self) -> bool:
        return bool(self._views)

    @property
    def view_count(self) -> int:
        return len(self._views) or 1

    @property
    def needs_white(self) -> bool:
        """Whether some result depends on which value is white."""
        return bool(self.value_range) or any(map(self.takes_shares, self.scalings))

    @property
    def has_colour_steps(self) -> bool:
        """Whether some step takes values to lie from black to white, and keeps them there."""
        return bool(self.find(lambda step: step._uses_white or (step._needs_levels and not step._scaling)))

    @property
    def has_one_white(self) -> bool:
        """Whether images of every depth come out on one scale."""
        return bool(self.value_range) or any(map(self.takes_shares, self._shared))

    @property
    def takes_stored_depths(self) -> bool:
        """Whether the options show that they were written for the stored values of images deeper than 8 bits."""
        constants = [value for scaling in self.scalings.values() for value in (*scaling.mean, *scaling.std)]
        return bool(self.white) or self.dtype == "uint16" or max(constants, default=0) > 255

    def takes_shares(self, step: Transform) -> bool:
        """Whether it is a `Normalize` whose constants are shares of white."""
        if self.version == 1 or not step._scaling:
            return False
        return step._scaling.in_shares_of_white or (self.value_range == (0, 1) and step._scaling.within_one)

    def channels_for(self, stored: int, alpha: bool = False) -> int:
        """How many channels an image of `stored` channels comes out with."""
        has_bands = stored - alpha not in (1, 3)
        return stored if self.channels is None or (self.keep_bands and has_bands) else self.channels

    def check_channel_count(self, channels: int) -> None:
        """Refuses steps that list a value for each of another number of channels, or cannot work on these."""
        for step in walk(self.steps):
            step._check_channels(channels)
            for name, values in step._per_channel.items():
                if len(values) not in (1, channels):
                    wanted = f"one number, or one for each of the {channels} channels"
                    if self.keep_bands and (len(values), channels) in ((3, 4), (4, 3)):
                        wanted += f" (unless you pass channels={len(values)})"
                    check.refuse(f"{step._type}'s {name}", wanted, values)

    def check_has_matrices(self) -> None:
        if step := self.find(lambda step: step._bends):
            raise ValueError(
                f"{step._type} bends the image, so no matrix leads from the photo to it, or back with tp.map_back; "
                'leave out the step, or "matrices"'
            )

    def choose_cutouts(self, has_outlines: bool, has_masks: bool) -> None:
        """Has the steps that cut shapes out follow the objects' outlines, or else the stored masks."""
        if has_outlines or not (step := self.find(lambda step: step._needs_outlines)):
            return
        if not has_masks:
            raise ValueError(
                f"{step._type} needs outlines, instance masks or segmentation masks to cut along, but there are none; "
                "use labels that have them, or CutMix"
            )
        if blend := self.find(lambda step: step._blends):
            raise ValueError(f"{step._type} cuts along masks here, which {blend._type} would blend; leave one out")
        self._pastes_by_mask = True

    def check_labels_objects(self, output: str) -> None:
        """Refuses steps after which `output` would not list exactly the objects that can be seen."""
        if self._pastes_by_mask and (step := self.find(lambda step: step._needs_outlines)):
            raise ValueError(
                f"the objects have no outlines, so {step._type} pastes whole classes of the masks, which {output} "
                "would leave unlabelled; use labels with outlines or instance masks, or CutMix"
            )
        if step := self.find(lambda step: step._reflects):
            raise ValueError(
                f'{step._type} with border="{step._arguments["border"]}" shows mirror images of objects, which '
                f'{output} would leave unlabelled; use border="constant" or "edge"'
            )
        if step := self.find(lambda step: step._fades):
            raise ValueError(
                f"{step} mostly leaves one image too faint to see, while {output} would label its objects; "
                "use MixUp(32), as detectors do"
            )

    def refuse_blending(self, name: str, role: str | None) -> None:
        """For an image whose values mean nothing once they are blended. `role` is None unless it was stated."""
        if step := self.find(lambda step: step._blends):
            cure = "" if role else f', or give them roles={{{name!r}: "target"}} if they are pictures without holes'
            raise ValueError(
                f"{step._type} would blend two images' {name!r} into values that neither has; use CutMix or "
                f"Mosaic{cure}"
            )

    def spec(self) -> dict[str, Any]:
        streams = itertools.count()

        def settings(step: Transform, around: Sequence[Transform]) -> dict[str, Any]:
            keys: dict[str, Any] = {"shares_of_white": True} if self.takes_shares(step) else {}
            if step._needs_outlines:
                keys["by_mask"] = self._pastes_by_mask
            if any(outer._shares_draws for outer in around):
                keys["batch_draw"] = next(streams)
            return keys

        return {
            "transforms": to_json(self._shared, settings),
            "views": to_json(self._views, settings),
            "pads_to_batch": any(step._pads_to_batch for step in walk(self.steps)) or None,
            "channels": self.channels,
            "keep_bands": self.keep_bands,
            "obey_opacity": self.version > 1,
            "depths": self.depths,
            "rescale_photos": self.rescale_photos,
            "white": self.white,
            "value_range": self.value_range,
            "orientation": self.orientation,
            "max_pixels": self.max_pixels,
        }

    def fixed_sizes(self, size: Size | None = None) -> list[Size | None]:
        """Each view's (height, width) for every upright image of `size`, or of any size. None where it varies."""
        return [fixed_size(self.steps_of(view), size) for view in range(self.view_count)]

    def steps_of(self, view: int) -> list[Transform]:
        return [*self._shared, *(self._views[view] if self._views else ())]

    def image_output(
        self, view: int = 0, size: Size | None = None, channels: int | None = None, named: dict[str, Any] | None = None
    ) -> dict[str, Any]:
        """The engine's output for a view, which it holds to `size` and `channels` where they are given.

        `named` has the name and role of another image to take, in place of the sample's own.
        """
        first = self.data_format == "channels_first"
        return {
            "kind": "images",
            "view": view,
            "dtype": self.dtype if not named or named.get("role") in (None, *PICTURES) else "float32",
            "channels_first": first,
            "size": size,
            "channels": channels,
            "named": named,
        }

    def image_shape(self, size: Size | None, channels: int | None) -> tuple[int | None, ...]:
        sides = size or (None, None)
        return (channels, *sides) if self.data_format == "channels_first" else (*sides, channels)

    def _check_values(self) -> None:
        largest = _LARGEST[self.dtype]
        _check_order(self.steps, [], self._check_after)
        if self.scalings and largest:
            raise ValueError(f'Normalize gives fractions, which dtype="{self.dtype}" cannot hold; use a float dtype')
        for step, scaling in self.scalings.items() if self.value_range else ():
            if self.value_range != (0, 255) and not (self.value_range == (0, 1) and self.takes_shares(step)):
                raise ValueError(
                    f"value_range={self.value_range} and {step} both set the scale; "
                    "leave value_range out, or pass value_range=(0, 255)"
                )
            if self.version > 1 and max(scaling.mean) > 255:
                raise ValueError(f"value_range makes white 255, which is below the mean of {step}; leave it out")
        if largest and self.value_range and not (self.value_range[0] >= 0 and self.value_range[1] <= largest):
            check.refuse("value_range", f'within (0, {largest}) for dtype="{self.dtype}"', self.value_range)

    def _check_after(self, normalize: Transform, step: Transform) -> None:
        """Checks a step that may follow `normalize`."""
        if step._needs_levels:
            raise ValueError(f"{step._type} works on values from 0 to 255, so it cannot follow Normalize; move it up")
        if self.version == 1 or not step._levels:
            return
        # Many deviations, which span more than from black to white, can only have been meant as levels.
        amount, white = max(map(abs, step._levels)), 1 if self.takes_shares(normalize) else 255
        if amount > 3 and amount * min(self.scalings[normalize].std) > white:
            raise ValueError(
                f"{step._type} follows Normalize, so its {amount:g} would count in deviations, not in levels; "
                "move it before Normalize"
            )


def fixed_size(steps: Sequence[Transform], size: Size | None) -> Size | None:
    """Returns the size that the steps give to every image of `size`, or of any size. None if it varies."""
    fixed = _core.engine.fixed_size(json.dumps({"transforms": to_json(steps)}), *(size or (0, 0)))
    return fixed if fixed[0] else None


def map_names(outputs: OutputNames, function: Callable[[Any], Any]) -> Any:
    """`outputs`, with each name replaced. Lists become tuples, since tf.data would stack them."""
    if isinstance(outputs, str | Target):
        return function(outputs)
    if isinstance(outputs, Mapping) and outputs:
        return {key: map_names(value, function) for key, value in outputs.items()}
    if isinstance(outputs, list | tuple) and outputs:
        return tuple(map_names(value, function) for value in outputs)
    check.refuse("outputs", "a name, or a tuple or dict of names", outputs)


def flat_names(outputs: OutputNames) -> set[str | Target]:
    names: set[str | Target] = set()
    map_names(outputs, names.add)
    return names


def _check_channels(value: Any) -> int | None:
    return None if value is None else check.integer('channels, unless it is "auto" or None,', value, 1)


def _check_value_range(value: Any) -> tuple[float, float]:
    low, high = check.interval("value_range", check.pair("value_range", value, "(low, high) or None"))
    if low == high:
        check.refuse("value_range", "(low, high) with low below high", value)
    return low, high


def _split_views(steps: Sequence[Transform]) -> tuple[Sequence[Transform], list[list[Transform]]]:
    """The steps that all views share, and each view's own."""
    found = [step for step in walk(steps) if step._forks]
    if not found:
        return steps, []
    if len(found) > 1 or found[0] not in steps:
        raise ValueError("Views may stand once in the list of transforms, and not inside another transform")
    at = steps.index(found[0])
    return steps[:at], [[*view, *steps[at + 1 :]] for view in found[0]._branches()]


def _check_order(
    steps: Sequence[Transform], before: list[Transform], check_after: Callable[[Transform, Transform], None]
) -> list[Transform]:
    """Checks each step against every Normalize that may have run before it, and returns those for a next step."""
    for step in steps:
        for normalize in before:
            check_after(normalize, step)
        inner = [found for branch in step._branches() for found in _check_order(branch, before, check_after)]
        before = list(dict.fromkeys([*before, *inner]))
        if step._scaling:
            before.append(step)
    return before
