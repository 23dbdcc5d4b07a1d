"""`tp.tiles`."""

from typing import Any

import numpy as np
import tensorflow as tf

from tfpicpac._base import arguments as check
from tfpicpac._base.autograph import without_autograph
from tfpicpac._dataset.pipeline import map_names
from tfpicpac._detection.windows import Windows
from tfpicpac._tf.graph import dataset

_CUT = ("images", "segmentation_masks", "targets")
_OWN = ("positions", "image_sizes")
_OF_OBJECTS = ("bounding_boxes", "instance_masks", "keypoints", "crowd", "difficult", "box_counts")


@without_autograph
def tiles(
    source: Any,
    window: int | tuple[int, int],
    *,
    stride: int | tuple[int, int] | None = None,
    outputs: Any = ("images", "positions"),
    batch_size: int | None = 8,
    **options: Any,
) -> tf.data.Dataset:
    """A dataset of overlapping windows over large images, row by row and one image after another.

    Along each axis the last window moves back to end with the image. An image smaller than the window is padded at the
    bottom and right.

    Each axis has ceil(max(side - window, 0) / stride) + 1 windows, which is the grid of mmsegmentation's sliding-window
    inference. Each image is decoded once, whole. The dataset's length is known only for one image. Masks are padded
    with `mask_fill`.

    Args:
        source: One image as an array, a tensor or a path, or any source of `tp.dataset`.
        window: An integer or (height, width).
        stride: From one window to the next. By default three quarters of the window.
        outputs: A name, or a tuple or dict of names. "positions" is each window's (top, left), and "image_sizes" its
            image's (height, width). "images", "segmentation_masks", "targets" and named images are cut into windows.
            "ids", "filenames", "labels" and columns are repeated for each.
        batch_size: None gives single windows. A batch may hold windows of several images.
        options: For `tp.dataset`, such as `transforms`, which run on the whole image, and `dtype`.
    """
    windows = Windows(window, stride)
    names: set[str] = set()
    map_names(outputs, names.add)
    for name in names:
        if not isinstance(name, str) or name in _OF_OBJECTS:
            raise ValueError(
                f"tiles cannot cut {name!r}; to train a detector on windows, use tp.dataset with RandomCrop"
            )
    wanted = {name: name for name in sorted(names.difference(_OWN) | {"images"})}
    count, fills, to_cut = None, {}, set(_CUT)
    if tf.is_tensor(source) or (isinstance(source, np.ndarray) and source.ndim > 1):
        if len(source.shape) not in (2, 3):
            check.refuse("the image's shape", "(height, width, channels) or (height, width)", source.shape)
        if extra := [*options, *(wanted.keys() - {"images"})]:
            raise ValueError(f"{extra[0]!r} needs files or a database, but the source is one image")
        images = tf.data.Dataset.from_tensors({"images": source})
        if None not in source.shape[:2]:
            count = len(windows.positions(tuple(source.shape[:2])))
    else:
        check.choice("data_format", options.get("data_format", "channels_last"), ("channels_last",))
        # Each image in the making is held whole, so one at a time is the default.
        options = {"shuffle": False, "num_parallel_calls": 1} | options
        images = dataset(source, outputs=wanted, batch_size=None, **options)
        fills = images._appearance.mask_fills
        to_cut.update(images._appearance.roles)

    @without_autograph
    def cut_up(whole: dict[str, Any]) -> tf.data.Dataset:
        if isinstance(whole["images"], tuple):
            raise ValueError("tiles cannot cut several Views; make a dataset for each")
        size = tf.shape(whole["images"])[:2]
        for name in whole.keys() & to_cut:
            message = f'tiles needs "{name}" of the size of their images'
            tf.debugging.assert_equal(tf.shape(whole[name])[:2], size, message)

        @without_autograph
        def cut(position: tf.Tensor) -> Any:
            parts = {
                name: windows.graph_cut(whole[name], position, fills.get(name, 0)) for name in whole.keys() & to_cut
            }
            return map_names(outputs, (whole | parts | {"positions": position, "image_sizes": size}).__getitem__)

        return tf.data.Dataset.from_tensor_slices(windows.graph_positions(size)).map(cut)

    result = images.flat_map(cut_up)
    if count is not None:
        result = result.apply(tf.data.experimental.assert_cardinality(count))
    if batch_size is not None:
        result = result.batch(check.integer("batch_size", batch_size, 1))
    return result.prefetch(1)
