"""A dataset as plain data, from which `tp.dataset` makes a graph and `tp.batches` makes arrays."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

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


@dataclass(frozen=True)
class Description:
    """A batch is a pure function of this, a seed, a pass's key and a step.

    Attributes:
        engine: The engine's spec, with the source, the transforms and the outputs.
        files: The source's plain files, as the engine takes them.
        pool: The positions to draw from, or None for all.
        size: How many those are.
        order_of_records: The spec of one of the orders in ops/order.
        structure: Where each of the engine's arrays stands in an element.
        parallel_calls: How many batches are made at once, or -1 to let the front end choose.
        streaming: How a source in a bucket is read.
    """

    engine: Json
    files: list[bytes]
    pool: np.ndarray | None
    size: int
    order_of_records: Json
    order: Order
    structure: Structure
    appearance: Appearance
    parallel_calls: int
    streaming: Streaming | None

    @property
    def sampler(self) -> Json:
        return self.order.spec() | {
            "size": self.size,
            "order": self.order_of_records,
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
        if self.order_of_records["type"] == "Uniform" or not (partners or self.engine["on_error"] == "skip"):
            return 0
        return partners + _SPARE_CANDIDATES

    @property
    def steps(self) -> range:
        """The steps of one pass, or of the endless stream."""
        return self.order.steps(self.size)
