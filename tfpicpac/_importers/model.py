"""What every format's module takes and gives.

A format has a function that detects it, one that reads it into a Collection, and a line in `_importers.FORMATS`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from tfpicpac._metadata import Schema
from tfpicpac._sources import Skipped


@dataclass(frozen=True)
class Request:
    """The arguments of `import_data` that say what to read."""

    source: Any
    split: str | None
    classes: list[str] | None
    image_column: str | None
    label_column: str | None
    root: Any


@dataclass
class Sample:
    """An image file and what is known of it."""

    path: str
    filename: str
    place: str  # names it in the report
    label: float = 0
    columns: Mapping[str, Any] = field(default_factory=dict)


@dataclass
class Collection:
    samples: Iterable[Sample]  # iterated once
    count: int | None
    schema: Schema
    inputs: list[str] = field(default_factory=list)  # files that were read, other than the images
    skipped: list[Skipped] = field(default_factory=list)  # may grow during iteration
    passed_over: list[Skipped] = field(default_factory=list)  # files that are no part of the data
    notes: list[str] = field(default_factory=list)
