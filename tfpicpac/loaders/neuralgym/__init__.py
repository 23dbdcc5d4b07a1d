"""neuralgym's `DataFromFNames`, without queue runners. docs/migrating/neuralgym.md is the guide.

Pixels equal OpenCV's `imread` and `resize` to the bit. Only CMYK JPEG and 16-bit colour TIFF decode up to 2 levels
apart.

Under one seed, all three ways of reading give the same examples at any batch size and thread count. No Python runs in a
dataset unless you pass `fn_preprocess` or override `read_img` or `next_batch`. Images that your code makes anything but
uint8 are resized in float32.

An flist has one path to a line, from the working directory. Spaces are part of the path, and blank lines are passed
over.

A batch is made by one thread, so `nthreads` counts batches. Without your Python, no more run than there are cores.

What the original does, and what happens here:

- Some copies sample even with `random=False`; others keep the order only on one thread. Here: In order, on any number
  of threads.
- Some copies crop a tuple's members at different places. Here: One origin. Members of different sizes, or a later shape
  larger than the first, are an error.
- Some copies swap height and width when they resize. Here: Oblong shapes work.
- An unreadable file is skipped in silence, crashes a thread, or is retried for ever. Here: A missing file fails when
  the loader is made, and a damaged one when it is read, by name. `on_error="skip"` warns and passes over the whole
  entry, and fails if none is readable.
- A cut-off JPEG comes out partly grey. Here: It is unreadable.
- `return_fnames` gives the first member's path, and appends to your `shapes` and `dtypes`. Here: Names are `[batch,
  members]` for tuples; your lists stay as they are.
- A shape without 3 channels fails in a thread. Here: It fails at once.
- All calls of `data_pipeline` and `next_batch` share a queue. Here: Calls of `data_pipeline` with one batch size share
  a stream. Any other starts from the beginning.
"""

from tfpicpac.loaders.neuralgym._data import DataFromFNames
from tfpicpac.loaders.neuralgym._lists import read_flist
from tfpicpac.loaders.neuralgym._sizing import np_random_crop

__all__ = ["DataFromFNames", "np_random_crop", "read_flist"]
