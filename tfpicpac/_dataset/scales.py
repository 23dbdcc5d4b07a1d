"""Whether a dataset's images share one scale of values, and whether the options that need a scale suit it.

Where most images have 8 bits, deeper colour PNGs and TIFFs are brought to 0 to 255. Any other record that would bring a
second scale is refused, such as 16-bit grey, which may be a measurement. Targets have a scale of their own. A dataset
asks for `WhiteLevel` if a step needs white and its first images are far from their type's. Colour steps clip floats at
1 or 255, if the first images lie from 0 to that.
"""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._dataset.catalog import Catalog
from tfpicpac._dataset.pipeline import BRIGHTEST_FLOAT, Pipeline
from tfpicpac._records.images import scale_group
from tfpicpac._records.meaning import Meaning
from tfpicpac.transforms._base import walk

_MOST_DECODED = 3
_STATE_WHITE = "start the transforms with T.WhiteLevel, such as T.WhiteLevel({})"


class Looked(NamedTuple):
    """An image that was looked at when the dataset was made."""

    place: str
    header: Any
    position: int


def hold_to_one_scale(
    pipeline: Pipeline, catalog: Catalog, images: Sequence[Looked], of_source: Sequence[Looked]
) -> None:
    """Refuses what the images show to be wrong, and has the engine check the scale of every other.

    `images` are some of the dataset's own, and `of_source` some of the whole source's, which settle the scale.
    """
    of_source = of_source or images
    eight_bit = [image for image in of_source if image.header.dtype == "uint8"]
    pipeline.rescale_photos = not pipeline.has_one_white and 2 * len(eight_bit) >= len(of_source)
    first = eight_bit[0] if pipeline.rescale_photos else of_source[0]
    images = [image for image in (first, *images) if not (pipeline.rescale_photos and image.header.is_deep_photo)]
    _check_values(pipeline, catalog, [image for image in images if image.header.dtype != "uint8"])
    if pipeline.has_one_white:
        return

    def scale_of(image: Looked) -> str:
        return str(image.header.dtype if pipeline.white else image.header.scale)

    pipeline.depths = group_of(scale_of(first))
    for other in images:
        if scale_of(other) not in pipeline.depths:
            message = (
                f"{first.place} holds {scale_of(first)} values but {other.place} holds {scale_of(other)}, so "
                "white would have two values; pass value_range=(0, 255) to put all on one scale"
            )
            if first.header.dtype == other.header.dtype:
                message += f", or to keep the values {_STATE_WHITE.format(65535)}"
            raise ValueError(message)


def group_of(scale: str) -> tuple[str, ...]:
    """The scales that may stand beside it, with itself first."""
    return (scale, *(other for other in scale_group(scale) if other != scale))


def _check_values(pipeline: Pipeline, catalog: Catalog, deep: Sequence[Looked]) -> None:
    """Only uint8 is sure to use its type's range, so the values of a few other images are looked at."""
    has_opacity = pipeline.keep_bands and any(image.header.alpha for image in deep)
    if not (has_opacity or pipeline.needs_white or pipeline.scalings or pipeline.has_colour_steps):
        return
    decoded = []
    for image in deep[:: len(deep) // _MOST_DECODED + 1]:
        if image.header.width * image.header.height > pipeline.max_pixels:
            continue
        try:
            pixels = _core.codecs.decode(catalog.image(image.position), max_pixels=pipeline.max_pixels)
        except DataError:
            continue
        if image.header.dtype == deep[0].header.dtype:
            decoded.append((image.header, pixels))
    if has_opacity and decoded and all(_is_never_opaque(pipeline, *each) for each in decoded):
        raise ValueError(
            f"the last channel of {deep[0].place} is marked as opacity, but no pixel is opaque, as where tifffile or "
            f"GDAL has marked a band so; pass channels={deep[0].header.channels} to keep it as a band, or channels=3 "
            "to lay the images on white"
        )
    known = []
    for header, pixels in decoded:
        colours = pixels[..., :-1] if header.alpha else pixels
        known.append(colours[np.isfinite(colours) & ~Meaning.of(header).missing(colours)])
    if known := [values for values in known if values.size]:
        mean = float(np.median([values.mean(dtype=np.float64) for values in known]))
        top = max(float(values.max()) for values in known)
        if conflict := _find_conflict(pipeline, deep[0].header, mean, top):
            raise ValueError(
                f"{deep[0].place} and others hold {deep[0].header.dtype} values of up to {top:g}, but {conflict}"
            )
        if pipeline.has_colour_steps and not (pipeline.white or deep[0].header.white):
            pipeline.white = _white_of_floats(deep[0].header, min(float(values.min()) for values in known), top)


def _white_of_floats(header: Any, bottom: float, top: float) -> float | None:
    """Returns the value at which colour steps clip float pictures, as in `tp.augment`. Other floats have none."""
    if not header.dtype.startswith("float") or header.channels - header.alpha not in (1, 3) or bottom < 0:
        return None
    return 1 if top <= 1 else 255 if BRIGHTEST_FLOAT < top <= 255 else None


def _is_never_opaque(pipeline: Pipeline, header: Any, pixels: np.ndarray) -> bool:
    white = pipeline.white or Meaning.of(header).white_in(pixels.dtype)
    return bool(header.alpha and 0 < pixels[..., -1].max() < 0.9 * white)


def _step_using_white(pipeline: Pipeline) -> str | None:
    """The name of the first such step before any `Normalize`."""
    steps = itertools.takewhile(lambda step: not step._scaling, walk(pipeline.steps))
    return next((step._type for step in steps if step._uses_white), None)


def _find_conflict(pipeline: Pipeline, header: Any, mean: float, top: float) -> str | None:
    """Says which option these values contradict, and what to do."""
    dtype = np.dtype(header.dtype)
    photo_step = next((step for step, scaling in pipeline.scalings.items() if scaling.suits_photos), None)
    is_off_scale = 0 < top <= 1 if dtype.kind == "f" else dtype == np.uint16 and mean > 8 * 255
    if photo_step and is_off_scale and not pipeline.needs_white:
        return f"{photo_step} is for 0 to 255; pass value_range=(0, 255), or take the constants from db.statistics()"
    if pipeline.white or header.white:
        return None

    white = Meaning().white_in(dtype)
    is_too_bright = dtype.kind == "f" and mean > BRIGHTEST_FLOAT
    is_dim = dtype.kind != "f" and 1 < top < white / 4
    cure = _STATE_WHITE.format(max(2 ** int(top).bit_length() - 1, 255))
    if pipeline.value_range and (is_too_bright or (dtype == np.int32 and top <= 65535)):
        return f"value_range takes that type's white to be {white}; {cure}"
    shares = [scaling for step, scaling in pipeline.scalings.items() if pipeline.takes_shares(step)]
    if dtype.kind == "u":
        # Constants from these images' own statistics are as dim as they are.
        contradicts_shares = is_dim and any(min(scaling.mean) >= 1 / 4 for scaling in shares)
    else:
        contradicts_shares = bool(shares) and not pipeline.value_range and mean > BRIGHTEST_FLOAT
    if contradicts_shares:
        return f"Normalize's constants are for a range of 0 to 1, and the files do not say what white is; {cure}"
    if (step := _step_using_white(pipeline)) and (is_too_bright or is_dim):
        return f"{step} takes that type's white to be {white}; {cure}"
    return None
