"""Albumentations' side of costs.py, which starts this in the peers' Python with a file of images.

For each name of a step that it reads, it prints the CPU milliseconds for an image, or nan if it has no such step.
"""

import math
import os
import sys
import time

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

import albumentations as A
import cv2
import numpy as np


def sizings(side: int) -> dict[str, list[A.BasicTransform]]:
    size = side, side
    return {
        "RandomResizedCrop": [A.RandomResizedCrop(size)],
        "RandomResizedCrop, bicubic": [A.RandomResizedCrop(size, interpolation=cv2.INTER_CUBIC)],
        "RandomResizedCrop, lanczos3": [A.RandomResizedCrop(size, interpolation=cv2.INTER_LANCZOS4)],
        "Resize": [A.Resize(*size, interpolation=cv2.INTER_AREA)],
        "Resize, not antialiased": [A.Resize(*size)],
        "Resize, letterbox": [A.LongestMaxSize(side, interpolation=cv2.INTER_AREA), A.PadIfNeeded(*size)],
        "RandomCrop, CenterCrop, Crop": [A.RandomCrop(*size)],
    }


def additions() -> dict[str, A.BasicTransform]:
    unchanged = {"saturation": 0, "hue": 0}
    return {
        "RandomFlip": A.HorizontalFlip(),
        "RandomRotate90": A.RandomRotate90(),
        "Pad, PadToMultiple": A.Pad(4),
        "Pad, reflected": A.Pad(4, border_mode=cv2.BORDER_REFLECT_101),
        "RandomAffine": A.Affine(rotate=(-15, 15), scale=(0.8, 1.2)),
        "RandomPerspective": A.Perspective(),
        "ElasticTransform": A.ElasticTransform(36, 5),
        "GridDistortion": A.GridDistortion(),
        "OpticalDistortion": A.OpticalDistortion(),
        "ColorJitter, brightness": A.RandomBrightnessContrast(0, 0.4),
        "ColorJitter, contrast": A.ColorJitter(0, 0.4, **unchanged),
        "ColorJitter, all four": A.ColorJitter(0.4, 0.4, 0.4, 0.1),
        "HSVJitter": A.HueSaturationValue(),
        "RGBShift": A.RGBShift(),
        "ChannelShuffle": A.ChannelShuffle(),
        "RandomGrayscale": A.ToGray(),
        "Invert": A.InvertImg(),
        "Solarize": A.Solarize(),
        "Posterize": A.Posterize(),
        "Gamma": A.RandomGamma(),
        "AutoContrast": A.AutoContrast(method="pil"),
        "Equalize": A.Equalize(),
        "CLAHE": A.CLAHE(),
        "Sharpness": A.Sharpen(),
        "GaussianBlur": A.GaussianBlur(sigma_limit=(0.1, 2)),
        **{f"BoxBlur, {size}": A.Blur((size, size)) for size in (3, 7, 21)},
        **{f"MedianBlur, {size}": A.MedianBlur((size, size)) for size in (3, 5, 7, 21)},
        "MotionBlur": A.MotionBlur(),
        "JPEGCompression": A.ImageCompression(quality_range=(50, 100)),
        "GaussianNoise": A.GaussNoise(),
        "RandomErasing": A.Erasing(),
        "CoarseDropout": A.CoarseDropout(),
        "Normalize": A.Normalize(),
    }


def milliseconds(steps: list[A.BasicTransform], images: np.ndarray) -> float:
    start = time.thread_time()
    for image in images:
        for step in steps:
            image = step(image=image, force_apply=True)["image"]
    return 1000 * (time.thread_time() - start) / len(images)


def main() -> None:
    cv2.setNumThreads(0)
    with np.load(sys.argv[1]) as stored:
        photos, crops = stored["photos"], stored["crops"]
    cases = {name: (steps, photos) for name, steps in sizings(crops.shape[1]).items()}
    cases |= {name: ([step], crops) for name, step in additions().items()}
    for line in sys.stdin:
        case = cases.get(line.strip())
        print(milliseconds(*case) if case else math.nan, flush=True)


if __name__ == "__main__":
    main()
