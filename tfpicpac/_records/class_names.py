"""Class names, kept so that many of them cost little.

If a writer meets a class along the way, that class's first record carries its name. So a writer that is killed leaves
no record without one, though it stores the whole list only when it flushes.
"""

import functools
from collections.abc import Mapping
from contextlib import suppress

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._base.limits import MAX_STORED_BYTES
from tfpicpac._records.columns import decode_text

CLASS_NAME = 7  # the extra's tag


@functools.lru_cache(maxsize=1)
def shared_list(names: tuple[str, ...]) -> list[str]:
    """Returns one list for all the shards of a set, so nobody may change it."""
    return list(names)


def name_in(extras: Mapping[int, bytes]) -> str | None:
    return decode_text(extras[CLASS_NAME]) if CLASS_NAME in extras else None


def unlisted_names(file: _core.records.File, listed: int) -> list[str]:
    """Returns the names that follow the `listed` ones of an unfinished file's schema, as far as its records tell."""
    labels, firsts = np.unique(file.groups(), return_index=True)
    names: list[str] = []
    with suppress(DataError):  # whoever reads that record is told of it
        for label, position in zip(labels[labels >= listed].tolist(), firsts[labels >= listed].tolist(), strict=True):
            name = name_in(file.read(position, max_bytes=MAX_STORED_BYTES)["extras"])
            if name is None or label != listed + len(names):
                break
            names.append(name)
    return names
