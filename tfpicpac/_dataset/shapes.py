"""The images' static shapes, from the transforms or else from a look at some records."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._dataset.catalog import Catalog, spread
from tfpicpac._dataset.pipeline import Pipeline, Size
from tfpicpac._dataset.scales import Looked, hold_to_one_scale


def image_shapes(
    pipeline: Pipeline, catalog: Catalog, pool: np.ndarray | None, batch_size: int
) -> tuple[list[Size | None], int | None]:
    """Each view's size, and the number of channels. None where a batch of one lets them vary."""
    sizes, channels = pipeline.fixed_sizes(), pipeline.channels
    images = list(_look(pipeline, catalog, pool))
    if not images:
        return sizes, channels
    # The subsets of a source share their scale, since the whole source sets it.
    hold_to_one_scale(pipeline, catalog, images, images if pool is None else list(_look(pipeline, catalog, None)))
    if channels or batch_size > 1:
        channels = _common_channels(pipeline, images)
        pipeline.check_channel_count(channels)
    if batch_size > 1 and not all(sizes):
        sizes = _common_sizes(pipeline, images)
    return sizes, channels


def _common_channels(pipeline: Pipeline, images: list[Looked]) -> int:
    first, *others = (pipeline.channels_for(image.header.channels, image.header.alpha) for image in images)
    for image, channels in zip(images[1:], others, strict=True):
        if channels != first:
            raise ValueError(
                f"a batch needs one number of channels, but {images[0].place} has {first} and {image.place} "
                f"{channels}; pass channels=3 for RGB, or channels=None and batch_size=1"
            )
    return first


def _common_sizes(pipeline: Pipeline, images: list[Looked]) -> list[Size | None]:
    def sizes_of(header: Any) -> list[Size | None]:
        turned = pipeline.orientation == "upright" and header.orientation >= 5
        return pipeline.fixed_sizes((header.width, header.height) if turned else (header.height, header.width))

    fix = "end the transforms with one that fixes the size, such as Resize((height, width)), or pass batch_size=1"
    first = images[0]
    sizes = sizes_of(first.header)
    if not all(sizes):
        raise ValueError(f"the transforms give images of random sizes, but a batch needs one; {fix}")
    for image in images[1:]:
        for size, other in zip(sizes, sizes_of(image.header), strict=True):
            if size != other:
                raise ValueError(
                    f"a batch needs one size, but {first.place} gives {size} and {image.place} {other}; {fix}"
                )
    return sizes


def _look(pipeline: Pipeline, catalog: Catalog, pool: np.ndarray | None) -> Iterator[Looked]:
    """Records spread over the pool. Bad ones are left for the engine to report or skip."""
    positions = spread(len(catalog)) if pool is None else pool[spread(len(pool))].tolist()
    catalog.prefetch(positions)
    for position in positions:
        try:
            header = catalog.header(position, pipeline.max_pixels)
        except DataError:
            continue
        except OSError:
            if catalog.remote_databases:  # what a dataset is must not depend on which requests failed
                raise
            continue
        yield Looked(catalog.place(position), header, position)
