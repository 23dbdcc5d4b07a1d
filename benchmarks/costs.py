"""What each transform costs, as the median of interleaved turns.

With --peers-python, each step runs alone on decoded pixels, beside Albumentations' own. Both are in CPU time on one
thread. Ours is what the step adds to copying an image into a batch, which a chain does once whatever its steps.
"""

import argparse
import io
import math
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import psutil
from classification import MEAN, SIDE, STD
from interleave import ROUNDS
from photo_sets import read_photos
from PIL import Image

import tfpicpac as tp
from tfpicpac import _core
from tfpicpac import transforms as T
from tfpicpac._base import custom_ops
from tfpicpac._commands.bench.measure import start_stage_clock, stop_stage_clock
from tfpicpac._dataset.pipeline import Pipeline

TURN_SECONDS = 0.15
PHOTOS_IN_A_TURN, PHOTO_SIZE = 16, (500, 375)  # ImageNet's most common size
CROP = T.RandomResizedCrop(SIDE)
# In place of CROP.
SIZINGS = {
    "RandomResizedCrop": CROP,
    "RandomResizedCrop, bicubic": T.RandomResizedCrop(SIDE, interpolation="bicubic"),
    "RandomResizedCrop, lanczos3": T.RandomResizedCrop(SIDE, interpolation="lanczos3"),
    "Resize": T.Resize(SIDE),
    "Resize, not antialiased": T.Resize(SIDE, antialias=False),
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
    "RandomPhotometricDistort": T.RandomPhotometricDistort(),
    "HSVJitter": T.HSVJitter(),
    "RGBShift": T.RGBShift(),
    "ChannelShuffle": T.ChannelShuffle(),
    "RandomGrayscale": T.RandomGrayscale(1),
    "Invert": T.Invert(),
    "Solarize": T.Solarize(),
    "Posterize": T.Posterize(),
    "Gamma": T.Gamma(),
    "AutoContrast": T.AutoContrast(),
    "Equalize": T.Equalize(),
    "CLAHE": T.CLAHE(),
    "Sharpness": T.Sharpness(),
    "GaussianBlur": T.GaussianBlur(),
    **{f"BoxBlur, {size}": T.BoxBlur(size) for size in (3, 7, 21)},
    **{f"MedianBlur, {size}": T.MedianBlur(size) for size in (3, 5, 7, 21)},
    "MotionBlur": T.MotionBlur(),
    "JPEGCompression": T.JPEGCompression(),
    "GaussianNoise": T.GaussianNoise(),
    "RandomErasing": T.RandomErasing(1),
    "CoarseDropout": T.CoarseDropout(),
    "RandAugment": T.RandAugment(),
    "TimmRandAugment": T.TimmRandAugment(),
    "TrivialAugmentWide": T.TrivialAugmentWide(),
    "AutoAugment": T.AutoAugment(),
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


def print_costs(photos: Path) -> None:
    chains: dict[str, list[T.Transform]] = {name: [step] for name, step in SIZINGS.items()}
    chains |= {f"+ {name}": [CROP, step] for name, step in ADDITIONS.items()}
    streams = [
        iter(tp.dataset(photos, steps, outputs="images", batch_size=16, num_parallel_calls=1, repeat=True, seed=0))
        for steps in chains.values()
    ]
    _warm_up, *rounds = ([milliseconds(batches) for batches in streams] for _ in range(1 + ROUNDS))
    for name, times in zip(chains, zip(*rounds, strict=True), strict=True):
        print(f"{name:32}{statistics.median(times):.3f} ms")


def on_pixels(steps: Sequence[T.Transform], images: np.ndarray) -> Callable[[int], float]:
    """Returns a function that takes one turn, with the draws of that number, and gives the CPU time for an image."""
    pipeline = Pipeline(steps)
    engine = _core.engine.Engine(custom_ops.spec(**pipeline.spec(), outputs=[pipeline.image_output()]))

    def take_turn(turn: int) -> float:
        start = time.thread_time()
        for number, image in enumerate(images):
            engine.uint8(image, turn * len(images) + number)
        return 1000 * (time.thread_time() - start) / len(images)

    return take_turn


def print_beside_albumentations(folder: Path, peers_python: str, side: int) -> None:
    pictures = [Image.open(io.BytesIO(data)).convert("RGB") for data in read_photos(folder)[:PHOTOS_IN_A_TURN]]
    photos = np.array([picture.resize(PHOTO_SIZE) for picture in pictures])
    crops = np.array([picture.resize((side, side)) for picture in pictures])
    copy = on_pixels([], crops)
    cases = {name: (step, photos) for name, step in SIZINGS.items() if side == SIDE}
    cases |= {name: (step, crops) for name, step in ADDITIONS.items()}
    with tempfile.TemporaryDirectory() as scratch:
        np.savez(images_file := Path(scratch, "images.npz"), photos=photos, crops=crops)
        command = [peers_python, str(Path(__file__).with_name("costs_albumentations.py")), str(images_file)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as peer:

            def theirs(name: str) -> float:
                assert peer.stdin and peer.stdout
                print(name, file=peer.stdin, flush=True)
                return float(peer.stdout.readline())

            print(f"{'ms':36}{'tfpicpac':>10}{'Albumentations':>16}{'ratio':>8}")
            for name, (step, images) in cases.items():
                if math.isnan(theirs(name)):
                    print(f"{name:36}{'':10}{'has none':>16}")
                    continue
                ours = on_pixels([step], images)
                _warm_up, *turns = ((ours(turn) - copy(turn), theirs(name)) for turn in range(1 + 2 * ROUNDS))
                added, other = np.median(turns, axis=0)
                print(f"{name:36}{added:10.3f}{other:16.3f}{added / other:8.2f}")
    print(f"{'The copy':36}{statistics.median(map(copy, range(ROUNDS))):10.3f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of JPEGs or, without --peers-python, a database of them")
    parser.add_argument("--peers-python", help="a Python that has Albumentations; setup_peers.sh makes one")
    parser.add_argument("--side", type=int, default=SIDE, help="of the square that those further steps work on")
    options = parser.parse_args()
    if options.peers_python:
        print_beside_albumentations(options.photos, options.peers_python, options.side)
    else:
        print_costs(options.photos)


if __name__ == "__main__":
    main()
