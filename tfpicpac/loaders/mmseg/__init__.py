"""Sliding windows for mmsegmentation models, without mmcv or PyTorch. docs/migrating/mmseg.md lists what differs."""

from tfpicpac.loaders.mmseg._merging import slide_merge
from tfpicpac.loaders.mmseg._windows import dataset, preprocess, slide_crop

__all__ = ["dataset", "preprocess", "slide_crop", "slide_merge"]
