"""Stitching a model's results for windows into a label image."""

import os
from collections.abc import Iterator

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._base.limits import MAX_PIXELS
from tfpicpac._base.parallel import map_on_threads
from tfpicpac.loaders.mmseg._names import Window, parse_result

Results = list[tuple[str, Window]]  # of one image, by path


def slide_merge(
    result_dir: str | os.PathLike[str], *, align_corners: bool = False, logits: bool = False
) -> Iterator[tuple[str, np.ndarray]]:
    """Yields each image's stem and its labels, int64 [height, width] at its original size, in order of stem.

    >>> labels = dict(slide_merge("results/"))

    Args:
        result_dir: Has float32 logits [1, classes, height, width] for each window, named as it but ending in _0.bin.
        align_corners: The model's setting, by which the windows' mean is resized.
        logits: Gives that resized mean, float32 [classes, height, width], in place of the labels.
    """
    by_stem: dict[str, Results] = {}
    for name in sorted(os.listdir(result_dir)):
        if name.endswith("_0.bin") and not name.startswith("._"):
            path = os.path.join(result_dir, name)
            if not (window := parse_result(name)):
                raise DataError(f"{path} is not named STEM-x1,y1,x2,y2-H0,W0,3-1,H,W_0.bin; rename or move it")
            by_stem.setdefault(window.stem, []).append((path, window))
    if not by_stem:
        raise DataError(f"{result_dir} has no file that ends in _0.bin, as a model's results do")
    classes = {stem: _count_classes(results) for stem, results in by_stem.items()}

    def merge(stem: str) -> tuple[str, np.ndarray]:
        planes = _resized_means(by_stem[stem], classes[stem], bool(align_corners))
        return stem, np.stack(list(planes)) if logits else _best_class(planes)

    return map_on_threads(merge, sorted(by_stem))


def _shape(window: Window) -> tuple[int, int]:
    return window.box[2] - window.box[0], window.box[3] - window.box[1]


def _count_classes(results: Results) -> int:
    (first_path, first), counts = results[0], []
    for path, window in results:
        sizes = _shape(window), window.original, window.resized
        if not all(min(size) > 0 and size[0] * size[1] <= MAX_PIXELS for size in sizes) or max(window.box) > 2**30:
            raise DataError(f"{path}: its name gives a size that is empty or past the limit of {MAX_PIXELS:,} pixels")
        if (window.original, window.resized) != (first.original, first.resized):
            raise DataError(f"{first_path} and {path} are of different images with one stem; merge them separately")
        count, rest = divmod(os.path.getsize(path), 4 * sizes[0][0] * sizes[0][1])
        counts.append(count)
        if rest or not count or count != counts[0]:
            like = f", as {first_path} has {counts[0]}" if counts[1:] else ""
            raise DataError(
                f"{path} does not hold float32 logits of a whole, equal number of classes{like}; is it cut short?"
            )
    return counts[0]


def _resized_means(results: Results, classes: int, align_corners: bool) -> Iterator[np.ndarray]:
    """One class at a time, so that memory does not grow with their number."""
    first = results[0][1]
    for index in range(classes):
        mean, weight = np.zeros((*first.resized, 1), np.float32), np.zeros(first.resized, np.float32)
        for path, window in results:
            height, width = _shape(window)
            plane = np.fromfile(path, "<f4", height * width, offset=4 * index * height * width)
            _core.tiles.add(mean, weight, plane.reshape(height, width, 1), window.box[0], window.box[1])
        if index == 0 and not weight.all():
            y, x = np.argwhere(weight == 0)[0]
            raise DataError(
                f"no window of {first.stem!r} covers row {y}, column {x}; a file is missing, or the stride too long"
            )
        height, width = first.original
        yield _core.loaders.resize_scores(mean, height, width, align_corners)[..., 0]


def _best_class(planes: Iterator[np.ndarray]) -> np.ndarray:
    """A softmax would change no order."""
    best = next(planes)
    labels = np.zeros(best.shape, np.int64)
    for index, plane in enumerate(planes, 1):
        np.copyto(labels, index, where=plane > best)
        np.fmax(best, plane, out=best)
    return labels
