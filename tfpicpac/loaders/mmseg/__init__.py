"""Sliding windows for mmsegmentation models, without mmcv or PyTorch. docs/migrating/mmseg.md is the guide.

A config may be Python, JSON or YAML, with `_base_`, `_delete_` and `{{ _base_.name }}`. Paths in it start from the
working directory. `data.test.pipeline` may hold `LoadImageFromFile`, `MultiScaleFlipAug`, `Resize`, `ResizeToMultiple`,
`Normalize`, and steps that change no pixels. Any other is an error, and so is a 1.x config.

`img_dir` is searched to any depth, and giving it drops the config's split. Without a config, `img_scale` is (2048,
512), and `mean`, `std` and `to_rgb` are ADE20K's. `dataset` needs `pad=True` for images smaller than the window if
`batch_size` is over 1.

What the original does, and what happens here:

- An image smaller than the window gives short files, which stitching rejects. Here: The same files, unless `pad=True`.
  Stitching takes either.
- A hyphen in a stem breaks stitching. Here: Any stem works.
- Equal stems in different folders overwrite each other. Here: It is an error, before anything is written.
- The window and stride are fixed. Here: They are settings.
- Extra test scales and flips are dropped. Here: They are an error.
- A cut-off JPEG comes out partly grey. Here: It is an error that names the file.
"""

from tfpicpac.loaders.mmseg._merging import slide_merge
from tfpicpac.loaders.mmseg._windows import dataset, preprocess, slide_crop

__all__ = ["dataset", "preprocess", "slide_crop", "slide_merge"]
