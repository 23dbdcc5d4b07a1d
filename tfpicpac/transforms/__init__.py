"""The steps that `tp.dataset` and `tp.Preprocess` apply to each image.

A transform is only a description: it checks its arguments, and the native engine does the work. Sizes are
(height, width), or one integer for a square. Angles are in degrees, and values on the 0-255 scale until `Normalize`.

    augment = [T.RandomResizedCrop(224), T.RandomFlip(), T.Normalize(mean, std)]
"""

from tfpicpac.transforms import (  # noqa: F401
    _batching,
    _colour,
    _combinators,
    _erasing,
    _filters,
    _levels,
    _mixing,
    _object_crops,
    _policies,
    _sizing,
    _warping,
)
from tfpicpac.transforms._base import _TYPES, Transform

# Defining a class in one of those modules registers it.
globals().update(_TYPES)
__all__ = [*sorted(_TYPES), "Transform"]
