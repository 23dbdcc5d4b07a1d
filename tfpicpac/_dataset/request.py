"""The arrays that the batch op is asked for, gathered from the outputs that need them."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import tensorflow as tf


@dataclass
class Batch:
    """What one step's ops gave."""

    arrays: Sequence[tf.Tensor]
    counted: tf.Tensor  # false for the stand-ins that even out shards


Getter = Callable[[Batch], Any]


class Request:
    def __init__(self, batch_size: int | None) -> None:
        self.batch_size = batch_size  # static
        self.outputs: list[dict[str, Any]] = []
        self.settings: dict[str, Any] = {}  # further entries of the engine's spec
        self._index_of: dict[str, int] = {}

    def add(self, kind: str, dtype: str, static_shape: Sequence[int | None] = (), /, **options: Any) -> Getter:
        """Asks once for the engine's output of this kind. `static_shape` is a sample's."""
        return self._add({**options, "kind": kind, "dtype": dtype}, [self.batch_size, *static_shape])

    def add_rows(self, kind: str, dtype: str, row_shape: Sequence[int | None], /, **options: Any) -> Getter:
        """The same for a ragged output, which is the rows of all samples together."""
        return self._add({**options, "kind": kind, "dtype": dtype}, [None, *row_shape])

    def _add(self, output: dict[str, Any], shape: Sequence[int | None]) -> Getter:
        index = self._index_of.setdefault(json.dumps(output), len(self.outputs))
        if index == len(self.outputs):
            self.outputs.append(output)
        return lambda batch: tf.ensure_shape(batch.arrays[index], shape)

    def types(self) -> list[tf.DType]:
        return [tf.as_dtype(output["dtype"]) for output in self.outputs]
