"""Keras's box formats."""

from typing import NamedTuple

import numpy as np

from tfpicpac._base import arguments as check


class BoxFormat(NamedTuple):
    """Its fields are the options of the engine's output for boxes."""

    form: str  # "corners", "corner_and_size" or "centre_and_size"
    y_first: bool = False
    relative: bool = False

    def to_xyxy(self, boxes: np.ndarray) -> np.ndarray:
        """In the same unit."""
        first, second = np.split(boxes[..., [1, 0, 3, 2]] if self.y_first else boxes, 2, -1)
        low = first - second / 2 if self.form == "centre_and_size" else first
        return np.concatenate([low, second if self.form == "corners" else low + second], -1)

    def from_xyxy(self, boxes: np.ndarray) -> np.ndarray:
        low, high = np.split(boxes[..., [1, 0, 3, 2]] if self.y_first else boxes, 2, -1)
        first = (low + high) / 2 if self.form == "centre_and_size" else low
        return np.concatenate([first, high if self.form == "corners" else high - low], -1)


FORMATS = {
    "xyxy": BoxFormat("corners"),
    "yxyx": BoxFormat("corners", y_first=True),
    "xywh": BoxFormat("corner_and_size"),
    "center_xywh": BoxFormat("centre_and_size"),
    "center_yxhw": BoxFormat("centre_and_size", y_first=True),
    "rel_xyxy": BoxFormat("corners", relative=True),
    "rel_yxyx": BoxFormat("corners", y_first=True, relative=True),
    "rel_xywh": BoxFormat("corner_and_size", relative=True),
    "rel_center_xywh": BoxFormat("centre_and_size", relative=True),
}


def check_format(name: str, value: object) -> BoxFormat:
    return FORMATS[check.choice(name, value.lower() if isinstance(value, str) else value, FORMATS)]
