"""Validation splits and folds.

Records that must stay together form a unit: those with one image key, or with one value of `group_by`. A hash of that
key gives the unit a place from 0 to 1, and each part of the split is an interval of places. So a record's side depends
on no other record, on no seed and on no release. docs/internals/file-format.md defines the key and the hash.

The one exception is a class, of images or of objects, that could be on both sides but would miss one. It lends that
side its record nearest the boundary, which may go back once the class has grown. With folds, it lends to each that it
misses. So many tiny classes raise the share that is held out. Unnamed labels with over 100 values, and under 10 records
for each on average, are taken for amounts, and lend nothing.
"""

import bisect
from collections import Counter
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from tfpicpac._base import arguments as check
from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._dataset import labelling
from tfpicpac._dataset.catalog import Catalog, is_whole, spread
from tfpicpac._records.columns import keys_of
from tfpicpac._records.record import CROP_COLUMN

Fold = tuple[int, int]
_FIRST_LOOK = 256  # records whose objects are read before asking whether that is enough


class _Members(NamedTuple):
    """Each class with each unit that has it, sorted by class and then by unit. Classes count from 0 without gaps."""

    classes: np.ndarray
    units: np.ndarray

    @classmethod
    def of(cls, labels: np.ndarray, units: np.ndarray) -> "_Members":
        count = int(units.max(initial=0)) + 1
        pairs = np.searchsorted(np.unique(labels), labels) * count + units
        pairs.sort()
        return cls(*np.divmod(pairs[np.diff(pairs, prepend=-1) > 0], count))


def select(
    catalog: Catalog,
    subset: str | None,
    validation_split: float | None,
    fold: Fold | None,
    group_by: str | None,
    stratify: bool,
) -> np.ndarray | None:
    """Returns the subset's positions in ascending order, or None for all records."""
    if validation_split is None and fold is None:
        given = {"subset": subset, "group_by": group_by, "stratify": check.flag("stratify", stratify) or None}
        for name, value in given.items():
            if value is not None:
                raise ValueError(f"{name}={value!r} needs a split; pass validation_split=0.2 or fold=(0, 5)")
        return None
    check.choice("subset", subset, ("training", "validation"))
    held = held_out(catalog, validation_split=validation_split, fold=fold, group_by=group_by, stratify=stratify)
    return np.flatnonzero(held == (subset == "validation"))


def held_out(
    catalog: Catalog,
    *,
    validation_split: float | None = None,
    fold: Fold | None = None,
    group_by: str | None = None,
    stratify: bool = False,
) -> np.ndarray:
    """Returns whether each record is in the validation subset. Neither subset is empty."""
    edges, held_part = _intervals(validation_split, fold, len(catalog))
    stratify = check.flag("stratify", stratify)
    keys = catalog.image_keys() if group_by is None else _group_keys(catalog, group_by)
    hashes, unit_of, sizes = np.unique(_hash(keys), return_inverse=True, return_counts=True)
    places = (hashes >> np.uint64(11)) * 2.0**-53
    del keys, hashes
    if group_by is None:
        _refuse_lookalikes(catalog, unit_of, sizes)

    if labelling.repeats_objects(catalog):
        members = _object_classes(catalog, unit_of, None if stratify else _parts(places, edges), len(edges) - 1)
    else:
        strata = catalog.strata
        members = _Members.of(strata if is_whole(strata) else np.zeros(len(strata), np.int8), unit_of)
    if stratify:
        places = _rank_within_classes(members, sizes)
    parts = _parts(places, edges)
    if not _are_amounts(catalog, members):
        _lend(parts, places, edges, members)
    if len(np.unique(parts)) < len(edges) - 1:  # every class is too small for that part, so all units act as one
        labels = np.append(members.classes, np.full(len(sizes), -1))
        _lend(parts, places, edges, _Members.of(labels, np.append(members.units, np.arange(len(sizes)))))

    held = (parts == held_part)[unit_of]
    if held.all() or not held.any():
        units = "different images" if group_by is None else f"values of {group_by!r}"
        raise ValueError(
            f"the {'training' if held.all() else 'validation'} subset is empty: the source has too few {units} "
            f"({len(sizes):,}) for this split; add data, or take fewer folds"
        )
    return held


