"""Choosing a split by Pascal VOC's lists, ImageSets/TASK/SPLIT.txt, or by folders where there are none."""

import re
from collections import defaultdict
from posixpath import dirname, splitext

from tfpicpac._errors import located
from tfpicpac._importers.documents import read_lines
from tfpicpac._importers.sidecars import Item, in_split
from tfpicpac._labels import some
from tfpicpac._sources.exports import Export
from tfpicpac._sources.pairing import folded, stem_of
from tfpicpac._sources.splits import choose_split

_LIST = re.compile(r"(?P<top>(?:.*/)?)imagesets/(?:(?P<task>[^/]+)/)?(?P<split>[^/]+)\.txt", re.IGNORECASE)


def select(export: Export, items: list[Item], split: str | None, task: str) -> tuple[list[Item], list[str]]:
    """The split's items, and notes. `split` may name another task than the usual one, as "Segmentation/val" does."""
    lists = [match for name in ([] if export.file else export.others(".txt")) if (match := _LIST.fullmatch(name))]
    if split and "/" in split and lists:
        task, split = split.rsplit("/", 1)
    else:
        task = task if any(folded(match["task"] or "") == folded(task) for match in lists) else ""
    lists = [match for match in lists if not task or folded(match["task"] or "") == folded(task)]
    names = {match["split"] for match in lists}
    # "cat_train" lists all of "train", and says which have cats.
    names = {name for name in names if name == split or name.rpartition("_")[2] not in names - {name}}
    if not names:
        return in_split(items, split, export.source), []
    if split is None:
        note = f"Took every image. ImageSets has the splits {some(sorted(names))}; split (--split) takes one."
        return items, [note] * (len(names) > 1)
    chosen = choose_split(names, split, export.source)
    by_stem: dict[str, list[Item]] = defaultdict(list)
    for item in items:
        for stem in {stem_of(item.name), splitext(item.file or item.name)[0].rpartition("/")[2]}:
            by_stem[folded(stem)].append(item)
    selected: dict[object, Item] = {}
    for match in (match for match in lists if match["split"] == chosen):
        with located(export.path(match[0])):
            lines = read_lines(export.path(match[0]), export.text_encoding)
        for number, line in lines:
            line = line.replace("\\", "/").strip('"')
            first, *rest = line.split() or [""]
            if rest == ["-1"]:
                continue
            entry = line if folded(stem_of(line)) in by_stem else first
            inside = "/" + folded(dirname(entry))
            found = [i for i in by_stem.get(folded(stem_of(entry)), ()) if (i.file or i.name).startswith(match["top"])]
            found = [item for item in found if folded("/" + dirname(item.name)).endswith(inside)] or found
            selected |= {id(item): item for item in found}
            if not found:
                selected[match[0], number] = Item(None, f"{match[0]} line {number}", fault=f"{entry!r} is missing")
    return list(selected.values()), []
