"""Whether a dataset's images share one scale of values, and whether the options that need a scale suit it."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._dataset.catalog import Catalog, spread
from tfpicpac._dataset.pipeline import BRIGHTEST_FLOAT, Pipeline
from tfpicpac._records.images import scale_group

_MOST_DECODED = 3


class Looked(NamedTuple):
    """An image that was looked at when the dataset was made."""

    place: str
    header: Any
    position: int


def hold_to_one_scale(pipeline: Pipeline, catalog: Catalog, images: Sequence[Looked]) -> None:
    """Refuses what these images show to be wrong, and has the engine check the depth of every other."""
    _check_levels(pipeline, catalog, images)
    if pipeline.value_range:
        return
    pipeline.target_depths = next((_group_of(header.dtype) for header in _target_headers(pipeline, catalog)), ())
    if pipeline.has_one_white:
        return
    first = images[0]
    pipeline.depths = _group_of(first.header.dtype)
    for other in images:
        if other.header.dtype not in pipeline.depths:
            raise ValueError(
                f"{first.place} holds {first.header.dtype} values but {other.place} holds {other.header.dtype}, so "
                "white would have two values; pass value_range=(0, 255) to put all on one scale"
            )


def _group_of(dtype: str) -> tuple[str, ...]:
    """The types that share its scale, with itself first."""
    return (dtype, *(other for other in scale_group(dtype) if other != dtype))


def _target_headers(pipeline: Pipeline, catalog: Catalog) -> Iterator[Any]:
    for database in catalog.databases:
        if not database.tally.targets:
            continue
        for position in spread(len(database)):
            try:
                _, _, target = database[position]._label_fields()
                yield _core.codecs.probe(target or b"", max_pixels=pipeline.max_pixels)
            except DataError:
                continue


def _check_levels(pipeline: Pipeline, catalog: Catalog, images: Sequence[Looked]) -> None:
    """Only uint8 is sure to use its type's range, so the values of a few other images are looked at."""
    photo_step = next((step for step, scaling in pipeline.scalings.items() if scaling.suits_photos), None)
    deep = [image for image in images if image.header.dtype != "uint8"]
    if not pipeline.needs_white and not photo_step:
        return
    means, largest = [], []
    for image in deep[:: len(deep) // _MOST_DECODED + 1]:
        try:
            pixels = _core.codecs.decode(catalog.image(image.position), max_pixels=pipeline.max_pixels)
        except DataError:
            continue
        values = pixels[np.isfinite(pixels)]
        if values.size and image.header.dtype == deep[0].header.dtype:
            means.append(float(values.mean(dtype=np.float64)))
            largest.append(float(values.max()))
    if not means:
        return
    dtype, mean, top = deep[0].header.dtype, float(np.median(means)), max(largest)
    found = f"{deep[0].place} and others hold {dtype} values of up to {top:g}"
    is_float = dtype.startswith("float")
    if pipeline.value_range:
        if (is_float and mean > BRIGHTEST_FLOAT) or (dtype == "int32" and top <= 65535):
            white = "1" if is_float else "2**31 - 1"
            raise ValueError(
                f"{found}, but value_range takes that type's white to be {white}; store photos as uint8, "
                "or leave value_range out and scale the values with T.Normalize(0, white)"
            )
    elif pipeline.needs_white:
        if dtype != "uint16" and mean > BRIGHTEST_FLOAT:
            raise ValueError(
                f"{found}, but Normalize's constants are for a range of 0 to 1; multiply both by the value of white, "
                "which is 255 for a photo"
            )
    elif (is_float and 0 < top <= 1) or (dtype == "uint16" and mean > 8 * 255):
        raise ValueError(
            f"{found}, but {photo_step} is for 0 to 255; pass value_range=(0, 255), "
            "or take the constants from db.statistics()"
        )
