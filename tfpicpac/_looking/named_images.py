"""Scenes of the images that a sample has beside its own, each drawn as its role asks."""

from contextlib import suppress

import cv2
import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._looking.scene import Names, Scene
from tfpicpac._records.images import ANY_SIZE
from tfpicpac._records.record import Record
from tfpicpac._records.roles import TARGET

_MOST_CHANNELS = 4


def picture_scene(name: str, rgb: np.ndarray) -> Scene:
    return Scene(rgb, captions=["target" if name == TARGET else name])


def mask_scene(name: str, mask: np.ndarray, rgb: np.ndarray) -> Scene:
    """It lies over a copy of the image, so that a mask that is out of place shows."""
    return Scene(rgb, Names(mask_name=name), [name], mask=mask)


def measured_scenes(name: str, role: str, values: np.ndarray, no_data: float | None = None) -> list[Scene]:
    """One for each of the first few channels, from purple to yellow over the range in its caption. Holes are black."""
    scenes, channels = [], values.shape[-1]
    for channel in range(min(channels, _MOST_CHANNELS)):
        plane = values[..., channel].astype(np.float64)
        known = np.isfinite(plane) & (plane > 0 if role == "depth" else True)
        if no_data is not None:
            known &= ~np.isclose(plane, no_data, rtol=1e-6, atol=0)
        low, high = (plane[known].min(), plane[known].max()) if known.any() else (0, 0)
        levels = np.rint((np.where(known, plane, low) - low) * (255 / (high - low or 1))).astype(np.uint8)
        rgb = cv2.applyColorMap(levels, cv2.COLORMAP_VIRIDIS)[..., ::-1] * known[..., None]
        title = name if channels == 1 else f"{name}, channel {channel + 1} of {channels}"
        scenes.append(Scene(rgb, captions=[title, f"{low:.4g} to {high:.4g}" if known.any() else "only holes"]))
    return scenes


def no_data_of(record: Record, name: str) -> float | None:
    """Returns the value that marks holes in the record's image of that name, if its file states one."""
    with suppress(DataError):
        return _core.codecs.probe(record._stored_images().get(name, b""), max_pixels=ANY_SIZE).no_data
    return None
