"""What all transforms share: being plain, comparable data that travels to the engine as JSON."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np

from tfpicpac._base import arguments as check

Size = int | Sequence[int]
Integers = int | Sequence[int]
Range = float | Sequence[float]
Fill = float | Sequence[float] | np.ndarray
Settings = Callable[["Transform", tuple["Transform", ...]], dict[str, Any]]

_MOST_NESTED = 19  # each level takes three of the 64 that the engine's spec may have
_TYPES: dict[str, type["Transform"]] = {}


class Scaling(NamedTuple):
    """What a step does that computes (value - mean) / std."""

    mean: Sequence[float]
    std: Sequence[float]

    @property
    def within_one(self) -> bool:
        return all(abs(value) <= 1 for value in (*self.mean, *self.std))

    @property
    def in_shares_of_white(self) -> bool:
        """Whether the constants can only have been written for values from 0 to 1."""
        return self.within_one and any(value % 1 for value in (*self.mean, *self.std))

    @property
    def suits_photos(self) -> bool:
        return all(16 <= value <= 255 for value in (*self.mean, *self.std))


class Transform:
    """The base of all transforms, for type annotations. They run natively, so it cannot be extended in Python."""

    # A step declares these traits, and no other code asks for its class.
    _random = True
    _mixes: ClassVar[int] = 1  # how many images it makes one of
    _blends: ClassVar[bool] = False  # a pixel may show several of them
    _moves: ClassVar[bool] = True  # some pixels may end up elsewhere
    _bends: ClassVar[bool] = False  # no matrix can say where they end up
    _mirrors: ClassVar[bool] = False
    _forks: ClassVar[bool] = False  # each of its branches makes an image of its own
    _needs_objects: ClassVar[bool] = False  # or a mask
    _needs_outlines: ClassVar[bool] = False  # or a mask
    _needs_levels: ClassVar[bool] = False  # it takes values to lie from black to white, so it cannot follow a scaling
    _needs_step: ClassVar[bool] = False  # the batch's number in the stream
    _shares_draws: ClassVar[bool] = False  # the steps within it draw once for a batch
    _pads_to_batch: ClassVar[bool] = False
    _fades = False  # it mostly leaves an image too faint to see
    _scaling: Scaling | None = None
    _white: float | None = None  # the value of white that it states

    def __init_subclass__(cls) -> None:
        if cls.__module__.startswith(__package__):
            _TYPES[cls.__name__] = cls

    def __init__(self, **arguments: Any) -> None:
        """`arguments` are checked, and in a form that the subclass accepts again."""
        self._type = next((c.__name__ for c in type(self).__mro__ if _TYPES.get(c.__name__) is c), None)
        if self._type is None:
            raise TypeError("transforms run natively and cannot be written in Python; use dataset.map for your own")
        self._arguments = arguments
        self._depth: int = max((step._depth + 1 for branch in self._branches() for step in branch), default=0)
        if self._depth > _MOST_NESTED:
            raise ValueError(
                f"{self._type} holds transforms that are nested over {_MOST_NESTED} deep; list them side by side"
            )

    def __repr__(self) -> str:
        listed = ", ".join(f"{name}={value!r}" for name, value in self._arguments.items() if value is not None)
        return f"{self._type}({listed})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Transform) and repr(self) == repr(other)

    def __hash__(self) -> int:
        return hash(repr(self))

    def _branches(self) -> Sequence[Sequence["Transform"]]:
        """The lists of transforms that it holds."""
        return ()

    def _alternatives(self) -> Sequence[Sequence["Transform"]]:
        """The lists of transforms of which one runs."""
        return self._branches()

    @property
    def _pads(self) -> bool:
        """Whether its result may reach outside the image."""
        return "fill" in self._arguments and self._arguments.get("border", "constant") == "constant"

    @property
    def _reflects(self) -> bool:
        """Whether it fills what lies outside the image with mirror images."""
        return self._arguments.get("border") in ("reflect", "symmetric")

    @property
    def _uses_white(self) -> bool:
        """Whether its result, before any `Normalize`, depends on which value is white."""
        return False

    @property
    def _needs_rgb(self) -> bool:
        """Whether it cannot work on bands. Grey will do."""
        return False

    def _check_channels(self, channels: int) -> None:
        """Refuses an image of this many channels, opacity included, if it cannot work on that."""
        if self._needs_rgb and channels > 4:
            raise ValueError(
                f"{self._type} changes saturation, hue or grey, which need RGB, but the image has {channels} bands; "
                "use steps that treat each band alike, such as ColorJitter's brightness and contrast"
            )

    @property
    def _levels(self) -> Sequence[float]:
        """The amounts that it paints or adds, in the image's own values."""
        fill = self._arguments.get("fill")
        return fill if isinstance(fill, tuple) else ()

    @property
    def _per_channel(self) -> dict[str, Sequence[float]]:
        """The arguments that have one value, or one for each channel."""
        if self._scaling:
            return self._scaling._asdict()
        fill = self._arguments.get("fill")
        return {"fill": fill} if isinstance(fill, tuple) else {}


