"""What each transform costs, as the median of interleaved turns. docs/transforms.md has the results."""

import argparse
import statistics
import time
from collections.abc import Iterator
from pathlib import Path

import psutil
from classification import MEAN, SIDE, STD
from interleave import ROUNDS

import tfpicpac as tp
from tfpicpac import transforms as T
from tfpicpac._commands.bench.measure import start_stage_clock, stop_stage_clock

TURN_SECONDS = 0.15
CROP = T.RandomResizedCrop(SIDE)
# In place of CROP.
SIZINGS = {
    "RandomResizedCrop": CROP,
    "RandomResizedCrop, bicubic": T.RandomResizedCrop(SIDE, interpolation="bicubic"),
    "RandomResizedCrop, lanczos3": T.RandomResizedCrop(SIDE, interpolation="lanczos3"),
    "Resize": T.Resize(SIDE),
    "Resize, letterbox": T.Resize(SIDE, letterbox=True),
    "RandomCrop, CenterCrop, Crop": T.RandomCrop(SIDE),
    "LargeScaleJitter": T.LargeScaleJitter(SIDE),
}
# After CROP, on every image.
ADDITIONS = {
    "RandomFlip": T.RandomFlip(p=1),
    "RandomRotate90": T.RandomRotate90((1,)),
    "Pad, PadToMultiple": T.Pad(4),
    "Pad, reflected": T.Pad(4, border="reflect"),
    "PadToBatch": T.PadToBatch(64),
    "RandomZoomOut, to twice the sides": T.RandomZoomOut(2, p=1),
    "RandomAffine": T.RandomAffine(rotation=15, scale=(0.8, 1.2)),
    "RandomPerspective": T.RandomPerspective(),
    "ElasticTransform": T.ElasticTransform(),
    "GridDistortion": T.GridDistortion(),
    "OpticalDistortion": T.OpticalDistortion(),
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


def milliseconds(batches: Iterator[object]) -> float:
    """Takes one turn. Returns the time for an image in all stages but reading and decoding."""
    while psutil.Process().cpu_percent(0.03) > 50:  # the last dataset is still prefetching
        pass
    start_stage_clock()
    end = time.perf_counter() + TURN_SECONDS
    for count, _ in enumerate(batches):
        if count > 3 and time.perf_counter() > end:
            break
    stages = stop_stage_clock()
    return stages["resample"] + stages["colour"] + stages["other"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a database of JPEGs, or a folder that holds them")
    photos = parser.parse_args().photos
    chains: dict[str, list[T.Transform]] = {name: [step] for name, step in SIZINGS.items()}
    chains |= {f"+ {name}": [CROP, step] for name, step in ADDITIONS.items()}
    streams = [
        iter(tp.dataset(photos, steps, outputs="images", batch_size=16, num_parallel_calls=1, repeat=True, seed=0))
        for steps in chains.values()
    ]
    _warm_up, *rounds = ([milliseconds(batches) for batches in streams] for _ in range(1 + ROUNDS))
    for name, times in zip(chains, zip(*rounds, strict=True), strict=True):
        print(f"{name:32}{statistics.median(times):.3f} ms")


if __name__ == "__main__":
    main()
