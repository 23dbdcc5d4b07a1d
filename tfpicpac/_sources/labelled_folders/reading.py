"""Listing a folder's images with the labels in the table of their split."""

import dataclasses
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from posixpath import basename, dirname

from tfpicpac._base.csv_files import fold
from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import counted, some
from tfpicpac._sources import folders, tables
from tfpicpac._sources.cells import is_missing
from tfpicpac._sources.columnar.listing import list_rows
from tfpicpac._sources.columnar.roles import MASK, TARGET
from tfpicpac._sources.columnar.table import Table
from tfpicpac._sources.exports import Export
from tfpicpac._sources.labelled_folders.finding import METADATA, holds_images, is_submission
from tfpicpac._sources.listing import Listing, Options, Skipped
from tfpicpac._sources.locating import as_filename, search
from tfpicpac._sources.rows import Rows, columns_named, find_image_column, names_an_image
from tfpicpac._sources.split_columns import rows_of_split
from tfpicpac._sources.splits import ALL, choose_split, first_split, refuse_mixing, shared_start, split_kind
from tfpicpac._sources.table_files import read_rows

_PART = re.compile(r"(.*[-_ ])?(part|batch|shard|chunk|images?|imgs?)[-_ ]?\d+", re.IGNORECASE)
_ALONE = "take the folder without it, with format='folders' (--format) or a pattern"


class _Table:
    """A table whose image column has become paths from the export's root, in sorted order."""

    def __init__(self, export: Export, file: str, rows: Rows, options: Options) -> None:
        self.file, self.split = file, _split_of(file)
        self.inputs = [rows.file or ""]
        plain = {name: cells for name, cells in rows.columns.items() if not _holds_partners(name, cells)}
        self.has_partners = 0 < len(plain) < len(rows.columns)
        column = find_image_column(dataclasses.replace(rows, columns=plain or rows.columns), options.image_column)
        self.is_bare = len(rows.columns) == 1 or is_submission(file)  # it only names images
        _, split_column, merged = (column, None, None) if self.is_bare else tables.understand(rows, options)
        self.has_labels, self.has_splits = bool(merged and merged.labels), split_column is not None
        names = ["" if is_missing(n) else as_filename(n, rows.place, row) for row, n in enumerate(rows.columns[column])]
        found = _find_images(export, file, names, options.split if self.has_splits else None)
        # A table beside the folder may list other folders too, unless it is named for this one.
        is_shared = file.startswith("../") and not (self.split and split_kind(basename(export.folder)))
        self.own_rows = {row for row, name in enumerate(names) if name in found or not is_shared}
        folder = dirname(file) if export.root == export.folder and not file.startswith("../") else ""
        self.images = set(found.values())
        self.paths = [found.get(name) or (name and os.path.join(folder, name)) for name in names]
        self.rows = dataclasses.replace(rows, columns=rows.columns | {column: self.paths})

    def listing(self, export: Export, options: Options, wanted: Sequence[int] | None = None) -> Listing:
        chosen = sorted(self.own_rows if wanted is None else self.own_rows & set(wanted), key=self.paths.__getitem__)
        return list_rows(self.rows, Table(self.file), dataclasses.replace(options, root=export.root), chosen)


def _holds_partners(name: str, cells: Sequence[object]) -> bool:
    """Whether a column names masks or targets, whose folders are no classes."""
    return bool(MASK.fullmatch(fold(name)) or TARGET.fullmatch(fold(name))) and names_an_image(cells[:20])


def _split_of(path: str) -> str:
    return split_kind(first_split(path.split("/")))


def _find_images(export: Export, file: str, names: list[str], split: str | None) -> dict[str, str]:
    if not file.startswith("../"):
        return search(export, file, [name for name in names if name], split)
    marker = f"/{basename(export.folder)}/"
    inside = {name: f"/{name}".rpartition(marker)[2] if "/" in name else name for name in names if name}
    inside = {name: rest for name, rest in inside.items() if not rest.startswith("/")}
    found = search(export, basename(file), list(inside.values()), split)
    return {name: found[rest] for name, rest in inside.items() if rest in found}


