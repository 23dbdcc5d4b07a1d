"""edflow's batches and image helpers, without Chainer. docs/migrating/edflow.md lists what differs."""

from tfpicpac.loaders.edflow._batches import DatasetMixin, Iterator, make_batches
from tfpicpac.loaders.edflow._collation import deep_lod2dol
from tfpicpac.loaders.edflow._images import (
    batch_to_canvas,
    load_image,
    plot_batch,
    resize_float32,
    resize_hfloat32,
    resize_image,
    resize_uint8,
    save_image,
    tile,
)

__all__ = [
    "DatasetMixin",
    "Iterator",
    "batch_to_canvas",
    "deep_lod2dol",
    "load_image",
    "make_batches",
    "plot_batch",
    "resize_float32",
    "resize_hfloat32",
    "resize_image",
    "resize_uint8",
    "save_image",
    "tile",
]
