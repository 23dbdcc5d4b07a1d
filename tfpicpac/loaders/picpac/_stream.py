"""ImageStream and ImageLoader."""

import os
import threading
import weakref
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import custom_ops
from tfpicpac._base.autograph import without_autograph
from tfpicpac._base.json_types import Json
from tfpicpac._records.images import swap_red_and_blue
from tfpicpac.loaders.picpac._config import loader_spec, stream_spec
from tfpicpac.loaders.picpac._records import Meta

if TYPE_CHECKING:
    import tensorflow as tf


class ImageStream:
    """Batches from a database, each a list `[meta, facet0, ...]` of NumPy arrays. Native threads work ahead.

    >>> for meta, images, masks in ImageStream({"db": "train.db", "annotate": [1], "transforms": [...]}): ...

    A batch is the list `[meta, facet0, ...]`. `meta` has `ids`, `labels` and `raw[field][sample]`. The facets are the
    fields in `images`, then those in `annotate`, then whatever the transforms append.

    - Image or label: `[batch, height, width, channels]`. A label that holds shapes must be rasterized or dropped.
    - Feature: float32 `[rows, 1 + columns]`, where column 0 is the row's sample.
    - Dropped: `None`.

    `config` has PicPac's keys, here with their defaults:

    - `db`: The database.
    - `images`, `annotate`, `raw` (`[0]`, `[]`, `[]`): Fields to read as images, as JSON shapes or label images, and as
      bytes.
    - `batch` (1): A looping stream's batches are full; a finite one may end with a short batch.
    - `loop` (True): Never end.
    - `seed` (2016): For shuffles and transforms.
    - `shuffle`, `reshuffle` (True, True): Shuffle at the start, and each time that a group runs out.
    - `stratify` (False): Group records by label, from 0 to 1999, for `oversample`.
    - `oversample` (False): Take from the groups in turn.
    - `split`, `split_fold`, `split_negate` (1, 0, False): Leave out one of `split` folds or, negated, keep only that
      one.
    - `stable_folds` (True; not in PicPac): False gives PicPac's own folds, which can leak.
    - `mixin`, `mixin_max` (none, 0): A second database, and how many of its records to use (0: all).
    - `mixin_group_reset`, `mixin_group_delta` (-1, 0): Replaces a mixin record's group unless negative; then is added
      to it.
    - `channels` (-1): 1 or 3 converts, turns upright by EXIF and keeps the high byte of 16. Otherwise as stored.
    - `dtype` (`uint8`): Or `float32`, `int32`, `uint16`. Values are cast, not scaled. Label images keep their own type.
    - `transforms`, `perturb` (`[]`, False): The steps, and whether any is random.
    - `order`, `colorspace` (`NHWC`, `BGR`): `NCHW`; `RGB`, which swaps image facets after the last step.
    - `cache` (True): Keep decoded images, in up to half of the machine's memory.
    - `threads`, `preload` (4, 256): Workers, and samples made ahead: at least a batch for each worker. Results depend
      on neither.
    - `on_error` (`raise`; not in PicPac): `skip` warns, and puts another record of the same folds in a bad one's place.
    - `dump` (0): Save this many batches as `picpac_dump/<batch>_<facet>_<sample>.png`.

    Each transform is a dict with a `type`. Defaults follow the parameters' names. `border_type` is `constant` (zeros),
    `replicate` or `reflect`.

    These move images (bilinear, no antialiasing), label images (nearest) and shapes together:

    - `resize` (`size`, or `width` and `height`; or `min_size`, `max_size`): To that size; or shrinks the long side to
      `max_size`, or else enlarges the short one to `min_size`.
    - `scale` (`scale` 1): Multiplies both sides.
    - `pyramid` (`count` 0, `rate` 0.5): Appends `count` ever smaller copies of facet 0.
    - `pad` (`size` 400, `width`, `height`): Zeros to the right and below.
    - `random_square_clip` (`size` 512, `pad` 0, `center`): Crops or pads to a square: centred, or anywhere with
      `perturb`.
    - `clip` (`size`, `width`, `height`; `min`, `max`, `round`, `max_crop`, each also with `_width` and `_height`;
      `shift`, `shift_x`, `shift_y`; `border_type`; `center` (new)): Crops or pads each side to between `min` and `max`,
      rounded down to a multiple of `round`. Keeps the top left, or the middle with `center`. With `perturb`, trims
      under `max_crop` from each end, shifts, and places the window at random.
    - `clip_square` (`shift` 0, `border_type`): The central square of the short side, moved by up to `shift` with
      `perturb`.
    - `augment.flip` (`horizontal`, `vertical`, `transpose`, all False): Each that is on, half of the time.
    - `augment.scale` (`range` 0, or `min` and `max`): Resizes by a factor of 1 ± `range`.
    - `augment.rotate` (`range` 0, or `min` and `max`; `border_type`): Degrees anticlockwise about the centre. A rect
      stays upright and keeps its area.
    - `augment.affine` (`rotate` 0, `scale` 0, `shear` 0, `shift` 0, `border_type`): One warp about the centre, by up to
      ± these degrees, share, degrees and pixels.

    These change image facets' values:

    - `normalize` (`mean` 0, `std` 1: numbers, or lists in BGR order): Facet 0 only, in its own `dtype`.
    - `colorspace` (`code`, `mul0` 1, `mul1` 1): Multiplies, converts on OpenCV's scales, multiplies. `BGR2GRAY`,
      `GRAY2BGR`, `BGR2RGB`, `BGR2HSV`, `HSV2BGR`, `BGR2Lab` or `Lab2BGR`.
    - `augment.add` (`range` 0; `rangeK`, `minK`, `maxK` for K from 1 to 3): Adds a constant to each of the first three
      channels.
    - `augment.blur` (`min` 0, `max` 3, `border_type`): Gaussian, 3 sigma wide, with sigma drawn between the two.
    - `augment.flip_color`: 255 - value, half of the time.

    `sometimes` (`chance` 0.5) runs its `transforms` with that chance, and `some_of` (`count` 1) runs that many of them,
    in their order. Without `perturb`, these two and every `augment.` type do nothing.

    These work on the label facet `index`, which is 1 unless stated:

    - `rasterize` (`channels` 1, `dtype` `uint8`, `thickness` -1 (filled), `copy` -1, `use_tag`, `use_serial`,
      `use_palette`): Draws the shapes with their labels, or else tags, numbers or colours. `copy` names a facet to draw
      over.
    - `drop`: The facet becomes `None`.
    - `featurize`: A float32 table becomes a feature.
    - `mask` (`index` -1 (append), `ref` 0, `value` 1): A constant label of facet `ref`'s size.
    - `erode_mask` (`index` -1 (last), `radius` 0, `iterations` 1): The minimum over a square.
    - `box_feature` (`min_area` 1): Appends a feature: label, tag, x1, y1, x2, y2.
    - `keypoints.basic` (`classes` 1, `downsize` 1, `radius` 5): Appends a mask and offsets, for cells near each control
      point.
    - `anchors.dense.point`, `.circle`, `.box` (`downsize` 1, `lower_th` 0.4, `upper_th` 0.6, `weighted`,
      `params_default` 0; for boxes, `priors` as `[width, height]` pairs): Appends anchors, their weights, parameters
      and their weights.

    Shapes are `rect`, `ellipse`, `point`, `polygon` and `polygons`, in fractions of the first image's sides, and
    `arect`, in pixels. As in PicPac, they are never cut at the image's edge, so a part that was cropped away is drawn
    over padding that a later step adds; to avoid that, rasterize before padding. A label image with a palette gives its
    colours.
    """

    def __init__(self, config: Json) -> None:
        self._spec = stream_spec(config)
        self._native = _core.picpac.Stream(custom_ops.spec(**self._spec))
        self._lock = threading.Lock()
        self._dumper = _Dumper(self._spec)
        weakref.finalize(self, _stop, self._native, self._lock)

    def size(self) -> int:
        """The number of records in the chosen folds."""
        return self._native.size()

    def next(self) -> list[Any]:
        """The next batch. If a record is bad this raises, and the stream can go on with the batch after."""
        with self._lock:
            batch = self._native.next()
            if batch is None:
                raise StopIteration
            ids, labels, raw, facets, kinds = batch
            self._dumper.add(facets, kinds)
        return [Meta(ids, labels, raw), *facets]

    def __next__(self) -> list[Any]:
        return self.next()

    def reset(self) -> None:
        """Goes back to the start, without shuffling again or repeating random draws."""
        with self._lock:
            self._native.rewind()

    def __iter__(self) -> "ImageStream":
        self.reset()
        return self

    @without_autograph
    def dataset(self, outputs: Any = None) -> "tf.data.Dataset":
        """The batches of a new stream with this config, as a parallel, prefetched `tf.data.Dataset`.

        >>> model.fit(stream.dataset((0, "labels")), steps_per_epoch=stream.size() // 32)

        Each later pass over a finite dataset has the same order and new random draws.

        Args:
            outputs: A facet's number, "ids", "labels" or "raw", or a tuple or dict of them, which gives each element
                its structure. By default an element is the tuple `(meta, facet0, ...)`.
        """
        from tfpicpac.loaders.picpac._dataset import make_dataset

        if self._spec["dump"]:
            fresh, dumper = _core.picpac.Stream(custom_ops.spec(**self._spec)), _Dumper(self._spec)
            while dumper.wanted() and (batch := fresh.next()):
                dumper.add(*batch[3:])
        return make_dataset(self._spec, self._native, outputs)


