"""The figures of docs/jpeg.md: the seek index's size, the time to decode a crop, and the error of fused resizing.

    python benchmarks/jpeg_decoding.py FOLDER [--time]

It takes every JPEG under the folder, and needs no TensorFlow.
"""

import argparse
import io
import json
import math
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np

from tfpicpac import _core
from tfpicpac import transforms as T
from tfpicpac._dataset.pipeline import Pipeline

RESIZES = {
    "random crop to 224": [T.RandomResizedCrop(224)],
    "short side 256, centre 224": [T.Resize(short_side=256), T.CenterCrop(224)],
    "whole image to 64": [T.Resize((64, 64))],
}
PASSES = 5


def report_indexes(files: dict[str, bytes]) -> None:
    sizes = np.array([(len(_core.jpeg.build_seek_index(data)), len(data)) for data in files.values()])
    index, file = sizes.T
    print(f"{np.count_nonzero(index)} of {len(files)} files have an index: {index.sum() / file.sum():.2%} of all bytes")
    if index.any():
        print(f"  at most {(index / file).max():.3%} of a file; the smallest with one is {file[index > 0].min()} bytes")


def report_errors(files: dict[str, bytes]) -> None:
    """Against libjpeg-turbo's accurate decode, put through the same resize."""
    specs = {}
    for name, steps in RESIZES.items():
        pipeline = Pipeline(steps, orientation="stored")
        specs[name] = json.dumps(pipeline.spec() | {"outputs": [pipeline.image_output(0)]})
    found: dict[str, list[tuple[float, float, float, str]]] = {name: [] for name in RESIZES}
    for key, (path, data) in enumerate(files.items()):
        np.save(pixels := io.BytesIO(), _core.codecs.decode(data))
        for name, spec in specs.items():
            ((fused, reference),) = _core.engine.run(spec, [data, pixels.getvalue()], [key, key])
            error = abs(fused - reference)
            found[name].append((error.mean(), error.max(), (error > 8).mean(), path))
    for name, rows in found.items():
        means, largest, shares, paths = zip(*rows, strict=True)
        print(f"{name}: mean {np.mean(means):.2f} levels; {np.mean(shares):.3%} of values are over 8 off")
        print(f"  worst image {max(means):.2f}, {paths[np.argmax(means)]}; {sum(m >= 1 for m in means)} reach 1")
        print(f"  worst value {max(largest):.0f}, {paths[np.argmax(largest)]}")


def draw_crop(data: bytes, draw: random.Random) -> tuple[tuple[int, int, int, int], int]:
    """A region as RandomResizedCrop(224) draws them, and the reduction that it allows."""
    info = _core.codecs.probe(data)
    while True:
        area, ratio = draw.uniform(0.08, 1) * info.width * info.height, (4 / 3) ** draw.uniform(-1, 1)
        width, height = math.ceil(math.sqrt(area * ratio)), math.ceil(math.sqrt(area / ratio))
        if width <= info.width and height <= info.height:
            x, y = draw.randint(0, info.width - width), draw.randint(0, info.height - height)
            shrink = max(s for s in (1, 2, 4, 8) if s == 1 or min(width, height) >= 2 * s * 224)
            return (x, y, x + width, y + height), shrink


def milliseconds(work: Callable[[], object]) -> float:
    start = time.thread_time()
    work()
    return 1000 * (time.thread_time() - start)


def report_times(files: dict[str, bytes]) -> None:
    """Processor time. The ways take turns on each crop, and the median of the passes counts."""
    draw, rows = random.Random(0), []
    for data in files.values():
        index = _core.jpeg.build_seek_index(data)
        decode = partial(_core.codecs.decode_region, data, *draw_crop(data, draw), exact=False)
        ways: dict[str, tuple[bool, Callable[[], object]]] = {
            "with the index": (True, partial(decode, seek_index=index)),
            "without": (True, decode),
            "portable, with the index": (False, partial(decode, seek_index=index)),
            "building the index": (True, partial(_core.jpeg.build_seek_index, data)),
        }
        passes: dict[str, list[float]] = {name: [] for name in ways}
        for name, (avx2, work) in [*ways.items()] * PASSES:
            _core.allow_avx2(avx2)
            passes[name].append(milliseconds(work))
        rows.append({name: statistics.median(times) for name, times in passes.items()})
    for name in rows[0]:
        print(f"{name}: {statistics.mean(row[name] for row in rows):.3f} ms an image")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--time", action="store_true", help="measure speed instead of size and error")
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg"))
    files = {str(path): data for path in paths if (data := path.read_bytes()).startswith(b"\xff\xd8")}
    if not files:
        parser.error(f"{arguments.folder} holds no JPEG")
    for report in [report_times] if arguments.time else [report_indexes, report_errors]:
        report(files)


if __name__ == "__main__":
    main()
