"""Opening the databases, or listing the images, that a path, pattern, list or table names."""

import glob
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from tfpicpac._base.errors import DataError
from tfpicpac._base.paths import absolute, is_path, is_url
from tfpicpac._records.store import HasStore, RecordStore, open_remote
from tfpicpac._remote import Remote, as_remote
from tfpicpac._sources import files, folders, shards, tables
from tfpicpac._sources.columnar.frames import as_columns
from tfpicpac._sources.columnar.listing import list_rows
from tfpicpac._sources.columnar.table import Table
from tfpicpac._sources.listing import Listing, Options
from tfpicpac._sources.rows import Rows
from tfpicpac._sources.table_files import read_rows
from tfpicpac._sources.walking import walk

_WILDCARD = re.compile(r"[*?[]")
_RANGE = re.compile(r"\{(\d{1,6})\.\.(\d{1,6})\}")  # as in WebDataset's shard-{000..009}.tar


def resolve(source: object, options: Options) -> list[RecordStore] | Listing:
    """As `resolve_source`, but it takes an export for plain images."""
    options.require_root()
    found = _resolve(source, options)
    if isinstance(found, list) or not found.origin:
        for name in ("image_column", "label_column", "root"):
            if getattr(options, name) is not None:
                raise ValueError(f"{name} is for lists and tables, but the source is a folder, pattern or database")
    if isinstance(found, list) and options.split is not None:
        raise ValueError(
            f"split is {options.split!r}, but a database has no named splits; import each to a file of its own"
        )
    return found


def existing_path(source: object) -> str | None:
    """Returns the source's absolute path, if it is a file or a folder."""
    path = absolute(source) if is_path(source) and source and not is_url(source) else ""
    return path if os.path.exists(path) else None


def named_files(source: object) -> list[str]:
    """Returns the files of a pattern or a list of paths. There are none for other sources, or if they are images."""
    names: Sequence[Any] = source if isinstance(source, list | tuple) else [source]
    if not names or not all(map(is_path, names)) or files.is_named_as_image(os.fsdecode(names[0])) or is_url(names[0]):
        return []
    if names is source:
        return list(map(absolute, names))
    if not source or os.path.lexists(pattern := absolute(names[0])):
        return []
    if found := _RANGE.search(pattern):
        numbers = range(int(found[1]), int(found[2]) + 1)
        return [f"{pattern[: found.start()]}{n:0{len(found[1])}}{pattern[found.end() :]}" for n in numbers]
    folder, matches = expand(pattern) if _WILDCARD.search(pattern) else ("", [])
    return [os.path.join(folder, name) for name in matches]


def _resolve(source: object, options: Options) -> list[RecordStore] | Listing:
    if isinstance(source, HasStore):
        return [source._store]
    if remote := as_remote(source):
        return _open_remote(remote)
    if isinstance(source, str | bytes | os.PathLike):
        return _resolve_path(os.fsdecode(source), options)
    table = source if isinstance(source, Table) else Table(source)
    if (rows := _rows_of(table.table, options)) is not None:
        return list_rows(rows, table, options)
    if table is source:
        raise ValueError(f"Table takes a table, its file, or (images, labels), but got {table.table!r:.80}")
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
        elif remote := as_remote(item):
            databases += _open_remote(remote)
        elif not is_path(item):
            raise ValueError(f"a list of databases holds paths and Database objects, but has {item!r:.80}")
        else:
            databases += shards.open_one_split(*_matches(absolute(item)))
    return databases


def _rows_of(table: object, options: Options) -> Rows | None:
    if is_path(table):
        return read_rows(absolute(table), options)
    columns = as_columns(table)
    return None if columns is None else tables.as_rows(columns)


def _open_remote(remote: Remote) -> list[RecordStore]:
    return shards.one_split(os.path.dirname(remote.url), open_remote(remote))


def _names_databases(item: object) -> bool:
    if is_url(item):
        return not files.is_named_as_image(item)
    if not is_path(item):
        return isinstance(item, HasStore | Remote)
    folder, names = _matches(absolute(item))
    path = os.path.join(folder, names[0])
    return files.is_database(path) or path.endswith(".db")


def _matches(path: str) -> tuple[str, list[str]]:
    """What a pattern matches, or else the path itself, as a folder and names in it."""
    if not os.path.lexists(path) and _WILDCARD.search(path) and (found := expand(path))[1]:
        return found
    return os.path.dirname(path), [os.path.basename(path)]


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


def _resolve_path(source: str, options: Options) -> list[RecordStore] | Listing:
    if not source:
        raise ValueError("source must be a path, but is empty")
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
        return list_rows(read_rows(path, options), Table(path), options)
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
    databases = {name for name in names if files.is_database(os.path.join(folder, name))}
    if not databases:
        raise DataError(f"found no images or databases in {folder}")
    # Whatever shares a database's suffix is opened too: a damaged shard must fail, and not go missing.
    suffixes = {os.path.splitext(name)[1] for name in databases} - {""}
    return shards.open_one_split(folder, [n for n in names if n in databases or os.path.splitext(n)[1] in suffixes])


def list_images(path: str) -> tuple[str, list[str]]:
    """A folder's or a pattern's images, and the folder that their paths start from."""
    folder, names = (path, sorted(walk(path, "")[0])) if os.path.isdir(path) else expand(path)
    if not (images := [name for name in names if os.path.isdir(path) or files.is_named_as_image(name)]):
        raise FileNotFoundError(f"found no images at {path}")
    return folder, images
