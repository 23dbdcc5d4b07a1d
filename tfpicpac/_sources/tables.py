"""Listing images that are named in rows: a text list, a CSV, a DataFrame, a dict of columns or a Python list.

How each part is found, and the option that overrides it:

- Paths (`image_column`): The column whose values end as image names do, or one named `path`, `filename`, `image`, `id`
  or the like.
- Labels (`label_column`): A column named `label`, `class`, `class_name`, `category`, `class_id`, `target` or the like.
  In a file without one: columns of 0 and 1, each a class; or its only other column, unless that is such as `caption` or
  `patient`.
- Where paths start (`root`): For `train.csv`, the first that has the images: its folder, the current folder, `train/`,
  `images/`, any other folder beside it. For data in memory, the current folder.

Paths may lack their suffix. A row without its file or label is reported with its line: import skips it, and
`tp.dataset` refuses it.

Every other column is stored under its name, for `outputs` and `group_by`. An empty cell is NaN or `""`, and identifiers
such as `007` stay text. In a DataFrame or dict, a cell may be a vector.
"""

import functools
import os
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._records.tally import MULTI_HOT
from tfpicpac._sources.cells import as_column, as_list, is_missing, odd_number, parse_values
from tfpicpac._sources.class_names import order_classes
from tfpicpac._sources.folders import classes_in
from tfpicpac._sources.listing import Listing, Options, Skipped, number_labels
from tfpicpac._sources.locating import as_filename, locate
from tfpicpac._sources.repeats import Merged, merge_repeats
from tfpicpac._sources.rows import LABEL_NAMES, Rows, columns_named, find_column, find_image_column
from tfpicpac._sources.siblings import Siblings, find_siblings
from tfpicpac._sources.split_columns import SplitColumn, find_split_column, rows_of_split
from tfpicpac._sources.splits import split_kind
from tfpicpac._sources.table_files import read_rows
from tfpicpac._sources.table_labels import Labels, find_labels

OPTIONS = ("image_column", "label_column")  # the arguments that only tables take


def is_table(source: object) -> bool:
    """A dict of columns, or anything with `columns` that is indexed by them, as a DataFrame is."""
    return isinstance(source, Mapping) or hasattr(source, "columns")


def column_names(table: Any) -> list[Any]:
    return list(getattr(table, "column_names", None) or getattr(table, "columns", table))


def as_rows(table: Any) -> Rows:
    names = column_names(table)
    if len(set(map(str, names))) < len(names):
        raise ValueError(f"the table's column names repeat: {some(names)}; rename them")
    columns = {str(name): as_list(str(name), table[name]) for name in names}
    lengths = {name: len(values) for name, values in columns.items()}
    if len(set(lengths.values())) > 1:
        raise ValueError(f"the table's columns must be equally long, but have lengths {lengths}")
    return Rows(columns, "the table", "row", range(max(lengths.values(), default=0)))


def list_items(items: list[Any], options: Options) -> Listing:
    """Paths, or (path, label) pairs."""
    paired = not isinstance(items[0], str | bytes | os.PathLike)
    for index, item in enumerate(items if paired else ()):
        if not isinstance(item, tuple | list) or len(item) != 2:
            raise ValueError(
                f"item {index} is {item!r:.80}; a list holds databases, image paths or (path, label) pairs. "
                "For separate lists, pass {'path': paths, 'label': labels}"
            )
    columns = {"path": [item[0] for item in items], "label": [item[1] for item in items]} if paired else {"path": items}
    return list_rows(Rows(columns, "the list", "item", range(len(items))), options)


def list_rows(rows: Rows, options: Options, wanted: Sequence[int] | None = None) -> Listing:
    """`wanted` are the positions of the split's rows, if the caller has chosen them."""
    if not rows.lines:
        raise DataError(f"{rows.source} lists no images")
    image_column, split_column, (labels, repeats, disputed, captions) = understand(rows, options)
    place, names = rows.place, rows.columns[image_column]
    if wanted is None:
        wanted = rows_of_split(split_column, len(rows.lines), options.split, rows.source)
    rejected = {
        row: Skipped(place(row), "no image path" if is_missing(names[row]) else f"no label for {names[row]}")
        for row in wanted
        if row not in repeats and (is_missing(names[row]) or (labels is not None and labels.values[row] is None))
    }
    rejected |= {row: disputed[row] for row in wanted if row in disputed}
    kept = [row for row in wanted if row not in rejected and row not in repeats]
    if not kept:
        raise DataError(f"{rows.source} has no complete row; {': '.join(next(iter(rejected.values())))}")

    filenames = [as_filename(names[row], place, row) for row in kept]
    paths = locate(filenames, rows.file, options) if rows.names_files else filenames
    listing = Listing(paths, filenames, origin=rows.origin)
    listing.lines, listing.rejected = [rows.lines[row] for row in kept], list(rejected.values())
    listing.inputs = [rows.file] if rows.file else []
    used = {image_column, labels.column if labels and labels.is_named else None}
    for name, values in rows.columns.items():
        if name in captions:
            listing.columns[name] = as_column(name, captions[name], place)[kept]
        elif name not in used:
            add_column(listing, rows, name, values, kept)
    siblings = find_siblings(rows.file) if rows.file else Siblings("", {})
    listing.split = siblings.split
    if labels is not None:
        _add_labels(listing, rows, labels, kept, siblings, options)
    elif listing.columns and "labels" not in listing.columns:
        listing.notes.append("No column is named as the label; label_column (--label-column) chooses one.")
    if options.split is not None:
        listing.split = split_kind(options.split)
    if repeats:
        listing.notes.append("The rows that name the same image became one record.")
    return listing


