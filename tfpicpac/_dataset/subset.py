"""Choosing records with `records=`, and answering a sampler's questions about the chosen ones."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from tfpicpac._base import arguments as check
from tfpicpac._base.arrangement import Subset
from tfpicpac._base.terminal import some
from tfpicpac._dataset import weighting
from tfpicpac._dataset.catalog import Catalog
from tfpicpac._dataset.streaming import require_cache_for_headers


def choose(records: Any, source_size: int, side: np.ndarray | None) -> np.ndarray | None:
    """Returns those of the user's records that are on this side of the split, or None for all the source's.

    The side is found from the whole source, so no choice of records can move one across.
    """
    if records is None:
        return side
    positions = _positions(records, source_size)
    if side is None:
        return positions
    is_on_side = np.zeros(source_size, bool)
    is_on_side[side] = True
    if not is_on_side[positions].any():
        raise ValueError(f"none of the {len(positions):,} records= is in this subset of the split; choose more")
    return positions[is_on_side[positions]]


def _positions(records: Any, source_size: int) -> np.ndarray:
    values = check.vector("records", records, "biu", "a list of positions, or a boolean mask, with something in it")
    if values.dtype == bool:
        if len(values) != source_size:
            raise ValueError(
                f"records is a mask of {len(values):,}, but the source has {source_size:,} records; "
                "give one value for each, or a list of positions"
            )
        if not values.any():
            raise ValueError("records is False everywhere, so the dataset would be empty")
        return np.flatnonzero(values)
    outside = (values < 0) | (values >= source_size)
    if outside.any():
        at = outside.argmax()
        check.refuse(f"records[{at}]", f"a position from 0 to {source_size - 1:,}", int(values[at]))
    if len(values) == source_size > 2 and values.max() == 1:
        raise ValueError(
            "records has a 0 or 1 for each record, which as positions would choose only the first two; "
            "for a mask, pass np.asarray(records, bool)"
        )
    return values.astype(np.int64)


@dataclass(frozen=True)
class CatalogSubset(Subset):
    catalog: Catalog
    upright: bool

    def place(self, position: int) -> str:
        return self.catalog.place(position)

    def numbers(self, column: str, user: str) -> np.ndarray:
        known = [name for name, kind in self.catalog.columns.items() if not kind.shape and kind.dtype != "string"]
        if column not in known:
            raise ValueError(
                f"{user} needs a column with one number for each record, which {column!r} is not; "
                f"the source has {some(known, 20) or 'none'}"
            )
        return self.catalog.column(column)

    def classes(self, user: str) -> np.ndarray:
        return weighting.classes_of(user, self.catalog, self.catalog.strata)[self.positions()]

    def image_sizes(self) -> np.ndarray:
        require_cache_for_headers(self.catalog)
        positions, index_of = np.unique(self.positions(), return_inverse=True)
        return self.catalog.image_sizes(positions, self.upright)[index_of]
