"""What a user's `source` argument names: databases, or image files with labels."""

import glob
import os
import re
from collections.abc import Iterable
from typing import Any

from tfpicpac._base.errors import DataError
from tfpicpac._base.paths import absolute, is_path
from tfpicpac._base.text_files import DEFAULT_ENCODING, check_text_encoding
from tfpicpac._labels.names import check_classes
from tfpicpac._records.store import HasStore, RecordStore
from tfpicpac._sources import exports, files, folders, shards, tables
from tfpicpac._sources.listing import Listing, Skipped
from tfpicpac._sources.options import Options

__all__ = ["Listing", "Skipped", "expand", "resolve_source"]

_WILDCARD = re.compile(r"[*?[]")


def resolve_source(
    source: Any,
    *,
    classes: Iterable[str] | None = None,
    image_column: str | None = None,
    label_column: str | None = None,
    root: str | os.PathLike[str] | None = None,
    split: str | None = None,
    text_encoding: str = DEFAULT_ENCODING,
    refuse_exports: bool = True,
) -> list[RecordStore] | Listing:
    """Opens the databases or lists the images. A Listing is never empty.

    `classes` orders a Listing's labels; for databases that is left to the caller. docs/importing.md has the rules.
    With `refuse_exports`, a labelling tool's export is an error, since a Listing would lose its labels.
    """
    text_encoding = check_text_encoding(text_encoding)
    options = Options(check_classes(classes), image_column, label_column, None, split, text_encoding)
    if root is not None:
        options.root = absolute(root)
        if not os.path.isdir(options.root):
            raise FileNotFoundError(f"root must be a folder, but {options.root} is not")
    path = absolute(source) if refuse_exports and is_path(source) and os.fsdecode(source) else ""
    try:
        found = _resolve(source, options)
    except ValueError:
        if os.path.exists(path):
            exports.refuse_export(exports.Export(path, text_encoding))
        raise
    if isinstance(found, Listing) and os.path.exists(path):
        _refuse_export(path, found, text_encoding)
    if isinstance(found, list) or not found.origin:
        given = {"image_column": image_column, "label_column": label_column, "root": root}
        for name in (name for name, value in given.items() if value is not None):
            raise ValueError(f"{name} is for lists and tables, but the source is a folder, pattern or database")
    if isinstance(found, list) and split is not None:
        raise ValueError(f"split is {split!r}, but a database has no named splits; import each to a file of its own")
    return found


def _refuse_export(path: str, listing: Listing, text_encoding: str) -> None:
    if os.path.isdir(path):
        loose = [os.path.relpath(image, path) for image in listing.loose]
        others = [file.name for file in listing.passed_over]
        exports.refuse_export(exports.Export(path, text_encoding, listed=(listing.filenames + loose, others)))
    elif not path.lower().endswith((".csv", ".tsv", ".txt")) or len(set(listing.paths)) < len(listing):
        exports.refuse_export(exports.Export(path, text_encoding))  # a table with one box an image is of use as it is


def _resolve(source: Any, options: Options) -> list[RecordStore] | Listing:
    if isinstance(source, HasStore):
        return [source._store]
    if is_path(source):
        return _resolve_path(source, options)
    if tables.is_table(source):
        return tables.list_table(source, options)
    if not isinstance(source, Iterable):
        raise ValueError(f"source must be a database, folder, pattern, list or table, but is {source!r:.80}")
    items = sorted(source) if isinstance(source, set | frozenset) else list(source)
    if not items:
        raise DataError("the source is an empty list")
    if not _names_databases(items[0]):
        return tables.list_items(items, options)
    databases = []
    for item in items:
        if isinstance(item, HasStore):
            databases.append(item._store)
        elif not is_path(item):
            raise ValueError(f"a list of databases holds paths and Database objects, but has {item!r:.80}")
        else:
            databases += map(RecordStore, _matches(absolute(item)))
    return databases


def _names_databases(item: Any) -> bool:
    if not is_path(item):
        return isinstance(item, HasStore)
    path = _matches(absolute(item))[0]
    return files.is_database(path) or path.endswith(".db")


def _matches(path: str) -> list[str]:
    """What a pattern matches, or else the path itself."""
    if os.path.lexists(path) or not _WILDCARD.search(path):
        return [path]
    folder, names = expand(path)
    return [os.path.join(folder, name) for name in names] or [path]


def expand(pattern: str) -> tuple[str, list[str]]:
    """The folder where a pattern starts, and the files in it that match. Refuses a set of shards with a gap."""
    folder = os.path.dirname(pattern)
    while _WILDCARD.search(folder) and not os.path.isdir(folder):
        folder = os.path.dirname(folder)
    rest = pattern[len(folder) :].lstrip("/")
    names = [name for name in glob.glob(rest, root_dir=folder, recursive=True) if name]
    names = [name for name in names if not any(map(files.is_clutter, name.rstrip("/").split("/")))]
    names = sorted(name for name in set(names) if not os.path.isdir(os.path.join(folder, name)))
    shards.require_all_shards(folder, names, rest)
    return folder, names


def _resolve_path(source: Any, options: Options) -> list[RecordStore] | Listing:
    if not os.fsdecode(source) or re.match(r"\w+://", os.fsdecode(source)):
        raise ValueError(f"source must be a local path, but is {source!r}; copy or mount remote data first")
    path = absolute(source)
    if os.path.isdir(path):
        listing = folders.list_folder(path, options)
        if listing.paths:
            return listing
        names = [file.name for file in listing.passed_over]
        shards.require_all_shards(path, names)
        return _databases_among(path, names)
    if os.path.exists(path):
        if not os.path.isfile(path) or files.is_database(path) or path.endswith(".db"):
            return [RecordStore(path)]
        if files.starts_as_image(path) or files.is_named_as_image(path):
            return Listing([path], [os.path.basename(path)])
        return tables.list_text_file(path, options)
    if not _WILDCARD.search(path):
        raise FileNotFoundError(f"{path} does not exist")
    folder, names = expand(path)
    if not names:
        raise FileNotFoundError(f"no file matches {path}")
    images = [n for n in names if files.is_named_as_image(n) or files.starts_as_image(os.path.join(folder, n))]
    if not images:
        return _databases_among(folder, names)
    return folders.list_matches(folder, path[len(folder) :].lstrip("/"), images, options)


def _databases_among(folder: str, names: list[str]) -> list[RecordStore]:
    paths = [os.path.join(folder, name) for name in names]
    # Whatever shares a database's suffix is opened too: a damaged shard must fail, and not go missing.
    suffixes = {os.path.splitext(path)[1] for path in paths if files.is_database(path)}
    if not suffixes:
        raise DataError(f"found no images or databases in {folder}")
    paths = [path for path in paths if files.is_database(path) or os.path.splitext(path)[1] in suffixes - {""}]
    shards.refuse_several_splits(folder, [os.path.relpath(path, folder) for path in paths])
    return list(map(RecordStore, paths))
