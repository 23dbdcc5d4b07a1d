"""Choosing the rows of a table that has a column for their splits.

That is a column `split`, whatever its values; `subset`, `set`, `partition` or `phase`; a flag such as `is_valid`; or
any column with a few values, two of which name splits.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from tfpicpac._base import csv_files
from tfpicpac._base.terminal import some
from tfpicpac._sources.cells import is_missing
from tfpicpac._sources.splits import ALL, refuse_mixing, same_split, split_kind

_NAMES = ("split", "subset", "set", "partition", "phase")
# Columns of flags, such as fastai's is_valid: the split of the rows that are true, and that of the others.
_FLAG_NAMES = dict.fromkeys(("istrain", "istraining", "istrainingimage"), ("train", "test"))
_FLAG_NAMES |= dict.fromkeys(("isval", "isvalid", "isvalidation"), ("val", "train")) | {"istest": ("test", "train")}
_FLAGS = {"true": True, "1": True, "1.0": True, "false": False, "0": False, "0.0": False}
_MAX_SPLITS = 8  # in a column that only its values give away


class SplitColumn(NamedTuple):
    name: str
    values: list[str]  # each row's split, or "" if it has none


def find_split_column(columns: Mapping[str, Iterable[object]]) -> SplitColumn | None:
    """By its name, or else by values of which two name different splits. `columns` are those with no other use."""
    by_name = {csv_files.fold(name): name for name in columns}
    named = [SplitColumn(by_name[name], _texts(columns[by_name[name]])) for name in _NAMES if name in by_name]
    if found := next((column for column in named if any(map(split_kind, set(column.values)))), None):
        return found
    for name, cells in columns.items():
        if splits := _FLAG_NAMES.get(csv_files.fold(name)):
            flags = [_FLAGS.get(text.lower()) for text in _texts(cells)]
            if None not in flags:
                return SplitColumn(name, [splits[0] if flag else splits[1] for flag in flags])
        elif _names_splits(cells):
            return SplitColumn(name, _texts(cells))
    return named[0] if named else None


def rows_of_split(column: SplitColumn | None, count: int, split: str | None, source: str) -> Sequence[int]:
    """Returns the positions of the split's rows among `count`. Without a split, all must be of one."""
    if column is None:
        if split is not None:
            raise ValueError(f"split is {split!r}, but {source} has no column named {some(_NAMES)}")
        return range(count)
    names = sorted(set(column.values) - {""})
    if split is None:
        refuse_mixing(names, f"column {column.name!r} of {source}", csv_files.fold(column.name) == "split")
    if split is None or (split == ALL and ALL not in names):
        return range(count)
    wanted = {split} if split in names else {name for name in names if same_split(name, split)}
    if not wanted:
        raise ValueError(f"split is {split!r}, but {source} has only {some(names)}")
    return [row for row, value in enumerate(column.values) if value in wanted]


def _texts(cells: Iterable[object]) -> list[str]:
    return ["" if is_missing(cell) else str(cell).strip() for cell in cells]


def _names_splits(cells: Iterable[object]) -> bool:
    """Whether they are such as "Training", "PublicTest" and "extra". A column of paths or notes has too many values."""
    values: set[str] = set()
    for cell in cells:
        if not is_missing(cell):
            if not isinstance(cell, str) or "." in cell or len(values) > _MAX_SPLITS:
                return False
            values.add(cell)
    return len(values) <= _MAX_SPLITS and len(set(map(split_kind, values)) - {""}) > 1
