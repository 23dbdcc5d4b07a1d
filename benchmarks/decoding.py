"""Measures our decoders on the files under a folder.

Times are the CPU time of one call from Python, as the median of interleaved rounds on one thread. Those for JPEG cover
what `RandomResizedCrop(224)` needs of an image, and include allocating the planes and copying them to NumPy, which a
dataset does not do. `jpeg-error` is the difference from resizing libjpeg's accurate decode, in levels.
"""

import argparse
import io
import itertools
import json
import math
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from tfpicpac import _core
from tfpicpac import transforms as T
from tfpicpac._dataset.pipeline import Pipeline

RESIZES = {
    "random crop to 224": [T.RandomResizedCrop(224)],
    "short side 256, centre 224": [T.Resize(short_side=256), T.CenterCrop(224)],
    "whole image to 64": [T.Resize((64, 64))],
}
PASSES = 9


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
            ((fused, reference),) = _core.engine.Engine(spec).encoded([data, pixels.getvalue()], [key, key])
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


def print_times(rows: list[dict[str, Callable[[], object]]]) -> None:
    """Takes the ways to do the work for each file. They take turns, and the median processor time counts."""
    passes: dict[str, list[float]] = {name: [0.0] * PASSES for name in rows[0]}
    for ways in rows:
        for number, (name, work) in itertools.product(range(PASSES), ways.items()):
            _core.limit_simd_target("sse4" if "SSE4" in name else "avx2")
            start = time.process_time()
            work()
            passes[name][number] += time.process_time() - start
    for name, seconds in passes.items():
        print(f"{name}: {1000 * statistics.median(seconds) / len(rows):.3f} ms an image")


def time_crops(files: dict[str, bytes]) -> None:
    draw = random.Random(0)

    def ways(data: bytes) -> dict[str, Callable[[], object]]:
        decode = partial(_core.codecs.decode_region, data, *draw_crop(data, draw), exact=False)
        indexed = partial(decode, seek_index=_core.jpeg.build_seek_index(data))
        build = partial(_core.jpeg.build_seek_index, data)
        return {"with the index": indexed, "without": decode, "SSE4, with it": indexed, "building it": build}

    print_times([ways(data) for data in files.values()])


def time_pngs(files: dict[str, bytes], masks: bool) -> None:
    import tensorflow as tf

    def ways(data: bytes) -> dict[str, Callable[[], object]]:
        return {
            "tfpicpac": partial(_core.codecs.decode_mask if masks else _core.codecs.decode, data),
            "TensorFlow": lambda: tf.io.decode_png(data, channels=1 if masks else 0),
            "OpenCV": lambda: cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED),
            "Pillow": lambda: Image.open(io.BytesIO(data)).load(),
        }

    print_times([ways(data) for data in files.values()])


REPORTS: dict[str, Callable[[dict[str, bytes]], None]] = {
    "jpeg-index": report_indexes,
    "jpeg-error": report_errors,
    "jpeg-time": time_crops,
    "png-time": partial(time_pngs, masks=False),
    "png-mask-time": partial(time_pngs, masks=True),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report", choices=REPORTS)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    signature = b"\xff\xd8" if arguments.report.startswith("jpeg") else b"\x89PNG"
    paths = sorted(path for path in arguments.folder.rglob("*") if path.suffix.lower() in (".jpg", ".jpeg", ".png"))
    files = {str(path): data for path in paths if (data := path.read_bytes()).startswith(signature)}
    if not files:
        parser.error(f"{arguments.folder} holds no image for {arguments.report}")
    REPORTS[arguments.report](files)


if __name__ == "__main__":
    main()
