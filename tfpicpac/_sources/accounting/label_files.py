"""Finding, among the files that a reader left, those that look like labels of the images that it took."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from tfpicpac._sources import foreign
from tfpicpac._sources.accounting.taken import Taken
from tfpicpac._sources.exports import LABEL_FOLDER, PEEKED_BYTES, Export, spread
from tfpicpac._sources.files import IMAGE_SUFFIXES, is_named_as_image, read_start
from tfpicpac._sources.losses import is_too_much
from tfpicpac._sources.pairing import folded, stem_of
from tfpicpac._sources.splits import SPLITS

TABLES = (".csv", ".tsv", ".txt")
_TEXTS = (*TABLES, ".json", ".jsonl", ".ndjson", ".geojson", ".xml", ".yaml", ".yml", ".lst", ".odgt", ".manifest")
_SIDECARS = 200  # that are looked at, of each suffix
_MAX_TEXT = 1 << 22  # characters that are searched for the images' names
_LABEL_NAME = re.compile(r"label|annot|ground.?truth|(?<![a-z])(gt|anns?|annos?)(?![a-z])", re.IGNORECASE)
_LABEL_WORD = re.compile(r"label|annot|class|categor|box|x_?min|polygon|points|regions|objects", re.IGNORECASE)
_AFFIX = re.compile(r"^(gt|ann|label)[-_]|[-_.](gt|anns?|annotations?|labels?|b?box(es)?|points|keypoints)$")
_LAST_WORD = re.compile(r"[-_. ][^\W\d_]+$")
_IMAGE_NAME = rf"[^,;\t\"'<>|\n]{{0,255}}?(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))})(?![\w.])"
_DELIMITERS = re.compile(r"""[,;\t"'<>|\[\]{}]""")
_STARTS_WITH_IMAGE = re.compile(_IMAGE_NAME, re.IGNORECASE)


class Finding(NamedTuple):
    """Files that look like labels, by their paths from the export's folder."""

    files: list[str]
    are_sidecars: bool = False  # each is named as an image is, and these may be only some of them
    is_empty: bool = False


class _Row(NamedTuple):
    """A line that names images."""

    images: list[int]  # their positions
    cells: list[str]  # what else it has


def find_label_files(export: Export, names: Sequence[str], taken: Taken, is_beside: bool) -> Iterator[Finding]:
    """`is_beside` says that the files lie outside the source, where they may well be about something else."""
    yield from _sidecars(export, names, taken)
    budget = _MAX_TEXT
    for name in spread(name for name in names if name.lower().endswith(_TEXTS)):
        text = export.peek(name)
        if _labels_many(export, name, text, taken, is_beside):
            yield Finding([name])
        if (budget := budget - len(text)) < 0:
            break
    if not taken.has_labels:
        if not is_beside:
            yield from (Finding([name], is_empty=True) for name in spread(names) if _is_empty(export, name))
        yield from _by_name(export, names, taken, is_beside)


