"""The data generator of Ming Ming Zhang's RetinaNet. docs/migrating/retinanet.md is the guide.

Boxes are pixels, (y1, x1, y2, x2), and class ids count from 1.

Masks, boxes, anchors and indicators equal the original's. Resized pixels are within one level. An augmenter of your own
is any object with `augment(seed, image)`. It gets a uint8 array, and does not move the masks.

`Dataset.load_image` ignores the EXIF orientation, as the original does. A database's images are upright, as its labels
are. The masks of a record may cover 2³⁰ pixels, counted by their bounds.

What the original does, and what happens here:

- An image without objects, or any error in a worker, leaves a slot of zeros. Here: The image comes with every indicator
  -1. Errors reach you, and name the image.
- A box that overlaps no anchor makes all of them positive, and an empty one gives infinite offsets. Here: Such a box
  matches nothing.
- A box's best anchor may go to a neighbour that it overlaps more, leaving the box unmatched. Here: The same.
- The first epoch is never shuffled, and `get_ds_info` lists images as threads finish. Here: All epochs are shuffled;
  the lists are in the dataset's order.
- `offsets_mean` or `offsets_std` alone is ignored. Here: It is an error.
- At some sizes a mask loses its last row or column. Here: It keeps it.
- The two flips always agree, and under threads an image and its masks can flip apart. Here: Each flip is drawn by
  itself, once for both.
- `more_scales` with unequal sides leaves slots of zeros. Here: It is an error.
- `pad_fpn` and `none` crash the generator. Here: A batch is padded to its largest image, at the bottom and right, and
  anchors follow that size.
- Images and augmenters' results may have any type. Here: `load_image` gives uint8, and an augmenter's floats are
  rounded and clipped to 0-255.
"""

from tfpicpac.loaders.retinanet._anchors import (
    anchors_from_fpn,
    anchors_targets,
    apply_offsets,
    compute_ious,
    compute_offsets,
)
from tfpicpac.loaders.retinanet._augmenters import Contrast, FlipLR, FlipUD, Rotate, Rotate1
from tfpicpac.loaders.retinanet._batches import data_generator, dataset
from tfpicpac.loaders.retinanet._config import Config
from tfpicpac.loaders.retinanet._dataset import Dataset
from tfpicpac.loaders.retinanet._resizing import masks_boxes, resize_image, resize_masks
from tfpicpac.loaders.retinanet._statistics import get_ds_info

__all__ = [
    "Config",
    "Contrast",
    "Dataset",
    "FlipLR",
    "FlipUD",
    "Rotate",
    "Rotate1",
    "anchors_from_fpn",
    "anchors_targets",
    "apply_offsets",
    "compute_ious",
    "compute_offsets",
    "data_generator",
    "dataset",
    "get_ds_info",
    "masks_boxes",
    "resize_image",
    "resize_masks",
]