def as_steps(name: str, value: Any) -> tuple[Transform, ...]:
    """A list of transforms, from that or from one transform."""
    steps = tuple(value) if isinstance(value, list | tuple) else (value,)
    for step in steps:
        if isinstance(step, type) and issubclass(step, Transform):
            raise ValueError(f"{name} holds the class {step.__name__}; call it, as in T.{step.__name__}(...)")
        if not isinstance(step, Transform):
            raise ValueError(
                f"{name} must be a list of tfpicpac.transforms, but holds {step!r:.80}; "
                "apply functions and Keras layers with dataset.map"
            )
    return steps


def walk(steps: Sequence[Transform]) -> Iterator[Transform]:
    """Every transform, nested ones included."""
    for step in steps:
        yield step
        for branch in step._branches():
            yield from walk(branch)


def most_images(steps: Sequence[Transform], before: int = 1) -> int:
    """Returns how many records one sample can be made of, after the steps."""
    for step in steps:
        before = max([before * step._mixes, *(most_images(branch, before) for branch in step._branches())])
    return before


def to_json(value: Any, settings: Settings = lambda step, around: {}, around: tuple[Transform, ...] = ()) -> Any:
    """`settings` gives a step's further keys for the engine, from the step and those that hold it."""
    if isinstance(value, Transform):
        arguments = {name: to_json(item, settings, (*around, value)) for name, item in value._arguments.items()}
        return {"type": value._type} | arguments | settings(value, around)
    return [to_json(item, settings, around) for item in value] if isinstance(value, list | tuple) else value


def from_json(value: Any) -> Any:
    if isinstance(value, dict):
        arguments = {name: from_json(item) for name, item in value.items()}
        return _TYPES[check.choice("a saved transform's type", arguments.pop("type"), _TYPES)](**arguments)
    return [from_json(item) for item in value] if isinstance(value, list | tuple) else value


def varies(interval: Sequence[float]) -> bool:
    return interval[0] != interval[1]


def resizing(interpolation: str, antialias: bool) -> dict[str, Any]:
    names = ("bilinear", "nearest", "bicubic", "lanczos3", "area")
    return {
        "interpolation": check.choice("interpolation", interpolation, names),
        "antialias": check.flag("antialias", antialias),
    }


def outside(fill: Fill, border: str) -> dict[str, Any]:
    names = ("constant", "edge", "reflect", "symmetric")
    return {"fill": check.per_channel("fill", fill), "border": check.choice("border", border, names)}


def warping(interpolation: str, fill: Fill, border: str) -> dict[str, Any]:
    return {"interpolation": check.choice("interpolation", interpolation, ("bilinear", "nearest"))} | outside(
        fill, border
    )


def patch(scale: Range, ratio: Range) -> dict[str, Any]:
    return {"scale": check.interval("scale", scale, 0, 1), "ratio": check.interval("ratio", ratio, 0.001, 1000)}