def understand(rows: Rows, options: Options) -> tuple[str, SplitColumn | None, Merged]:
    """Returns the columns of the images and of their splits, and the labels. There must be a row."""
    image_column = find_image_column(rows, options.image_column)
    label_column = find_column(rows, options.label_column, "label_column")
    not_splits = {image_column, *([label_column] if label_column else columns_named(rows, LABEL_NAMES)[:1])}
    split_column = find_split_column({name: cells for name, cells in rows.columns.items() if name not in not_splits})
    others = [name for name in rows.columns if name not in (image_column, split_column and split_column.name)]
    labels = find_labels(rows, others, options)
    splits = split_column.values if split_column else None
    return image_column, split_column, merge_repeats(rows, image_column, splits, labels)


def add_column(listing: Listing, rows: Rows, name: str, values: Any, kept: list[int]) -> None:
    typed = parse_values(values, rows.delimiter) if rows.delimiter else values
    listing.columns[name] = as_column(name, typed, rows.place)[kept]
    if rows.delimiter and typed is values and (row := odd_number(values, rows.delimiter)) is not None:
        listing.notes.append(f"Column {name!r} is text: {rows.place(row)} has {values[row]!r:.40}, no plain number.")


def _add_labels(
    listing: Listing, rows: Rows, labels: Labels, kept: list[int], siblings: Siblings, options: Options
) -> None:
    """The labels agree with those of the earlier splits: in their order, and in whether an image has several."""

    @functools.cache
    def labels_of(file: str) -> Labels | None:
        try:
            theirs = read_rows(file, options)
            return understand(theirs, options)[2].labels if theirs.lines else None
        except ValueError as error:
            if options.classes or labels.names is None:
                return None
            raise DataError(
                f"{rows.source} numbers its classes as {file} does; mend that file, or pass classes (--classes). "
                f"{error}"
            ) from None

    for file in siblings.earlier:
        if file not in siblings.doubtful and (theirs := labels_of(file)) and theirs.are_several:
            labels = labels.as_several(theirs.separator)
    classes = options.classes
    if classes is None and (own := _classes(labels, rows.source)):  # of all the table's splits, so that they agree
        classes, listing.split = siblings.keep_labels(own, lambda file: _classes(labels_of(file), file))
        listing.inputs += siblings.earlier
        if rows.file and not siblings.earlier:  # Tiny ImageNet has a table for val/, and class folders in train/
            around = find_siblings(os.path.dirname(rows.file))
            around = around._replace(doubtful=around.earlier)
            classes = around.keep_labels(classes, lambda folder: classes_in(folder, options))[0]
    listing.notes += [labels.note] if labels.note else []
    if not labels.are_several:
        values = [labels.values[row] for row in kept]
        listing.labels, listing.classes = number_labels(values, classes, rows.source, lambda i: rows.place(kept[i]))
        return
    owners = [index for index, row in enumerate(kept) for _ in labels.values[row]]
    names = [name for row in kept for name in labels.values[row]]
    numbers, listing.classes = number_labels(names, classes, rows.source, lambda i: rows.place(kept[owners[i]]))
    listing.columns[MULTI_HOT] = np.zeros((len(kept), len(listing.classes or ())), np.float32)
    listing.columns[MULTI_HOT][owners, numbers] = 1


def _classes(labels: Labels | None, source: str) -> list[str]:
    """The classes that a table has by itself. There are none if its labels are plain numbers."""
    if labels is None or not (names := labels.names):
        return labels.declared if labels else []
    if labels.are_several and not labels.declared and all(re.fullmatch(r"0|[1-9][0-9]{0,3}", n) for n in names):
        return list(map(str, range(max(map(int, names)) + 1)))  # ids keep their values
    return order_classes(names, source, labels.declared)
