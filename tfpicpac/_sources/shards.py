"""Checks that the databases in a folder, or the matches of a pattern, are one whole set.

A folder or pattern of databases is refused if their names or their contents mark different splits. One with no mark
counts as training data. To join them, pass a list of their paths.
"""

import fnmatch
import os
import re
from collections.abc import Sequence

from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._records.store import RecordStore
from tfpicpac._sources.files import is_database
from tfpicpac._sources.splits import split_kind

_SHARD = re.compile(r"(?P<stem>.*)-\d{5}-of-(?P<count>\d{5})(?P<suffix>[^/]*)", re.DOTALL)


def require_all_shards(folder: str, names: Sequence[str], pattern: str = "*") -> None:
    """Raises if a shard is missing that `pattern` would match. A pattern that picks some shards may do so."""
    sets = {match.groups(): name for name in names if (match := _SHARD.fullmatch(name))}
    present = set(names)
    for (stem, count, suffix), example in sets.items():
        shards = (f"{stem}-{number:05}-of-{count}{suffix}" for number in range(int(count)))
        absent = [name for name in shards if name not in present]
        missing = [name for name in absent if fnmatch.fnmatchcase(os.path.basename(name), os.path.basename(pattern))]
        if missing and is_database(os.path.join(folder, example)):
            raise DataError(
                f"{folder} lacks {len(missing):,} of a set's {int(count):,} files: {some(missing, 3)}. Copy the set or "
                "import it again; to read only the files that are there, give each one's path"
            )


def open_one_split(folder: str, names: Sequence[str]) -> list[RecordStore]:
    return one_split(folder, [RecordStore(os.path.join(folder, name)) for name in names])


def one_split(folder: str, stores: list[RecordStore]) -> list[RecordStore]:
    """Returns the databases. Raises for such as photos.db and test.db, which must not be joined by accident."""
    names = [store.path.removeprefix(os.path.join(folder, "")) for store in stores]
    marks = [(split_kind(name), store.schema.other.get("split")) for name, store in zip(names, stores, strict=True)]
    # A name and a schema may disagree, so each must show one split. What has neither mark is for training.
    for splits in ([named or stated for named, stated in marks], [stated or named for named, stated in marks]):
        examples = {str(split or "train"): name for split, name in zip(splits, names, strict=True)}
        if len(examples) > 1:
            raise ValueError(
                f"{folder} holds databases of several splits, such as {some(sorted(examples.values()))}; name the one "
                "that you want, or give a list of their paths to join them"
            )
    return stores
