"""What a user's `source` argument names: databases, image files with labels, or a labelling tool's export."""

import os
import shlex
from collections.abc import Iterable

from tfpicpac._base.paths import absolute, is_path
from tfpicpac._base.text_files import DEFAULT_ENCODING, check_text_encoding
from tfpicpac._labels.names import check_classes
from tfpicpac._records.store import RecordStore
from tfpicpac._sources.accounting import account_for_dataset
from tfpicpac._sources.accounting.advice import use_pattern
from tfpicpac._sources.exports import Export
from tfpicpac._sources.files import is_database
from tfpicpac._sources.formats import all_formats, detect
from tfpicpac._sources.formats._box_columns import find_box_columns
from tfpicpac._sources.labelled_folders.finding import find_tables
from tfpicpac._sources.labelled_folders.reading import list_folder
from tfpicpac._sources.listing import Listing, Options, Skipped
from tfpicpac._sources.reading.mask_sets import separate_masks
from tfpicpac._sources.reading.model import Format
from tfpicpac._sources.resolving import existing_path, expand, named_files, resolve
from tfpicpac._sources.roles import find_depths
from tfpicpac._sources.walking import files_in

__all__ = ["Listing", "Skipped", "expand", "resolve_source"]
_FILES_LOOKED_AT = 10


def resolve_source(
    source: object,
    *,
    classes: Iterable[str] | None = None,
    image_column: str | None = None,
    label_column: str | None = None,
    root: str | os.PathLike[str] | None = None,
    split: str | None = None,
    text_encoding: str = DEFAULT_ENCODING,
    box_format: str | None = None,
) -> list[RecordStore] | Listing:
    """Opens the databases or lists the images. A Listing is never empty.

    `classes` orders a Listing's labels; for databases that is left to the caller.
    docs/guides/importing.md has the rules.
    A labelling tool's export is an error, since a Listing would lose its labels.
    """
    text_encoding, root = check_text_encoding(text_encoding), None if root is None else absolute(root)
    options = Options(
        check_classes(classes), image_column, label_column, root, split, text_encoding, box_format=box_format
    )
    if (path := existing_path(source)) is None:
        return _resolve_unless_containers(source, options)
    export = Export(path, text_encoding, root)
    if export.file and not is_database(path):  # before so large a file is read as a table
        _refuse_containers(path, [path], text_encoding)
    if tables := find_tables(export):
        _refuse_export(export)
        listing = list_folder(export, tables, options)
        account_for_dataset(export, listing, split, tables)
        return listing
    try:
        found = resolve(source, options)
    except ValueError:
        _refuse_export(Export(path, text_encoding))
        raise
    if not isinstance(found, Listing):
        return found
    if os.path.isdir(path):
        export = _as_export(path, found, text_encoding)
        _refuse_export(export)
        account_for_dataset(export, found, split)
    elif not find_box_columns(found.columns):  # a table with one box an image is of use as it is
        _refuse_export(export)
    return found


def _resolve_unless_containers(source: object, options: Options) -> list[RecordStore] | Listing:
    if isinstance(source, list | tuple):  # whose files would pass for images
        _refuse_containers(source, named_files(source[:1]), options.text_encoding)
    try:
        return resolve(source, options)
    except (ValueError, FileNotFoundError):
        _refuse_containers(source, named_files(source) if is_path(source) else [], options.text_encoding)
        raise


def _refuse_containers(source: object, files: list[str], text_encoding: str) -> None:
    for path in filter(os.path.isfile, files[:_FILES_LOOKED_AT]):
        for format in all_formats().values():
            if format.is_container and format.recognise(Export(path, text_encoding)):
                raise _must_be_linked(absolute(source) if is_path(source) else path, format) from None


def _must_be_linked(source: str, format: Format) -> ValueError:
    return ValueError(
        f"{source} holds {format.description}, which must be linked or imported: run `tfpicpac import "
        f"{shlex.quote(source)} data.db --no-copy`, or leave out --no-copy for a copy, and use data.db as the source"
    )


def _as_export(folder: str, listing: Listing, text_encoding: str) -> Export:
    """Spares a second walk. That of the listing began in the split's folder, and so missed the files above it."""
    images = listing.filenames + [os.path.relpath(image, folder) for image in listing.loose]
    others = {file.name for file in listing.passed_over}
    parts = images[0].split("/")
    for depth in range(len(parts) - 1):
        others.update(files_in(folder, "".join(f"{part}/" for part in parts[:depth])))
    return Export(folder, text_encoding, listed=(images, sorted(others)))


def _refuse_export(export: Export) -> None:
    if (format := detect(export)) and format.name != "table":
        if format.is_container:
            raise _must_be_linked(export.source, format)
        photos, masks = ([], []) if export.file else separate_masks(export)
        if format.name == "depth":
            photos, masks = find_depths(export.images)
        photos, masks = ([os.path.join(export.root, name) for name in names] for names in (photos, masks))
        way_out = f". {use_pattern(photos, masks)}" if photos else ""
        raise ValueError(
            f"{export.source} holds {format.description}, which must be imported: run "
            f"`tfpicpac import {shlex.quote(export.source)} data.db`, and use data.db as the source{way_out}"
        )
