"""The shapes that labelling tools draw, as objects. Their labels are set later."""

import itertools
import math
from collections.abc import Sequence

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._labels.shapes import POINT_RADIUS, Box, Runs, Shape, bounds, ellipse
from tfpicpac._sources.documents import corners

_LINE_WIDTH = 10  # pixels, as LabelMe draws a line into a mask
_MAX_RUNS = 2**22  # of one mask. A few long rows stand for very many short columns.


def of_rings(rings: list[np.ndarray]) -> Shape:
    return Shape(0, bounds(rings), rings)


def polygon(points: np.ndarray) -> Shape:
    if len(points) < 3:
        raise DataError(f"a polygon needs 3 points, but it has {len(points)}")
    return of_rings([points])


def rectangle(box: Box, degrees: float = 0) -> Shape:
    """It is turned clockwise about its centre, and may have been dragged from any corner."""
    box = bounds([np.reshape(box, (2, 2))])
    return of_rings([corners(box, degrees)]) if degrees % 360 else Shape(0, box)


def oval(x: float, y: float, x_radius: float, y_radius: float, degrees: float = 0) -> Shape:
    """An ellipse, turned clockwise about its centre."""
    box = (x - abs(x_radius), y - abs(y_radius), x + abs(x_radius), y + abs(y_radius))
    return of_rings([turn(ellipse(box), (x, y), degrees)]) if degrees % 180 else Shape(0, box, kind="ellipse")


def point(x: float, y: float) -> Shape:
    return Shape(0, (x - POINT_RADIUS, y - POINT_RADIUS, x + POINT_RADIUS, y + POINT_RADIUS), kind="point")


def thicken(points: np.ndarray, joined: bool) -> Shape:
    """A rectangle along each segment of a line and a disc on each bend, or else a disc on each point."""
    if not len(points):
        raise DataError("it has no points")
    radius = _LINE_WIDTH / 2
    rings = []
    for start, end in itertools.pairwise(points) if joined else ():
        if (length := math.dist(start, end)) > 1e-9:
            across = (end - start)[::-1] * (radius / length, -radius / length)
            rings.append(np.array([start + across, end + across, end - across, start - across]))
    centres = points[1:-1] if rings else points
    return of_rings(rings + [ellipse((x - radius, y - radius, x + radius, y + radius)) for x, y in centres.tolist()])


def turn(points: np.ndarray, pivot: tuple[float, float], degrees: float) -> np.ndarray:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (points - pivot) @ np.array([(cos, sin), (-sin, cos)]) + pivot


def rings_of(shape: Shape) -> list[np.ndarray]:
    return list(shape.rings) or [corners(shape.box) if shape.kind == "rect" else ellipse(shape.box)]


def check_mask_size(size: tuple[int, int] | None, max_pixels: int) -> tuple[int, int]:
    if size is None:
        raise DataError("a mask needs its image's width and height")
    if math.prod(size) > min(max_pixels, 2**32 - 1):
        raise DataError("its mask of {}x{} is over max_pixels".format(*size))
    return size


def mask_by_rows(edges: np.ndarray, window: tuple[int, int, int], size: tuple[int, int]) -> Shape:
    """Turns runs along rows into our runs along columns. No pixel is drawn, so a large image costs nothing.

    Args:
        edges: Where the runs of the object start and end, among the pixels of the window.
        window: Its left, top and width in the image.
        size: The image's width and height.
    """
    (left, top, window_width), (width, height) = window, size
    edges = _toggles(edges)
    # A column's run starts or ends at each pixel that differs from the one above it.
    starts, ends = np.setxor1d(edges, edges + window_width, assume_unique=True).reshape(-1, 2).T
    lengths = ends - starts
    if lengths.sum() > _MAX_RUNS:
        raise DataError(f"its mask is over the limit of {_MAX_RUNS:,} runs")
    pixels = np.arange(lengths.sum()) + np.repeat(ends - lengths.cumsum(), lengths)
    x, y = pixels % window_width + left, np.clip(pixels // window_width + top, 0, height)
    return _mask(_toggles((x * height + y)[(x >= 0) & (x < width)]), width, height)


def join_masks(masks: Sequence[Runs]) -> Shape:
    """The union of masks of one size."""
    ends = [_core.labels.RunLengths(*runs).counts.cumsum(dtype=np.int64) for runs in masks]
    edges = np.concatenate([own[: len(own) // 2 * 2] for own in ends])
    order = edges.argsort(kind="stable")
    is_covered = np.where(order % 2, -1, 1).cumsum() > 0
    return _mask(_toggles(edges[order][np.diff(is_covered, prepend=False)]), masks[0].width, masks[0].height)


def _toggles(edges: np.ndarray) -> np.ndarray:
    """Sorts the edges of runs. Two in one place cancel."""
    places, counts = np.unique(edges, return_counts=True)
    return places[counts % 2 == 1]


def _mask(edges: np.ndarray, width: int, height: int) -> Shape:
    counts = np.diff(edges[edges < width * height], prepend=0, append=width * height)
    runs = Runs(_core.labels.format_runs(counts.tolist()), width, height)
    if (box := runs.bounds()) is None:
        raise DataError("its mask is empty")
    return Shape(0, box, runs=runs)
