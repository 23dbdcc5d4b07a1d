"""Choosing a split by Pascal VOC's lists, ImageSets/TASK/SPLIT.txt, by lists such as val.txt, or else by folders."""

import re
from collections import defaultdict
from posixpath import dirname, splitext

from tfpicpac._base.errors import located
from tfpicpac._sources.exports import Export
from tfpicpac._sources.pairing import folded, stem_of
from tfpicpac._sources.reading.documents import read_lines
from tfpicpac._sources.reading.sidecars import Item, in_split
from tfpicpac._sources.splits import ALL, SPLITS, choose_split, first_split, refuse_mixing

_LIST = re.compile(r"(?P<top>(?:.*/)?)imagesets/(?:(?P<task>[^/]+)/)?(?P<split>[^/]+)\.txt", re.IGNORECASE)
_PLAIN_LIST = re.compile(rf"(?P<top>)(?P<task>)(?:[^/]+/)?(?P<split>{'|'.join(SPLITS)})(?:_list)?\.txt", re.IGNORECASE)


def select(export: Export, items: list[Item], split: str | None, task: str) -> list[Item]:
    """The split's items. `split` may name another task than the usual one, as "Segmentation/val" does."""
    lists = _find_lists(export, items)
    if split and "/" in split and lists:
        task, split = split.rsplit("/", 1)
    else:
        task = task if any(folded(match["task"] or "") == folded(task) for match in lists) else ""
    lists = [match for match in lists if not task or folded(match["task"] or "") == folded(task)]
    names = {match["split"] for match in lists}
    # "cat_train" lists all of "train", and says which have cats.
    names = {name for name in names if name == split or name.rpartition("_")[2] not in names - {name}}
    if not names:
        return in_split(items, split, export.source)
    if split is None:
        refuse_mixing(names, export.source)
        return in_split(items, None, export.source)
    if split == ALL and ALL not in names:
        return items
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
    return list(selected.values())


def _find_lists(export: Export, items: list[Item]) -> list[re.Match[str]]:
    """Those in ImageSets. Without any, and without a folder for each split, lists such as train.txt serve."""
    files = [] if export.file else export.others(".txt")
    if lists := [match for name in files if (match := _LIST.fullmatch(name))]:
        return lists
    if any(first_split(folder.split("/")) for folder in {dirname(item.name) for item in items}):
        return []
    stems = {folded(stem_of(item.name)) for item in items}
    lists = [match for name in files if (match := _PLAIN_LIST.fullmatch(name))]
    return [match for match in lists if stems.intersection(_first_stems(export.peek(match[0])))]


def _first_stems(text: str) -> list[str]:
    """The stem of the first word on each line."""
    return [folded(stem_of(word.replace("\\", "/"))) for word in re.findall(r'(?m)^[ \t"]*([^\s"]+)', text)]
