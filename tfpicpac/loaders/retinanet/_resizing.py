"""Resizing, cropping or padding, and augmenting one image with its masks."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.json_types import Json
from tfpicpac._base.limits import MAX_PIXELS
from tfpicpac.loaders._engine import choose_seed
from tfpicpac.loaders.retinanet._augmenters import describe

MODES = ("crop", "pad_square", "pad_fpn", "none")
Corners = tuple[int, int, int, int]
Padding = list[tuple[int, int]]


class Example(NamedTuple):
    image: np.ndarray
    boxes: np.ndarray
    class_ids: Any
    masks: Any  # uint8 [height, width, objects], if they were asked for
    scale: float
    scaled: tuple[int, int]
    frame: Corners  # on the scaled image
    cropped: bool

    def placement(self) -> tuple[Corners, float, Padding, Corners | None]:
        """The window, scale, padding and crop."""
        (height, width), (top, left, bottom, right) = self.scaled, self.frame
        if self.cropped:
            return (0, 0, bottom - top, right - left), self.scale, [(0, 0)] * 3, (top, left, bottom - top, right - left)
        padding = [(-top, bottom - height), (-left, right - width), (0, 0)]
        return (-top, -left, height - top, width - left), self.scale, padding, None


class Preparer:
    """The arguments are `Dataset.load_data`'s. With `more_scales`, each image is either cropped or padded."""

    def __init__(
        self,
        shortest_side: int = 1,
        longest_side: int = 1,
        upscale_factor: float = 1.0,
        mode: str = "none",
        augmenters: Sequence[Any] | None = None,
        max_num_crops: int = 1,
        more_scales: bool = False,
    ) -> None:
        if not isinstance(augmenters, list | tuple | None):
            check.refuse("augmenters", "a list or None", augmenters)
        self.augmenters = list(augmenters or ())
        self.options: Json = {
            "shortest_side": check.integer("shortest_side", shortest_side, 1, 2**14),
            "longest_side": check.integer("longest_side", longest_side, 1, 2**14),
            "upscale_factor": check.number("upscale_factor", upscale_factor, 0),
            "mode": "either" if more_scales else check.choice("the resize mode", mode, MODES),
            "augmenters": [describe(augmenter) for augmenter in self.augmenters],
            "max_num_crops": check.integer("max_num_crops", max_num_crops, 1, 1000),
        }
        self.calls_python = {"type": "users"} in self.options["augmenters"]
        self.native = _core.retinanet.Preparer(custom_ops.spec(**self.options))

    def of_arrays(self, image: np.ndarray, masks: np.ndarray, ids: Any, key: int, with_masks: bool) -> Example:
        as_bytes = (masks if masks.dtype in (bool, np.uint8) else masks != 0).view(np.uint8)
        return Example(*self.native.arrays(image, as_bytes, ids, key, self._augment, with_masks))

    def of_record(self, records: _core.retinanet.Records, position: int, key: int, with_masks: bool) -> Example:
        return Example(*self.native.record(records, position, key, self._augment, with_masks))

    def _augment(self, index: int, seed: int, image: np.ndarray) -> np.ndarray:
        augmenter = self.augmenters[index]
        changed = np.asarray(augmenter.augment(seed, image))
        if changed.shape != image.shape or changed.dtype.kind not in "uif":
            raise ValueError(
                f"{type(augmenter).__name__}.augment must keep the image's shape, {image.shape}, since the masks do "
                f"not follow it, but gave {changed.dtype} {changed.shape}"
            )
        return as_levels(changed)


def as_levels(image: np.ndarray) -> np.ndarray:
    return image if image.dtype == np.uint8 else np.clip(np.rint(image), 0, 255).astype(np.uint8)


def resize_image(
    image: ArrayLike,
    shortest_side: int = 512,
    longest_side: int = 1024,
    upscale_factor: float = 1.0,
    mode: str = "crop",
) -> tuple[np.ndarray, Corners, float, Padding, Corners | None]:
    """Enlarges uint8 [height, width, channels] to at least `shortest_side` and `upscale_factor`, and frames it.

    Args:
        mode: "crop" takes a square of `shortest_side` at random. "pad_square" pads to a square of `longest_side`,
            shrinking if it must. "pad_fpn" pads to multiples of 128. "none" changes nothing.

    Returns:
        The image, the window (y1, x1, y2, x2) that is no padding, the scale, the padding as `np.pad` takes it, and
        the crop (y, x, height, width) or None.
    """
    image = np.asarray(image)
    if image.dtype != np.uint8 or image.ndim not in (2, 3):
        raise ValueError(f"an image is uint8 [height, width, channels], not {image.dtype} {image.shape}")
    preparer, no_masks = Preparer(shortest_side, longest_side, upscale_factor, mode), np.zeros((*image.shape[:2], 0))
    example = preparer.of_arrays(np.atleast_3d(image), no_masks, [], choose_seed(None), False)
    return example.image if image.ndim == 3 else example.image[..., 0], *example.placement()


def resize_masks(
    masks: ArrayLike, scale: float, padding: Sequence[Sequence[int]], crop: Sequence[int] | None = None
) -> np.ndarray:
    """Does to [height, width, objects] what `resize_image` did to the image, by nearest sampling."""
    masks = np.ascontiguousarray(_check_masks(masks))
    height, width = (max(round(side * check.number("scale", scale, 0)), 1) for side in masks.shape[:2])
    if crop is None:
        (top, bottom), (left, right) = padding[:2]
        frame = -top, -left, height + bottom, width + right
    else:
        frame = crop[0], crop[1], crop[0] + crop[2], crop[1] + crop[3]
    size = check.size("the size of the result", (frame[2] - frame[0], frame[3] - frame[1]))
    check.integer("the pixels of the resized masks", max(height * width, size[0] * size[1]), 1, MAX_PIXELS)
    if not masks.size:
        return np.zeros((*size, masks.shape[2]), masks.dtype)
    return _core.retinanet.resize_masks(masks.view(np.uint8), (height, width), frame).view(masks.dtype)


def masks_boxes(masks: Any) -> np.ndarray:
    """The tight int32 box of each mask of [height, width, objects]. An empty mask gives zeros."""
    masks = _check_masks(masks)
    if not masks.size:
        return np.zeros((masks.shape[2], 4), np.int32)
    rows, columns = masks.any(axis=1), masks.any(axis=0)
    ends = [len(held) - held[::-1].argmax(axis=0) for held in (rows, columns)]
    boxes = np.stack([rows.argmax(axis=0), columns.argmax(axis=0), *ends], axis=1)
    return (boxes * rows.any(axis=0)[:, None]).astype(np.int32)


def _check_masks(masks: ArrayLike) -> np.ndarray:
    masks = np.asarray(masks)
    if masks.ndim != 3 or masks.dtype.kind not in "buif":
        raise ValueError(f"masks are numbers [height, width, objects], not {masks.dtype} {masks.shape}")
    return masks
