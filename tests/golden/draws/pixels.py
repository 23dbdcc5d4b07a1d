"""The colour steps, filters, policies and erasing of torchvision, timm and Albumentations."""

from collections.abc import Callable
from typing import Any

import albumentations as A
import numpy as np
import pixel_measures as measures
import torch
from PIL import Image
from timm.data.auto_augment import rand_augment_transform
from timm.data.random_erasing import RandomErasing
from torchvision.transforms import AutoAugmentPolicy, v2

Draw = Callable[[], dict[str, Any]]
DRAWS = 5000


def on_picture(step: Callable[[Image.Image], Image.Image]) -> Draw:
    picture = Image.fromarray(measures.scene())
    return lambda: measures.of_scene(step(picture))


def on_array(step: A.BasicTransform, image: np.ndarray, measure: Callable[[np.ndarray], dict[str, Any]]) -> Draw:
    step.set_random_seed(0)
    return lambda: measure(step(image=image)["image"])


def cases() -> dict[str, Draw]:
    scene, dot = (measures.scene(), measures.of_scene), (measures.dot(), measures.of_dot)
    blank = measures.blank(), measures.of_blank
    timm = {"img_mean": measures.FILL, "interpolation": Image.Resampling.NEAREST}
    erasing = RandomErasing(0.25, mode="pixel", device="cpu")
    return {
        "TrivialAugmentWide": on_picture(v2.TrivialAugmentWide(fill=measures.FILL)),
        **{
            f"AutoAugment, {policy.value}": on_picture(v2.AutoAugment(policy, fill=measures.FILL))
            for policy in AutoAugmentPolicy
        },
        "TimmRandAugment": on_picture(rand_augment_transform("rand-m9-mstd0.5-inc1", dict(timm))),
        "TimmRandAugment, wide": on_picture(rand_augment_transform("rand-m5-n1-p1-mstd3-inc1", dict(timm))),
        "RandomPhotometricDistort": on_picture(v2.RandomPhotometricDistort()),
        "JPEGCompression": on_picture(v2.JPEG((2, 30))),
        "ChannelShuffle": on_picture(v2.RandomChannelPermutation()),
        "RGBShift": on_array(A.RGBShift(10, 20, 30, p=1), *scene),
        "Gamma": on_array(A.RandomGamma(p=1), *scene),
        "Solarize": on_array(A.Solarize((0.2, 0.8), p=1), *scene),
        "Posterize": on_array(A.Posterize((2, 5), p=1), *scene),
        "CLAHE": on_array(A.CLAHE(tile_grid_size=(2, 2), p=1), *scene),
        "MedianBlur": on_array(A.MedianBlur(p=1), *scene),
        "BoxBlur": on_array(A.Blur(p=1), *dot),
        "MotionBlur": on_array(A.MotionBlur(allow_shifted=False, direction_range=(0, 0), p=1), *dot),
        "MotionBlur, not centered": on_array(A.MotionBlur(p=1), *dot),
        "CoarseDropout": on_array(A.CoarseDropout(fill=9, p=1), *blank),
        "CoarseDropout, in pixels": on_array(A.CoarseDropout((3, 8), (2, 6), (4, 9), fill=9, p=1), *blank),
        "RandomErasing": lambda: measures.of_blank(erasing(torch.from_numpy(measures.blank())[None].float()).numpy()),
    }
