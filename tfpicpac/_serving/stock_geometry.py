"""Resizes, crops and pads in TensorFlow's own ops, folded into one resampling as ops/geometry/fold.cc folds them.

Pairs are (y, x). The filters are those of ops/resample/taps.cc.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence

import tensorflow as tf

_ROUNDING = 1e-6  # pixels; far above the error of the arithmetic


def _cubic(x: tf.Tensor) -> tf.Tensor:
    far = tf.where(x < 2, ((-0.5 * x + 2.5) * x - 4) * x + 2, 0)
    return tf.where(x < 1, (1.5 * x - 2.5) * x * x + 1, far)


def _lanczos3(x: tf.Tensor) -> tf.Tensor:
    angle = tf.maximum(x, 1e-9) * math.pi
    return tf.where(x < 3, 3 * tf.sin(angle) * tf.sin(angle / 3) / angle**2, 0)


# For each filter, given its footprint: how far it reaches, and its weight at a distance.
_FILTERS: dict[str, tuple[Callable[..., tf.Tensor], Callable[..., tf.Tensor]]] = {
    "nearest": (lambda size: 0 * size + 0.5, lambda distance, size: tf.ones_like(distance)),
    "bilinear": (lambda size: size, lambda distance, size: tf.maximum(1 - distance / size, 0)),
    "bicubic": (lambda size: 2 * size, lambda distance, size: _cubic(distance / size)),
    "lanczos3": (lambda size: 3 * size, lambda distance, size: _lanczos3(distance / size)),
    "area": (lambda size: (size + 1) / 2, lambda distance, size: tf.clip_by_value((size + 1) / 2 - distance, 0, 1)),
}


def _double(value: object) -> tf.Tensor:
    return tf.cast(value, tf.float64)


class Fold:
    """A float32 image, and the moves that it has yet to make: a place x in it goes to x * scale + shift."""

    def __init__(self, image: tf.Tensor) -> None:
        self._image, self.size = image, tf.shape(image)[:2]
        self._scale, self._shift = tf.ones(2, tf.float64), tf.zeros(2, tf.float64)
        # The bounds of what no crop has taken, and of what a filter may read, which is the same at the last resize.
        self._uncropped = self._window = (self._shift, _double(self.size))
        self._footprint = self._scale  # the coarsest pixels that the image passes through
        self._filters: list[str] = []  # of each resize
        self._chosen = tf.constant(-1)  # the first of them that changes the size, whose filter is used
        self._pads: list[tuple[tf.Tensor, tf.Tensor, Sequence[float]]] = []  # a step's input in the image, and its fill
        self._moved = False

    def can_resize(self, interpolation: str) -> bool:
        """Nearest sampling must see finished pixels, and so must a resize that follows it."""
        return not self._filters or "nearest" not in (interpolation, *self._filters)

    def resize(self, size: tf.Tensor, interpolation: str, antialias: bool) -> None:
        resamples = tf.reduce_any(size != self.size)
        low, high = tf.floor(self._uncropped[0] + _ROUNDING), tf.math.ceil(self._uncropped[1] - _ROUNDING)
        # After a crop that lies wholly outside, the window is still one pixel of the image.
        low = tf.clip_by_value(low, self._window[0], self._window[1] - 1)
        high = tf.clip_by_value(high, low + 1, self._window[1])
        self._window = tf.where(resamples, low, self._window[0]), tf.where(resamples, high, self._window[1])
        self._chosen = tf.where(resamples & (self._chosen < 0), len(self._filters), self._chosen)
        self._filters.append(interpolation)
        factor = _double(size) / _double(self.size)
        self._scale, self._shift, self.size, self._moved = self._scale * factor, self._shift * factor, size, True
        if antialias:
            coarsest = tf.maximum(self._footprint, tf.minimum(1 / self._scale, high - low))
            self._footprint = tf.where(resamples, coarsest, self._footprint)

    def show(self, start: tf.Tensor, size: tf.Tensor, fill: Sequence[float]) -> None:
        """Moves on to the window of `size` at `start`, which may reach outside."""
        pads = tf.reduce_any((start < 0) | (start + size > self.size))
        low, high = self._shown()
        self._pads.append((tf.where(pads, low, -math.inf), tf.where(pads, high, math.inf), fill))
        self._shift, self.size, self._moved = self._shift - _double(start), size, True
        low, high = self._shown()
        self._uncropped = tf.maximum(self._uncropped[0], low), tf.minimum(self._uncropped[1], high)

    def run(self, white: tf.Tensor | None) -> tf.Tensor:
        """Returns the moved image. With `white`, what a sharp filter overshoots is clipped."""
        image = self._image
        if not self._moved:
            return image
        for axis in (0, 1):
            image = tf.transpose(_weigh_rows(image, *self._taps(axis)), [1, 0, 2])
            if white is not None and {"bicubic", "lanczos3"}.intersection(self._filters):
                # Between the two passes, the engine holds an 8-bit image as bytes, and a deeper one as floats.
                image = tf.where((white == 255) | (axis == 1), tf.clip_by_value(image, 0.0, white), image)
        for low, high, fill in self._pads:
            low, high = low * self._scale + self._shift, high * self._scale + self._shift
            rows, columns = (_covered(self.size[axis], low[axis], high[axis]) for axis in (0, 1))
            cover = rows[:, None, None] * columns[:, None]
            image = tf.where(cover > 0, image * cover, 0.0) + (1 - cover) * fill
        return image

    def _shown(self) -> tuple[tf.Tensor, tf.Tensor]:
        """The bounds, in the image, of the present output."""
        return -self._shift / self._scale, (_double(self.size) - self._shift) / self._scale

    def _taps(self, axis: int) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns each output's first sample, and the weights [taps, outputs] from there on."""
        filters = [_FILTERS[name] for name in ("nearest", *self._filters)]
        low, high, footprint = self._window[0][axis], self._window[1][axis], self._footprint[axis]
        radius = tf.gather([reach(footprint) for reach, _ in filters], self._chosen + 1)
        count = tf.minimum(tf.math.ceil(2 * radius - 1e-9), high - low)
        centres = (_double(tf.range(self.size[axis])) + 0.5 - self._shift[axis]) / self._scale[axis]
        centres = tf.clip_by_value(centres, low, high)
        starts = tf.clip_by_value(tf.floor(centres - radius + (0.5 + 1e-9)), low, high - count)
        distances = tf.abs(starts + 0.5 - centres + tf.range(count)[:, None])
        weights = tf.gather([weigh(distances, footprint) for _, weigh in filters], self._chosen + 1)
        return tf.cast(starts, tf.int32), tf.cast(weights / tf.reduce_sum(weights, 0), tf.float32)


def _weigh_rows(image: tf.Tensor, starts: tf.Tensor, weights: tf.Tensor) -> tf.Tensor:
    def term(tap: int | tf.Tensor) -> tf.Tensor:
        return tf.gather(image, starts + tap) * weights[tap][:, None, None]

    _, total = tf.while_loop(
        lambda tap, _: tap < tf.shape(weights)[0],
        lambda tap, total: (tap + 1, total + term(tap)),
        (tf.constant(1), term(0)),
        shape_invariants=(tf.TensorShape([]), tf.TensorShape([None, None, image.shape[2]])),
    )
    return total


def _covered(count: tf.Tensor, low: tf.Tensor, high: tf.Tensor) -> tf.Tensor:
    """The share of each of `count` pixels that lies between two edges."""
    starts = _double(tf.range(count))
    shares = tf.clip_by_value(starts + 1 - low, 0, 1) * tf.clip_by_value(high - starts, 0, 1)
    return tf.cast(shares, tf.float32)
