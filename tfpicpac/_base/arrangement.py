"""What a sampler is told of a dataset, and what it answers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from tfpicpac._base.json_types import Json


@dataclass(frozen=True)
class Arrangement:
    """How a dataset draws its records.

    Attributes:
        pool: The positions to draw from, or None for all.
        spec: Of one of the orders in ops/order.
        table: That order's int64 for each of the pool's records, if it has a table.
        draws: The ratios in which the pool's records are drawn, or None if they are equal.
        picks_partners: Whether the order names each step's partners and stand-ins. If not, any of the pool serves.
    """

    pool: np.ndarray | None
    spec: Json
    table: np.ndarray | None = None
    draws: np.ndarray | None = None
    picks_partners: bool = False


@dataclass(frozen=True)
class Subset(ABC):
    """The records that a dataset has chosen from its source. `user` names who asks, for error messages.

    Attributes:
        pool: Their positions, or None for all.
        mixes: Whether some step mixes images.
    """

    pool: np.ndarray | None
    source_size: int
    batch_size: int
    shuffle: bool
    mixes: bool

    @property
    def size(self) -> int:
        return self.source_size if self.pool is None else len(self.pool)

    def positions(self) -> np.ndarray:
        return np.arange(self.source_size) if self.pool is None else self.pool

    def grouped(self, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Takes a group for each of the positions. Returns those sorted by group, and the size of each group."""
        return self.positions()[np.argsort(groups, kind="stable")], np.unique(groups, return_counts=True)[1]

    @abstractmethod
    def place(self, position: int) -> str: ...

    @abstractmethod
    def numbers(self, column: str, user: str) -> np.ndarray:
        """Returns the column's number for each record of the whole source."""

    @abstractmethod
    def classes(self, user: str) -> np.ndarray:
        """Returns the class at each of the positions."""

    @abstractmethod
    def image_sizes(self) -> np.ndarray:
        """Returns the (height, width) that the transforms see at each of the positions, or zeros for a bad image."""
