"""A dataset as plain data, from which `tp.dataset` makes a graph and `tp.batches` makes arrays."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from tfpicpac._base.arrangement import Arrangement
from tfpicpac._base.box_formats import BoxFormat
from tfpicpac._base.json_types import Json
from tfpicpac._dataset.order import Order
from tfpicpac._dataset.pipeline import OutputNames, Pipeline
from tfpicpac._dataset.request import Structure
from tfpicpac._dataset.streaming import Streaming
from tfpicpac._records.store import RecordStore

_SPARE_CANDIDATES = 128  # more than the engine tries before it gives up on a bad record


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
    roles: Mapping[str, str]  # of the source's named images
    mask_fills: Mapping[str, int]  # of each output that is a mask


@dataclass(frozen=True)
class Description:
    """A batch is a pure function of this, a seed, a pass's key and a step.

    Attributes:
        engine: The engine's spec, with the source, the transforms and the outputs.
        files: The source's plain files, as the engine takes them.
        arrangement: The pool of records, and the order that draws from it.
        size: Of that pool.
        structure: Where each of the engine's arrays stands in an element.
        parallel_calls: How many batches are made at once, or -1 to let the front end choose.
        streaming: How a source in a bucket is read.
    """

    engine: Json
    files: list[bytes]
    arrangement: Arrangement
    size: int
    order: Order
    structure: Structure
    appearance: Appearance
    parallel_calls: int
    streaming: Streaming | None

    @property
    def pool(self) -> np.ndarray | None:
        """As the sampler takes it: followed by the table, if any. An order with one picks its own partners."""
        pool, table = self.arrangement.pool, self.arrangement.table
        return pool if pool is None or table is None else np.concatenate([pool, table])

    @property
    def sampler(self) -> Json:
        return self.order.spec() | {
            "size": self.size,
            "order": self.arrangement.spec,
            "candidates": self.candidate_count,
        }

    @property
    def prefetch(self) -> Json | None:
        """The spec of the engine's Prefetcher."""
        if self.streaming is None:
            return None
        steps = {"steps": self.streaming.steps_ahead, "stride": self.steps.step, "end": min(self.steps.stop, 2**52)}
        return steps | {"source": self.engine["source"]}

    @property
    def candidate_count(self) -> int:
        """How many possible partners and stand-ins the sampler draws for a step, or 0 if the pool serves as those."""
        partners = self.order.batch_size * (self.appearance.pipeline.most_images - 1)
        if not self.arrangement.picks_partners or not (partners or self.engine["on_error"] == "skip"):
            return 0
        return partners + _SPARE_CANDIDATES

    @property
    def steps(self) -> range:
        """The steps of one pass, or of the endless stream."""
        return self.order.steps(self.size)
