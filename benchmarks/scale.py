"""Time and memory to open ever larger databases, the shuffled rate of reading them, and what a split costs.

python benchmarks/scale.py [--records 1e5 1e6 1e7] [--folder SCRATCH]

Records are 8x8 raw images of about 470 bytes, so ten million take 4.7 GB. Each size is opened in a new process.

On paper, a billion records need 16 GB in each process, and 8 GB of headers read from a million places. At 110 kB each
they fill 110 TB, or 55,000 files of 2 GB. A graph cannot be serialised with more than 2 GB of constants, so past 250
million records in a subset, keep training and validation in separate files. Giving each worker its own files, rather
than a `shard` of all, divides the memory among them.

A source that stores no image keys has them computed for each split, with up to 16 reads in flight. From cold storage,
that is four small reads for each JPEG or PNG. Other formats take 64 reads and 16 kB. A source of objects also reads
annotations, until each side is known to have every class.
"""

import argparse
import json
import os
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from interleave import interleave
from PIL import Image

import tfpicpac as tp
from tfpicpac import _core
from tfpicpac._dataset.catalog import open_catalog
from tfpicpac._dataset.splits import held_out
from tfpicpac._records import metadata
from tfpicpac._records.images import encode_raw
from tfpicpac.loaders import picpac

CLASSES, BATCH = 1000, 1024


def write(path: Path, count: int) -> None:
    """Below `tp.Writer`, whose checks would take most of the time. Pixel 0 holds the record's number."""
    writer, head = _core.records.Writer(os.fsencode(path)), encode_raw(np.zeros((8, 8, 3), np.uint16))[:16]
    writer.append_block(metadata.SCHEMA, metadata.Schema([str(label) for label in range(CLASSES)]).encode())
    for number in range(count):
        image = head + struct.pack("<3H378x", 0, *divmod(number, 2**16))
        writer.append(number, number * CLASSES // count, 0, (image,))
    writer.append_block(metadata.SUMMARY, json.dumps({"records": count}).encode())
    writer.close()


def memory(field: str) -> int:
    return 1024 * int(Path("/proc/self/status").read_text().partition(f"{field}:")[2].split()[0])


def first_batch(path: str) -> object:
    batches = iter(tp.dataset(path, outputs=("images", "labels", "ids"), batch_size=BATCH, repeat=True, seed=0))
    images, _, ids = next(batches)
    if not np.array_equal(images[:, 0, 0].numpy().astype(int) @ [1, 2**16, 0], ids):
        raise SystemExit(f"{path} gave the wrong images")
    return batches


def measure_opening(warm_up: str, path: str) -> None:
    first_batch(warm_up)
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before, start = memory("VmRSS"), time.process_time()
    held = first_batch(path)
    seconds = time.process_time() - start
    print(json.dumps({"seconds": seconds, "held": memory("VmRSS") - before, "peak": memory("VmHWM") - before}))
    del held


def shuffled_rates(paths: list[Path]) -> list[float]:
    """Records for each second of processor time: the median of interleaved rounds."""

    def step_through(path: Path) -> Callable[[], int]:
        batches = iter(tp.dataset(path, batch_size=BATCH, repeat=True, seed=0))
        return lambda: len(next(batches)[1])

    timings = interleave({path.name: step_through(path) for path in paths}, rounds=9).values()
    if any(turn.disk_bytes > turn.items for timing in timings for turn in timing.turns):
        print("Some records came from the disk. For a warm page cache, pass --folder /dev/shm.", file=sys.stderr)
    return [1000 / timing.cpu_ms for timing in timings]


def measure_splits(folder: Path, count: int) -> None:
    """Each source lists the same thousand JPEGs again and again, so that a million fit in the page cache."""
    random, picpacs = np.random.default_rng(0), folder / "picpacs.db"
    files: list[Any] = []
    with picpac.Writer(picpacs, picpac.COMPACT) as writer:
        for number in range(1000):
            files.append((str(folder / f"{number}.jpg"), number % 10))
            Image.fromarray(random.integers(0, 256, (375, 500, 3), np.uint8)).save(files[-1][0])
            writer.append(number % 10, Path(files[-1][0]).read_bytes())
    ours = tp.import_data(files, folder / "ours.db", progress=False).destination
    print(f"\n| A split of {count:,} JPEGs of {picpacs.stat().st_size / 1e6:.0f} kB | CPU | Read for each |")
    print("|---|--:|--:|")
    sources: dict[str, list[Any]] = {"Stored keys": [ours], "PicPac's file": [picpacs], "Plain files": files}
    for name, source in sources.items():
        catalog = open_catalog(source * (count // 1000), None, "raise", 2**30)
        start, before = time.process_time(), bytes_read()
        held_out(catalog, validation_split=0.2)
        print(f"| {name} | {time.process_time() - start:.1f} s | {(bytes_read() - before) / count:,.0f} B |")


def bytes_read() -> int:
    return int(Path("/proc/self/io").read_text().split()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--records", nargs="+", type=float, default=[1e5, 1e6, 1e7])
    parser.add_argument("--folder", help="where the databases are made")
    parser.add_argument("--open", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.open:
        return measure_opening(*arguments.open)
    counts = [int(count) for count in arguments.records]
    with tempfile.TemporaryDirectory(dir=arguments.folder) as folder:
        warm_up, *paths = (Path(folder, f"{number}.db") for number in range(len(counts) + 1))
        for path, count in zip([warm_up, *paths], [2000, *counts], strict=True):
            write(path, count)
        print("| Records | File | CPU to the first batch | Memory held | Peak | Records per CPU second |")
        print("|---" * 6 + "|")
        for path, count, rate in zip(paths, counts, shuffled_rates(paths), strict=True):
            opened = json.loads(subprocess.check_output([sys.executable, __file__, "--open", warm_up, path]))
            held, peak = (
                f"{opened[name] / 1e6:.1f} MB ({opened[name] / count:.0f} B each)" for name in ("held", "peak")
            )
            size = path.stat().st_size / 1e9
            print(f"| {count:,} | {size:.2f} GB | {opened['seconds']:.2f} s | {held} | {peak} | {rate:,.0f} |")
        measure_splits(Path(folder), min(counts[-1], 10**6))


if __name__ == "__main__":
    main()
