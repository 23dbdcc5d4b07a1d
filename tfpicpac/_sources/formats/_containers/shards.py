"""Finding the files that a source names, their split, and the splits beside it."""

import fnmatch
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from posixpath import basename, dirname

from tfpicpac._base.errors import DataError
from tfpicpac._base.paths import absolute, is_path
from tfpicpac._base.terminal import some
from tfpicpac._sources.files import is_clutter
from tfpicpac._sources.formats._containers.model import Container
from tfpicpac._sources.reading.model import Request
from tfpicpac._sources.siblings import find_siblings
from tfpicpac._sources.splits import ORDER, choose_split, first_split, split_kind, without_split

_COUNTED = re.compile(r"(?P<stem>.*?)(?P<number>\d{1,7})(?P<count>[-_]of[-_]\d{1,6})(?!\d)(?P<suffix>[^/]*)", re.DOTALL)
_NUMBERED = re.compile(r"(?P<stem>.*?)(?<![^\W_])(?P<number>0\d{1,6})(?P<count>)(?P<suffix>\.[a-z.]+)", re.DOTALL)
TFDS_SHARD = re.compile(r"-(\w+)\.tfrecord-(\d+)-of-\d+$")  # its split and its number


def choose_files(container: Container, request: Request) -> tuple[str, list[str]]:
    """Returns the name of the split, if it has one, and its files."""
    source = absolute(request.source) if is_path(request.source) else "the list"
    files = [path for path in request.named_files if container.name.search(path)]
    is_folder = os.path.isdir(source)
    if is_folder:
        files = [request.export.path(name) for name in request.export.labels("") if container.name.search(name)]
    elif os.path.isfile(source):
        files = [source]
    if not files:
        raise DataError(f"found no files of this format in {source}")
    splits = _by_split(files, source if is_folder else os.path.commonpath(list(map(dirname, files))))
    split = choose_split(splits.keys() - {""}, request.split, source)
    split = next(iter(splits)) if split is None else split
    files = splits[split]
    if is_folder and len(sets := sorted({os.path.relpath(_pattern_of(path), source) for path in files})) > 1:
        raise ValueError(
            f"{source} has the shards {some(sets, 3)}, which may be versions of one set; give the pattern of one, or a "
            "pattern that joins them"
        )
    for path in files:
        if not os.path.isfile(path):
            raise FileNotFoundError(f"{path} does not exist")
    if is_path(request.source) and not os.path.isfile(source):
        _require_all(files, "*" if is_folder else basename(source))
    return split, files


def whole_splits(container: Container, files: Sequence[str]) -> list[list[str]]:
    """Returns all the shards of each split of the set that these files are of. The training split comes first."""
    folder, series = dirname(files[0]), _series(files[0])
    found = []
    for place in [folder, *find_siblings(folder).paths.values()]:
        with suppress(PermissionError):
            names = [name for name in sorted(os.listdir(place)) if container.name.search(name) and not is_clutter(name)]
            found += [os.path.join(place, name) for name in names if _series(name) == series]
    splits = _by_split(sorted({*filter(os.path.isfile, found), *files}), folder)
    return [splits[name] for name in sorted(splits, key=lambda name: ((*ORDER, "").index(split_kind(name)), name))]


def _pattern_of(path: str) -> str:
    """Returns one for all the shards of the file's numbered set, or else for those in its folder."""
    match = _COUNTED.fullmatch(basename(path))
    return os.path.join(dirname(path), f"{match['stem']}*{match['count']}*" if match else "*")


def _series(path: str) -> str:
    """Returns what the names of all of a set's files share."""
    name = basename(path)
    return name[: found.start()] if (found := TFDS_SHARD.search(name)) else re.sub(r"\d.*", "", without_split(name))


def _by_split(files: Iterable[str], top: str) -> dict[str, list[str]]:
    """Beside files that name a split, one that does not is a split of its own, as "unlabelled" or "extra" are."""
    names = {path: _split_of(path, top) for path in files}
    has_splits = any(names.values())
    splits = defaultdict(list)
    for path, name in names.items():
        if has_splits and not name:
            name = re.sub(r"[-_]?\d.*|\..*", "", basename(path)) or basename(dirname(path))
        splits[name].append(path)
    return splits


def _split_of(path: str, top: str) -> str:
    if found := TFDS_SHARD.search(path):
        return found[1]
    parts = os.path.relpath(path, top).split("/")
    around = find_siblings(dirname(path))
    if any(os.path.exists(os.path.join(folder, parts[-1])) for folder in around.paths.values()):
        parts.pop()  # a name that each split has tells nothing, even if it is test.tfrecord
    word = first_split(reversed(parts)) or around.split
    return word if re.search(r"\D(19|20)\d\d$", word) else word.rstrip("0123456789")  # which number a shard


def _require_all(files: Sequence[str], pattern: str) -> None:
    """Raises if a shard is missing that `pattern` would match. A pattern that picks some shards may do so."""
    missing = [path for path in _absent(files) if fnmatch.fnmatchcase(basename(path), pattern)]
    if missing:
        raise DataError(
            f"{dirname(missing[0])} lacks {len(missing):,} of a set's shards: {some(map(basename, missing), 3)}. "
            "Fetch them; to read only the files that are there, pass a list of their paths"
        )


def _absent(files: Sequence[str]) -> Iterator[str]:
    """Names such as train-00002-of-00008 state the count. Of others, only a gap shows."""
    sets = defaultdict(list)
    for path in files:
        if match := _COUNTED.fullmatch(basename(path)) or _NUMBERED.fullmatch(basename(path)):
            sets[os.path.join(dirname(path), match["stem"]), match["count"]].append(match)
    for (stem, stated), matches in sets.items():
        numbers = {int(match["number"]) for match in matches}
        wanted = range(min(numbers), max(numbers))
        if stated:
            count = int(stated[len("-of-") :])
            wanted = range(1, count + 1) if count in numbers else range(count)
        digits, suffix = len(matches[0]["number"]), matches[0]["suffix"]
        yield from (f"{stem}{number:0{digits}}{stated}{suffix}" for number in wanted if number not in numbers)
