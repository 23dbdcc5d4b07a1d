"""neuralgym's two ways to a fixed size, as the engine's steps."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tfpicpac import transforms
from tfpicpac._base import arguments as check
from tfpicpac.loaders._engine import Options, Recipe
from tfpicpac.transforms._base import to_json

Size = tuple[int, int]


def _cover(size: Size, shrink: bool) -> Options:
    return {"type": "ResizeToCover", "size": size, "shrink": shrink, "antialias": False}


def steps_for(size: Size, crop: bool) -> list[Options]:
    if crop:
        return [_cover(size, shrink=False), to_json(transforms.RandomCrop(size))]
    return [to_json(transforms.Resize(size, antialias=False))]


class ArraySizer:
    """Runs steps on an image that came from Python. All but 8-bit grey and colour are resampled in float32."""

    def __init__(self, steps: Sequence[Options]) -> None:
        self._exact = Recipe(steps, [{"kind": "exact_images", "dtype": "uint8"}])
        self._floats = Recipe(steps, [{"kind": "images", "view": 0, "dtype": "float32"}])

    def __call__(self, image: np.ndarray, key: int = 0) -> np.ndarray:
        pixels = np.atleast_3d(image)
        if pixels.dtype == np.uint8 and pixels.shape[2] in (1, 3):
            sized = self._exact.of_array(pixels, key)[0][0, ..., : pixels.shape[2]]
        else:
            sized = self._floats.of_array(pixels.astype(np.float32), key)[0][0]
            sized = (sized if image.dtype.kind == "f" else np.rint(sized)).astype(image.dtype)
        return sized[..., 0] if image.ndim == 2 else sized


def np_random_crop(
    image: ArrayLike, shape: Sequence[int], random_h: int | None = None, random_w: int | None = None, align: bool = True
) -> tuple[np.ndarray, int, int]:
    """A crop of `shape`, which is (height, width), with its row and column.

    Those are `random_h` and `random_w`, or else drawn. The image is first resized to just hold the crop if `align` is
    set or it is too small.
    """
    image, (height, width) = np.asarray(image), check.size("shape", shape)
    if image.ndim not in (2, 3) or image.dtype.kind not in "uif":
        check.refuse("image", "numbers of the shape [height, width] or [height, width, channels]", image)
    if align or image.shape[0] < height or image.shape[1] < width:
        image = ArraySizer([_cover((height, width), shrink=True)])(image)
    y, x = _origin("random_h", random_h, image.shape[0] - height), _origin("random_w", random_w, image.shape[1] - width)
    return image[y : y + height, x : x + width], y, x


def _origin(name: str, given: int | None, last: int) -> int:
    return np.random.randint(last + 1) if given is None else check.integer(name, given, 0, last)
