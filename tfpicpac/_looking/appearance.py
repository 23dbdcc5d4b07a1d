"""What a dataset knows about its batches, and they do not say themselves."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tfpicpac._box_formats import BoxFormat
from tfpicpac._database import Database
from tfpicpac._looking.scene import Names
from tfpicpac._pipeline import Pipeline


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

    def names(self) -> Names:
        classes, databases = self.classes or (), [Database(path) for path in self.databases]
        stored = [database for database in databases if database._tally.masks]
        mask_classes = (stored[0].mask_classes or ()) if stored else ["background", *classes]
        return Names(classes, mask_classes, next((db.skeleton for db in databases if db.skeleton), ()))
