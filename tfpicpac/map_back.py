"""Takes predictions from a transformed image back to the original photo, through the dataset's `matrices`.

    for images, matrices in tp.dataset("val.db", [T.Resize(640, letterbox=True)], outputs=("images", "matrices")):
        found = tp.map_back.boxes(detect(images), matrices, "yxyx", to_format="xywh")

The functions take tensors or arrays, and return NumPy arrays. A batch goes with matrices of [batch, 3, 3], and one
image's predictions with one matrix.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from tfpicpac._base import arguments as check
from tfpicpac._base.box_formats import check_format

__all__ = ["boxes", "mask", "oriented_boxes", "points"]


def points(points: ArrayLike, matrices: ArrayLike) -> np.ndarray:
    """Maps (x, y) on the last axis of `points` back through `matrices`. Further numbers, such as a score, stay."""
    given = np.asarray(points, np.float64)
    if given.ndim < 1 or given.shape[-1] < 2:
        raise ValueError(f"points must have (x, y) on their last axis, but have the shape {given.shape}")
    inverse = _per_image(np.linalg.inv(_as_matrices(matrices)), 2, given, "points")
    return np.concatenate([_apply(inverse, given[..., :2]), given[..., 2:]], -1).astype(np.float32)


def boxes(
    boxes: ArrayLike,
    matrices: ArrayLike,
    box_format: str,
    *,
    to_format: str | None = None,
    size: int | Sequence[int] | None = None,
    original_sizes: ArrayLike | None = None,
) -> np.ndarray:
    """Maps boxes, [..., 4], back through `matrices`. After a rotation, each becomes the box around its four corners.

    Args:
        box_format: Theirs, by Keras's name.
        to_format: The result's. By default the same.
        size: The transformed images' (height, width), which a relative `box_format` needs.
        original_sizes: The dataset's output of that name. Boxes are clipped to it, and a relative result needs it.
    """
    source, result = check_format("box_format", box_format), check_format("to_format", to_format or box_format)
    given = np.asarray(boxes, np.float64)
    if given.shape[-1:] != (4,):
        raise ValueError(f"boxes must have 4 numbers on their last axis, but have the shape {given.shape}")
    if source.relative and size is None:
        raise ValueError(f"{box_format} boxes are shares of the transformed image; pass its size=(height, width)")
    if result.relative and original_sizes is None:
        raise ValueError('a relative result needs original_sizes; pass those, or to_format="xyxy" for pixels')
    xyxy = source.to_xyxy(given) * (check.size("size", size)[::-1] * 2 if source.relative else 1)
    inverse = _per_image(np.linalg.inv(_as_matrices(matrices)), 2, given, "boxes")
    corners = np.stack([_apply(inverse, xyxy[..., [x, y]]) for x in (0, 2) for y in (1, 3)])
    xyxy = np.concatenate([corners.min(0), corners.max(0)], -1)
    if original_sizes is not None:
        limits = _per_image(np.asarray(original_sizes)[..., [1, 0, 1, 0]], 1, given, "boxes")
        xyxy = np.clip(xyxy, 0, limits) / (limits if result.relative else 1)
    return result.from_xyxy(xyxy).astype(np.float32)


def oriented_boxes(boxes: ArrayLike, matrices: ArrayLike) -> np.ndarray:
    """Maps oriented boxes, [..., 5] as in the output of that name, back through `matrices`.

    After a stretch, each becomes the rectangle around its four corners that runs along its width.
    """
    given = np.asarray(boxes, np.float64)
    if given.shape[-1:] != (5,):
        raise ValueError(f"oriented boxes must have 5 numbers on their last axis, but have the shape {given.shape}")
    inverse = _per_image(np.linalg.inv(_as_matrices(matrices)), 2, given, "boxes")
    # As complex numbers, points turn by multiplication.
    x, y, width, height, angle = np.moveaxis(given, -1, 0)
    turn = np.exp(1j * np.radians(angle))
    places = [x + 1j * y + turn * (i * width + 1j * j * height) / 2 for i in (-1, 1) for j in (-1, 1)]
    corners = np.stack([_apply(inverse, np.stack([z.real, z.imag], -1)) @ [1, 1j] for z in places])
    heading = np.angle(corners[2:].sum(0) - corners[:2].sum(0))
    levelled = corners * np.exp(-1j * heading)
    low, high = (end(levelled.real, 0) + 1j * end(levelled.imag, 0) for end in (np.min, np.max))
    centre, sides = (low + high) / 2 * np.exp(1j * heading), high - low
    angle = (np.degrees(heading) + 90 * (sides.real < sides.imag) + 90) % 180 - 90
    longer, shorter = np.maximum(sides.real, sides.imag), np.minimum(sides.real, sides.imag)
    return np.stack([centre.real, centre.imag, longer, shorter, angle], -1).astype(np.float32)


def mask(
    mask: ArrayLike,
    matrix: ArrayLike,
    original_size: ArrayLike,
    *,
    fill: float = 0,
    size: int | Sequence[int] | None = None,
) -> np.ndarray:
    """Maps one image's mask or scores, [height, width] or [height, width, channels], back through its `matrix`.

    The mask spans the transformed image, at its size or another, and its nearest values are taken. The result has
    `original_size`.

    Args:
        fill: For where the transforms cropped the photo.
        size: The transformed image's (height, width). Without it, a mask is known to be coarser than that image only if
            the photo lies in the image's centre, and the stride is a whole number.
    """
    given, forward = np.asarray(mask), _as_matrices(matrix)
    if given.ndim not in (2, 3) or forward.ndim != 2:
        raise ValueError(
            "photos differ in size, so masks go back one at a time: [height, width] or [height, width, channels] "
            f"with a [3, 3] matrix, but the shapes are {given.shape} and {forward.shape}"
        )
    height, width = check.size("original_size", np.asarray(original_size).tolist())
    sides = np.array(given.shape[1::-1])
    spanned = _spanned_sides(sides, forward, (width, height)) if size is None else check.size("size", size)[::-1]
    forward = np.diag([*(sides / spanned), 1]) @ forward
    xs, ys = np.arange(width) + 0.5, np.arange(height)[:, None] + 0.5
    x, y, w = (row[0] * xs + row[1] * ys + row[2] for row in forward)
    inside = (x >= 0) & (x < given.shape[1] * w) & (y >= 0) & (y < given.shape[0] * w)
    rows = np.minimum((y[inside] / w[inside]).astype(np.intp), given.shape[0] - 1)
    columns = np.minimum((x[inside] / w[inside]).astype(np.intp), given.shape[1] - 1)
    result = np.full((height, width, *given.shape[2:]), fill, given.dtype)
    result[inside] = given[rows, columns]
    return result


def _spanned_sides(sides: np.ndarray, matrix: np.ndarray, photo: tuple[int, int]) -> np.ndarray:
    """Returns the (width, height) of the transformed image that a mask with these sides spans."""
    # Resizing, centre crops and letterboxes keep the photo in the centre, to a pixel, and so tell that size.
    centred = 2 * _apply(matrix, np.divide(photo, 2))
    ratios = centred / sides
    stride, enlargement = round(ratios[0]), round(1 / max(ratios[0], 1e-6))
    if stride > 1 and np.abs(centred - stride * sides).max() < 2:
        return stride * sides
    may_be_coarser = ratios.max() > 1.8
    may_be_finer = enlargement > 1 and np.abs(centred - sides / enlargement).max() < 2
    if may_be_coarser or may_be_finer:
        raise ValueError(
            f"the photo's centre lies far from that of the mask, of size {tuple(sides[::-1].tolist())}, so the mask "
            "may be on another scale than the model's input; pass that input's size=(height, width)"
        )
    return sides


def _as_matrices(matrices: ArrayLike) -> np.ndarray:
    array = np.asarray(matrices, np.float64)
    if array.ndim > 3 or array.shape[-2:] != (3, 3):
        raise ValueError(f"matrices must have the shape [batch, 3, 3] or [3, 3], but have {array.shape}")
    return array


def _per_image(values: np.ndarray, rank: int, predictions: np.ndarray, name: str) -> np.ndarray:
    """Lines up one value of `rank`, or a batch of them, with the predictions' leading axes."""
    if values.ndim == rank:
        return values
    if predictions.ndim < 2 or len(predictions) != len(values):
        raise ValueError(f"the batch has {len(values)} images, but the {name} have the shape {predictions.shape}")
    return values.reshape(len(values), *[1] * (predictions.ndim - 2), *values.shape[1:])


def _apply(matrices: np.ndarray, xy: np.ndarray) -> np.ndarray:
    mapped = matrices[..., 0] * xy[..., :1] + matrices[..., 1] * xy[..., 1:] + matrices[..., 2]
    return mapped[..., :2] / mapped[..., 2:]
