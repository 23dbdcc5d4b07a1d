"""Choosing a split by Pascal VOC's lists, ImageSets/TASK/SPLIT.txt, or by lists such as val.txt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from tfpicpac._base.errors import located
from tfpicpac._sources.documents import read_lines
from tfpicpac._sources.exports import Export
from tfpicpac._sources.pairing import folded, stem_of
from tfpicpac._sources.splits import ALL, SPLITS, choose_split, refuse_mixing, shared_start

_LIST = re.compile(r"(?P<top>(?:.*/)?)imagesets/(?:(?P<task>[^/]+)/)?(?P<split>[^/]+)\.txt", re.IGNORECASE)
_PLAIN_LIST = re.compile(rf"(?P<top>)(?P<task>)(?:[^/]+/)?(?P<split>{'|'.join(SPLITS)})(?:_list)?\.txt", re.IGNORECASE)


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
    # By the last folder and the stem. Class folders often number their images alike, so a stem is not enough.
    index: dict[tuple[str, str], list[int]] = defaultdict(list)
    names = [folded(image or file or "") for image, file in samples]
    for position, (name, (_, file)) in enumerate(zip(names, samples, strict=True)):
        for stem in {stem_of(name), splitext(basename(folded(file or name)))[0]}:
            for folder in {"", _last_folder(name)}:
                index[folder, stem].append(position)
    folders = {_last_folder(folded(image)) for image, _ in samples if image}

    def find(entry: str, top: str) -> list[int]:
        found = index.get((_last_folder(entry) if _last_folder(entry) in folders else "", stem_of(entry)), [])
        found = [position for position in found if (samples[position][1] or samples[position][0] or "").startswith(top)]
        likeness = [_shared_folders(entry, names[position]) for position in found]
        best = max(likeness, default=0)
        return [position for position, shared in zip(found, likeness, strict=True) if shared == best]

    result = []
    for match in lists:
        with located(export.path(match[0])):
            lines = read_lines(export.path(match[0]), export.text_encoding)
        for number, line in lines:
            line = line.replace("\\", "/").strip('"')
            first, *rest = line.split() or [""]
            if rest != ["-1"]:
                entry = line if ("", folded(stem_of(line))) in index else first
                result.append(Line(f"{match[0]} line {number}", entry, find(folded(entry), match["top"])))
    return result


def _last_folder(path: str) -> str:
    return basename(dirname(path))


def _shared_folders(first: str, second: str) -> int:
    """How many of their innermost folders two paths have in common."""
    return shared_start([path.split("/")[-2::-1] for path in (first, second)])
