"""The processor time of importing, checking and finding duplicates, at a usual size and at ten times that.

python benchmarks/growth.py [--images 5000] [--folder SCRATCH]

The images are 32x32 JPEGs, so that decoding does not hide work that grows faster than their number. All are of like
brightness, which is the hardest case for `similar=True`. One in a hundred is a copy, and each ten are a class.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

import tfpicpac as tp


def write_photos(folder: Path, count: int) -> None:
    random = np.random.default_rng(0)
    for number in range(count):
        if number % 100 != 99:
            grain = random.normal(200, 14, (16, 16)).clip(0, 255).astype(np.uint8)
            image = Image.fromarray(grain).resize((32, 32), Image.Resampling.NEAREST).convert("RGB")
        path = folder / f"class_{number // 10:06}" / f"{number}.jpg"
        path.parent.mkdir(parents=True, exist_ok=True)
        image.save(path, quality=95)


def measure(scratch: str | None, count: int) -> dict[str, float]:
    """Returns each job's seconds, over all threads. A job with a wrong result ends the run."""
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        photos, path = Path(folder, "photos"), Path(folder, "photos.db")
        write_photos(photos, count)

        def import_photos() -> int:
            tp.import_data(photos, path, progress=False)
            return len(tp.Database(path))

        def copies(similar: bool) -> int:
            return len(tp.Database(path).duplicates(similar=similar, progress=False))

        jobs: dict[str, tuple[Callable[[], int], int]] = {
            "`import_data`": (import_photos, count),
            "`check`": (lambda: tp.check(path, progress=False).intact, count),
            "`duplicates()`": (lambda: copies(False), count // 100),
            "`duplicates(similar=True)`": (lambda: copies(True), count // 100),
        }
        seconds = {}
        for name, (job, expected) in jobs.items():
            start = time.process_time()
            if (found := job()) != expected:
                raise SystemExit(f"{name} counted {found:,}, not {expected:,}")
            seconds[name] = time.process_time() - start
        return seconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--images", type=int, default=5000, help="the usual size")
    parser.add_argument("--folder", help="where the files are made")
    arguments = parser.parse_args()
    measure(arguments.folder, 100)  # so that loading modules is not timed
    usual, large = (measure(arguments.folder, arguments.images * factor) for factor in (1, 10))
    print(f"| CPU | {arguments.images:,} images | {10 * arguments.images:,} images | Ratio |\n|---|--:|--:|--:|")
    for name in usual:
        print(f"| {name} | {usual[name]:.2f} s | {large[name]:.2f} s | {large[name] / usual[name]:.1f} |")


if __name__ == "__main__":
    main()
