"""Recognising training, validation and test splits by name."""

import functools
import re
from collections.abc import Collection, Iterable, Sequence

from tfpicpac._base.terminal import some

SPLITS = {"train": "train", "training": "train", "trainval": "trainval"}
SPLITS |= dict.fromkeys(("test", "testing", "holdout"), "test")
SPLITS |= dict.fromkeys(("val", "valid", "validation", "dev", "eval"), "val")
ORDER = ("train", "trainval", "val", "test")  # a split keeps the labels of those before it
ALL = "all"  # as a split, every image of a set whose splits are only a column or lists
_SPLIT_WORD = re.compile(rf"(?<![a-z])({'|'.join(SPLITS)})(?:annot)?(\d*)(?![a-z])")


def same_split(first: str, second: str) -> bool:
    return first.lower() == second.lower() or split_kind(first) == split_kind(second) != ""


@functools.lru_cache(4096)
def split_in(name: str) -> str:
    """ "train2017" for "instances_train2017.json", "val" for "ValImages", and "" for a name without a split."""
    match = _SPLIT_WORD.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name).lower())
    return match[1] + match[2] if match else ""


def split_kind(name: str) -> str:
    """Returns the split in a name as ORDER has it, such as "val" for "valid_2017.csv", or "" if there is none."""
    return SPLITS.get(split_in(name).rstrip("0123456789"), "")


def without_split(path: str) -> str:
    """Returns the last name in a path, in lower case and without the word for its split."""
    name = path.rpartition("/")[2]
    return name.lower().replace(split_in(name).rstrip("0123456789"), "", 1)


def first_split(names: Iterable[str]) -> str:
    return next(filter(None, map(split_in, names)), "")


def refuse_mixing(names: Collection[str], source: str, are_splits: bool = False) -> None:
    """Raises if a column's values, or lists' names, mark several splits. "A" and "B" do only if they `are_splits`."""
    kinds = {split_kind(name) or name for name in names}
    if len(kinds) > 1 and (are_splits or kinds & set(ORDER)):
        raise ValueError(f"{_ask_for_one(sorted(names), source)}, or take every image with split={ALL!r}")


def _ask_for_one(names: Sequence[str], source: str) -> str:
    example = next((name for name in names if same_split(name, "train")), names[0])
    return f"{source} holds the splits {some(names)}; choose one with split={example!r} (--split)"


def choose_split(available: Collection[str], split: str | None, source: str) -> str | None:
    """The one that is meant. None stands for everything, which is allowed unless that would mix splits."""
    names = sorted(available)
    if split is None:
        if len(names) > 1:
            raise ValueError(_ask_for_one(names, source))
        return None
    matches = [name for name in names if name.lower() == split.lower()]
    year = re.sub(r"\D", "", split)
    matches = matches or [name for name in names if same_split(name, split) and year in name]
    if len(matches) > 1:
        raise ValueError(f"split {split!r} could be any of {some(matches)} in {source}; give the whole name")
    if not matches:
        raise ValueError(f"{source} has no split {split!r}; it has {some(names) or 'none'}")
    return matches[0]


def places_in_split(places: Collection[str], split: str | None, source: str) -> set[str]:
    """Those of the relative paths that belong to the split. Any folder among them can serve as one."""
    parts = {place: place.split("/") for place in places}
    if split is not None and (exact := {place for place in places if split in parts[place]}):
        word = split_in(split)
        return exact | {place for place in places if word == split and word in map(split_in, parts[place])}
    shared = shared_start(list(parts.values()))
    found = {place: first_split(parts[place][shared:]) for place in places}
    if not any(found.values()):  # a folder that holds them all tells nothing apart, but may be the only split
        found = {place: first_split(reversed(parts[place])) for place in places}
    chosen = choose_split(set(found.values()) - {""}, split, source)
    return {place for place in places if chosen in (None, found[place])}


def shared_start(paths: Sequence[Sequence[str]]) -> int:
    """How many leading parts all have in common."""
    columns = list(zip(*paths, strict=False))
    return next((index for index, column in enumerate(columns) if len(set(column)) > 1), len(columns))
