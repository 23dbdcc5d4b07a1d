"""`Database.duplicates`."""

import hashlib
from collections.abc import Iterator

import numpy as np

from tfpicpac._base.errors import DataError, warn
from tfpicpac._base.terminal import counted, with_progress
from tfpicpac._dataset.pipeline import Pipeline
from tfpicpac._looking.records import load
from tfpicpac._records.store import RecordStore
from tfpicpac.transforms import Resize

# Two images are similar if their thumbnails differ by at most _PIXEL_LEVELS anywhere, and by at most _BLOCK_LEVELS in
# the mean of each of _BLOCKS blocks.
_SIDE, _PIXEL_LEVELS, _BLOCKS, _BLOCK_LEVELS = 16, 20, 8, 3
_GROUP = 256  # the most images that are all compared with each other
_FIRST = 32  # how many of a larger bucket's first images are compared with all the others
_PROBES = slice(0, None, 25)  # a few values from all over a thumbnail, which tell most pairs apart
_HASH_BYTES = 16


def find_duplicates(
    database: RecordStore, other: RecordStore | None, similar: bool, progress: bool
) -> list[tuple[int, int]]:
    positions, rows = _describe_all(database, similar, progress)
    their_positions, start = positions, 0
    if other is not None:
        their_positions, theirs = _describe_all(other, similar, progress)
        rows, start = np.concatenate([theirs, rows]), len(theirs)
    earliest = (_earliest_similar(rows, len(their_positions)) if similar else _earliest_equal(rows))[start:]
    matched = earliest < (np.arange(len(rows)) if other is None else start)
    return list(zip(positions[matched].tolist(), their_positions[earliest[matched]].tolist(), strict=True))


def _describe_all(database: RecordStore, similar: bool, progress: bool) -> tuple[np.ndarray, np.ndarray]:
    """The readable records' positions, and a row of bytes for each: its thumbnail if `similar`, or else its hash."""
    pipeline = Pipeline(Resize((_SIDE, _SIDE)), dtype="uint8", value_range=(0, 255), max_pixels=database.max_pixels)
    spec = pipeline.spec() | {"outputs": [pipeline.image_output()]}
    rows, first_error = np.empty((len(database), _SIDE * _SIDE * 3 if similar else _HASH_BYTES), np.uint8), None
    positions: list[int] = []
    for position in with_progress(database.prefetching(range(len(database))), len(database), "images", progress):
        try:
            rows[len(positions)] = load(database, spec, position)[0].ravel() if similar else _hash(database, position)
            positions.append(position)
        except DataError as error:
            first_error = first_error or error
    if first_error:
        warn(f"left out {counted(len(database) - len(positions), 'unreadable record')}, starting with {first_error}")
    return np.array(positions, np.int64), rows[: len(positions)]


def _hash(database: RecordStore, position: int) -> np.ndarray:
    if not (image := database[position]._encoded):
        raise DataError(f"{database.path} record {position} has no image")
    return np.frombuffer(hashlib.sha256(image).digest(), np.uint8, _HASH_BYTES)


def _earliest_equal(rows: np.ndarray) -> np.ndarray:
    """For each row, the first that equals it, which may be itself."""
    keys = np.ascontiguousarray(rows).view(np.dtype((np.void, rows.shape[1]))).ravel()
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    return first[inverse]


def _earliest_similar(rows: np.ndarray, originals: int) -> np.ndarray:
    """For each row, the first that is found similar and is among the first `originals`, or else itself."""
    first_equal = _earliest_equal(rows)
    distinct = np.flatnonzero(first_equal == np.arange(len(rows)))
    means = rows.reshape(len(rows), 4, _SIDE // 4, 2, _SIDE // 2 * 3).mean((2, 4), np.float32).reshape(-1, _BLOCKS)
    earliest, random = np.arange(len(rows)), np.random.default_rng(0)
    for bucket in _buckets(means[distinct]):
        for group in _groups(rows, distinct[bucket], random):
            close = group[:, None] < np.minimum(earliest[group], originals)
            for mean in means[group].T:
                close &= np.abs(mean[:, None] - mean) <= _BLOCK_LEVELS
            first, second = np.nonzero(close)
            for values in (rows[group, _PROBES].astype(np.int16), rows[group].astype(np.int16)):
                similar = np.abs(values[first] - values[second]).max(1) <= _PIXEL_LEVELS
                first, second = first[similar], second[similar]
            np.minimum.at(earliest, group[second], group[first])
    return np.where(earliest[first_equal] < originals, earliest[first_equal], np.arange(len(rows)))


def _groups(rows: np.ndarray, bucket: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Yields the bucket whole if it is small. Comparing all of a large one would take quadratic time.

    So that is halved again and again, along the line between two random members, as in a random projection tree
    (Dasgupta and Freund, 2008). A copy lies much nearer its original than other images do, so a cut seldom parts the
    two, and they meet again in the other grids' buckets.
    """
    parts = [bucket]
    while parts:
        part = parts.pop()
        if len(part) <= _GROUP:
            yield np.union1d(bucket[:_FIRST], part)
        else:
            one, other = rows[random.choice(part, 2, replace=False)].astype(np.int32)
            parts += np.array_split(part[np.argsort(np.einsum("ij,j", rows[part], one - other))], 2)


def _buckets(means: np.ndarray) -> Iterator[np.ndarray]:
    """Ascending row numbers, such that every similar pair shares a bucket.

    The buckets are the cells of _BLOCKS + 1 grids, each shifted by _BLOCK_LEVELS from the last. Along one axis at most
    one grid can part two close rows, so at least one grid parts them along none.
    """
    for shift in range(_BLOCKS + 1):
        cells = _earliest_equal(((means / _BLOCK_LEVELS + shift) // (_BLOCKS + 1)).astype(np.uint8))
        shared = np.flatnonzero(np.bincount(cells)[cells] > 1)
        order = shared[np.argsort(cells[shared], kind="stable")]
        if len(order):
            yield from np.split(order, np.flatnonzero(np.diff(cells[order])) + 1)
