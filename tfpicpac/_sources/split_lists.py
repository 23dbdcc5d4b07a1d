"""Choosing a split by Pascal VOC's lists, ImageSets/TASK/SPLIT.txt, or by lists such as val.txt."""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from tfpicpac._base.errors import located
from tfpicpac._sources.documents import read_lines
from tfpicpac._sources.exports import Export
from tfpicpac._sources.pairing import folded, stem_of
from tfpicpac._sources.splits import ALL, SPLITS, choose_split, refuse_mixing

_LIST = re.compile(r"(?P<top>(?:.*/)?)imagesets/(?:(?P<task>[^/]+)/)?(?P<split>[^/]+)\.txt", re.IGNORECASE)
_PLAIN_LIST = re.compile(rf"(?P<top>)(?P<task>)(?:[^/]+/)?(?P<split>{'|'.join(SPLITS)})(?:_list)?\.txt", re.IGNORECASE)
_MAX_FOLDERS = 8  # of a path, that tell it from its namesakes


class Line(NamedTuple):
    place: str  # such as "val.txt line 3"
    entry: str
    positions: Sequence[int]  # of the samples that it names


def find_lists(export: Export, names: Iterable[str], plain: bool) -> list[re.Match[str]]:
    """Returns those in ImageSets. Without any, `plain` lets lists such as train.txt serve that have one of `names`."""
    files = [] if export.file else export.others(".txt")
    if lists := [match for name in files if (match := _LIST.fullmatch(name))]:
        return lists
    lists = [match for name in files if plain and (match := _PLAIN_LIST.fullmatch(name))]
    stems = {folded(stem_of(name)) for name in names} if lists else set()
    return [match for match in lists if stems.intersection(_first_stems(export.peek(match[0])))]


def _first_stems(text: str) -> list[str]:
    """The stem of the first word on each line."""
    return [folded(stem_of(word.replace("\\", "/"))) for word in re.findall(r'(?m)^[ \t"]*([^\s"]+)', text)]


def choose_lists(lists: list[re.Match[str]], split: str | None, task: str, source: str) -> list[re.Match[str]]:
    """Returns the split's lists. There are none if no split, or every image, is asked for.

    `split` may name another task than the usual one, as "Segmentation/val" does.
    """
    if split and "/" in split:
        task, split = split.rsplit("/", 1)
    elif not any(folded(match["task"] or "") == folded(task) for match in lists):
        task = ""
    lists = [match for match in lists if not task or folded(match["task"] or "") == folded(task)]
    names = {match["split"] for match in lists}
    # "cat_train" lists all of "train", and says which have cats.
    names = {name for name in names if name == split or name.rpartition("_")[2] not in names - {name}}
    if split is None:
        refuse_mixing(names, source)
    if not names or split is None or (split == ALL and ALL not in names):
        return []
    chosen = choose_split(names, split, source)
    return [match for match in lists if match["split"] == chosen]


def read_lists(
    export: Export, lists: list[re.Match[str]], samples: Sequence[tuple[str | None, str | None]]
) -> list[Line]:
    """Each of `samples` is the relative path of an image and that of its label file. One of them may be None."""
    # By the stem with none, one or more of its innermost folders. Class folders often number their images alike.
    index: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for position, (image, file) in enumerate(samples):
        name = folded(image or file or "")
        for stem in {stem_of(name), splitext(basename(folded(file or name)))[0]}:
            for key in _keys(name, stem):
                index[key].append(position)
    folders = {basename(dirname(folded(image))) for image, _ in samples if image} - {""}

    @functools.cache
    def under(key: tuple[str, ...], top: str) -> list[int]:
        return [place for place in index[key] if (samples[place][1] or samples[place][0] or "").startswith(top)]

    def find(entry: str, top: str) -> list[int]:
        """Those that share the most folders with the entry. If its own folder is there, no other will do."""
        keys = _keys(entry, stem_of(entry))[1 if basename(dirname(entry)) in folders else 0 :]
        return next(filter(None, (under(key, top) for key in reversed(keys) if key in index)), [])

    result = []
    for match in lists:
        with located(export.path(match[0])):
            lines = read_lines(export.path(match[0]), export.text_encoding)
        for number, line in lines:
            line = line.replace("\\", "/").strip('"')
            first, *rest = line.split() or [""]
            if rest != ["-1"]:
                entry = line if (folded(stem_of(line)),) in index else first
                result.append(Line(f"{match[0]} line {number}", entry, find(folded(entry), match["top"])))
    return result


def _keys(path: str, stem: str) -> list[tuple[str, ...]]:
    folders = path.split("/")[-2::-1][:_MAX_FOLDERS]
    return [(stem, *folders[:count]) for count in range(len(folders) + 1)]
