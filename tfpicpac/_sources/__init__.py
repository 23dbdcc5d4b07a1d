"""What a user's `source` argument names: databases, image files with labels, or a labelling tool's export."""

import os
import shlex
from collections.abc import Iterable

from tfpicpac._base.paths import absolute
from tfpicpac._base.text_files import DEFAULT_ENCODING, check_text_encoding
from tfpicpac._labels.names import check_classes
from tfpicpac._records.store import RecordStore
from tfpicpac._sources.exports import Export
from tfpicpac._sources.formats import detect
from tfpicpac._sources.formats._box_columns import find_box_columns
from tfpicpac._sources.labelled_folders.finding import find_tables
from tfpicpac._sources.labelled_folders.reading import list_folder
from tfpicpac._sources.listing import Listing, Options, Skipped
from tfpicpac._sources.resolving import existing_path, expand, resolve
from tfpicpac._sources.roles import is_photo

__all__ = ["Listing", "Skipped", "expand", "resolve_source"]


def resolve_source(
    source: object,
    *,
    classes: Iterable[str] | None = None,
    image_column: str | None = None,
    label_column: str | None = None,
    root: str | os.PathLike[str] | None = None,
    split: str | None = None,
    text_encoding: str = DEFAULT_ENCODING,
) -> list[RecordStore] | Listing:
    """Opens the databases or lists the images. A Listing is never empty.

    `classes` orders a Listing's labels; for databases that is left to the caller. docs/importing.md has the rules.
    A labelling tool's export is an error, since a Listing would lose its labels.
    """
    text_encoding, root = check_text_encoding(text_encoding), None if root is None else absolute(root)
    options = Options(check_classes(classes), image_column, label_column, root, split, text_encoding)
    if (path := existing_path(source)) is None:
        return resolve(source, options)
    export = Export(path, text_encoding, root)
    if tables := find_tables(export):
        _refuse_export(export)
        return list_folder(export, tables, options)
    try:
        found = resolve(source, options)
    except ValueError:
        _refuse_export(Export(path, text_encoding))
        raise
    if not isinstance(found, Listing):
        return found
    if os.path.isdir(path):
        images = found.filenames + [os.path.relpath(image, path) for image in found.loose]
        _refuse_export(Export(path, text_encoding, listed=(images, [file.name for file in found.passed_over])))
    elif not find_box_columns(found.columns):  # a table with one box an image is of use as it is
        _refuse_export(export)
    return found


def _refuse_export(export: Export) -> None:
    if (format := detect(export)) and format.name != "table":
        advice = ""
        if not export.file and (image := next(filter(is_photo, export.images), None)):
            pattern = os.path.join(export.root, "*/" * image.count("/") + "*" + os.path.splitext(image)[1])
            advice = f". For its images alone, pass a pattern such as {pattern!r}"
        raise ValueError(
            f"{export.source} holds {format.description}, which must be imported: run "
            f"`tfpicpac import {shlex.quote(export.source)} data.db`, and use data.db as the source{advice}"
        )
