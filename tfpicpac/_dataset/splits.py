"""Stratified validation splits and folds.

Membership depends on the records alone, never on a seed or on shuffling. It must also stay the same from release to
release, or a model would be validated on what it was trained on; so nothing here uses NumPy's generators.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tfpicpac import _arguments as check
from tfpicpac._dataset.catalog import Catalog, is_whole
from tfpicpac._labels import some


def select(catalog: Catalog, validation_split: Any, fold: Any, subset: Any, group_by: Any) -> np.ndarray | None:
    """The subset's positions in ascending order, or None for all records."""
    if validation_split is None and fold is None:
        for name, value in {"subset": subset, "group_by": group_by}.items():
            if value is not None:
                raise ValueError(f"{name}={value!r} needs a split; pass validation_split=0.2 or fold=(0, 5)")
        return None
    if validation_split is not None and fold is not None:
        raise ValueError(f"pass validation_split or fold, not both; got {validation_split!r} and {fold!r}")
    check.choice("subset", subset, ("training", "validation"))
    if fold is None:
        share = check.number("validation_split", validation_split, 0, 1)
        if share in (0, 1):
            check.refuse("validation_split", "between 0 and 1, such as 0.2", validation_split)
        held, shares = 0, [share, 1 - share]
    else:
        held, count = check.pair("fold", fold, "(k, K) for fold k of K, such as (0, 5)")
        count = check.integer("the number of folds", count, 2, max(len(catalog), 2))
        held, shares = check.integer(f"the fold, of {count},", held, 0, count - 1), [1 / count] * count

    strata = catalog.strata
    strata = strata if is_whole(strata) else np.zeros(len(strata), np.int8)
    if group_by is not None:
        parts = _deal_groups(strata, catalog.keys(_check_group_by(catalog, group_by)), shares)
    else:
        parts = _deal_records(strata, shares, in_turn=fold is not None)
    positions = np.flatnonzero((parts == held) == (subset == "validation"))
    if not len(positions):
        units = "records" if group_by is None else f"values of {group_by!r}"
        raise ValueError(f"the {subset} subset is empty: there are too few {units} for this split")
    return positions


def _check_group_by(catalog: Catalog, name: Any) -> str:
    scalars = [name for name, column in catalog.columns.items() if not column.shape]
    if not isinstance(name, str) or name not in scalars:
        check.refuse("group_by", f"the name of a scalar column (the source has {some(scalars, 20) or 'none'})", name)
    return name


def _scramble(positions: np.ndarray) -> np.ndarray:
    """A fixed shuffle's sort keys: SplitMix64."""
    x = (positions.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        x ^= x >> np.uint64(shift)
        x *= np.uint64(factor)
    return x


def _deal_records(strata: np.ndarray, shares: Sequence[float], in_turn: bool) -> np.ndarray:
    """Deals the records out class after class, so each part has its share of each class to within one record."""
    order = np.lexsort((_scramble(np.arange(len(strata))), _by_first_appearance(strata)))
    parts = np.empty(len(strata), np.int32)
    if in_turn:
        parts[order] = np.arange(len(strata)) % len(shares)
    else:
        parts[order] = np.diff(np.floor(np.arange(len(strata) + 1) * shares[0] + 0.5)) == 0
    return parts


def _by_first_appearance(values: np.ndarray) -> np.ndarray:
    """Each value as the position where it first occurs, which no renumbering of classes changes."""
    distinct, first = np.unique(values, return_index=True)
    return first[np.searchsorted(distinct, values)]


def _deal_groups(strata: np.ndarray, keys: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Gives whole groups, largest first, to the part that is furthest from its share of their classes."""
    _, first, group_of, sizes = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    _, class_of, class_sizes = np.unique(_by_first_appearance(strata), return_inverse=True, return_counts=True)
    cells, counts = np.unique(group_of * len(class_sizes) + class_of, return_counts=True)
    starts = np.searchsorted(cells // len(class_sizes), np.arange(len(sizes) + 1)).tolist()
    contents = list(zip((cells % len(class_sizes)).tolist(), counts.tolist(), strict=True))
    totals, group_sizes = class_sizes.tolist(), sizes.tolist()

    held: list[dict[int, int]] = [{} for _ in shares]  # each part's records by class
    filled, part_of = [0] * len(shares), np.empty(len(sizes), np.int32)
    for dealt, group in enumerate(np.lexsort((_scramble(first), -sizes)).tolist()):
        members = contents[starts[group] : starts[group + 1]]
        # When only as many groups are left as parts are empty, each of those gets one.
        scarce = len(sizes) - dealt <= filled.count(0)
        _, _, part = min(
            (
                sum(n * (held[part].get(label, 0) + n / 2) / totals[label] for label, n in members) / share,
                (filled[part] + group_sizes[group] / 2) / share,
                part,
            )
            for part, share in enumerate(shares)
            if not (scarce and filled[part])
        )
        for label, n in members:
            held[part][label] = held[part].get(label, 0) + n
        filled[part] += group_sizes[group]
        part_of[group] = part
    return part_of[group_of]
