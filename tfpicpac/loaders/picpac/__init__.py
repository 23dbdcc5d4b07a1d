"""PicPac's Python module (https://github.com/aaalgo/picpac), on tfpicpac's engine.

    from tfpicpac.loaders import picpac

    stream = picpac.ImageStream({"db": "train.db", "batch": 32, "transforms": [{"type": "resize", "size": 224}]})
    meta, images = stream.next()

`ImageStream` lists the config keys and the transforms, and docs/migrating/picpac.md is the guide.

The deliberate differences from PicPac 0.2.2:

- Missing or cut files, bad values. PicPac: Aborts. Here: Raises, naming the file, record and value.
- Magic number, version, counts. PicPac: Unchecked. Here: Checked.
- Unknown config keys. PicPac: Ignored. Here: Warn.
- An unclosed file. PicPac: Cannot be opened. Here: `Reader`, or a stream with `"on_error": "skip"`, warns and reads its
  whole records. A `Writer` is finished by `close`, `with`, deletion or exit. `OVERWRITE` keeps the old file until then,
  and for good if an exception ends the writing.
- An empty last field. PicPac: Read as damage. Here: Read.
- An undecodable image. PicPac: Zeros. Here: Raises, or is skipped on request.
- A finite stream. PicPac: Stalls now and then. Here: Ends.
- `cache` with `mixin`. PicPac: Records replace each other. Here: Kept apart.
- Folds. PicPac: Depend on `shuffle`. Here: Follow from each image.
- `split_fold` out of range. PicPac: Holds nothing out. Here: Raises.
- `stratify` with labels that are no groups. PicPac: Turned off. Here: Raises if there is a split; otherwise warns and
  is turned off.
- `int32`, 16-bit label images. PicPac: Fail. Here: Returned. Label images of int8 and int16 become int32, and float64
  becomes float32.
- Raw arrays. PicPac: Ignore `channels`. Here: 1, 3 and 4 channels are converted, and others raise.
- `encode_raw` of a view. PicPac: Aborts or misreads. Here: Copies it.
- JSON after a carriage return or byte order mark. PicPac: Taken for an image. Here: Read.
- `RGB` with alpha. PicPac: Swaps under `NCHW` only. Here: RGBA in both orders.
- `clip` without `max`. PicPac: Fails. Here: Has no maximum.
- `clip` without `perturb`. PicPac: Keeps the top left. Here: The same, or the middle with `center`.
- `sometimes`, `some_of`. PicPac: Do nothing, or crash. Here: Run. Using one changes the random values that other
  transforms get.
- `clip_square`, `augment.affine`. PicPac: Abort. Here: Work.
- `ellipse`, `arect`. PicPac: Cannot be drawn; an arect's box misses its corners. Here: Drawn. `box_feature` and box
  anchors hold the corners; circle anchors keep PicPac's radius.
- `augment.flip_color`. PicPac: Right only for grey float32. Here: Inverts every channel.
- `augment.scale` of label images. PicPac: Blends classes. Here: Nearest.
- Shapes drawn after a flip. PicPac: One pixel off the image. Here: On the pixels that they marked. Coordinates still go
  from x to width - x.
- `erode_mask` at a constant border. PicPac: Undefined. Here: The border erodes nothing.
- `use_palette`. PicPac: Ignores `seed`. Here: Follows it, with twenty other colours.
- `keypoints.basic`. PicPac: Two classes at most; labels unchecked. Here: Up to 2048, checked.
- A box under a pixel wide. PicPac: Aborts box anchors. Here: Encoded, unless it has no area.
- Shapes outside the image. PicPac: Leave slivers in `box_feature`. Here: Dropped.
- A feature without rows. PicPac: `[0, 1]`. Here: `[0, 7]` from `box_feature`.
- `load_binary`, proposals. PicPac: TypeError with pybind11 3.1; one prior only. Here: Work, with any number of priors.

The tests compare with PicPac's recorded output. Ids, labels, order, decoded JPEG and PNG, crops and flips are equal.
The other steps may differ by this much:

- Resizing, blur: 1 level; 0.001 in float32.
- Rotation: 5 levels, and 0.3 on average. OpenCV places samples to 1/32 of a pixel.
- Colour conversion: 2 levels for each; 9 through uint8 HSV and back.
- Drawing: 1% of pixels, all beside an edge.
- Boxes, anchors, keypoints: 0.0001.

An image has at most 2²⁹ pixels, before and after each step. Arithmetic on an `int32` image is float32, so it is exact
up to 2²⁴; label images are only ever copied.

Only the part of an image that reaches the batch is decoded, warped and resized. The first epoch is slower than the
others, since it builds each JPEG's seek index, in up to 64 MiB of memory, or fills the cache.
"""

from tfpicpac.loaders.picpac._plugins import get_include, load_transform_library
from tfpicpac.loaders.picpac._proposals import BoxProposal, CircleProposal
from tfpicpac.loaders.picpac._records import COMPACT, INDEX_LABEL2, OVERWRITE, Reader, Writer, encode_raw, write_raw
from tfpicpac.loaders.picpac._stream import ImageLoader, ImageStream

__all__ = [
    "COMPACT",
    "INDEX_LABEL2",
    "OVERWRITE",
    "BoxProposal",
    "CircleProposal",
    "ImageLoader",
    "ImageStream",
    "Reader",
    "Writer",
    "encode_raw",
    "get_include",
    "load_transform_library",
    "write_raw",
]