def _sidecars(export: Export, names: Sequence[str], taken: Taken) -> Iterator[Finding]:
    """Files of one suffix that are named as the images are, as 1.txt is for 1.jpg and for 1_test.jpg."""
    known = taken.by_stem.keys() | {_LAST_WORD.sub("", stem) for stem in taken.by_stem}
    by_suffix: dict[str, list[str]] = defaultdict(list)
    for name in names:
        by_suffix[splitext(name)[1].lower()].append(name)
    for group in by_suffix.values():
        sample = group[:: -(-len(group) // _SIDECARS)]
        stems = [folded(stem_of(splitext(name)[0])) for name in sample]
        paired = [name for name, stem in zip(sample, stems, strict=True) if known & {stem, _AFFIX.sub("", stem)}]
        if is_too_much(len(paired) * len(group) // len(sample), len(taken.images)):
            is_text = paired[0].lower().endswith(_TEXTS) or b"\0" not in read_start(export.path(paired[0]), 512)
            if is_text or foreign.identify(export, paired, foreign.OPAQUE):
                yield Finding(paired, are_sidecars=True)


def _is_empty(export: Export, name: str) -> bool:
    """Whether it is a table or a document without entries, as a failed export or download leaves."""
    if not name.lower().endswith((".json", ".jsonl", ".xml", ".csv", ".tsv")):
        return False
    text = export.peek(name).lstrip("\ufeff").strip()
    is_header = name.lower().endswith(TABLES) and "\n" not in text and bool(_LABEL_WORD.search(text))
    return is_header or text in ("", "[]", "{}")


def _by_name(export: Export, names: Sequence[str], taken: Taken, is_beside: bool) -> Iterator[Finding]:
    """Labels that are listed in the images' order, or that cannot be looked into, show only by their names."""
    for name in spread(names):
        is_named = _LABEL_NAME.search(basename(name)) or LABEL_FOLDER.fullmatch(basename(dirname(name)))
        if foreign.identify(export, [name], foreign.OPAQUE):
            if is_named or (not is_beside and name.lower().endswith((".mat", ".xls", ".xlsx", ".ods"))):
                yield Finding([name])
        elif is_named and not is_beside and name.lower().endswith(_TEXTS):
            yield Finding([name])


def _labels_many(export: Export, name: str, text: str, taken: Taken, is_beside: bool) -> bool:
    """Whether a text file names more than a few of the images, and says something new of them."""
    if taken.is_annotated and not _LABEL_WORD.search(basename(name) + text[:4096]):
        return False  # such as where the photos were taken
    lines = text.split("\n")
    unseen = max(1.0, os.path.getsize(export.path(name)) / PEEKED_BYTES) if text else 1.0
    if unseen > 1 and len(lines) > 100:  # one is made of two halves, where the file's start meets its end
        del lines[export.peek(name, with_end=False).count("\n")]
    rows = _rows(lines, taken, is_beside)
    if not rows and name.lower().endswith(TABLES):
        rows = _numbered_rows(lines, taken)
        if 2 * len(rows) < len(lines) - 2 or 2 * len(rows) * unseen < len(taken.images):
            return False
    named = len({image for row in rows for image in row.images})
    if not named:
        return False
    own = os.path.join(dirname(export.path(name)), "")
    total = sum(path.startswith(own) for path in taken.images) if dirname(name) else 0
    return is_too_much(round(named * unseen), total or len(taken.images)) and _says_more(rows, taken)


def _cells(line: str) -> list[str]:
    """Spaces part cells too, except within an image's name."""
    cells = []
    for cell in _DELIMITERS.split(line.replace("\\", "/")):
        if " " in (cell := cell.strip(" :=")) and (image := _STARTS_WITH_IMAGE.match(cell)):
            cells += [image[0], *cell[image.end() :].split()]
        else:
            cells += cell.split()
    return cells


def _rows(lines: Sequence[str], taken: Taken, is_beside: bool) -> list[_Row]:
    """The lines that name images, with or without their suffix. A short number could be anything, and names none."""
    folders = {folded(basename(folder)) for folder in taken.folders}

    def find(cell: str) -> int | None:
        folder, _, last = folded(cell).rpartition("/")
        if is_beside and basename(folder) not in ("", ".") and basename(folder) not in folders:
            return None
        if not (folder or is_named_as_image(last)) and (len(last) < 4 or (len(last) < 6 and last.isdecimal())):
            return None
        stem = stem_of(last)
        return taken.by_stem.get(stem, taken.by_stem.get(stem.rpartition(" ")[2]))

    rows = []
    for line, following in pairwise([*lines, ""]):
        found = [(cell, find(cell)) for cell in _cells(line)]
        if images := [image for _, image in found if image is not None]:
            cells = [cell for cell, image in found if image is None]
            # In JSON, XML and some lists, what is said of an image starts on the next line.
            after = [] if cells else _cells(following)
            rows.append(_Row(images, cells or ([] if any(find(cell) is not None for cell in after) else after)))
    return rows


def _numbered_rows(lines: Sequence[str], taken: Taken) -> list[_Row]:
    """The rows that start with an image's stem, as in a table of ids for 1.png, 2.png and so on."""
    if re.match(r"\W*(epoch|step|iter)", lines[0], re.IGNORECASE):
        return []
    rows = (cells for line in lines if (cells := _cells(line)))
    return [_Row([taken.by_stem[folded(first)]], rest) for first, *rest in rows if folded(first) in taken.by_stem]


def _says_more(rows: Sequence[_Row], taken: Taken) -> bool:
    """Whether the rows are more than a list of files, and do not only repeat the images' classes."""
    known = {*SPLITS, *(word for name in taken.classes for word in folded(name).split())}
    width = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    table = [row for row in rows if len(row.cells) == width]
    columns = list(zip(*(row.cells for row in table), strict=True))
    if taken.labels and taken.has_labels and not taken.is_annotated:
        labels = [taken.labels[row.images[0]] for row in table]
        is_telling = len(set(labels)) > 1 or len(table) == 1  # else any constant column would seem to be the class
        if any(
            _has_names(column, taken.classes) or (is_telling and _is_one_to_one(column, labels)) for column in columns
        ):
            return False
    if taken.has_labels and len(table) > 1:
        columns = [column for column in columns if len(set(column)) > 1]
    columns = [column for column in columns if not _counts_rows(column)]
    said = sum(folded(cell) not in known and not is_named_as_image(cell) for column in columns for cell in column)
    return 2 * said >= sum(len(set(row.images)) for row in table)


def _has_names(column: Sequence[str], classes: Sequence[str]) -> bool:
    names = set(map(folded, classes)) - set(SPLITS)
    return 2 * sum(folded(cell) in names for cell in column) > len(column)


def _is_one_to_one(column: Sequence[str], labels: Sequence[float]) -> bool:
    return len(set(labels)) == len(set(column)) == len(set(zip(column, labels, strict=True)))


def _counts_rows(column: Sequence[str]) -> bool:
    if len(column) < 5 or not all(cell.isdecimal() and len(cell) < 12 for cell in column):
        return False
    return all(int(first) < int(second) for first, second in pairwise(column))
