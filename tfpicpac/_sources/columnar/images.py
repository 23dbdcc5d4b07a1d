"""Cells that hold an image: a path, encoded bytes, an array, a PIL image, or Hugging Face's {"bytes", "path"}."""

import io
import mmap
import os
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._records.images import as_pixels, encode_raw, upright_size
from tfpicpac._sources.cells import is_missing
from tfpicpac._sources.files import InMemoryFile

Image = str | bytes | memoryview | np.ndarray  # a path, an encoded image, or [height, width, channels]
Images = list[Image] | np.ndarray  # or [images, height, width, channels]
_LOOKED_AT = 20


def first_cells(values: Any) -> list[Any]:
    """Returns the first few cells that are not empty, by which a column is recognised."""
    present = (value for value in values if not is_missing(value))
    return [value for value, _ in zip(present, range(_LOOKED_AT), strict=False)]


def is_in_memory(cell: object) -> bool:
    """Whether it is an image that no path stands for. A path never has a zero byte, and an image file always does."""
    if isinstance(cell, Mapping):
        return cell.keys() == {"bytes", "path"}
    if isinstance(cell, bytes):
        return b"\0" in cell
    return isinstance(cell, bytearray | memoryview) or _is_pil(cell) or is_array(cell)


def is_array(cell: object) -> bool:
    """Whether it has the shape of an image. So do boxes and keypoints."""
    return len(getattr(cell, "shape", ())) in (2, 3)


def name_of(cell: Any) -> str | None:
    """Returns the name of the file that the image is in or came from, if that is known."""
    if isinstance(cell, Mapping):
        return cell["path"]
    if isinstance(cell, int | np.integer):  # an id, which names a file without its suffix
        return str(cell)
    if _is_pil(cell):
        return os.fsdecode(getattr(cell, "filename", "")) or None
    return None if is_in_memory(cell) or not isinstance(cell, str | bytes | os.PathLike) else os.fsdecode(cell)


def as_images(name: str, values: Any, rows: Sequence[int], place: Callable[[int], str]) -> Images:
    """Returns these rows of a column. No array is copied."""
    if isinstance(values, np.ndarray) and values.ndim > 1:
        stack = _as_stack(name, values)
        return stack if len(rows) == len(stack) else [stack[row] for row in rows]
    images = []
    for row in rows:
        try:
            images.append(_as_image(values[row]))
        except (ValueError, OSError) as error:
            raise ValueError(f"{place(row)}: column {name!r}: {error}") from None
    return images


def stored_bytes(image: bytes | memoryview | np.ndarray) -> bytes:
    """Returns what a database stores for the image."""
    try:
        return encode_raw(as_pixels(image)) if isinstance(image, np.ndarray) else bytes(image)
    except ValueError as error:
        raise DataError(str(error)) from None


def size_of(image: Any) -> tuple[int, int] | None:
    """Returns an Image's upright (width, height), from a file's header alone. A bad one is left for its reader."""
    if isinstance(image, np.ndarray):
        return image.shape[1], image.shape[0]
    with suppress(ValueError, PermissionError):
        if not isinstance(image, str):
            return upright_size(image)
        if os.path.isfile(image):
            with open(image, "rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
                return upright_size(mapped)  # type: ignore[arg-type]
    return None


def as_file(image: Image, name: str) -> str:
    """Returns the image's path, or else a stand-in for one, which messages call `name`."""
    return image if isinstance(image, str) else InMemoryFile(name, lambda: stored_bytes(image))


def _as_stack(name: str, values: np.ndarray) -> np.ndarray:
    advice = None
    if values.ndim not in (3, 4) or not _has_pixel_type(values) or not values.size:
        advice = "give it numbers in that shape, as with reshape(-1, 28, 28)"
    elif values.ndim == 3 and values.shape[2] in (1, 3, 4) and values.shape[1] > 4:
        advice = "if it is one image, pass image[None]; if they are that narrow, pass images[..., None]"
    elif values.ndim == 4 and values.shape[1] in (1, 3, 4) and min(values.shape[2:]) > 4:
        advice = "put the channels last with transpose(0, 2, 3, 1), which copies nothing"
    if advice:
        raise ValueError(
            f"{name!r} must be [images, height, width] or [images, height, width, channels], but is {values.dtype} "
            f"{list(values.shape)}; {advice}"
        )
    return values[..., None] if values.ndim == 3 else values


def _as_image(cell: Any) -> Image:
    if isinstance(cell, Mapping) and is_in_memory(cell):
        cell = cell["path"] if cell["bytes"] is None else memoryview(cell["bytes"])
    if isinstance(cell, bytearray | memoryview):
        return memoryview(cell).cast("B")
    if isinstance(cell, bytes) and (is_in_memory(cell) or not cell):
        return cell
    if isinstance(cell, str | bytes | os.PathLike | int | np.integer):
        return name_of(cell) or ""
    array = _from_pil(cell) if _is_pil(cell) else np.asarray(cell)
    if isinstance(array, bytes):
        return array
    if array.ndim not in (2, 3) or not _has_pixel_type(array) or not array.size:
        found = f"{array.dtype} {list(array.shape)}" if array.ndim else f"{cell!r:.80}"
        raise ValueError(f"an image is a path, encoded bytes, or [height, width, channels], but this is {found}")
    return array[..., None] if array.ndim == 2 else array


def _has_pixel_type(array: np.ndarray) -> bool:
    return array.dtype.kind in "buif" and array.itemsize <= 8


def _is_pil(cell: object) -> bool:
    module = sys.modules.get("PIL.Image")  # whoever made one has loaded it
    return module is not None and isinstance(cell, module.Image)


def _from_pil(image: Any) -> bytes | np.ndarray:
    """Returns it upright. Where an array would not say what its values mean, as with a palette, it becomes a PNG."""
    from PIL import ImageOps

    image = ImageOps.exif_transpose(image)
    if image.mode in ("1", "P", "LA", "RGBA") or "transparency" in image.info:
        image.save(file := io.BytesIO(), "PNG", compress_level=1)
        return file.getvalue()
    if image.has_transparency_data:
        return _from_pil(image.convert("RGBA"))
    return np.asarray(image if len(image.getbands()) == 1 else image.convert("RGB"))
