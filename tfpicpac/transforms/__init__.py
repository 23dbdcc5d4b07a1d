"""The steps that `tp.dataset` and `tp.Preprocess` apply to each image.

A transform is only a description: it checks its arguments, and the native engine does the work. Sizes are
(height, width), or one integer for a square. Angles are in degrees, and values on the 0-255 scale until `Normalize`.

    augment = [T.RandomResizedCrop(224), T.RandomFlip(), T.Normalize(mean, std)]
"""

from tfpicpac.transforms._base import Transform
from tfpicpac.transforms._colour import (
    ColorJitter,
    GaussianBlur,
    GaussianNoise,
    Normalize,
    RandAugment,
    RandomErasing,
    RandomGrayscale,
)
from tfpicpac.transforms._combinators import OneOf, RandomApply, Views
from tfpicpac.transforms._mixing import CutMix, MixUp, Mosaic
from tfpicpac.transforms._sizing import (
    CenterCrop,
    LargeScaleJitter,
    Pad,
    PadToMultiple,
    RandomCrop,
    RandomObjectCrop,
    RandomResizedCrop,
    Resize,
)
from tfpicpac.transforms._warping import RandomAffine, RandomFlip, RandomPerspective, RandomRotate90

__all__ = [
    "CenterCrop",
    "ColorJitter",
    "CutMix",
    "GaussianBlur",
    "GaussianNoise",
    "LargeScaleJitter",
    "MixUp",
    "Mosaic",
    "Normalize",
    "OneOf",
    "Pad",
    "PadToMultiple",
    "RandAugment",
    "RandomAffine",
    "RandomApply",
    "RandomCrop",
    "RandomErasing",
    "RandomFlip",
    "RandomGrayscale",
    "RandomObjectCrop",
    "RandomPerspective",
    "RandomResizedCrop",
    "RandomRotate90",
    "Resize",
    "Transform",
    "Views",
]
