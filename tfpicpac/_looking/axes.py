"""Which axes of a batch's arrays are its samples and its channels. Parts may be arrays, tensors, ragged or lists."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

_FEW_CHANNELS = 4


@dataclass(frozen=True)
class Axes:
    batched: bool
    channels_first: bool

    @classmethod
    def of(cls, images: Any, others: Iterable[Any]) -> "Axes":
        """Reads them from the shapes of the images and, where those leave it open, of the other parts."""
        shape = shape_of(images)
        if len(shape) not in (3, 4):
            raise ValueError(f"images must be [batch, height, width, channels], but are {list(shape)}")
        if len(shape) == 3 and _is_grey_batch(shape, [shape_of(part) for part in others if _is_per_image(part)]):
            return cls(True, False)
        first, middle, last = shape[-3:]
        return cls(len(shape) == 4, last > _FEW_CHANNELS and (first <= _FEW_CHANNELS or first < middle == last))

    def image(self, sample: np.ndarray) -> np.ndarray:
        """Returns one sample's pixels as [height, width, channels]."""
        if sample.ndim == 2:
            return sample[..., None]
        return np.moveaxis(sample, 0, -1) if self.channels_first else sample


def shape_of(part: Any) -> tuple[int, ...]:
    """Where samples differ, the sides are those of the first."""
    if hasattr(part, "bounding_shape"):
        return tuple(part.bounding_shape().numpy().tolist())
    if isinstance(part, list | tuple):
        return (len(part), *(shape_of(part[0]) if part else ()))
    return tuple(part.shape) if hasattr(part, "shape") else ()


def as_array(sample: Any) -> np.ndarray:
    return np.asarray(sample.to_tensor() if hasattr(sample, "to_tensor") else sample)


def first_sample(part: Any, batched: bool) -> np.ndarray:
    if batched and shape_of(part)[:1] == (0,):
        raise ValueError("there is nothing to show: the batch is empty")
    return as_array(part[0] if batched and shape_of(part) else part)


def _is_per_image(part: Any) -> bool:
    """Whether it is one label, or a list of them. One image's floats are rather the scores of its classes."""
    if isinstance(part, Mapping) or len(shape_of(part)) > 2:
        return False
    return len(shape_of(part)) != 1 or as_array(part).dtype.kind != "f" or len(part) > _FEW_CHANNELS


def _is_grey_batch(shape: tuple[int, ...], labels: list[tuple[int, ...]]) -> bool:
    """Tells [batch, height, width] from one image with channels."""
    first, middle, last = shape
    if last <= _FEW_CHANNELS or () in labels:
        return False
    if any(label[0] == first and label not in (shape[:2], shape[1:]) for label in labels):
        return True
    if first <= _FEW_CHANNELS or first == middle != last:
        return False
    if middle == last != first:
        return True
    raise ValueError(
        f"images of {list(shape)} may be a batch of grey ones, or one with many channels; add an axis for the channel "
        "with images[..., None], or for the batch with images[None]"
    )