class ImageLoader:
    """Decodes and transforms single images, as a stream with the same config would."""

    def __init__(self, config: Json) -> None:
        spec = loader_spec(config)
        self._native = _core.picpac.Loader(custom_ops.spec(**spec))
        self._dumper = _Dumper(spec)

    def load_path(self, path: str | os.PathLike[str]) -> np.ndarray:
        """The file's image, as a batch of one."""
        return self._load(Path(os.fsdecode(path)).read_bytes(), os.fsencode(path))

    def load_binary(self, data: bytes) -> np.ndarray:
        """An encoded image or raw array, as a batch of one."""
        return self._load(data if isinstance(data, bytes) else bytes(memoryview(data)), b"the given bytes")

    def _load(self, data: bytes, name: bytes) -> np.ndarray:
        *_, facets, kinds = self._native.load(data, name)
        if kinds != ["image"]:
            raise ValueError(f"an ImageLoader's transforms must leave one image facet, but leave {kinds}")
        self._dumper.add(facets, kinds)
        return facets[0]


def _stop(native: _core.picpac.Stream, lock: threading.Lock) -> None:
    if lock.acquire(timeout=1):  # at exit, a daemon thread may still be reading
        native.stop()
        lock.release()


class _Dumper:
    """Saves the pictures of the first batches, for the config's `dump`."""

    def __init__(self, spec: Json) -> None:
        self._spec, self._count = spec, 0

    def wanted(self) -> bool:
        return self._count < self._spec["dump"]

    def add(self, facets: Sequence[Any], kinds: Sequence[str]) -> None:
        if not self.wanted():
            return
        import cv2

        os.makedirs("picpac_dump", exist_ok=True)
        for number, (facet, kind) in enumerate(zip(facets, kinds, strict=True)):
            for sample, image in enumerate(facet if kind in ("image", "label") else ()):
                pixels = image.transpose(1, 2, 0) if self._spec["order"] == "NCHW" else image
                if pixels.shape[2] not in (1, 3):
                    break
                if kind == "image" and self._spec["colorspace"] == "RGB":
                    pixels = swap_red_and_blue(pixels)
                if pixels.dtype not in (np.uint8, np.uint16):
                    pixels = np.nan_to_num(pixels).round().clip(0, 255).astype(np.uint8)
                encoded = cv2.imencode(".png", np.ascontiguousarray(pixels))[1]
                Path(f"picpac_dump/{self._count}_{number}_{sample}.png").write_bytes(encoded.tobytes())
        self._count += 1
