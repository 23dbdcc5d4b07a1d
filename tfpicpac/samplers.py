"""Orders of records, for the `sampler` of `tp.dataset` and `tp.batches`."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tfpicpac._base import arguments as check
from tfpicpac._base.arrangement import Arrangement, Subset

__all__ = ["AspectBuckets", "Blocks", "ClassBatches", "RepeatedAugmentation", "Sampler", "Weighted"]

_LINE = 2**62  # on which ops/order/weighted.cc lays the weights
_BUCKETS_IN_OCTAVE = 3


class Sampler(ABC):
    """The base of all samplers. Each gives an order that follows from the seed and the step alone."""

    _redraws = False  # whether an epoch repeats some records and leaves others out, as only training does
    _whole_batches = False  # whether a pass's last batch is filled up

    @abstractmethod
    def _arrange(self, subset: Subset) -> Arrangement: ...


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

    def _arrange(self, subset: Subset) -> Arrangement:
        # A subset's records lie further apart, so fewer of them span a block of the source.
        block_size = max(round(self.block_size * subset.size / subset.source_size), 1)
        pool = np.sort(subset.pool) if subset.shuffle and subset.pool is not None else subset.pool
        spec = {"type": "Blocks", "window": int(self.window), "block_size": block_size}
        return Arrangement(pool, spec, picks_partners=True)


class Weighted(Sampler):
    """Draws each record in proportion to its weight, as PyTorch's `WeightedRandomSampler` does.

    An epoch keeps the subset's length. A record's count in it is within 2 of its share, and equal weights give a
    plain shuffle. Partners for mixing, and stand-ins, are drawn by the same weights.

        train = tp.dataset("photos.db", augment, sampler=tp.samplers.Weighted("difficulty"))

    Args:
        weights: A number of at least 0 for each of the source's records, on either side of a split, or the name of a
            column that holds those. Only their ratios matter.
    """

    _redraws = True

    def __init__(self, weights: str | Sequence[float] | np.ndarray) -> None:
        wanted = "a number for each record, or a column's name"
        self.weights = weights if isinstance(weights, str) else check.vector("weights", weights, "biuf", wanted)

    def __repr__(self) -> str:
        return f"Weighted({self.weights!r})" if isinstance(self.weights, str) else "Weighted([...])"

    def _arrange(self, subset: Subset) -> Arrangement:
        weights = self._weights_of(subset)
        weights /= weights.max()  # so that their sum is finite
        sums = np.cumsum(weights)
        ends = (sums / sums[-1] * _LINE).astype(np.int64)
        return Arrangement(subset.positions(), {"type": "Weighted"}, table=ends, draws=weights, picks_partners=True)

    def _weights_of(self, subset: Subset) -> np.ndarray:
        weights = subset.numbers(self.weights, "Weighted") if isinstance(self.weights, str) else self.weights
        if len(weights) != subset.source_size:
            raise ValueError(
                f"Weighted has {len(weights):,} weights, but the source has {subset.source_size:,} records; "
                "give one for each, also for those that a split or records= leaves out"
            )
        positions = subset.positions()
        weights = weights[positions].astype(np.float64)
        valid = np.isfinite(weights) & (weights >= 0)
        if not valid.all():
            at = valid.argmin()
            raise ValueError(
                f"{subset.place(int(positions[at]))} has the weight {weights[at]:g}, but {self} needs finite numbers "
                "of at least 0; correct it, or leave the record out with records="
            )
        if not weights.any():
            raise ValueError(
                f"all {len(weights):,} records, from {subset.place(int(positions[0]))} on, have the weight 0, so "
                f"{self} has none to draw; give some a weight above 0"
            )
        return weights


@dataclass(frozen=True)
class ClassBatches(Sampler):
    """Makes each batch of a few classes with a few records each, as triplet and contrastive losses need.

    All classes come equally often, and a class's records stand next to each other. They differ, unless the class has
    fewer than `per_class`. Every batch is full, and a pass has as many as it would without a sampler.

        train = tp.dataset("faces.db", augment, batch_size=64, sampler=tp.samplers.ClassBatches(16, 4))

    Args:
        classes: How many different classes a batch has.
        per_class: How many records it has of each. `batch_size` must be the product of the two.
    """

    classes: int
    per_class: int

    _redraws = True
    _whole_batches = True

    def __post_init__(self) -> None:
        check.integer("classes", self.classes, 1)
        check.integer("per_class", self.per_class, 1)

    def _arrange(self, subset: Subset) -> Arrangement:
        classes, per_class = int(self.classes), int(self.per_class)
        if subset.batch_size != classes * per_class:
            raise ValueError(f"{self} makes batches of {classes * per_class:,}; pass batch_size={classes * per_class}")
        if subset.mixes:
            raise ValueError(f"a mixed image has no one class, so {self} cannot go with a step such as MixUp or Mosaic")
        pool, sizes = subset.grouped(subset.classes("ClassBatches"))
        if len(sizes) < classes:
            raise ValueError(f"{self} needs {classes:,} classes, but the records have {len(sizes):,}; ask for fewer")
        spec = {"type": "ClassBatches", "groups": sizes.tolist(), "classes": classes, "per_class": per_class}
        return Arrangement(pool, spec, draws=np.repeat(1 / sizes, sizes))


@dataclass(frozen=True)
class AspectBuckets(Sampler):
    """Batches images of like shape, so that `T.PadToBatch` pads little. Each record still comes once an epoch.

    Width over height is cut into buckets at the powers of 2 ** (1 / 3), as in torchvision's detection recipes. What
    does not fill a batch joins the next bucket. With `repeat=True`, each epoch's last batch is filled up with records
    that come a second time. Every image's header is read once, when the dataset is made.

        steps = [T.Resize(short_side=800, long_side=1333), T.PadToBatch(32)]
        train = tp.dataset("coco.db", steps, box_format="xyxy", sampler=tp.samplers.AspectBuckets())
    """

    def _arrange(self, subset: Subset) -> Arrangement:
        if subset.batch_size == 1:
            raise ValueError(f"{self} chooses which images share a batch, so it needs a batch_size above 1")
        heights, widths = np.maximum(subset.image_sizes(), 1).T  # a bad image counts as square
        pool, sizes = subset.grouped(np.floor(np.log2(widths / heights) * _BUCKETS_IN_OCTAVE))
        return Arrangement(pool, {"type": "Buckets", "groups": sizes.tolist(), "batch_size": subset.batch_size})


@dataclass(frozen=True)
class RepeatedAugmentation(Sampler):
    """Gives each record several times in a row, each with its own draws, as DeiT's and torchvision's `RASampler` do.

    An epoch keeps the subset's length, so by default it has a random third of the records. Shards take whole batches,
    so a record's repeats stay together, and all shards' batches of a training step are `RASampler`'s.

        train = tp.dataset("photos.db", augment, sampler=tp.samplers.RepeatedAugmentation())

    Args:
        repeats: How many times a record comes. It is 3 for DeiT, and 4 for torchvision's ResNet-50.
    """

    repeats: int = 3

    _redraws = True

    def __post_init__(self) -> None:
        check.integer("repeats", self.repeats, 1)

    def _arrange(self, subset: Subset) -> Arrangement:
        if not subset.shuffle:
            raise ValueError(
                f"unshuffled, {self} would only ever give the first records; leave it out of validation, "
                "or pass shuffle=True"
            )
        return Arrangement(subset.pool, {"type": "Uniform", "repeats": int(self.repeats)})