def list_folder(export: Export, files: list[str], options: Options) -> Listing:
    """`files` are the tables that `find_tables` gave. Class folders keep their labels if no table contradicts them."""
    found = _read_tables(export, files, options)
    chosen = _choose(export, found, options.split)
    if chosen and not options.label_column:
        first, *rest = (_by_class_folders(export, table, options) for table in chosen)
        if first and all(rest):
            first.inputs += [file for listing in rest if listing for file in listing.inputs]
            return first
    if len(chosen) > 1:
        names = some(table.file for table in chosen)
        raise ValueError(f"{export.source} has several tables of its images, {names}; give one as the source")
    table = chosen[0] if chosen else None
    if table is None or not (wanted := _rows_of_split(export, table, found, options)):
        listing = folders.list_folder(export.folder, options)
        own = set(listing.filenames)
        others = [other for other in found if other.is_bare or own.isdisjoint(other.images)]
        listing.inputs += [file for other in others for file in other.inputs]
        return listing
    listing = table.listing(export, options, wanted)
    listing.split = listing.split or table.split
    listing.inputs += [os.path.normpath(export.path(file)) for file in files]
    _account_for_others(export, table, found, listing)
    return listing


def _read_tables(export: Export, files: list[str], options: Options) -> list[_Table]:
    """Files of one name in the folders of one split, as Hugging Face's shards have, are one table."""
    groups: dict[tuple[str, str], list[_Table]] = defaultdict(list)
    for file in files:
        rows = read_rows(os.path.normpath(export.path(file)), options)
        # The columns that the user names are in the table of labels, and need not be in the others.
        has_label = options.label_column is None or columns_named(rows, [fold(options.label_column)])
        table = _Table(export, file, rows, options if has_label else dataclasses.replace(options, label_column=None))
        table.has_labels &= bool(has_label)
        groups[table.split, basename(file).removeprefix(f"{basename(dirname(file))}_")].append(table)
    return [group[0] if len(group) == 1 else _join(export, group, options) for group in groups.values()]


def _join(export: Export, parts: list[_Table], options: Options) -> _Table:
    first = parts[0]
    for part in parts:
        if (part.rows.columns.keys(), part.rows.delimiter) != (first.rows.columns.keys(), first.rows.delimiter):
            raise DataError(f"{part.rows.source} has other columns than {first.rows.source}; give all the same")
    columns = {name: [cell for part in parts for cell in part.rows.columns[name]] for name in first.rows.columns}
    source = f"the {len(parts):,} tables such as {first.file} in {export.source}"
    lines = range(1, 1 + sum(len(part.paths) for part in parts))
    rows = Rows(columns, source, f"{source}, row", lines, first.rows.file, first.rows.delimiter)
    joined = _Table(export, basename(first.file), rows, options)
    joined.split, joined.inputs = first.split, [file for part in parts for file in part.inputs]
    return joined


def _choose(export: Export, found: list[_Table], split: str | None) -> list[_Table]:
    """Returns the split's tables. If it has none, its folders must tell."""
    found = [table for table in found if table.images and not is_submission(table.file)]
    telling = [table for table in found if table.has_labels] or [table for table in found if not table.is_bare]
    if split is None:
        choose_split({table.split for table in telling} - {""}, None, export.source)
        held_out = [table.split for table in telling if table.split in ("val", "test")]
        if held_out and {_split_of(dirname(image)) for image in export.images} - {"", held_out[0]}:
            return []
        chosen = telling
    else:
        kind = split_kind(split)
        chosen = [table for table in telling if table.split == kind] or [t for t in telling if not t.split]
        if not any(table.has_splits or table.split or _has_split(table, found, split) for table in chosen):
            chosen = [table for table in found if table.split == kind != ""]
    return chosen


def _splits_of_images(table: _Table, found: list[_Table]) -> dict[str, set[str]]:
    """For a table that has no splits itself: its images in each split, by lists such as val.txt or by folders."""
    members: dict[str, set[str]] = defaultdict(set)
    for other in found:
        if other.is_bare and other.split and not is_submission(other.file):
            members[other.split] |= other.images & table.images
    if not any(members.values()):
        for image in table.images:
            members[_split_of(dirname(image))].add(image)
    return {split: images for split, images in members.items() if split and images}


def _has_split(table: _Table, found: list[_Table], split: str) -> bool:
    return split == ALL or split_kind(split) in _splits_of_images(table, found)


