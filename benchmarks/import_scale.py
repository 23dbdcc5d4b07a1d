"""Imports a generated COCO set, and one a tenth its size, and compares their CPU time and peak memory.

    python benchmarks/import_scale.py

The images are tiny, so that the labels' cost shows. Each has 8 annotations with a polygon of 24 vertices, written to
two decimals, which makes the JSON about as large as that of COCO's own training set.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import cv2
import numpy as np

OBJECTS, VERTICES, CLASSES = 8, 24, 80
WIDTH, HEIGHT = 640, 16


def generate(folder: Path, count: int) -> None:
    rng = np.random.default_rng(0)
    (folder / "images").mkdir(parents=True)
    photo = cv2.imencode(".jpg", np.full((HEIGHT, WIDTH), 128, np.uint8))[1].tobytes()
    for id in range(count):
        (folder / "images" / f"{id:012}.jpg").write_bytes(photo)
    images = [{"id": id, "file_name": f"{id:012}.jpg", "width": WIDTH, "height": HEIGHT} for id in range(count)]
    categories = [{"id": id, "name": f"class {id}"} for id in range(CLASSES)]
    outlines = []
    for ring in (rng.random((1000, VERTICES, 2)) * (WIDTH, HEIGHT)).round(2):
        box = [*ring.min(axis=0), *np.ptp(ring, axis=0).round(2)]
        fields = {"segmentation": [ring.ravel().tolist()], "area": box[2] * box[3] / 2, "iscrowd": 0, "bbox": box}
        outlines.append(json.dumps(fields)[1:-1])
    with open(folder / "instances.json", "w") as file:
        file.write(json.dumps({"images": images, "categories": categories})[:-1] + ', "annotations": [')
        for id, image in enumerate(rng.permutation(count * OBJECTS) % count):
            outline = outlines[id % len(outlines)]
            file.write(f'{"," * bool(id)}{{{outline}, "image_id": {image}, "category_id": {id % CLASSES}, "id": {id}}}')
        file.write("]}")


def measure(count: int) -> tuple[float, float]:
    """CPU seconds and peak GB of the command, in a process of its own."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "coco")
        generate(folder, count)
        command = [sys.executable, "-m", "tfpicpac", "import", str(folder), f"{scratch}/a.db", "--strict", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            output = process.stdout and process.stdout.read()
            _, status, usage = os.wait4(process.pid, 0)
        if status or sum(json.loads(output or "")["object_counts"].values()) != count * OBJECTS:
            sys.exit("the import failed, or lost annotations")
        seconds, peak = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9
        megabytes = (folder / "instances.json").stat().st_size / 1e6
        print(f"{count:>9,} {count * OBJECTS:>12,} {megabytes:>8.0f} {seconds:>8.1f} {peak:>8.2f}", flush=True)
        return seconds, peak


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--images", type=int, default=100_000, help="in the larger set (default: %(default)s)")
    count = parser.parse_args().images
    print(f"{'images':>9} {'annotations':>12} {'JSON MB':>8} {'CPU s':>8} {'peak GB':>8}")
    small, large = measure(count // 10), measure(count)
    print(f"Ten times the data took {large[0] / small[0]:.1f} times the CPU time.")


if __name__ == "__main__":
    main()
