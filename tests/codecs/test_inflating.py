"""Our inflater, on PNGs and TIFFs that zlib compressed."""

import io
import zlib

import deflated
import numpy as np
import pytest
import tifffile
from engine import smooth
from image_files import GREY, png_from, tiff

from tfpicpac._base.errors import DataError
from tfpicpac._core import codecs

HEIGHT, WIDTH = 300, 399
CONTENTS = deflated.contents(HEIGHT * (WIDTH + 1))


@pytest.mark.usefixtures("each_simd_path")
@pytest.mark.parametrize("kind", CONTENTS)
def test_every_kind_of_stream_is_inflated_without_libpng(kind):
    rows = np.frombuffer(CONTENTS[kind], np.uint8).reshape(HEIGHT, -1).copy()
    rows[:, 0] = 0  # no filter
    for stream in deflated.streams(rows.tobytes()):
        whole = codecs.decode(png_from(WIDTH, HEIGHT, 8, GREY, stream))
        np.testing.assert_array_equal(whole[..., 0], rows[:, 1:])
        # libpng reads every row, and would refuse this file for lacking the last.
        taller = png_from(WIDTH, HEIGHT + 1, 8, GREY, stream)
        for bottom in (1, 170, HEIGHT - 1):
            (layer,), _ = codecs.decode_region(taller, (0, 0, WIDTH, bottom))
            np.testing.assert_array_equal(layer["pixels"][:bottom, :, 0], rows[:bottom, 1:])


def deflated_tiff(values, **options):
    return tiff(values, photometric="rgb", compression="zlib", **options)


@pytest.mark.parametrize("dtype", ["u1", "<u2", ">u2"])
@pytest.mark.parametrize("predictor", [False, True])
@pytest.mark.parametrize("blocks", [{"tile": (32, 48)}, {"rowsperstrip": 20}], ids=["tiles", "strips"])
@pytest.mark.parametrize("planar", [False, True])
def test_a_deflated_tiff_gives_its_values(dtype, predictor, blocks, planar):
    values = smooth(93, 75, cell=4).astype(dtype) * (1 if dtype == "u1" else 251)
    stored = (values.transpose(2, 0, 1) if planar else values).astype(dtype)
    data = deflated_tiff(stored, predictor=predictor, planarconfig="separate" if planar else "contig", **blocks)
    np.testing.assert_array_equal(codecs.decode(data), values)
    (layer,), _ = codecs.decode_region(data, (50, 41, 61, 70))
    np.testing.assert_array_equal(layer["pixels"], values[41:70, 50:61])


def test_a_tile_that_inflates_to_other_values_is_refused():
    data = bytearray(deflated_tiff(smooth(32, 32), tile=(32, 32), compressionargs={"level": 0}))
    start = tifffile.TiffFile(io.BytesIO(data)).pages[0].dataoffsets[0]
    data[start + 100] ^= 1  # within a stored block, so only the checksum tells
    with pytest.raises(zlib.error, match="incorrect data check"):
        zlib.decompress(data[start:])
    with pytest.raises(DataError):
        codecs.decode(bytes(data))
