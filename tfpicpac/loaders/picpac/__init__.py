"""PicPac's Python module (https://github.com/aaalgo/picpac), on tfpicpac's engine.

    from tfpicpac.loaders import picpac

    stream = picpac.ImageStream({"db": "train.db", "batch": 32, "transforms": [{"type": "resize", "size": 224}]})
    meta, images = stream.next()

docs/migrating/picpac.md lists the config keys, the transforms and the deliberate differences.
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