def _rows_of_split(export: Export, table: _Table, found: list[_Table], options: Options) -> Sequence[int]:
    every = range(len(table.paths))
    if table.has_splits and not (table.split and options.split and table.split == split_kind(options.split)):
        return rows_of_split(tables.understand(table.rows, options)[1], len(every), options.split, table.rows.source)
    if table.split or options.split == ALL:
        return every
    members = _splits_of_images(table, found)
    if options.split is None:
        refuse_mixing(members, export.source)
        return every
    # A row whose image is missing is in no folder. It stays, to be reported, unless the table has several splits.
    own = members[split_kind(options.split)]
    return every if own == table.images else [row for row in every if table.paths[row] in own]


def _class_folders(export: Export, options: Options, split: str) -> Listing | None:
    """The listing by folders, if they can be classes. `split` is tried if they are in splits, and none is chosen."""
    for name in dict.fromkeys([options.split, options.split or split or None]):
        try:
            listing = folders.list_folder(export.folder, dataclasses.replace(options, split=name))
        except ValueError:
            continue
        classes = listing.classes or []
        are_classes = len(classes) > 1 and not all(_PART.fullmatch(top) or holds_images(top) for top in classes)
        return listing if are_classes and export.root == export.folder else None
    return None


def _by_class_folders(export: Export, table: _Table, options: Options) -> Listing | None:
    """Returns None if the labels are the table's. Raises if the folders and the table could each be meant."""
    holders = {dirname(image) for image in table.images}
    parts = [name.split("/") for name in holders]
    shared = min(shared_start(parts), min(map(len, parts)) - 1)
    are_plain = all(not part or holds_images(part) for names in parts for part in names[shared:])
    is_class = table.split and {split_kind(basename(name)) for name in holders} - {"", table.split}  # such as "train"
    if table.has_partners or holders == {dirname(table.file)} or (are_plain and not is_class):
        return None
    if (listing := _class_folders(export, options, table.split)) is None or listing.labels is None:
        return None
    labels = tables.understand(table.rows, options)[2].labels if table.has_labels else None
    if labels and (labels.is_named or labels.declared) and (labels.names or len(set(labels.values)) > 1):
        by_folder = dict(zip(listing.filenames, listing.labels.tolist(), strict=True))
        pairs = {(by_folder[p], label) for p, label in zip(table.paths, labels.values, strict=True) if p in by_folder}
        if len(pairs) > min((len(set(side)) for side in zip(*pairs, strict=True)), default=0):
            are_numbered = len({re.sub(r"\d+$", "", name) for name in listing.classes or ()}) == 1
            if are_numbered or basename(table.file) in METADATA:
                return None
            raise DataError(
                f"{export.source} has the class folders {some(listing.classes or ())}, but {table.file} labels their "
                f"images otherwise; give that table as the source, or {_ALONE}"
            )
        listing.inputs += table.inputs
    if table.images.issuperset(listing.filenames):
        own = table.listing(export, dataclasses.replace(options, classes=None))
        position = {name: index for index, name in enumerate(own.filenames)}
        if position.keys() >= set(listing.filenames):
            order = [position[name] for name in listing.filenames]
            listing.columns = {name: values[order] for name, values in own.columns.items()}
            listing.inputs += table.inputs
    return listing


def _account_for_others(export: Export, table: _Table, found: list[_Table], listing: Listing) -> None:
    """Reports the images that no table names, other than those of other splits. Raises if they are the most."""
    named = {image for other in found for image in other.images}
    if table.has_partners:  # the other images are those
        return
    splits = {"", *(_split_of(dirname(image)) for image in table.images)}
    others = [image for image in export.images if image not in named and _split_of(dirname(image)) in splits]
    folders_in_use = {dirname(image) for image in table.images}
    if (beside := sum(dirname(image) in folders_in_use for image in others)) > len(named):
        raise DataError(
            f"{table.rows.source} names {counted(len(table.images), 'image')}, and not the {beside:,} beside them; "
            f"give that table as the source, or {_ALONE}"
        )
    listing.passed_over = [Skipped(image, f"{table.file} does not name it") for image in others]
    listing.passed_over += [Skipped(t.file, "it holds predictions, not labels") for t in found if is_submission(t.file)]
    if others:
        listing.notes.append(
            f"Left out {counted(len(others), 'image')} that {table.file} does not name: {some(others, 3)}."
        )
