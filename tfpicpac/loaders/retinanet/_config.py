"""The generator's settings."""

import math
from collections.abc import Sequence

from numpy.typing import ArrayLike

from tfpicpac._base import arguments as check
from tfpicpac.loaders._engine import Options
from tfpicpac.loaders.retinanet._anchors import level_sizes, octaves
from tfpicpac.loaders.retinanet._resizing import Preparer

_COARSEST_STRIDE = 128


class Config:
    """The generator's settings. Subclass this and set class attributes; any others, such as a model's, are ignored.

    An instance adds `image_shape`, `fmap_sizes` (both None where each batch has its own size), `num_anchors_per_pixel`,
    `batch_size_global`, `steps_per_epoch` and `validation_steps`.
    """

    num_train_images: int | None = None
    num_val_images: int | None = None
    num_object_classes: int = 1
    batch_size_per_gpu: int = 2
    num_gpus: int = 1

    scales: Sequence[float] = [32, 64, 128, 256, 512]
    ratios: Sequence[float] = [0.5, 1, 2]
    fmap_strides: Sequence[int] = [8, 16, 32, 64, 128]
    denser: bool = False

    shortest_side: int = 512
    longest_side: int = 1024
    upscale_factor: float = 1.0
    resize_mode: str = "crop"
    more_scales: bool = False
    max_num_crops: int = 10
    augmenters: Sequence[object] | None = None

    channels_mean: ArrayLike | None = None
    channels_std: ArrayLike | None = None
    offsets_mean: ArrayLike | None = None
    offsets_std: ArrayLike | None = None

    def __init__(self) -> None:
        make_preparer(self, training=True)
        batcher_options(self)
        side = fixed_side(self)
        self.image_shape = (side, side, 3) if side else None
        self.fmap_sizes = level_sizes(side, side) if side else None
        self.num_anchors_per_pixel = len(self.ratios) * len(octaves(self.denser))
        self.batch_size_global = batch_size(self)
        self.steps_per_epoch, self.validation_steps = (
            None if count is None else math.ceil(count / self.batch_size_global)
            for count in (self.num_train_images, self.num_val_images)
        )

    def display(self) -> None:
        """Prints every setting."""
        for name in dir(self):
            if not name.startswith("_") and not callable(value := getattr(self, name)):
                print(f"{name:30} {value}")


def batch_size(config: Config) -> int:
    return math.prod(check.integer(name, getattr(config, name), 1) for name in ("batch_size_per_gpu", "num_gpus"))


def fixed_side(config: Config) -> int | None:
    return {"crop": config.shortest_side, "pad_square": config.longest_side}.get(config.resize_mode)


def make_preparer(config: Config, training: bool, max_num_crops: int | None = None) -> Preparer:
    sides = config.shortest_side, config.longest_side
    for name, side in zip(("shortest_side", "longest_side"), sides, strict=True):
        if check.integer(name, side, 1) % _COARSEST_STRIDE:
            check.refuse(name, f"a multiple of {_COARSEST_STRIDE}", side)
    if config.more_scales and sides[0] != sides[1]:
        check.refuse("with more_scales, (shortest_side, longest_side)", "equal, so that a batch has one size", sides)
    return Preparer(
        *sides,
        config.upscale_factor,
        config.resize_mode,
        config.augmenters if training else None,
        max_num_crops or config.max_num_crops,
        more_scales=training and config.more_scales,
    )


def batcher_options(config: Config) -> Options:
    def numbers(name: str, count: int, low: float = -math.inf) -> list[float] | None:
        if (value := getattr(config, name)) is None:
            return None
        values = [check.number(name, item, low) for item in check.per_channel(name, value)]
        if len(values) not in (1, count):
            check.refuse(name, f"a list of {count} numbers", value)
        return values * (count // len(values))

    if (config.offsets_mean is None) != (config.offsets_std is None):
        raise ValueError("offsets_mean and offsets_std work only together; set both or neither")
    mean, deviation = numbers("channels_mean", 3), numbers("channels_std", 3, 1e-30)
    return {
        "images": {"dtype": "float32", "mean": mean or [0] * 3, "std": deviation or [1 if mean else 255] * 3},
        "classes": check.integer("num_object_classes", config.num_object_classes, 1),
        "scales": numbers("scales", 5, 1e-3),
        "strides": numbers("fmap_strides", 5, 1),
        "ratios": [check.number("ratios", ratio, 1e-6) for ratio in check.per_channel("ratios", config.ratios)],
        "octaves": octaves(config.denser),
        "offsets_mean": numbers("offsets_mean", 4),
        "offsets_std": numbers("offsets_std", 4, 1e-30),
    }
