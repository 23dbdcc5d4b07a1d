"""Adding JPEG seek indexes to a database that lacks them."""

import os
from collections import deque
from contextlib import closing

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base.destination import check_destination, drafted
from tfpicpac._base.errors import DataError, located
from tfpicpac._base.json_types import Json
from tfpicpac._base.limits import MAX_STORED_BYTES
from tfpicpac._base.parallel import check_workers, map_in_order
from tfpicpac._base.paths import absolute
from tfpicpac._base.terminal import with_progress
from tfpicpac._records.store import RecordStore


def add_seek_index(
    database: str | os.PathLike[str],
    destination: str | os.PathLike[str] | None = None,
    *,
    overwrite: bool = False,
    workers: int | None = None,
    progress: bool = True,
) -> int:
    """Stores a seek index beside each JPEG that lacks one, so that even the first epoch decodes only its crops.

    >>> tp.add_seek_index("picpac.db")

    `import_data` and `Writer` store it already, so this is for PicPac's files, which PicPac can still read afterwards.
    The records are copied to a new file, which takes its place only once complete.

    That needs as much free space again. Order, ids, labels, fields and metadata stay; the records gain checksums, and
    lose their padding. A dataset that was made or saved before must be made again.

    Args:
        database: The file. It is not touched if there is nothing to add.
        destination: A new file to write instead of replacing the database.
        overwrite: Whether to replace an existing destination.
        workers: Threads. By default one for each processor, up to 16.
        progress: Whether to draw a bar, in a terminal or notebook.

    Returns:
        How many records gained an index.

    Raises:
        DataError: The database is damaged or unfinished. It is left as it is.
    """
    overwrite, progress = check.flag("overwrite", overwrite), check.flag("progress", progress)
    workers = check_workers(workers)
    source = RecordStore(absolute(database))
    if source.file.has_links():
        raise ValueError(f"{source.path} is a linked database, which import has given its seek indexes already")
    before = _identity(source.path)
    if source.damage:
        raise DataError(f"{source.path}: {source.damage}; use tfpicpac repair first")
    if _core.records.has_writer(os.fsencode(source.path)):
        raise OSError(f"{source.path} is open in a writer; close that first")
    in_place = destination is None
    if destination is None:
        path = check_destination(source.path, overwrite=True)
        positions = with_progress(range(len(source)), len(source), "records", progress)
        if not any(_read_and_index(source, position)[1] for position in positions):
            return 0
        if not (os.access(path, os.W_OK) and os.access(os.path.dirname(path), os.W_OK)):
            raise PermissionError(f"{path} or its folder is read-only; name a destination for an indexed copy")
    else:
        path = check_destination(destination, overwrite, inputs=[source.path])

    with drafted(path, overwrite or in_place) as draft:
        added = _copy(source, draft, workers, progress)
        if _identity(source.path) != before:
            raise OSError(f"{source.path} changed while it was being read, and was left as it is; try again")
    return added


def _identity(path: str) -> tuple[int, ...]:
    status = os.stat(path)
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns


def _read_and_index(source: RecordStore, position: int) -> tuple[Json, bool]:
    """The record as `append` takes it, and whether it has just gained an index."""
    with located(f"{source.path} record {position}"):
        record = source.file.read(position, max_bytes=MAX_STORED_BYTES)
    image, extras = record["fields"][0] if record["fields"] else b"", record["extras"]
    if _core.jpeg.accepts_seek_index(image, extras.get(_core.records.SEEK_INDEX, b"")):
        return record, False
    if seek_index := _core.jpeg.build_seek_index(image):
        extras[_core.records.SEEK_INDEX] = seek_index
    return record, bool(seek_index)


def _copy(source: RecordStore, path: str, workers: int, progress: bool) -> int:
    writer = _core.records.Writer(os.fsencode(path), max_record_bytes=MAX_STORED_BYTES)
    blocks, groups, added = deque(source.blocks), source.file.groups(), 0

    def copy_blocks_before(position: int) -> None:
        while blocks and blocks[0].records_before <= position:
            block = blocks.popleft()
            with located(source.path):
                content = source.file.read_block(block, 0, block.size)
            writer.append_block(block.kind, content)

    with closing(map_in_order(lambda at: _read_and_index(source, at), range(len(source)), workers)) as results:
        for position, (record, gained) in enumerate(with_progress(results, len(source), "records", progress)):
            copy_blocks_before(position)
            writer.append(**record, group=groups[position])
            added += gained
    copy_blocks_before(len(source))
    writer.append_chain_index()
    writer.close()
    return added
