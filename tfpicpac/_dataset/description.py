"""A dataset as plain data, from which `tp.dataset` makes a graph and `tp.batches` makes arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfpicpac._base.box_formats import BoxFormat
from tfpicpac._base.json_types import Json
from tfpicpac._dataset.order import Order
from tfpicpac._dataset.pipeline import OutputNames, Pipeline
from tfpicpac._dataset.request import Structure
from tfpicpac._dataset.weighting import Groups
from tfpicpac._records.store import RecordStore


@dataclass(frozen=True)
class Appearance:
    """What a dataset knows about its batches, and they do not say themselves. `tp.show` finds it as `_appearance`."""

    outputs: OutputNames
    pipeline: Pipeline
    box_format: BoxFormat | None
    label_mode: str | None
    mask_fill: int
    classes: list[str] | None
    databases: Sequence[str | RecordStore]  # paths, so that no index is kept; or tables, which this keeps alive


@dataclass(frozen=True)
class Description:
    """A batch is a pure function of this, a seed, a pass's key and a step.

    Attributes:
        engine: The engine's spec, with the source, the transforms and the outputs.
        files: The source's plain files, as the engine takes them.
        pool: The positions to draw from, sorted into `groups`, or None for all.
        structure: Where each of the engine's arrays stands in an element.
        parallel_calls: How many batches are made at once, or -1 to let the front end choose.
    """

    engine: Json
    files: list[bytes]
    pool: np.ndarray | None
    groups: Groups
    order: Order
    structure: Structure
    appearance: Appearance
    parallel_calls: int

    @property
    def sampler(self) -> Json:
        return self.order.spec() | {"groups": self.groups}

    @property
    def candidates(self) -> np.ndarray | None:
        """The positions of possible stand-ins and partners, which leave out a class or database of weight 0."""
        sizes, quotas = np.transpose(self.groups)
        return self.pool if self.pool is None or quotas.all() else self.pool[np.repeat(quotas > 0, sizes)]

    @property
    def steps(self) -> range:
        """The steps of one pass, or of the endless stream."""
        return self.order.steps(sum(size for size, _ in self.groups))
