"""What a dataset knows about its batches, and they do not say themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tfpicpac._base.box_formats import BoxFormat
from tfpicpac._dataset.pipeline import Pipeline


@dataclass(frozen=True)
class Appearance:
    """`tp.dataset` leaves one on its result, as `_appearance`."""

    outputs: Any
    pipeline: Pipeline
    box_format: BoxFormat | None
    label_mode: str | None
    mask_fill: int
    classes: Sequence[str] | None
    databases: Sequence[str]  # paths, so that no index is kept in memory
