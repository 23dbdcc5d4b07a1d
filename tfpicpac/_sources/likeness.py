"""Ranking the folders of images by how alike their paths are to that of a label."""

import copy
import itertools
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from tfpicpac._sources.splits import first_split, split_in, split_kind

Tier = tuple[int, frozenset[str]]  # a likeness, and the folders that have it
_Parts = tuple[str, ...]  # of a path, folded


class FolderIndex:
    """A path's marks are its parts and their splits. Its likeness to another grows with the marks that they share."""

    def __init__(self, folders: Mapping[str, _Parts]) -> None:
        self._folders = {folder: (parts, _marks(parts)) for folder, parts in folders.items()}
        self._paths = set(folders.values())
        self._with_mark: dict[str, list[str]] = defaultdict(list)
        for folder, (_, marks) in self._folders.items():
            for mark in marks:
                self._with_mark[mark].append(folder)
        self._rankings: dict[object, Iterator[Tier]] = {}

    def tiers(self, own: _Parts, among: Collection[str] | None) -> Iterator[Tier]:
        """Yields the folders, or those `among` them, the most alike first. Those of another split are left out."""
        marks = frozenset(mark for mark in _marks(own) if mark in self._with_mark)
        if among is not None:
            return self._rank(own, marks, [(among, 0)])
        # Paths that differ only in what no folder of images has, such as "video1" and "video2", rank them alike.
        key = marks, own if own in self._paths else (None, *filter(split_in, own))
        if key not in self._rankings:
            # A folder that lacks the n rarest marks shares at most the others, so it need not be seen until later.
            rarest = sorted(marks, key=lambda mark: len(self._with_mark[mark]))
            stages = [(self._with_mark[mark], len(marks) - seen) for seen, mark in enumerate(rarest)]
            self._rankings[key] = itertools.tee(self._rank(own, marks, [*stages, (self._folders, 0)]), 1)[0]
        return copy.copy(self._rankings[key])

    def _rank(self, own: _Parts, marks: frozenset[str], stages: Sequence[tuple[Iterable[str], int]]) -> Iterator[Tier]:
        """After each stage's folders, all that share at least its number of marks have been seen."""
        tiers: dict[int, set[str]] = defaultdict(set)
        seen = set()
        for folders, shared in stages:
            for folder in folders:
                parts, theirs = self._folders[folder]
                if folder not in seen and not _splits_differ(own, parts):
                    tiers[2 * len(marks & theirs) + (parts == own)].add(folder)
                seen.add(folder)
            for likeness in sorted(tiers, reverse=True):
                if likeness >= 2 * shared:
                    yield likeness, frozenset(tiers.pop(likeness))


def _splits_differ(first: _Parts, second: _Parts) -> bool:
    ours = first_split(part for part in first if part not in second)
    theirs = ours and first_split(part for part in second if part not in first)
    return bool(theirs) and split_kind(ours) != split_kind(theirs)


def _marks(parts: _Parts) -> set[str]:
    splits = [split for split in map(split_in, parts) if split]
    return {*parts, *(f"/{split}" for split in splits), *(f"//{split_kind(split)}" for split in splits)}
