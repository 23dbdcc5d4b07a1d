"""edflow's batches and image helpers, without Chainer. docs/migrating/edflow.md is the guide.

`load_image` and `save_image` use RGB float32 from -1 to 1, and ignore the EXIF orientation. The resizes equal Pillow's
Lanczos filter to the bit, horizontal pass first.

What the original does, and what happens here:

- Saving cuts values down, so loading and saving lowers 63 of the 256 levels. Here: The same, unless you pass
  `rounding=True` to `save_image`, `plot_batch` or a float resize.
- 16-bit grey is clipped at 255. Here: It gives its high byte.
- Saving `[1, W, 1]` writes a column. Here: It writes a row.
- Resizing two channels takes the second for opacity. Here: Channels are independent, in `resize_image` too.
- Float resizes return float64. Here: They return float32.
- Collation drops extra keys, extra list items and empty containers, turns digit keys into lists, and fails on `/` in a
  key. Here: Keys are kept as they are. A mismatch is an error that gives the example and the path.
- `error_on_timeout` changes the process's warning filters. Here: It raises `TimeoutError` in that iterator alone. The
  workers' start does not count.
- Forked workers all draw the same random numbers. Here: See above.
- `Iterator.dataset` is the dataset. Here: That is `Iterator.examples`.
- `DatasetMixin` adds `index_` and labels to examples, and has operators. Here: Indexing only calls `get_example`.
"""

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
