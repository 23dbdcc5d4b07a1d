"""Making an image smaller, in the way that its role calls for. Sizes are (height, width)."""

import numpy as np

from tfpicpac._records.meaning import Meaning


def sample_nearest(pixels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """Takes the value at each new pixel's centre, and so makes no new ones."""
    rows, columns = ((2 * np.arange(to) + 1) * side // (2 * to) for side, to in zip(pixels.shape, size, strict=False))
    return pixels[rows][:, columns]


def average_around_holes(pixels: np.ndarray, size: tuple[int, int], meaning: Meaning, zero_is_hole: bool) -> np.ndarray:
    """A new pixel whose centre lies in a hole is that hole. Any other is a mean of values alone."""
    holes = meaning.missing(pixels) | ~np.isfinite(pixels) | ((pixels == 0) & zero_is_hole)
    if not holes.any():
        return average(pixels, size, Meaning())
    sums, shares = (average(part.astype(np.float64), size, Meaning()) for part in (np.where(holes, 0, pixels), ~holes))
    small, valid = sample_nearest(pixels, size), ~sample_nearest(holes, size)
    means = sums[valid] / shares[valid]
    small[valid] = means if pixels.dtype.kind == "f" else np.rint(means)
    return small


def average(pixels: np.ndarray, size: tuple[int, int], meaning: Meaning) -> np.ndarray:
    """Averages by area. Colour is weighted by opacity, so that what is hidden does not tint the edges.

    Missing values are left out, and an area that is mostly missing stays so.
    """
    import cv2

    def resize(values: np.ndarray) -> np.ndarray:
        parts = [values[..., start : start + 4] for start in range(0, values.shape[2], 4)]  # OpenCV's most
        return np.dstack([cv2.resize(np.ascontiguousarray(p), size[::-1], interpolation=cv2.INTER_AREA) for p in parts])

    missing = meaning.missing(pixels)
    has_gaps = missing.any()
    weighted = meaning.alpha and pixels[..., -1].min() != pixels[..., -1].max()
    if not weighted and not has_gaps and pixels.dtype not in (np.int8, np.int32):
        return resize(pixels)
    values: np.ndarray = pixels.astype(np.float32 if pixels.itemsize < 4 else np.float64)
    values[missing] = 0
    small = resize(values)
    if has_gaps:
        present = resize((~missing).astype(values.dtype))
        np.divide(small, present, out=small, where=present > 0)
    if weighted:
        opacity = resize(values[..., -1:])
        np.divide(resize(values[..., :-1] * values[..., -1:]), opacity, out=small[..., :-1], where=opacity > 0)
    if has_gaps:
        small[present < 0.5] = meaning.marker(pixels.dtype)
    if pixels.dtype.kind != "f":
        small = np.clip(np.rint(small), np.iinfo(pixels.dtype).min, np.iinfo(pixels.dtype).max)
    return small.astype(pixels.dtype)
