"""Small TIFFs of each layout, with and without a pyramid, and one that claims to be vast."""

import io
import itertools

import numpy as np
import tifffile
from image_files import tiff
from seeds import codecs

IMAGE = np.random.default_rng(0).integers(0, 2, (35, 37, 3), np.uint8) * 200


def pyramid(image, as_subifds, **options):
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(image, subifds=2 if as_subifds else None, metadata=None, **options)
        for step in 2, 4:
            level = image[:, ::step, ::step] if "photometric" in options else image[::step, :-1:step]
            writer.write(level, subfiletype=1, metadata=None, **options)
    return file.getvalue()


def files():
    yield from (seed for seed in codecs.seeds() if seed[:2] in (b"II", b"MM"))
    layouts = [{"tile": (16, 16)}, {"rowsperstrip": 8}]
    for layout, compression, as_subifds in itertools.product(layouts, [None, "zlib", "lzw", "jpeg"], [False, True]):
        yield pyramid(IMAGE[..., 0] if compression is None else IMAGE, as_subifds, compression=compression, **layout)
    yield pyramid(np.moveaxis(IMAGE, 2, 0), True, photometric="minisblack", compression="zlib")
    for layout, dtype in itertools.product(layouts, ["u1", "u2"]):
        yield tiff(IMAGE.astype(dtype), compression="zlib", predictor=True, **layout)
    tiles = (np.ones((256, 256), "u2") if index % 5 == 0 else None for index in range(16))
    yield tiff(tiles, shape=(1000, 1000), dtype="u2", tile=(256, 256), compression="zlib")


def seeds():
    """The harness reads a file of an even size by parts."""
    for file in files():
        yield file
        yield file + b"\0"
