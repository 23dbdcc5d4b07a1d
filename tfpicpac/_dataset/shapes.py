"""The images' static shapes, from the transforms or else from a look at some records."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tfpicpac import _core
from tfpicpac._dataset.catalog import Catalog, spread
from tfpicpac._errors import DataError, warn
from tfpicpac._pipeline import Pipeline, Size
from tfpicpac.transforms import Normalize
from tfpicpac.transforms._base import walk


def image_shapes(
    pipeline: Pipeline, catalog: Catalog, pool: np.ndarray | None, batch_size: int
) -> tuple[list[Size | None], int | None]:
    """Each view's size, and the number of channels. None where a batch of one lets them vary."""
    sizes, channels = pipeline.fixed_sizes(), pipeline.channels
    headers = _headers(pipeline, catalog, pool)
    first = next(headers, None)
    if first is None:
        return sizes, channels
    _warn_of_scale(pipeline, first[1])
    if batch_size == 1 or (all(sizes) and channels):
        return sizes, channels

    def shapes(header: Any) -> tuple[list[Size | None], int]:
        turned = pipeline.orientation == "upright" and header.orientation >= 5
        size = (header.width, header.height) if turned else (header.height, header.width)
        return pipeline.fixed_sizes(size), pipeline.channels or header.channels

    fix = "end the transforms with one that fixes the size, such as Resize((height, width)), or pass batch_size=1"
    sizes, channels = shapes(first[1])
    if not all(sizes):
        raise ValueError(f"the transforms give images of random sizes, but a batch needs one; {fix}")
    for place, header in headers:
        other_sizes, other_channels = shapes(header)
        for size, other in zip(sizes, other_sizes, strict=True):
            if size != other:
                raise ValueError(f"a batch needs one size, but {first[0]} gives {size} and {place} {other}; {fix}")
        if other_channels != channels:
            raise ValueError(
                f"a batch needs one number of channels, but {first[0]} has {channels} and {place} {other_channels}; "
                "pass channels=3, or batch_size=1"
            )
    return sizes, channels


def _headers(pipeline: Pipeline, catalog: Catalog, pool: np.ndarray | None) -> Iterator[tuple[str, Any]]:
    """Of records spread over the pool. Bad ones are left for the engine to report or skip."""
    for index in spread(len(catalog) if pool is None else len(pool)):
        position = index if pool is None else int(pool[index])
        try:
            header = _core.codecs.probe(catalog.image(position), max_pixels=pipeline.max_pixels)
        except DataError:
            continue
        yield catalog.place(position), header


def _warn_of_scale(pipeline: Pipeline, header: Any) -> None:
    for step in walk(pipeline.steps):
        if isinstance(step, Normalize) and (header.dtype == "uint8" or pipeline.value_range):
            mean, std = step._arguments["mean"], step._arguments["std"]
            if max(mean) <= 1 and max(std) < 1:
                warn(f"{step} looks meant for values from 0 to 1, but they run to 255; multiply both by 255")
