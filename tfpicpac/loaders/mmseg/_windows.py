"""Cutting images into windows, for files or for a model."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from tfpicpac import _core, _machine
from tfpicpac._base import arguments as check
from tfpicpac._base.destination import write_file
from tfpicpac._base.parallel import map_on_threads
from tfpicpac._base.paths import absolute
from tfpicpac._base.tensors import require
from tfpicpac._base.terminal import with_progress
from tfpicpac._base.text_files import DEFAULT_ENCODING, check_text_encoding
from tfpicpac.loaders import _engine
from tfpicpac.loaders.mmseg._config import read_config
from tfpicpac.loaders.mmseg._listing import list_images
from tfpicpac.loaders.mmseg._names import Window, stem_of
from tfpicpac.loaders.mmseg._pipeline import STOCK_PIPELINE, Pipeline

if TYPE_CHECKING:
    import tensorflow as tf

Path = str | os.PathLike[str]
Size = int | Sequence[int]


def preprocess(config_path: Path | None, save_dir: Path, **settings: Any) -> int:
    """Runs a config's test pipeline on each of its test images, and writes the windows. Returns how many there are.

    >>> preprocess("configs/segformer/segformer_mit-b0_512x512_160k_ade20k.py", "windows/")
    >>> preprocess(None, "windows/", img_dir="photos/", img_scale=(2048, 1024))

    Args:
        config_path: An mmsegmentation 0.x config. It is Python and gets run, so trust it as you would a script.
            None stands for ADE20K's pipeline.
        save_dir: The folder for the files, which are float32 [1, 3, height, width] without a header.
        settings: `crop_size` (512, 512) and `stride` (384, 384), whatever the config says; `pad`, to fill up windows
            with 0 where the image is smaller; `text_encoding`, if the config and split are not UTF-8; and, in place of
            the config's, `img_dir`, `img_suffix`, `split`, `img_scale`, `mean`, `std` and `to_rgb`.
    """
    cutter = _Cutter(config_path, **settings)
    os.makedirs(folder := absolute(save_dir), exist_ok=True)

    def write(path: str) -> int:
        (windows,), (boxes,), (sizes,) = cutter.recipe.of_file(path)
        for values, box in zip(windows, boxes.tolist(), strict=True):
            _save(values, folder, Window(stem_of(path), box, *sizes.tolist()))
        return len(windows)

    written = map_on_threads(write, cutter.paths)
    count = sum(with_progress(written, len(cutter.paths), "images", True))
    print(f"Wrote {count} binary files to {save_dir}.")
    return count


def dataset(
    config_path: Path | None = None, batch_size: int = 1, *, return_names: bool = False, **settings: Any
) -> tf.data.Dataset:
    """One pass over the windows that `preprocess` would write, as a prefetched `tf.data.Dataset`.

    An element is float32 [batch, 3, height, width], or with `return_names` that and the files' names. Windows of
    several images share a batch, so over a `batch_size` of 1, an image that is smaller than a window needs `pad`.
    `config_path` and `settings` are as in `preprocess`.
    """
    import tensorflow as tf

    cutter, batch_size = _Cutter(config_path, **settings), check.integer("batch_size", batch_size, 1)
    return_names = check.flag("return_names", return_names)
    cut = cutter.recipe.as_op(cutter.paths, index_memory=0)
    stems = tf.constant([os.fsencode(stem_of(path)) for path in cutter.paths])

    def load(position: tf.Tensor) -> Any:
        windows, boxes, sizes = (array[0] for array in cut([position], [position]))
        if batch_size > 1:
            full = tf.reduce_all(tf.equal(tf.shape(windows)[2:], cutter.crop_size))
            complaint = stems[position] + " is smaller than a window; pass pad=True, or batch_size=1"
            windows = require(full, complaint, windows)
        size = cutter.crop_size if cutter.pad or batch_size > 1 else (None, None)
        windows = tf.ensure_shape(windows, [None, 3, *size])
        if not return_names:
            return windows
        original, resized = (tf.unstack(tf.as_string(sizes[row]), 2) for row in (0, 1))
        window = Window(stems[position], tf.unstack(tf.as_string(boxes), 4, axis=1), original, resized)
        return windows, tf.ensure_shape(tf.strings.join(window.pieces()), [None])

    return _engine.map_steps(load, _machine.cores(), len(cutter.paths)).rebatch(batch_size).prefetch(1)


def slide_crop(img: ArrayLike, img_meta: Sequence[Mapping[str, Any]], model_cfg: object, save_dir: Path) -> int:
    """Writes the windows of an image that is already resized and normalised, and returns how many there are.

    Args:
        img: [1, 3, height, width]: an array, or a tensor on the CPU.
        img_meta: Its first item has `ori_shape` and `ori_filename`.
        model_cfg: Has `test_cfg`, which has `crop_size` and `stride`, as attributes or as keys.
    """
    img = np.asarray(img, np.float32)
    if img.ndim != 4 or img.shape[:2] != (1, 3) or not img.size:
        check.refuse("img's shape", "[1, 3, height, width]", img.shape)
    window, stride = (
        check.size(name, _setting(_setting(model_cfg, "test_cfg"), name)) for name in ("crop_size", "stride")
    )
    stem, original = stem_of(img_meta[0]["ori_filename"]), [int(side) for side in img_meta[0]["ori_shape"][:2]]
    boxes = _core.tiles.grid(img.shape[2:], window, stride).tolist()
    os.makedirs(folder := absolute(save_dir), exist_ok=True)
    for y1, x1, y2, x2 in boxes:
        _save(img[..., y1:y2, x1:x2], folder, Window(stem, (y1, x1, y2, x2), original, img.shape[2:]))
    return len(boxes)


class _Cutter:
    """Which images there are, and the engine's recipe for their windows, boxes and sizes."""

    def __init__(
        self,
        config_path: Path | None,
        *,
        crop_size: Size = (512, 512),
        stride: Size = (384, 384),
        pad: bool = False,
        text_encoding: str = DEFAULT_ENCODING,
        **settings: Any,
    ) -> None:
        of_images, of_pixels = ("img_dir", "img_suffix", "split"), ("img_scale", "mean", "std", "to_rgb")
        for name in settings:
            check.choice(
                "a setting's name", name, ("crop_size", "stride", "pad", "text_encoding", *of_images, *of_pixels)
            )
        settings = {name: value for name, value in settings.items() if value is not None}
        text_encoding = check_text_encoding(text_encoding)
        self.crop_size, self.pad = check.size("crop_size", crop_size), check.flag("pad", pad)
        grid: _engine.Options = {"window": self.crop_size, "stride": check.size("stride", stride), "pad": self.pad}

        test_set = {"pipeline": STOCK_PIPELINE} if config_path is None else _test_set(config_path, text_encoding)
        pipeline = Pipeline({name: settings[name] for name in of_pixels if name in settings})
        try:
            pipeline.add(test_set.get("pipeline"))
        except ValueError as error:
            raise ValueError(f"{config_path}: {error}" if config_path else str(error)) from None
        if "img_dir" in settings:  # other images, of which the config's split says nothing
            test_set |= {"data_root": None, "split": None}
        if isinstance(settings.get("split"), str | os.PathLike):
            settings["split"] = absolute(settings["split"])
        test_set |= {name: settings[name] for name in of_images if name in settings}
        self.paths = list_images(test_set, text_encoding)
        outputs: list[_engine.Options] = [
            {"kind": "exact_windows", "dtype": "float32", "channels_first": True} | grid | pipeline.values,
            {"kind": "window_boxes", "dtype": "int32"} | grid,
            {"kind": "sizes", "dtype": "int32"},
        ]
        self.recipe = _engine.Recipe(pipeline.steps, outputs)


def _test_set(config_path: Path, text_encoding: str) -> _engine.Options:
    config = read_config(config_path, text_encoding)
    test_set = config["data"].get("test") if isinstance(config.get("data"), dict) else None
    if isinstance(test_set, dict):
        return test_set
    newer = "; this is a config of mmsegmentation 1.x, so pass its settings as arguments" * (
        "test_dataloader" in config
    )
    raise ValueError(f"{config_path} must set data.test to one dict, with img_dir and pipeline{newer}")


def _setting(holder: object, name: str) -> Any:
    return holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)


def _save(values: np.ndarray, folder: str, window: Window) -> None:
    write_file(os.path.join(folder, window.name()), np.ascontiguousarray(values, "<f4").data)
