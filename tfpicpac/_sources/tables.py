"""Listing images that are named in rows: a text list, a CSV, a DataFrame, a dict of columns or a Python list."""

import os
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tfpicpac._base import csv_files
from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._base.text_files import read_text
from tfpicpac._sources.cells import as_column, as_list, is_missing, odd_number, parse_labels, parse_values
from tfpicpac._sources.class_names import order_classes
from tfpicpac._sources.files import is_named_as_image
from tfpicpac._sources.listing import Listing, Options, Skipped, number_labels
from tfpicpac._sources.siblings import Siblings, find_siblings
from tfpicpac._sources.split_columns import find_split_column, rows_of_split
from tfpicpac._sources.splits import split_kind

OPTIONS = ("image_column", "label_column")  # the arguments that only tables take
# Folded names, the likeliest first.
_IMAGE_NAMES = ["path", "filepath", "imagepath", "imgpath", "filename", "file", "image", "img", "imagename"]
_IMAGE_NAMES += ["imagefile", "fname", "paths", "filenames", "files", "images", "imageid", "id", "name"]
_LABEL_NAMES = ("label", "class", "classname", "category", "labels", "classes", "classid", "target")


@dataclass
class Rows:
    columns: dict[str, Any]  # each a list or an array
    source: str  # for messages
    origin: str
    lines: Sequence[int]
    file: str | None = None  # if there is one, the cells are text that is yet to be parsed
    delimiter: str = "\t"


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
    return _list_rows(_read_rows(path, options), options)


def _read_rows(path: str, options: Options) -> Rows:
    """A CSV, or a list with a path on each line and perhaps a label after a space."""
    text = read_text(path, options.text_encoding)
    if not path.lower().endswith((".csv", ".tsv")) and not _is_delimited(text):
        return _parse_list(text, path, options)
    chosen = [csv_files.fold(name) for name in (options.image_column, options.label_column) if name]
    table = csv_files.parse_table(text, path, {*_IMAGE_NAMES, *_LABEL_NAMES, *chosen}, names_an_image)
    columns = table.columns
    if not table.has_header and len(columns) == 2 and not chosen:
        first, second = columns.values()
        swapped = names_an_image(second[:20]) and not names_an_image(first[:20])
        columns = {"path": second, "label": first} if swapped else {"path": first, "label": second}
    return Rows(columns, path, f"{path} line", table.lines, path, table.delimiter)


def names_an_image(cells: Sequence[object]) -> bool:
    return any(isinstance(cell, os.PathLike) or (isinstance(cell, str) and is_named_as_image(cell)) for cell in cells)


def _is_delimited(text: str) -> bool:
    """Whether a delimiter stands beside the paths, and not merely within them."""
    delimiter = csv_files.find_delimiter(text)
    if delimiter is None or delimiter == "\t":
        return delimiter is not None
    lines = text[: 1 << 16].split("\n")
    return any(names_an_image([cell.strip(' "') for cell in line.split(delimiter)[:-1]]) for line in lines)


def _parse_list(text: str, path: str, options: Options) -> Rows:
    numbered = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    numbered = [(n, line) for n, line in numbered if line and (line[0] != "#" or names_an_image(line.split()[:1]))]
    folder = options.root or os.path.dirname(path)
    names, labels = [], []
    for _, line in numbered:
        # Both a path and a class name may have spaces, so the image's suffix marks the end of the path.
        cut = len(line) if is_named_as_image(line.rstrip('"')) else None
        ends = (space.start() for space in re.finditer(r"\s+", line))
        cut = cut or next((end for end in ends if is_named_as_image(line[max(end - 16, 0) : end].rstrip('"'))), None)
        if cut is None:
            whole = os.path.exists(os.path.join(folder, line))
            cut = len(line if whole else line.rsplit(maxsplit=1)[0])
        names.append(line[:cut].strip('"'))
        labels.append(line[cut:].strip().strip('"'))
    start = 1 if len(names) > 1 and csv_files.fold(names[0]) in _IMAGE_NAMES and is_named_as_image(names[1]) else 0
    columns = {"path": names[start:], "label": labels[start:]} if any(labels[start:]) else {"path": names[start:]}
    return Rows(columns, path, f"{path} line", [number for number, _ in numbered[start:]], path)


