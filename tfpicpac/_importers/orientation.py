"""Turning pixels and points as an EXIF orientation says: mirror, then perhaps swap the axes."""

import numpy as np

ORIENTATIONS = ("upright", "stored")
_MIRRORS_X, _MIRRORS_Y = (2, 3, 7, 8), (3, 4, 6, 7)


def swaps_axes(orientation: int) -> bool:
    return orientation > 4


def turn_upright(pixels: np.ndarray, orientation: int) -> np.ndarray:
    mirrored = pixels[:: -1 if orientation in _MIRRORS_Y else 1, :: -1 if orientation in _MIRRORS_X else 1]
    return mirrored.swapaxes(0, 1) if swaps_axes(orientation) else mirrored


def turn_points(points: np.ndarray, orientation: int, stored_size: tuple[int, int]) -> np.ndarray:
    """[n, 2] of (x, y). The size is (width, height)."""
    mirrored = np.where((orientation in _MIRRORS_X, orientation in _MIRRORS_Y), stored_size - points, points)
    return mirrored[:, ::-1] if swaps_axes(orientation) else mirrored


def mirrors(orientation: int) -> bool:
    return orientation in (2, 4, 5, 7)
