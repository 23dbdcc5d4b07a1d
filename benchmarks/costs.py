"""Where tfpicpac's own time and memory go, on a folder of photos. docs/performance.md has the results."""

import argparse
import ctypes
import functools
import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import classification
import numpy as np
import psutil
import tensorflow as tf
from classification import MEAN, SIDE, STD
from interleave import ROUNDS, interleave
from photo_sets import image_folder
from run import find_workloads, prepared
from workload import Task

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._commands.bench.measure import STAGES, start_stage_clock, stop_stage_clock

WORKLOADS = ("train", "train-256", "val", "affine", "train-12mp", "tiny")
CROP = T.RandomResizedCrop(SIDE)
# In place of CROP.
SIZINGS = {
    "RandomResizedCrop": CROP,
    "RandomResizedCrop, bicubic": T.RandomResizedCrop(SIDE, interpolation="bicubic"),
    "RandomResizedCrop, lanczos3": T.RandomResizedCrop(SIDE, interpolation="lanczos3"),
    "Resize": T.Resize(SIDE),
    "Resize, letterbox": T.Resize(SIDE, letterbox=True),
    "RandomCrop, CenterCrop": T.RandomCrop(SIDE),
    "LargeScaleJitter": T.LargeScaleJitter(SIDE),
}
# After CROP, on every image.
ADDITIONS = {
    "RandomFlip": T.RandomFlip(p=1),
    "RandomRotate90": T.RandomRotate90((1,)),
    "Pad, PadToMultiple": T.Pad(4),
    "Pad, reflected": T.Pad(4, border="reflect"),
    "RandomAffine": T.RandomAffine(rotation=15, scale=(0.8, 1.2)),
    "RandomPerspective": T.RandomPerspective(),
    "ColorJitter, brightness": T.ColorJitter(brightness=0.4),
    "ColorJitter, contrast": T.ColorJitter(contrast=0.4),
    "ColorJitter, all four": T.ColorJitter(0.4, 0.4, 0.4, 0.1),
    "RandomGrayscale": T.RandomGrayscale(1),
    "GaussianBlur": T.GaussianBlur(),
    "GaussianNoise": T.GaussianNoise(),
    "RandomErasing": T.RandomErasing(1),
    "RandAugment": T.RandAugment(),
    "Mosaic": T.Mosaic(SIDE),
    "MixUp": T.MixUp(),
    "CutMix": T.CutMix(),
    "Normalize": T.Normalize(MEAN, STD),
}


def stage_times(streams: Mapping[str, Iterator[Any]], seconds: float) -> dict[str, dict[str, float]]:
    """Median milliseconds for an image in each stage, from interleaved turns."""

    def turn(batches: Iterator[Any]) -> dict[str, float]:
        while psutil.Process().cpu_percent(0.03) > 50:  # the last contender is still prefetching
            pass
        start_stage_clock()
        end = time.perf_counter() + seconds
        for count in itertools.count():
            next(batches)
            if count > 3 and time.perf_counter() > end:
                break
        return stop_stage_clock()

    rounds = [{name: turn(batches) for name, batches in streams.items()} for _ in range(ROUNDS)]
    return {
        name: {stage: round(statistics.median(times[name][stage] for times in rounds), 4) for stage in STAGES}
        for name in streams
    }


def warmed(batches: Iterator[Any], seconds: float) -> Iterator[Any]:
    next(batches)
    end = time.perf_counter() + seconds
    while time.perf_counter() < end:
        next(batches)
    return batches


def database(task: Task) -> Path:
    return task.stored("jpeg.db", functools.partial(tp.import_data, image_folder(task.data)))


def stages(task: Callable[[str], Task]) -> dict[str, Any]:
    workloads = find_workloads()
    streams = {name: warmed(workloads[name].ours[0].batches(task(name)), 0.5) for name in WORKLOADS}
    streams["train, cache"] = warmed(classification.tfpicpac("train", task("train"), cache=True), 2)
    return stage_times(streams, 0.3)


def transforms(task: Callable[[str], Task]) -> dict[str, Any]:
    """Milliseconds for each image in all stages but reading and decoding."""
    source = database(task("train"))

    def stream(*steps: T.Transform) -> Iterator[Any]:
        options: dict[str, Any] = {"batch_size": 16, "num_parallel_calls": 1, "repeat": True, "seed": 0}
        return warmed(iter(tp.dataset(source, steps, outputs="images", **options)), 0.1)

    streams = {name: stream(step) for name, step in SIZINGS.items()}
    streams |= {f"+ {name}": stream(CROP, step) for name, step in ADDITIONS.items()}
    times = stage_times(streams, 0.15)
    return {name: round(ms["resample"] + ms["colour"] + ms["other"], 3) for name, ms in times.items()}


def limit(task: Callable[[str], Task]) -> dict[str, Any]:
    """Milliseconds merely to fill an image's part of a batch, in memory that is already mapped."""
    buffers = itertools.cycle([np.ones((task("train").batch_size, SIDE, SIDE, 3), np.float32) for _ in range(4)])

    def fill() -> int:
        batch = next(buffers)
        ctypes.memset(batch.ctypes.data, 1, batch.nbytes)
        return len(batch)

    return {"write_ms": round(1000 / interleave({"memset": fill}, seconds=0.2)["memset"].rate, 4)}


def memory(task: Callable[[str], Task]) -> dict[str, Any]:
    """The peak beyond TensorFlow's own, and the wait for the first batch. It must be the first part to run."""
    train = task("train")
    source = database(train)
    sum(tf.data.Dataset.range(100).map(lambda x: x + 1, num_parallel_calls=2).prefetch(1))
    process = psutil.Process()
    before, start = process.memory_info().rss, time.perf_counter()
    steps = classification.transforms("train")
    dataset = tp.dataset(source, steps, batch_size=train.batch_size, repeat=True, num_parallel_calls=2)
    made = time.perf_counter()
    peak = 0
    # Not `take`: after an op of that kind, tf.data adds a prefetch buffer of its own, and tunes its size.
    for step, (images, _) in enumerate(itertools.islice(dataset, 60)):
        if step == 0:
            first = time.perf_counter()
        time.sleep(0.2 if step % 10 == 9 else 0)  # a slow consumer lets every queue fill
        peak = max(peak, process.memory_info().rss)
        batch_bytes = int(np.prod(images.shape)) * images.dtype.size
    return {
        "peak_mb": round((peak - before) / 1e6),
        "batch_mb": round(batch_bytes / 1e6, 1),
        "make_dataset_ms": round(1000 * (made - start)),
        "first_batch_ms": round(1000 * (first - made)),
    }


PARTS = {part.__name__: part for part in (memory, limit, stages, transforms)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEGs")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--scratch", type=Path, help="keeps the prepared data for the next run on the same photos")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:

        def task(name: str) -> Task:
            workload = find_workloads()[name]
            return Task(prepared(workload, options.photos, options.scratch or Path(temporary)), workload.batch_size, 1)

        print(json.dumps({name: part(task) for name, part in PARTS.items() if name in options.only}, indent=1))


if __name__ == "__main__":
    main()
