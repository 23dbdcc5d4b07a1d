"""The data generator of Ming Ming Zhang's RetinaNet. docs/migrating/retinanet.md lists what differs.

Boxes are pixels, (y1, x1, y2, x2), and class ids count from 1.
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
