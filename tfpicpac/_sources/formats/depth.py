"""Photos that each have a depth map."""

import os
from contextlib import suppress

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._base.limits import MAX_RECORD_BYTES
from tfpicpac._records.images import ANY_SIZE
from tfpicpac._sources import roles
from tfpicpac._sources.exports import Export
from tfpicpac._sources.files import read_bytes
from tfpicpac._sources.reading.mask_sets import Paired
from tfpicpac._sources.reading.model import Collection, Format, Request
from tfpicpac._sources.reading.pairs import read_pairs


def read(request: Request) -> Collection:
    if request.classes:
        raise ValueError("classes is given, but images with depth maps have none")
    collection = read_pairs(request, "depth", None, _find)[0]
    collection.schema.other["roles"] = {"depth": "depth"}
    return collection


def _find(export: Export) -> Paired:
    pairs = roles.find_depths(export.images)
    return Paired(pairs, pairs.match() if all(pairs) else [])


def _recognise(export: Export) -> bool:
    """Class folders may number their photos alike, so the names are not enough: a depth map has one channel."""
    if not (export.is_whole and roles.has_depths(export.images)):
        return False
    first = os.path.join(export.root, roles.find_depths(export.images).partners[0])
    with suppress(DataError):
        return bool(_core.codecs.probe(read_bytes(first, MAX_RECORD_BYTES), ANY_SIZE).channels == 1)
    return True  # such as a PFM file, which only import reads


FORMAT = Format("depth", "photos with depth maps", read, _recognise, rank=3)
