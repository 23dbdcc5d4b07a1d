"""From a model's input back to 8-bit RGB."""

import numpy as np

from tfpicpac._dataset.pipeline import Pipeline
from tfpicpac.transforms._base import walk


def undo_scaling(images: np.ndarray, pipeline: Pipeline, view: int | None) -> np.ndarray:
    """Channels come last. `view` is None for targets, which `Normalize` leaves alone."""
    images = images.astype(np.float32)
    for step in () if view is None else walk(pipeline.steps_of(min(view, pipeline.view_count - 1))):
        if step._scaling:
            images = images * np.array(step._scaling.std, np.float32) + np.array(step._scaling.mean, np.float32)
            return images * 255 if pipeline.takes_shares(step) else images
    if pipeline.value_range:
        black, white = pipeline.value_range
        images = (images - black) * (255 / (white - black))
    return images


def to_rgb(images: np.ndarray, *, eight_bit: bool = False) -> np.ndarray:
    """Keeps the first three channels, or else the first. The scale is guessed, unless it is known to be 0 to 255."""
    images = images[..., :3] if images.shape[-1] >= 3 else images[..., :1]
    if images.dtype != np.uint8:
        images = images.astype(np.float32)
        black, white = (0, 255) if eight_bit else _guess_range(images[np.isfinite(images)])
        images = np.nan_to_num(np.clip((images - black) * (255 / (white - black)), 0, 255)).round().astype(np.uint8)
    return np.ascontiguousarray(np.broadcast_to(images, (*images.shape[:-1], 3)))


def _guess_range(values: np.ndarray) -> tuple[float, float]:
    low, high = (float(values.min()), float(values.max())) if values.size else (0, 0)
    # Noise and sharp resampling overshoot a little.
    for white in (1, 255):
        if low >= -high / 8 and high <= white * 9 / 8:
            return 0, white
    return low, high if high > low else low + max(abs(low), 1)
