"""The augmenters. In a generator they run natively, and all but Contrast move the masks too."""

from typing import Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac.loaders._engine import Options, overrides


class _Augmenter:
    def augment(self, seed: int, image: np.ndarray) -> np.ndarray:
        """A tensor of the changed [height, width, channels]. One seed moves an image and its masks alike."""
        import tensorflow as tf

        image, spec = np.ascontiguousarray(image), custom_ops.spec(**self._spec())
        if image.ndim != 3 or (isinstance(self, Contrast) and image.dtype != np.uint8):
            raise ValueError(
                f"an image is [height, width, channels], and uint8 for Contrast, not {image.dtype} {image.shape}"
            )
        changed = _core.retinanet.augment(spec, check.integer("seed", seed), image.view(np.uint8))
        return tf.convert_to_tensor(changed.view(image.dtype))

    def _spec(self) -> Options:
        return {"type": next(kind.__name__ for kind in type(self).__mro__ if kind.__module__ == __name__)}

    def __repr__(self) -> str:
        return f"{type(self).__name__}({', '.join(f'{name}={value!r}' for name, value in vars(self).items())})"


class FlipLR(_Augmenter):
    """Mirrors left and right, half the time."""


class FlipUD(_Augmenter):
    """Mirrors top and bottom, half the time."""


class Rotate(_Augmenter):
    """Turns anticlockwise by `seed % 4` quarters."""


class Rotate1(_Augmenter):
    """Turns anticlockwise by `0.9 * seed` degrees if the seed is even. It takes nearest pixels, and fills with 0."""


class Contrast(_Augmenter):
    """`tf.image.adjust_contrast`, by a factor drawn evenly between `lower` and `upper`."""

    def __init__(self, lower: float = 0.5, upper: float = 2.0) -> None:
        self.lower, self.upper = check.interval("(lower, upper)", (lower, upper), 0)

    def _spec(self) -> Options:
        return super()._spec() | {"lower": self.lower, "upper": self.upper}


def describe(augmenter: Any) -> Options:
    """For the engine, which calls back for a user's own."""
    if isinstance(augmenter, type) or not callable(getattr(augmenter, "augment", None)):
        check.refuse("an augmenter", "an object with augment(seed, image), such as FlipLR()", augmenter)
    native = isinstance(augmenter, _Augmenter) and not overrides(augmenter, _Augmenter.augment)
    return augmenter._spec() if native else {"type": "users"}
