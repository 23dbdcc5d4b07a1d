"""The files of a source that its reader did not use, and what each of them is."""

import os
import re
from collections.abc import Mapping
from posixpath import basename, dirname

from tfpicpac._sources import roles
from tfpicpac._sources.accounting.taken import Taken, splits_in
from tfpicpac._sources.by_products import UNEXPLAINED, by_product
from tfpicpac._sources.exports import Export
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.reading.classes import NAME_FILES
from tfpicpac._sources.reading.model import Collection
from tfpicpac._sources.splits import same_split

# What readers consult without listing it as an input: the names of classes, and the lists of splits.
_NAME_FILES = "|".join(map(re.escape, [*NAME_FILES, "labelmap.txt", "flags.txt"]))
_COMPANION = re.compile(rf"(^|/)({_NAME_FILES}|imagesets/.*)$|\.names$", re.IGNORECASE)


def unused_files(export: Export, taken: Taken) -> list[str]:
    """Returns those that are no images, do not go with the labels that were read, and are not another split's."""
    names = [name for name in export.labels("") if export.path(name) not in taken.files]
    names = [name for name in names if not _is_companion(export, name, taken)]
    if not names or not (own := taken.splits(export.root)):
        return names
    return [name for name in names if not (theirs := splits_in(name)) or theirs & own]


def _is_companion(export: Export, name: str, taken: Taken) -> bool:
    if name == "metadata.jsonl":  # that of `tp.tools.export` only repeats the folders
        return '"imported_as":' in export.peek(name)
    return bool(_COMPANION.search(name)) and taken.has_labels


def suffix_of(name: str) -> str:
    return os.path.splitext(name)[1].lower()


def passed_over(
    export: Export, split: str | None, taken: Taken, collection: Collection, copies: Mapping[str, str]
) -> list[Skipped]:
    """Returns the collection's list, completed. `copies` are the formats that repeat its labels, by their suffix."""
    listed = {file.name: file for file in collection.passed_over if file.reason != UNEXPLAINED}
    reported = {file.name for file in collection.skipped}
    used = {(dirname(path), suffix_of(path)) for path in taken.files}
    for name in unused_files(export, taken):
        is_list = split is not None and name.endswith(".txt") and same_split(basename(name), split)
        is_among_labels = (dirname(export.path(name)), suffix_of(name)) in used  # as another split's are in VOC
        if kind := by_product(name):
            listed[name] = Skipped(name, kind)
        elif suffix_of(name) in copies:
            listed[name] = Skipped(name, f"the labels are also in format {copies[suffix_of(name)]!r}")
        elif not (name in reported or is_list or is_among_labels):
            listed.setdefault(name, Skipped(name, UNEXPLAINED))
    if export.is_whole and not (split or collection.listing):  # else they may be another split's
        accounted = {*taken.images, *taken.files}
        for name in export.images:
            if name not in reported and os.path.join(export.root, name) not in accounted:
                reason = "the labels do not name it" if roles.is_photo(name) else "a mask that is not read"
                listed.setdefault(name, Skipped(name, reason))
    return sorted(listed.values())
