"""A fast image input pipeline for TensorFlow and Keras."""

import importlib
from typing import TYPE_CHECKING, Any

from tfpicpac import _registration, map_back, targets, tools, transforms
from tfpicpac._checking import check, repair
from tfpicpac._database import Database
from tfpicpac._detection.nms import batched_nms, nms, soft_nms
from tfpicpac._detection.stitching import merge_detections, stitch
from tfpicpac._detection.tiled import predict_tiled
from tfpicpac._errors import DataError
from tfpicpac._importers import import_data
from tfpicpac._objects import Object
from tfpicpac._seek_index import add_seek_index
from tfpicpac._writer import Writer

if TYPE_CHECKING:
    from tfpicpac._dataset.builder import dataset
    from tfpicpac._dataset.resume import Resume
    from tfpicpac._dataset.skipped import skipped_records
    from tfpicpac._detection.tiles import tiles
    from tfpicpac._explore import explore
    from tfpicpac._looking.batches import show
    from tfpicpac._serving import DecodeDetections, Preprocess

    __version__: str

__all__ = [
    "DataError",
    "Database",
    "DecodeDetections",
    "Object",
    "Preprocess",
    "Resume",
    "Writer",
    "add_seek_index",
    "batched_nms",
    "check",
    "dataset",
    "explore",
    "import_data",
    "map_back",
    "merge_detections",
    "nms",
    "predict_tiled",
    "repair",
    "show",
    "skipped_records",
    "soft_nms",
    "stitch",
    "targets",
    "tiles",
    "tools",
    "transforms",
]

# Most of these need TensorFlow, which takes seconds to import, so they are loaded on first use.
_LAZY = {
    "DecodeDetections": "_serving",
    "Preprocess": "_serving",
    "Resume": "_dataset.resume",
    "dataset": "_dataset.builder",
    "explore": "_explore",
    "show": "_looking.batches",
    "skipped_records": "_dataset.skipped",
    "tiles": "_detection.tiles",
}


def _load(name: str) -> Any:
    if name == "__version__":
        return _installed_version()
    if name not in _LAZY:
        raise AttributeError(f"module 'tfpicpac' has no attribute {name!r}")
    return getattr(importlib.import_module(f"tfpicpac.{_LAZY[name]}"), name)


def _installed_version() -> str:
    from importlib import metadata

    try:
        return metadata.version("tfpicpac")
    except metadata.PackageNotFoundError:
        return "0+unknown"


if not TYPE_CHECKING:  # or a type checker would accept any misspelt name
    __getattr__ = _load


def __dir__() -> list[str]:
    return list(__all__)


_registration.register_with_frameworks()
