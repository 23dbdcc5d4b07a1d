"""Lists of file names. An entry is a tuple with a path for each member."""

import os
import warnings
from collections.abc import Callable
from typing import Any

from tfpicpac._base import arguments as check
from tfpicpac._base.errors import DataError
from tfpicpac._base.paths import absolute
from tfpicpac._base.text_files import DEFAULT_ENCODING, check_text_encoding, read_text

Entry = tuple[str, ...]


def read_flist(
    path: str | os.PathLike[str],
    *,
    guided: bool = False,
    on_error: str = "raise",
    text_encoding: str = DEFAULT_ENCODING,
) -> list[Any]:
    """The paths in a text file, one to a line, for `DataFromFNames`. They start from the working directory.

    Args:
        guided: Pairs each path with its edge map, as generative_inpainting does: a.png with a_edge.jpg.
        on_error: "raise" for a line whose file is missing, or "skip" to leave it out with a warning.
        text_encoding: The list's, such as "gbk", if it is not UTF-8.
    """
    path = absolute(path)
    text = read_text(path, check_text_encoding(text_encoding))
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    if not lines:
        raise DataError(f"{path} has no lines; an flist has one image path on each")
    entries: list[Entry] = [(line, line[:-4] + "_edge.jpg") if guided else (line,) for _, line in lines]
    entries = keep_present(entries, on_error, lambda index: f"{path} line {lines[index][0]}")
    return entries if guided else [line for (line,) in entries]


def as_entries(fnamelists: object) -> list[Entry]:
    if not isinstance(fnamelists, list) or not fnamelists:
        check.refuse("fnamelists", "a list of paths, or of tuples of paths, that is not empty", fnamelists)
    entries = [item if isinstance(item, tuple) else (item,) for item in fnamelists]
    for number, entry in enumerate(entries, 1):
        if not entry or not all(isinstance(name, str | os.PathLike) for name in entry):
            check.refuse(f"entry {number} of fnamelists", "a path or a tuple of paths", fnamelists[number - 1])
        if len(entry) != len(entries[0]):
            check.refuse(f"entry {number} of fnamelists", f"a tuple as long as the first ({len(entries[0])})", entry)
    return [tuple(map(os.fspath, entry)) for entry in entries]


def keep_present(entries: list[Entry], on_error: str, place: Callable[[int], str]) -> list[Entry]:
    """The entries whose files all exist. `place` names an entry by its index."""
    check.choice("on_error", on_error, ("raise", "skip"))
    present, first_missing = [], ""
    for index, entry in enumerate(entries):
        missing = [name for name in entry if not os.path.isfile(name)]
        if not missing:
            present.append(entry)
        elif not first_missing:
            # The quotes show stray spaces, which are part of the path.
            first_missing = f"{place(index)}: {os.path.abspath(missing[0])!r:.500} is not a file"
            if on_error == "raise":
                raise FileNotFoundError(f'{first_missing}; correct the path, or pass on_error="skip"')
    if not present:
        raise FileNotFoundError(f"{first_missing}, and no other entry is complete; check the working directory")
    if first_missing:
        warnings.warn(
            f"skipping {len(entries) - len(present):,} of {len(entries):,} entries. {first_missing}", stacklevel=3
        )
    return present
