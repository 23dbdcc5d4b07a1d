"""What the harnesses make their cases with."""

import importlib
import json
import os
import sys
import tempfile
import types
from pathlib import Path

from exports import write

import tfpicpac as tp
from tfpicpac._importers import run

MAX_PIXELS = 1 << 14


def map_on_this_thread(work, items, workers):
    yield from map(work, items)


run.map_in_order = map_on_this_thread  # quicker, and an input's coverage is then the same each time


def loader_module(name):
    """Without its package's __init__, which loads TensorFlow."""
    package = types.ModuleType(f"tfpicpac.loaders.{name.partition('.')[0]}")
    package.__path__ = [os.path.join(*tp.__path__, *package.__name__.split(".")[1:])]
    sys.modules.setdefault(package.__name__, package)
    return importlib.import_module(f"tfpicpac.loaders.{name}")


def as_bytes(seed):
    text = json.dumps(seed) if isinstance(seed, dict | list) else seed
    return text.encode() if isinstance(text, str) else text


def reading(read, name, seeds, beside=None):
    """The input becomes the file `name` in a folder of its own, `beside` other files. `read` gets its path."""
    path = Path(write(tempfile.mkdtemp(dir=os.getcwd()), (beside or {}) | {name: b""}), name)

    def case(data):
        path.write_bytes(data)
        read(path)

    return case, list(map(as_bytes, seeds))


def importing(name, seeds, beside, source="", **options):
    """Imports the folder that `reading` makes, or the `source` in it."""
    return reading(lambda path: import_and_read(path.parents[name.count("/")] / source, **options), name, seeds, beside)


def import_and_read(source, **options):
    """Whatever import accepts must then be readable."""
    report = tp.import_data(
        source, "out.db", overwrite=True, progress=False, allow_losses=True, max_pixels=MAX_PIXELS, **options
    )
    str(report).encode()
    try:
        for record in tp.Database("out.db"):
            _ = record.objects, record.mask
    except tp.DataError as error:
        raise AssertionError("import wrote what cannot be read") from error


def mend_tar(data):
    """Mends the headers' checksums, which would stop nearly every change."""
    data = bytearray(data)
    for start in range(0, len(data) - 511, 512):
        if data[start + 257 : start + 262] == b"ustar":
            data[start + 148 : start + 156] = b" " * 8
            data[start + 148 : start + 156] = b"%06o\0 " % sum(data[start : start + 512])
    return data
