"""Listing images that are named in rows: a text list, a CSV, a DataFrame, a dict of columns or a Python list."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from tfpicpac._base import csv_files
from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._sources.cells import as_column, as_list, is_missing, odd_number, parse_labels, parse_values
from tfpicpac._sources.class_names import order_classes
from tfpicpac._sources.listing import Listing, Options, Skipped, number_labels
from tfpicpac._sources.locating import as_filename, locate
from tfpicpac._sources.rows import LABEL_NAMES, Rows, columns_named, find_column, find_image_column
from tfpicpac._sources.siblings import Siblings, find_siblings
from tfpicpac._sources.split_columns import find_split_column, rows_of_split
from tfpicpac._sources.splits import split_kind
from tfpicpac._sources.table_files import read_rows

OPTIONS = ("image_column", "label_column")  # the arguments that only tables take


def list_table(table: Any, options: Options) -> Listing:
    return _list_rows(as_rows(table), options)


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
                "For separate lists, pass {'path': paths, 'label': labels}; for arrays, use tp.Writer"
            )
    columns = {"path": [item[0] for item in items], "label": [item[1] for item in items]} if paired else {"path": items}
    return _list_rows(Rows(columns, "the list", "item", range(len(items))), options)


def list_text_file(path: str, options: Options) -> Listing:
    return _list_rows(read_rows(path, options), options)


def _list_rows(rows: Rows, options: Options) -> Listing:
    if not rows.lines:
        raise DataError(f"{rows.source} lists no images")
    image_column = find_image_column(rows, options.image_column)
    label_columns = _find_label_columns(rows, options.label_column)
    label_column = next(iter(label_columns), None)
    place = rows.place
    names = rows.columns[image_column]
    labels = None if label_column is None else rows.columns[label_column]
    if labels is not None and label_column is not None:
        labels = parse_labels(label_column, labels, rows.delimiter, options.classes, place)
    others = {name: values for name, values in rows.columns.items() if name not in (image_column, label_column)}
    wanted = rows_of_split(find_split_column(others), len(rows.lines), options.split, rows.source)
    rejected = {
        row: Skipped(place(row), "no image path" if is_missing(names[row]) else f"no label for {names[row]}")
        for row in wanted
        if is_missing(names[row]) or (labels is not None and labels[row] is None)
    }
    kept = [row for row in wanted if row not in rejected]
    if not kept:
        raise DataError(f"{rows.source} has no complete row; {': '.join(rejected[wanted[0]])}")

    filenames = [as_filename(names[row], place, row) for row in kept]
    listing = Listing(locate(filenames, rows.file, options), filenames, origin=rows.origin)
    listing.lines, listing.rejected = [rows.lines[row] for row in kept], list(rejected.values())
    listing.inputs = [rows.file] if rows.file else []
    siblings = find_siblings(rows.file) if rows.file else Siblings("", {})
    split = siblings.split
    if labels is not None:
        classes = options.classes
        if classes is None and all(isinstance(label, str | None) for label in labels):
            own = order_classes(filter(None, labels), rows.source)  # of all its splits, so that they agree
            classes, split = siblings.keep_labels(own, lambda file: _classes_of(file, rows.source, options))
        listing.labels, listing.classes = number_labels(
            [labels[row] for row in kept], classes, rows.source, lambda index: place(kept[index])
        )
    listing.split = split if options.split is None else split_kind(options.split)
    for name, values in others.items():
        typed = parse_values(values, rows.delimiter) if rows.delimiter else values
        listing.columns[name] = as_column(name, typed, place)[kept]
        if rows.delimiter and typed is values and (row := odd_number(values, rows.delimiter)) is not None:
            listing.notes.append(f"Column {name!r} is text: {place(row)} has {values[row]!r:.40}, no plain number.")
    if listing.columns and len(label_columns) != 1:
        source = f"Labels are from column {label_column!r}" if label_column else "No column is named as the label"
        listing.notes.append(f"{source}; label_column (--label-column) chooses one.")
    return listing


def _find_label_columns(rows: Rows, chosen: str | None) -> list[str]:
    """The one that was chosen, or else those that may hold the labels, the likeliest first."""
    if found := find_column(rows, chosen, "label_column"):
        return [found]
    return [name for name in columns_named(rows, LABEL_NAMES) if np.ndim(rows.columns[name][0]) == 0]


def _classes_of(file: str, source: str, options: Options) -> list[str]:
    """The classes that another split's file has by itself. There are none unless its labels are names."""
    try:
        rows = read_rows(file, options)
        columns = _find_label_columns(rows, options.label_column) if rows.lines else []
        cells = rows.columns[columns[0]] if columns else []
        are_names = all(isinstance(cell, str | None) for cell in cells)
        return (
            []
            if not are_names or (rows.delimiter and csv_files.parse_numbers(cells, rows.delimiter))
            else order_classes(filter(None, cells), file)
        )
    except ValueError as error:
        raise DataError(
            f"{source} numbers its classes as {file} does; mend that file, or pass classes (--classes). {error}"
        ) from None
