"""The arrays that the engine is asked for, and the place of each in a dataset's elements."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from tfpicpac._base.json_types import Json


@dataclass(frozen=True)
class Part:
    """One of the engine's arrays."""

    index: int
    shape: tuple[int | None, ...]  # with None where batches may differ
    lengths: "Part | None" = None  # of each sample, if the array is all samples' rows, one after another


Structure = Part | tuple["Structure", ...] | dict[str, "Structure"]


def map_parts(structure: Structure, function: Callable[[Part], Any]) -> Any:
    if isinstance(structure, Part):
        return function(structure)
    if isinstance(structure, dict):
        return {key: map_parts(value, function) for key, value in structure.items()}
    return tuple(map_parts(value, function) for value in structure)


class Request:
    def __init__(self, batch_size: int | None) -> None:
        self.outputs: list[Json] = []
        self.settings: Json = {}  # further entries of the engine's spec
        self._batch_size = batch_size  # static
        self._index_of: dict[str, int] = {}

    def add(self, kind: str, dtype: str, static_shape: Sequence[int | None] = (), /, **options: object) -> Part:
        """Asks once for the engine's output of this kind. `static_shape` is a sample's."""
        return Part(self._index({**options, "kind": kind, "dtype": dtype}), (self._batch_size, *static_shape))

    def add_rows(
        self, kind: str, dtype: str, row_shape: Sequence[int | None], lengths: Part, **options: object
    ) -> Part:
        """The same for a ragged output."""
        return Part(self._index({**options, "kind": kind, "dtype": dtype, "ragged": True}), (None, *row_shape), lengths)

    def _index(self, output: Json) -> int:
        index = self._index_of.setdefault(json.dumps(output), len(self.outputs))
        if index == len(self.outputs):
            self.outputs.append(output)
        return index
