"""Where the tools write, and what they report."""

import os
from collections.abc import Iterable
from dataclasses import dataclass

from tfpicpac._base.destination import check_destination, drafted
from tfpicpac._base.terminal import counted, printable
from tfpicpac._records.appender import write_extended, write_plain
from tfpicpac._records.metadata import Schema
from tfpicpac._records.record import Record
from tfpicpac.tools._source import Source

Path = str | os.PathLike[str]


@dataclass(repr=False)
class Report:
    """What a tool did. Print it for a summary.

    Attributes:
        read: How many records the source has.
        written: How many records each destination got, by its absolute path.
        notes: What was left out or changed on the way.
    """

    read: int
    written: dict[str, int]
    notes: list[str]

    def __repr__(self) -> str:
        lines = [f"Read {counted(self.read, 'record')}"]
        lines += [f"Wrote {counted(count, 'record')} to {path}" for path, count in self.written.items()]
        return "\n".join(map(printable, lines + self.notes))


def check_file(source: Source, destination: Path, overwrite: bool) -> str:
    path = check_destination(destination, overwrite, inputs=source.paths)
    for database in source.databases:
        database.refuse_linked(path)
    return path


def write_records(draft: str, path: str, records: Iterable[Record], schema: Schema, by_label2: bool) -> int:
    """Makes the draft of the database at `path`, and returns how many records it has."""
    count = write_plain(draft, records, True, keyed=True) if by_label2 else write_extended(draft, records, schema, path)
    if not count:
        raise ValueError("no record is left, so nothing was written")
    return count


def save(source: Source, records: Iterable[Record], path: str, overwrite: bool, schema: Schema | None = None) -> Report:
    """Writes records that came from the source. They keep its schema unless another is given."""
    with drafted(path, overwrite) as draft:
        count = write_records(draft, path, records, schema or source.schema, source.by_label2)
    return Report(len(source), {path: count}, source.notes)