def _intervals(validation_split: float | None, fold: Fold | None, record_count: int) -> tuple[np.ndarray, int]:
    """Returns the edges of the parts, from 0 to 1, and the part that is held out."""
    if validation_split is not None and fold is not None:
        raise ValueError(f"pass validation_split or fold, not both; got {validation_split!r} and {fold!r}")
    if fold is None:
        share = check.number("validation_split", validation_split, 0, 1)
        if share in (0, 1):
            check.refuse("validation_split", "between 0 and 1, such as 0.2", validation_split)
        return np.array([0, share, 1]), 0
    held, count = check.pair("fold", fold, "(k, K) for fold k of K, such as (0, 5)")
    count = check.integer("the number of folds", count, 2, max(record_count, 2))
    return np.arange(count + 1) / count, check.integer(f"the fold, of {count},", held, 0, count - 1)


def _group_keys(catalog: Catalog, name: str) -> np.ndarray:
    """A number has the key of its digits, so that no group moves when a new value makes the column text."""
    scalars = [name for name, column in catalog.columns.items() if not column.shape]
    if not isinstance(name, str) or name not in scalars:
        check.refuse(
            "group_by", f"a scalar column that has one type in all the source ({some(scalars, 20) or 'none'})", name
        )
    keys = catalog.keys(name)
    if catalog.columns[name].dtype == "string":
        return keys
    numbers, number_of = np.unique(keys, return_inverse=True)
    return keys_of(numbers.astype(str))[number_of]


def _refuse_lookalikes(catalog: Catalog, unit_of: np.ndarray, sizes: np.ndarray) -> None:
    """A key samples an uncompressed image, so many that hardly differ can share one, and would fill one side."""
    if sizes.max() < max(20, len(unit_of) / 10) or CROP_COLUMN in catalog.columns:
        return
    members = np.flatnonzero(unit_of == sizes.argmax())
    with suppress(DataError):  # left for the engine to report or skip
        images = [catalog.image(int(members[at])) for at in spread(len(members))]
        if len({image for image in images if len(image) == len(images[0])}) > 1:
            raise ValueError(
                f"{len(members):,} images, such as {catalog.place(int(members[0]))}, differ too little for a split to "
                "tell them apart; pass group_by with a column that does, or store them as PNG"
            )


def _are_amounts(catalog: Catalog, members: _Members) -> bool:
    """Whether the labels are many whole numbers with few records each, as prices are. Those are no classes."""
    count = members.classes.max(initial=-1) + 1
    return bool(catalog.classes is None and count > 100 and len(members.classes) < 10 * count)


