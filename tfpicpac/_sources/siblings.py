"""Finding the other splits of a set from the path of one, such as set/train from set/val, or train.csv from val.csv.

Every class of the training split keeps its label in the others, and a class that training lacks comes after those.
Names that differ in more than the split, as `test_flowers` and `train` do, are of one set only if they share a class.
"""

import os
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from tfpicpac._sources.class_names import ClassIndex, continue_classes
from tfpicpac._sources.files import is_clutter
from tfpicpac._sources.splits import ORDER, split_kind, without_split

_DEPTH = 3  # the last parts of a path, any of which may name its split, as in "valid/labels/a.json"


class Siblings(NamedTuple):
    split: str  # the path's own, by its name in ORDER; "" unless other splits lie beside it
    paths: dict[str, str]  # of the other splits, in the order of ORDER
    doubtful: Collection[str] = ()  # the paths that are named only somewhat alike, as "test_flowers" and "train" are

    @property
    def earlier(self) -> list[str]:
        """The paths of the splits whose labels this one must keep."""
        before = ORDER[: ORDER.index(self.split)] if self.split else ORDER
        return [path for split, path in self.paths.items() if split in before]

    def belongs(self, path: str, own: Sequence[str], theirs: Collection[str]) -> bool:
        """Whether a sibling with the classes `theirs` is of this set. A doubtful one must share a class."""
        if path not in self.doubtful or not own or not theirs:
            return True
        index = ClassIndex(own)
        return any(index.find(name) is not None for name in theirs)

    def keep_labels(self, own: Sequence[str], classes_of: Callable[[str], Sequence[str]]) -> tuple[list[str], str]:
        """Returns the classes in an order that keeps the earlier splits' labels, and the split if it still is one."""
        found = {path: classes_of(path) for path in self.earlier}
        earlier = [classes for path, classes in found.items() if self.belongs(path, own, classes)]
        return continue_classes(own, earlier), "" if found and not earlier else self.split


def find_siblings(path: str) -> Siblings:
    """`path` is absolute. A sibling has the same path, but for the words that name its split."""
    parts = path.rstrip("/").split("/")
    for start in range(max(len(parts) - _DEPTH, 1), len(parts)):
        if own := split_kind(parts[start]):
            folder = "/".join(parts[:start]) + "/"
            found = {split: _follow(folder, parts[start:], own, split) for split in ORDER if split != own}
            paths = {split: sibling for split, sibling in found.items() if sibling}
            # Without a training split, dev/photos and test/photos may be anyone's folders.
            if paths and (start == len(parts) - 1 or {own, *paths} & {"train", "trainval"}):
                rest = without_split(parts[-1]) if start == len(parts) - 1 else None
                return Siblings(own, paths, [p for p in paths.values() if rest not in (None, without_split(p))])
    return Siblings("", {})


def _follow(folder: str, parts: list[str], own: str, split: str) -> str | None:
    """Returns the path that `parts` lead to from `folder` once `split` stands for `own` in them, if it exists."""
    path = folder
    for part in parts:
        name = _counterpart(path, part, split, len(parts) == 1) if split_kind(part) == own else part
        if name is None:
            return None
        path = os.path.join(path, name)
    return path if os.path.exists(path) and os.path.isdir(path) == os.path.isdir(os.path.join(folder, *parts)) else None


def _counterpart(folder: str, name: str, split: str, loosely: bool) -> str | None:
    """Returns the entry of `folder` that is to `split` what `name` is to its own."""
    if not (os.path.isdir(folder) and os.access(folder, os.R_OK)):
        return None
    entries = sorted(entry for entry in os.listdir(folder) if not is_clutter(entry) and split_kind(entry) == split)
    rest = without_split(name)
    if alike := [entry for entry in entries if without_split(entry) == rest]:
        return alike[0]
    # "val_clean.csv" goes with "train.csv", and "val.csv" with "train_v2.csv" if there is no other.
    suffix = os.path.splitext(name)[1].lower()
    entries = [entry for entry in entries if os.path.splitext(entry)[1].lower() == suffix]
    plain = [entry for entry in entries if suffix in (rest, without_split(entry))]
    return plain[0] if loosely and len(plain) == 1 else None
