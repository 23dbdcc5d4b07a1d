"""The images' static shapes, from the transforms or else from a look at some records."""

from collections.abc import Iterator

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._dataset.batch_sizes import batch_sizes
from tfpicpac._dataset.catalog import Catalog, spread
from tfpicpac._dataset.pipeline import Pipeline, Size
from tfpicpac._dataset.scales import Looked, hold_to_one_scale


def image_shapes(
    pipeline: Pipeline, catalog: Catalog, pool: np.ndarray | None, batch_size: int
) -> tuple[list[Size | None], int | None]:
    """Each view's size, and the number of channels. None where batches may differ."""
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
        sizes = [size or _common_size(pipeline, view, images) for view, size in enumerate(sizes)]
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


def _common_size(pipeline: Pipeline, view: int, images: list[Looked]) -> Size | None:
    """Refuses steps after which a batch's images may differ in size. Returns None if only batches do."""
    steps = pipeline.steps_of(view)
    if None not in batch_sizes(steps, None):
        return None
    fix = (
        "end the transforms with one that fixes the size, such as Resize((height, width)), or with PadToBatch(), "
        "or pass batch_size=1"
    )
    places: dict[Size, str] = {}
    for image in images:
        places.setdefault(_starting_size(pipeline, image), image.place)
    first = _starting_size(pipeline, images[0])
    sizes = batch_sizes(steps, first)
    for size, place in places.items():
        others = batch_sizes(steps, size)
        if None in others:
            raise ValueError(f"the transforms give images of random sizes, but a batch needs one; {fix}")
        if others != sizes:
            own, other = min(sizes - others or sizes), min(others - sizes or others)  # type: ignore[type-var]
            raise ValueError(f"a batch needs one size, but {places[first]} gives {own} and {place} {other}; {fix}")
    return pipeline.fixed_sizes(first)[view]


def _starting_size(pipeline: Pipeline, image: Looked) -> Size:
    header = image.header
    turned = pipeline.orientation == "upright" and header.orientation >= 5
    return (header.width, header.height) if turned else (header.height, header.width)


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