def _hash(keys: np.ndarray) -> np.ndarray:
    """SplitMix64 (Steele, Lea and Flood, 2014). It must never change, or a model would be validated on what it saw."""
    x = (keys.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        x ^= x >> np.uint64(shift)
        x *= np.uint64(factor)
    return x


def _parts(places: np.ndarray, edges: np.ndarray) -> np.ndarray:
    return np.searchsorted(edges[1:-1], places, side="right")


def _object_classes(catalog: Catalog, unit_of: np.ndarray, parts: np.ndarray | None, part_count: int) -> _Members:
    """Reads records' objects. Given the units' `parts`, it stops once each part is known to have every class."""
    wanted = len(catalog.object_classes) * part_count
    order = np.argsort(_hash(np.arange(len(catalog))))  # since the records may be sorted by class
    labels, units, start = np.zeros(0), np.zeros(0, np.int64), 0
    while start < len(order):
        chunk = np.sort(order[start : 2 * start + _FIRST_LOOK])
        start += len(chunk)
        found = catalog.peek_objects(chunk)
        labels, units = np.append(labels, found.labels), np.append(units, unit_of[found.positions])
        if parts is not None and len(_Members.of(labels, parts[units]).units) >= wanted:
            break
    return _Members.of(labels, units)


def _rank_within_classes(members: _Members, sizes: np.ndarray) -> np.ndarray:
    """Returns new places, which spread each class's records evenly from 0 to 1, in the order of their hashes.

    A unit of several classes counts for its rarest, and the units of none count as one more class.
    """
    class_sizes = np.bincount(members.classes, sizes[members.units])
    first_units = members.units[np.searchsorted(members.classes, np.arange(len(class_sizes)))]
    rarity = np.argsort(np.lexsort((first_units, class_sizes)))
    stratum_of = np.full(len(sizes), len(class_sizes))
    np.minimum.at(stratum_of, members.units, rarity[members.classes])

    order = np.argsort(stratum_of, kind="stable")
    _, starts, stratum = np.unique(stratum_of[order], return_index=True, return_inverse=True)
    ranked_sizes = sizes[order]
    before = np.cumsum(ranked_sizes) - ranked_sizes
    totals = np.add.reduceat(ranked_sizes, starts)
    places = np.empty(len(sizes))
    places[order] = (before - before[starts][stratum] + ranked_sizes * _offsets(totals)[stratum]) / totals[stratum]
    return places


def _offsets(totals: np.ndarray) -> np.ndarray:
    """Returns how each class is rounded: to nearest, but those of one size in turn, so that the total is exact too."""
    order = np.argsort(totals, kind="stable")
    _, starts, size_of, counts = np.unique(totals[order], return_index=True, return_inverse=True, return_counts=True)
    offsets = np.empty(len(totals))
    offsets[order] = (np.arange(len(totals)) - starts[size_of] + 0.5) / counts[size_of]
    return offsets


def _lend(parts: np.ndarray, places: np.ndarray, edges: np.ndarray, members: _Members) -> None:
    """Changes `parts`, so that a class that could be in a part but misses it lends that part its nearest unit.

    No move leaves any class in fewer parts.
    """
    count = len(edges) - 1
    cells, cell_sizes = np.unique(members.classes * count + parts[members.units], return_counts=True)
    class_sizes = np.bincount(members.classes)
    needy = np.flatnonzero(np.bincount(cells // count) < np.minimum(class_sizes, count))
    if not len(needy):
        return
    held = Counter(dict(zip(cells.tolist(), cell_sizes.tolist(), strict=True)))
    class_starts = np.cumsum(class_sizes) - class_sizes
    by_unit = np.argsort(members.units, kind="stable")
    unit_starts = np.searchsorted(members.units[by_unit], np.arange(len(parts) + 1))

    def move(unit: int, part: int) -> bool:
        own = (members.classes[by_unit[unit_starts[unit] : unit_starts[unit + 1]]] * count).tolist()
        old = int(parts[unit])
        if any(held[cell + old] == 1 and held[cell + part] for cell in own):
            return False
        for cell in own:
            held[cell + old] -= 1
            held[cell + part] += 1
        parts[unit] = part
        return True

    # The smallest class has the least choice, so it goes first. No order here depends on the classes' numbers.
    for label in needy[np.lexsort((members.units[class_starts[needy]], class_sizes[needy]))].tolist():
        units = members.units[class_starts[label] : class_starts[label] + class_sizes[label]].tolist()
        moved = True
        while moved:
            missed = [part for part in range(count) if not held[label * count + part]]
            offers = []
            for unit in units:
                above = bisect.bisect(missed, parts[unit])
                for part in missed[max(above - 1, 0) : above + 1]:
                    offers.append((max(edges[part] - places[unit], places[unit] - edges[part + 1]), unit, part))
            moved = False
            for _, unit, part in sorted(offers):
                if not held[label * count + part] and held[label * count + parts[unit]] > 1:
                    moved |= move(unit, part)
