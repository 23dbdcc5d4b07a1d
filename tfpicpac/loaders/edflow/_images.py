"""Loading, saving, tiling and resizing. Float images run from -1 to 1 unless a function says otherwise."""

import math
import os
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac.loaders._engine import read_image
from tfpicpac.transforms._base import Size


def load_image(path: str | os.PathLike[str]) -> np.ndarray:
    """RGB float32 [height, width, 3], as stored: the EXIF orientation is ignored."""
    return read_image(path, upright=False, signed=True)


def save_image(image: ArrayLike, path: str | os.PathLike[str], *, rounding: bool = False) -> None:
    """Writes grey, grey and alpha, RGB or RGBA in the format that the extension names.

    Values are cut down to a whole level, as edflow does. With `rounding`, a loaded image is saved unchanged.
    """
    from PIL import Image

    image = np.asarray(image)
    if image.ndim not in (2, 3) or not image.size or np.atleast_3d(image).shape[2] > 4:
        check.refuse("the image's shape", "[height, width] or [height, width, 1 to 4 channels]", image.shape)
    values = np.clip(np.nan_to_num(255 * ((image + 1.0) / 2.0)), 0, 255)
    levels = (np.rint(values) if rounding else values).astype(np.uint8)
    Image.fromarray(levels[..., 0] if levels.shape[2:] == (1,) else levels).save(path)


def tile(X: ArrayLike, rows: int, cols: int) -> np.ndarray:
    """[N, H, W, C] to [rows * H, cols * W, C], row by row. Spare cells hold 1, and surplus images are dropped."""
    X, rows, cols = np.asarray(X), check.integer("rows", rows), check.integer("cols", cols)
    if X.ndim != 4:
        check.refuse("the batch's shape", "[images, height, width, channels]", X.shape)
    _, height, width, channels = X.shape
    cells = np.ones((rows * cols, height, width, channels), X.dtype)
    cells[: len(X)] = X[: rows * cols]
    return (
        cells.reshape(rows, cols, height, width, channels).swapaxes(1, 2).reshape(rows * height, cols * width, channels)
    )


def batch_to_canvas(X: ArrayLike, cols: int | None = None) -> np.ndarray:
    """Tiles [N, H, W, C], or [N, H, W, T, C], into one image for `save_image`: a square, unless `cols` is set."""
    X = np.asarray(X)
    if X.ndim not in (4, 5) or not X.size:
        check.refuse("the batch's shape", "[N, height, width, channels] or [N, height, width, T, channels]", X.shape)
    if X.ndim == 5:
        side = math.ceil(math.sqrt(X.shape[3]))
        X = np.stack([tile(np.moveaxis(example, 2, 0), side, side) for example in X])
    X = X[..., :3] if X.shape[3] > 4 else X.repeat(3, axis=3) if X.shape[3] == 1 else X
    if cols is None:
        side = math.ceil(math.sqrt(len(X)))
        return tile(X, side, side)
    return tile(X, math.ceil(len(X) / max(cols, 1)), max(cols, 1))


def plot_batch(
    X: ArrayLike, out_path: str | os.PathLike[str], cols: int | None = None, *, rounding: bool = False
) -> None:
    """Saves `batch_to_canvas(X, cols)`."""
    save_image(batch_to_canvas(X, cols), out_path, rounding=rounding)


def resize_uint8(x: np.ndarray, size: Size) -> np.ndarray:
    """Lanczos-3 on each channel of [H, W] or [H, W, C], to (height, width) or the side of a square."""
    x, (height, width) = np.asarray(x), check.size("size", size)
    if x.dtype != np.uint8 or x.ndim not in (2, 3) or not x.size:
        raise ValueError(
            f"resize_uint8 takes uint8 [height, width] or [height, width, channels], not {x.dtype} {x.shape}"
        )
    return _core.loaders.resize_lanczos(np.atleast_3d(x), height, width).reshape(height, width, *x.shape[2:])


def resize_image(x: Any, size: Size) -> Any:
    """`resize_uint8` for a Pillow image. A palette is expanded."""
    from PIL import Image

    if x.mode in ("1", "P", "PA"):
        x = x.convert("L" if x.mode == "1" else "RGBA" if x.mode == "PA" or "transparency" in x.info else "RGB")
    resized = resize_uint8(np.asarray(x), size)
    return Image.frombytes(x.mode, (resized.shape[1], resized.shape[0]), resized.tobytes())


def resize_float32(x: np.ndarray, size: Size, *, rounding: bool = False) -> np.ndarray:
    """`resize_uint8` for float32 or float64 from -1 to 1. The result is float32. `rounding` is as in `save_image`."""
    x = np.asarray(x)
    if x.dtype not in (np.float32, np.float64):
        raise ValueError(f"resize_float32 takes float32 or float64, not {x.dtype}")
    levels = (_core.loaders.float32_levels if x.dtype == np.float32 else _core.loaders.float64_levels)(x, rounding)
    if levels is None:
        raise ValueError(f"resize_float32 takes values from -1 to 1, not from {x.min()} to {x.max()}; clip them")
    values = np.divide(resize_uint8(levels, size), 127.5, dtype=np.float32)
    values -= 1
    return values


def resize_hfloat32(x: np.ndarray, size: Size, *, rounding: bool = False) -> np.ndarray:
    """`resize_float32` for float32 from 0 to 1."""
    x = np.asarray(x)
    if x.dtype != np.float32 or not x.size:
        raise ValueError(f"resize_hfloat32 takes an image of float32, not {x.dtype} {x.shape}")
    if not 0 <= x.min() <= x.max() <= 1:
        raise ValueError(f"resize_hfloat32 takes values from 0 to 1, not from {x.min()} to {x.max()}; clip them")
    return (resize_float32(2.0 * x - 1.0, size, rounding=rounding) + 1.0) / 2.0