def _list_rows(rows: Rows, options: Options) -> Listing:
    if not rows.lines:
        raise DataError(f"{rows.source} lists no images")
    image_column = find_image_column(rows, options.image_column)
    label_columns = _find_label_columns(rows, options.label_column)
    label_column = next(iter(label_columns), None)

    def place(row: int) -> str:
        return f"{rows.origin} {rows.lines[row]}"

    names = rows.columns[image_column]
    labels = None if label_column is None else rows.columns[label_column]
    if labels is not None and label_column is not None:
        labels = parse_labels(label_column, labels, rows.delimiter if rows.file else None, options.classes, place)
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
    listing = Listing(_locate(filenames, rows.file, options.root), filenames, origin=rows.origin)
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
        typed = parse_values(values, rows.delimiter) if rows.file else values
        listing.columns[name] = as_column(name, typed, place)[kept]
        if rows.file and typed is values and (row := odd_number(values, rows.delimiter)) is not None:
            listing.notes.append(f"Column {name!r} is text: {place(row)} has {values[row]!r}, no plain number.")
    if listing.columns and len(label_columns) != 1:
        source = f"Labels are from column {label_column!r}" if label_column else "No column is named as the label"
        listing.notes.append(f"{source}; label_column (--label-column) chooses one.")
    return listing


def _find_label_columns(rows: Rows, chosen: str | None) -> list[str]:
    """The one that was chosen, or else those that may hold the labels, the likeliest first."""
    if found := find_column(rows, chosen, "label_column"):
        return [found]
    return [name for name in columns_named(rows, _LABEL_NAMES) if np.ndim(rows.columns[name][0]) == 0]


def _classes_of(file: str, source: str, options: Options) -> list[str]:
    """The classes that another split's file has by itself. There are none unless its labels are names."""
    try:
        rows = _read_rows(file, options)
        columns = _find_label_columns(rows, options.label_column) if rows.lines else []
        cells = rows.columns[columns[0]] if columns else []
        return [] if csv_files.parse_numbers(cells, rows.delimiter) else order_classes(filter(None, cells), file)
    except ValueError as error:
        raise DataError(
            f"{source} numbers its classes as {file} does; mend that file, or pass classes (--classes). {error}"
        ) from None


def columns_named(rows: Rows, folded_names: Sequence[str]) -> list[str]:
    return [name for folded in folded_names for name in rows.columns if csv_files.fold(name) == folded]


def find_column(rows: Rows, name: str | None, option: str) -> str | None:
    if name is None or name in rows.columns:
        return name
    if matches := columns_named(rows, [csv_files.fold(str(name))]):
        return matches[0]
    raise ValueError(f"{option} is {name!r}, but {rows.source} has the columns {some(rows.columns, 30)}")


def find_image_column(rows: Rows, chosen: str | None) -> str:
    if found := find_column(rows, chosen, "image_column"):
        return found
    named = columns_named(rows, _IMAGE_NAMES)
    with_images = [name for name in [*named, *rows.columns] if names_an_image(rows.columns[name][:20])]
    if candidates := with_images or named or (list(rows.columns) if len(rows.columns) == 1 else []):
        return candidates[0]
    raise ValueError(
        f"{rows.source} has no column of image paths among {some(rows.columns, 30)}; name it with image_column"
    )


def as_filename(value: object, place: Callable[[int], str], row: int) -> str:
    if isinstance(value, int | np.integer):
        return str(value)
    if not isinstance(value, str | bytes | os.PathLike) or "\0" in (name := os.fsdecode(value)):
        raise ValueError(f"{place(row)}: {value!r:.80} is not a path; store images that are in memory with tp.Writer")
    return name.replace("\\", "/") if "\\" in name and not os.path.exists(name) else name


def _locate(names: list[str], file: str | None, root: str | None) -> list[str]:
    """Absolute paths. A sample of the names decides which folder they start from, and any suffix that all omit."""
    if root is not None or file is None:
        folders = [root or os.getcwd()]
    else:
        beside = os.path.dirname(file)
        folders = [beside, os.getcwd(), os.path.splitext(file)[0], os.path.join(beside, "images")]
    sample = names[:: max(1, len(names) // 20)]
    suffixes = [""] if names_an_image(sample) else ["", ".jpg", ".png", ".jpeg", ".JPEG", ".JPG", ".tif"]
    # The first folder that has any wins: a fuller one further on may hold other images of the same names.
    folder, suffix = next(
        (
            (f, s)
            for f in folders
            for s in suffixes
            if any(os.path.isfile(_as_on_disk(os.path.join(f, n + s), n)) for n in sample)
        ),
        (folders[0], ""),
    )
    base = os.path.join(folder, "")
    paths = [(os.path.expanduser(name) if name.startswith(("/", "~/")) else base + name) + suffix for name in names]
    return [path if name.isascii() else _as_on_disk(path, name) for path, name in zip(paths, names, strict=True)]


def _as_on_disk(path: str, name: str) -> str:
    """macOS and other systems spell accents differently, and a list may come from either."""
    spellings = [path, *(path.replace(name, unicodedata.normalize(form, name)) for form in ("NFC", "NFD"))]
    return next(filter(os.path.exists, spellings), path)
