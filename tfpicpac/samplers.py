"""Orders of records, for the `sampler` of `tp.dataset` and `tp.batches`."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from tfpicpac._base import arguments as check
from tfpicpac._base.json_types import Json

__all__ = ["Blocks", "Sampler"]


class Sampler(ABC):
    """The base of all samplers. Each gives an order that follows from the seed and the step alone."""

    @abstractmethod
    def _spec(self, subset_size: int, source_size: int) -> Json:
        """Returns the spec of one of the orders in ops/order, for a dataset of some of a source's records."""


@dataclass(frozen=True)
class Blocks(Sampler):
    """Shuffles so that only a small part of the source is in use at a time, for data that is larger than its cache.

    Each epoch shuffles blocks of neighbouring records, and gives each shard its own. It then takes them a window at a
    time, and shuffles that window's records. Partners for mixing, and stand-ins, come from the window too.

        train = tp.dataset("photos.db", augment, sampler=tp.samplers.Blocks(window=64))

    Args:
        window: The most blocks that are shuffled together. By default that is 3.6 GB of photos of 110 kB.
        block_size: How many of the source's records make a block.
    """

    window: int = 64
    block_size: int = 512

    def __post_init__(self) -> None:
        check.integer("window", self.window, 1)
        check.integer("block_size", self.block_size, 1)

    def _spec(self, subset_size: int, source_size: int) -> Json:
        # A subset's records lie further apart, so fewer of them span a block of the source.
        block_size = max(round(self.block_size * subset_size / source_size), 1)
        return {"type": "Blocks", "window": int(self.window), "block_size": block_size}
