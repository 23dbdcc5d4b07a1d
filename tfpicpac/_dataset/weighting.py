"""How often each class and database is drawn, and how much each class counts in the loss.

An epoch keeps the subset's length. A class gets its share of each epoch, rounded up or down in turn, and partners for
mixing are drawn by the same shares. Within an iteration, no record is repeated until its whole class has been drawn.
"balanced" weights go by how often each class is drawn, so with `balance=True` they are all 1.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tfpicpac._base import arguments as check
from tfpicpac._base.arrangement import Arrangement
from tfpicpac._base.terminal import some
from tfpicpac._dataset import labelling
from tfpicpac._dataset.catalog import Catalog, is_whole
from tfpicpac._labels.names import unknown_class

Weights = Mapping[Any, float] | Sequence[float]  # by class name or label, or a list by label


def is_balanced(balance: bool | Weights | None) -> bool:
    return balance is not None and (not isinstance(balance, bool | np.bool_) or bool(balance))


def arrange(
    catalog: Catalog, pool: np.ndarray | None, balance: bool | Weights, source_weights: Sequence[float] | None
) -> Arrangement:
    """Sorts the pool into groups, and gives each its quota of an epoch's places."""
    size = len(catalog) if pool is None else len(pool)
    balanced = is_balanced(balance)
    if not balanced and source_weights is None:
        return Arrangement(pool, {"type": "Uniform"})
    pool = np.arange(size) if pool is None else pool

    class_of, class_shares = np.zeros(size, np.int64), np.ones(1)
    if balanced:
        labels, class_of = np.unique(classes_of("balance", catalog, catalog.strata)[pool], return_inverse=True)
        equal = isinstance(balance, bool | np.bool_)
        class_shares = np.ones(len(labels)) if equal else _by_class("balance", balance, catalog, labels, "True")
    source_of, source_shares = np.zeros(size, np.int64), np.ones(1)
    if source_weights is not None:
        source_of = np.searchsorted(np.cumsum(catalog.counts), pool, side="right")
        source_shares = np.array(check.weights("source_weights", source_weights, len(catalog.counts), "databases"))

    group_of = source_of * len(class_shares) + class_of
    groups, sizes = np.unique(group_of, return_counts=True)
    sources, shares = groups // len(class_shares), class_shares[groups % len(class_shares)]
    # A database's share is divided among the classes that it has.
    within = np.bincount(sources, shares, len(source_shares))
    if len(empty := np.flatnonzero((within == 0) & (source_shares > 0))):
        name = "the source" if source_weights is None else f"database {empty[0]} has a weight but"
        raise ValueError(f"{name} has no records to draw from; check the split, balance and source_weights")
    shares = shares * source_shares[sources] / np.where(within > 0, within, 1)[sources]
    quotas = shares / shares.sum() * size
    if len(groups) == 1:
        return Arrangement(pool, {"type": "Uniform"})
    spec = {"type": "Quotas", "groups": list(zip(sizes.tolist(), quotas.tolist(), strict=True))}
    draws = np.repeat(quotas / sizes, sizes)
    return Arrangement(pool[np.argsort(group_of, kind="stable")], spec, draws=draws, picks_partners=True)


def loss_weights(catalog: Catalog, arrangement: Arrangement, class_weights: Weights | str) -> np.ndarray:
    """A float32 weight for each label from 0 to the largest."""
    labels = classes_of("class_weights", catalog, catalog.labels)
    if labels.min() < 0 or labels.max() >= 2**24:
        raise ValueError(f"class_weights needs labels from 0 up, but they run from {labels.min()} to {labels.max()}")
    # As they are drawn, or a class that `balance` has made common would be favoured twice.
    pool, draws = arrangement.pool, arrangement.draws
    counts = np.bincount(labels if pool is None else labels[pool], draws, labels.max() + 1)
    if isinstance(class_weights, str):
        check.choice("class_weights", class_weights, ["balanced"])
        return (counts.sum() / np.count_nonzero(counts) / np.where(counts > 0, counts, 1)).astype(np.float32)
    return _by_class("class_weights", class_weights, catalog, np.arange(len(counts)), '"balanced"').astype(np.float32)


def classes_of(name: str, catalog: Catalog, labels: np.ndarray) -> np.ndarray:
    labelling.require_labels(catalog, name)
    if not (catalog.classes or labels.any()):
        raise ValueError(f"{name} goes by each image's own label, but the source's are all 0; leave it out")
    if not is_whole(labels):
        raise ValueError(f"{name} needs classes, but the source's labels are not whole numbers")
    return labels.astype(np.int32)


def _by_class(name: str, value: Any, catalog: Catalog, labels: np.ndarray, simplest: str) -> np.ndarray:
    """The user's number for each of `labels`, from a list by label or a dict by label or name (1 if absent)."""
    known = range(len(catalog.classes)) if catalog.classes else np.union1d(catalog.strata, labels).astype(int).tolist()
    label_of = {class_name: label for label, class_name in enumerate(catalog.classes or ())}
    if check.is_list(value):
        value = dict(enumerate(check.weights(name, value, max(known) + 1, "classes")))
    elif not isinstance(value, Mapping):
        check.refuse(name, f"{simplest}, a list by label, or a dict by class name or label", value)
    else:
        valid = {*known, *label_of}
        for key in value:
            if key not in valid and isinstance(key, str) and catalog.classes:
                raise ValueError(f"{name}: {unknown_class(key, catalog.classes)}")
            if key not in valid:
                raise ValueError(f"{name} names the class {key!r}, but the labels are {some(known)}")
    given = {label_of.get(key, key): check.number(f"{name}[{key!r}]", number, 0) for key, number in value.items()}
    return np.array([given.get(label, 1.0) for label in labels.tolist()])
