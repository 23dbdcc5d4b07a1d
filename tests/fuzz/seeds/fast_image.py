"""Small fast images: of each type with each method, and what the encoder makes of each variant of each format."""

import itertools

import fast_images
import numpy as np
from seeds import codecs as other_formats

from tfpicpac._base.errors import DataError
from tfpicpac._core import codecs


def seeds():
    values = np.random.default_rng(0).integers(0, 9, (7, 41, 5))
    for dtype, channels in itertools.product(fast_images.TYPES, range(1, 6)):
        yield fast_images.write(values[..., :channels].astype(dtype), 8 * channels - 3, 3)
    for file in other_formats.seeds():
        try:
            yield codecs.to_fast(file)
        except DataError:  # some of those seeds are meant to be refused
            continue
