"""Images that each have a target image, as for denoising or super-resolution."""

from tfpicpac._sources import roles
from tfpicpac._sources.exports import Export
from tfpicpac._sources.reading.model import Collection, Format, Request
from tfpicpac._sources.reading.pairs import read_pairs


def read(request: Request) -> Collection:
    if request.classes:
        raise ValueError("classes is given, but images with targets have none")
    return read_pairs(request, "target", request.targets, roles.find_targets)[0]


def _recognise(export: Export) -> bool:
    return export.is_whole and roles.has_targets(export.images)


def _is_implied(request: Request) -> bool:
    return request.targets is not None


FORMAT = Format("targets", "images with target images", read, _recognise, _is_implied, options=("targets",), rank=3)
