"""Writes the variants of image files that Pillow and OpenCV can read, but do not write by themselves."""

import io
import struct
import zlib

import numpy as np
import tifffile
from PIL import Image, PngImagePlugin

GREY, RGB, PALETTE, GREY_ALPHA, RGBA = 0, 2, 3, 4, 6
SAMPLES = {GREY: 1, RGB: 3, PALETTE: 1, GREY_ALPHA: 2, RGBA: 4}
ADAM7 = [(0, 0, 8, 8), (0, 4, 8, 8), (4, 0, 8, 4), (0, 2, 4, 4), (2, 0, 4, 2), (0, 1, 2, 2), (1, 0, 2, 1)]


def pack(values, bits):
    """Each row's values in this many bits, high bit first, padded to whole bytes."""
    digits = values.reshape(len(values), -1, 1) >> np.arange(bits)[::-1] & 1
    return np.packbits(digits.reshape(len(values), -1), axis=1)


def chunk(kind, data=b""):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def filtered(rows, step, filters):
    padded = np.pad(rows.astype(int), ((1, 0), (step, 0)))
    neighbours = left, up, corner = np.stack([padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]])
    paeth = np.choose(np.abs(left + up - corner - neighbours).argmin(0), neighbours)
    filters = np.resize(filters, (len(rows), 1))
    predicted = np.choose(filters, [0, left, up, (left + up) // 2, paeth], mode="wrap")
    return np.hstack([filters, rows - predicted]).astype(np.uint8).tobytes()


def png_from(width, height, bits, colour_type, stream, interlaced=False, chunks=b"", piece=1 << 30):
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, interlaced))
    pixels = b"".join(chunk(b"IDAT", stream[at : at + piece]) for at in range(0, len(stream), piece))
    return b"\x89PNG\r\n\x1a\n" + header + chunks + pixels + chunk(b"IEND")


def png(values, bits, colour_type, filters=(0,), interlaced=False, **options):
    """`filters` repeats down the rows."""
    passes = [values[y::down, x::across] for y, x, down, across in ADAM7] if interlaced else [values]
    step = max(SAMPLES[colour_type] * bits // 8, 1)
    data = b"".join(filtered(pack(part, bits), step, filters) for part in passes if part.size)
    return png_from(values.shape[1], len(values), bits, colour_type, zlib.compress(data, 1), interlaced, **options)


def bmp_from(width, height, bits, data, compression=0, header=40, palette=(), masks=(), stated=True):
    if header == 12:
        fields = struct.pack("<I4H", header, width, height, 1, bits)
    else:
        count = len(palette) * stated
        fields = struct.pack("<I2i2H6I", header, width, height, 1, bits, compression, len(data), 0, 0, count, 0)
    fields = (fields + struct.pack(f"<{len(masks)}I", *masks)).ljust(header, b"\0")
    fields += b"".join(bytes(colour[::-1]).ljust(3 if header == 12 else 4, b"\0") for colour in palette)
    return b"BM" + struct.pack("<3I", 14 + len(fields) + len(data), 0, 14 + len(fields)) + fields + data


def bmp(values, bits, top_down=False, **options):
    """`values` holds one number for each pixel."""
    height, width = values.shape
    if bits < 8:
        rows = pack(values, bits)
    else:
        rows = (values[..., None] >> np.arange(0, bits, 8)).astype(np.uint8).reshape(height, -1)
    rows = np.pad(rows if top_down else rows[::-1], ((0, 0), (0, -rows.shape[1] % 4)))
    return bmp_from(width, -height if top_down else height, bits, rows.tobytes(), **options)


def tiff(array, tags=(), **options):
    """`tags` are overwritten afterwards."""
    tifffile.imwrite(file := io.BytesIO(), array, **options)
    file.seek(0)
    with tifffile.TiffFile(file) as written:
        for name, value in dict(tags).items():
            written.pages[0].tags[name].overwrite(value)
    return file.getvalue()


def no_data_tag(value):
    """GDAL's, for tifffile's `extratags`."""
    return (42113, "s", 0, str(value))


def oriented(array, place, orientation):
    """A file that has its orientation in "PNG text", "PNG zipped text", "JPEG XMP" or "WEBP XMP"."""
    format, chunks, exif = place.split()[0], PngImagePlugin.PngInfo(), Image.Exif()
    exif[274] = orientation
    lines = ["", "exif", f"{len(exif.tobytes()):8}", exif.tobytes().hex("\n", -12), ""]
    chunks.add_text("Raw profile type exif", "\n".join(lines), zip="zipped" in place)
    options = {"pnginfo": chunks, "xmp": f'<rdf:Description tiff:Orientation="{orientation}"/>'.encode()}
    Image.fromarray(array).save(file := io.BytesIO(), format, **options)
    return file.getvalue()
