"""A small file of each variant of each format."""

import io
import itertools
import struct

import numpy as np
import tifffile
from image_files import (
    GREY,
    GREY_ALPHA,
    PALETTE,
    RGB,
    RGBA,
    SAMPLES,
    bmp,
    bmp_from,
    chunk,
    no_data_tag,
    pack,
    png,
    tiff,
)
from PIL import Image

BANDS = np.random.default_rng(0).integers(0, 4, (18, 7, 5), np.uint8) * 85
COLOURS = BANDS.reshape(-1, 3)[:16]


def written(write, *arguments, **options):
    write(file := io.BytesIO(), *arguments, **options)
    return file.getvalue()


def from_pillow():
    exif = Image.Exif()
    exif[274] = 6
    image = Image.fromarray(BANDS[..., :4])
    for mode, progressive in itertools.product(["L", "RGB", "CMYK"], [False, True]):
        yield written(image.convert(mode).save, "jpeg", progressive=progressive, optimize=True, exif=exif)
    for mode, name in itertools.product(["1", "L", "P", "RGB", "RGBA"], ["png", "gif", "tiff", "webp"]):
        yield written(image.convert(mode).save, name, exif=exif)
    for name in ("gif", "webp"):
        yield written(image.save, name, lossless=True, save_all=True, append_images=[image.rotate(9)])
    for mode, compression in [("1", "group4"), ("YCbCr", "jpeg"), ("CMYK", "packbits"), ("LA", "tiff_lzw")]:
        yield written(image.convert(mode).save, "tiff", compression=compression)
    yield written(image.convert("P").convert("PA").save, "tiff")


def pngs():
    kinds = [
        (GREY, 2),
        (GREY, 8),
        (GREY, 16),
        (PALETTE, 4),
        (RGB, 8),
        (RGB, 16),
        (GREY_ALPHA, 8),
        (RGBA, 8),
        (RGBA, 16),
    ]
    for (colour_type, bits), interlaced in itertools.product(kinds, [False, True]):
        values = np.resize(BANDS, (35, 3, SAMPLES[colour_type])).astype(int)
        chunks = chunk(b"PLTE", COLOURS.tobytes()) * (colour_type == PALETTE)
        chunks += chunk(b"tRNS", bytes(2 * SAMPLES[colour_type]))
        yield png(values, bits, colour_type, range(5), interlaced, chunks=chunks, piece=100)


def bmps():
    values = BANDS[:4, :, 0].astype(int)
    for bits, header in itertools.product([1, 4, 8, 16, 24, 32], [12, 40]):
        yield bmp(values, bits, header=header, palette=COLOURS[: 1 << bits if bits <= 8 else 0])
    yield bmp(values, 32, True, compression=3, header=108, masks=(0xFF, 0xF00, 0x3FF000, 0xC0000000))
    runs = bytes.fromhex("0207 000401020300 0000 0109 00020201 0204 0000 0105 0001")
    for bits, compression in [(8, 1), (4, 2)]:
        yield bmp_from(6, 4, bits, runs, compression, palette=COLOURS)


def arrays():
    for dtype, order in zip(["?", "u1", ">u2", "<i8", "<f2", ">f8"], itertools.cycle("CF")):
        yield written(np.save, BANDS[:3].astype(dtype, order))
    yield struct.pack("<4i", 16, 3, 7, 3) + BANDS[:3, :, :3].tobytes()
    yield struct.pack("<4i", 26, 3, 7, 8) + BANDS[:3, :, :4].astype("u2").tobytes()
    layouts = [{"rowsperstrip": 5, "byteorder": ">"}, {"tile": (16, 16), "compression": "zlib", "bigtiff": True}]
    for dtype, planes, layout in itertools.product(["u1", "i2", "f4"], ["contig", "separate"], layouts):
        bands = BANDS[..., :2] if planes == "contig" else BANDS[..., :2].transpose(2, 0, 1)
        yield written(tifffile.imwrite, bands.astype(dtype), planarconfig=planes, metadata=None, **layout)
    yield written(tifffile.imwrite, BANDS[..., :4], photometric="separated", tile=(16, 16), compression="zlib")
    file = io.BytesIO(written(tifffile.imwrite, pack(BANDS[..., 0].astype(int), 12), photometric="miniswhite"))
    with tifffile.TiffFile(file) as opened:
        opened.pages[0].tags["ImageWidth"].overwrite(7)
        opened.pages[0].tags["BitsPerSample"].overwrite(12)
    yield file.getvalue()


def meanings():
    for dtype in "u1", "u2":
        yield tiff(BANDS[..., :3].astype(dtype), photometric="cielab")
        yield tiff(BANDS[..., :5].astype(dtype), photometric="separated", planarconfig="contig", extrasamples=[2])
    yield tiff(BANDS[:3].astype("u2"), photometric="minisblack", extratags=[(281, "H", 1, 4095)])
    yield tiff(np.zeros((5, 6, 2), "i2"), photometric="minisblack", compression="zlib")
    sparse = {"shape": (16, 32), "dtype": "f4", "tile": (16, 16), "extratags": [no_data_tag(-9999)]}
    yield tiff(iter([np.ones((16, 16), "f4"), None]), **sparse)
    with tifffile.TiffWriter(file := io.BytesIO()) as writer:
        writer.write(BANDS[:2, :2, 0], subfiletype=1, subifds=1)
        writer.write(BANDS[..., 0])
    yield file.getvalue()


def seeds():
    return itertools.chain(from_pillow(), pngs(), bmps(), arrays(), meanings())
