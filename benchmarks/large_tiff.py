"""The cost of a 512-pixel window from a small tiled TIFF and from a vast one, as a file and as a record.

python benchmarks/large_tiff.py [--folder SCRATCH]

The scratch folder needs 2 GB. Each source is measured in a process of its own, with default options.
"""

import argparse
import itertools
import multiprocessing
import re
import tempfile
import time
import zlib
from pathlib import Path

import numpy as np
import tifffile

import tfpicpac as tp
from tfpicpac import transforms as T

TILE, WINDOWS = 256, 200


def write_scene(path: Path, side: int) -> None:
    pixels = np.random.default_rng(0).integers(0, 4, (TILE, TILE, 3), np.uint8)
    tiles = itertools.repeat(zlib.compress(pixels.tobytes(), 1), (side // TILE) ** 2)
    tifffile.imwrite(path, tiles, shape=(side, side, 3), dtype="uint8", tile=(TILE, TILE), compression="zlib")


def counter(file: str, name: str) -> int:
    return int(re.findall(rf"{name}:\s+(\d+)", Path("/proc/self", file).read_text())[0])


def measure(source: str | list[str]) -> tuple[float, float, float]:
    """Returns a window's CPU milliseconds and megabytes read, and the process's peak megabytes."""
    steps = [T.RandomCrop(512)]
    windows = iter(
        tp.batches(
            source, steps, batch_size=1, repeat=True, seed=0, outputs="images", dtype="uint8", num_parallel_calls=1
        )
    )
    next(windows)
    start, read = time.process_time(), counter("io", "rchar")
    for _ in range(WINDOWS):
        next(windows)
    seconds, read = time.process_time() - start, counter("io", "rchar") - read
    return seconds / WINDOWS * 1e3, read / WINDOWS / 1e6, counter("status", "VmHWM") / 1e3


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folder", help="where to write the scenes")
    arguments = parser.parse_args()
    print("| Side | Source | Its size | CPU time a window | Read a window | Peak memory |\n|--:|---|--:|--:|--:|--:|")
    for side in 2048, 30720:
        with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
            scene, database = Path(folder, "scene.tif"), Path(folder, "scene.db")
            write_scene(scene, side)
            with tp.Writer(database, max_record_bytes=2**32 - 1) as writer:
                writer.append(scene.read_bytes())
            for kind, source in ("File", [str(scene)]), ("Record", str(database)):
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    milliseconds, read, peak = pool.apply(measure, (source,))
                size = scene.stat().st_size / 1e6
                print(f"| {side:,} | {kind} | {size:.0f} MB | {milliseconds:.1f} ms | {read:.2f} MB | {peak:.0f} MB |")


if __name__ == "__main__":
    main()
