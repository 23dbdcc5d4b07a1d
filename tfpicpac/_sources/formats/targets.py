"""Images that each have a target image, as for denoising or super-resolution.

Inputs lie in a folder such as `input/`, `LR/`, `noisy/` or `blur/`, and targets of the same names in `target/`, `HR/`,
`clean/`, `sharp/` or `gt/`. Such words, but not `gt`, may instead end the files' names.

Flat pictures in `gt/`, and class numbers in `targets/`, are masks. Other flat pictures could be either, and need
`format=`.
"""

from posixpath import dirname

from tfpicpac._base.errors import DataError
from tfpicpac._sources import roles
from tfpicpac._sources.exports import Export
from tfpicpac._sources.reading.mask_sets import Paired, painted_values
from tfpicpac._sources.reading.model import Collection, Format, Request
from tfpicpac._sources.reading.pairs import read_pairs

_MAX_CLASS = 63  # a picture with no higher value is all but black


def read(request: Request) -> Collection:
    if request.classes:
        raise ValueError("classes is given, but images with targets have none")
    return read_pairs(request, "target", request.targets, _find)[0]


def _find(export: Export) -> Paired:
    """Pictures in a folder such as labels/ are targets if the user says so."""
    pairs = roles.find_targets(export.images)
    pairs = pairs if pairs.partners else roles.find_masks(export.images)
    return Paired(pairs, pairs.match() if pairs.partners else [])


def _recognise(export: Export) -> bool:
    """Class masks in gt/ or targets/ are left to the format of masks. As targets, their values would be blended."""
    if not (export.is_whole and roles.has_targets(export.images)):
        return False
    pairs = roles.find_targets(export.images).found()
    if '"imported_as":' in export.peek("metadata.jsonl") or not (values := painted_values(export, pairs)):
        return True
    folder = dirname(pairs[0][1])
    if roles.is_mask_folder(folder) or max(values - {255}, default=0) in range(1, _MAX_CLASS + 1):
        return False
    raise DataError(
        f"the images in {export.path(folder)} have a few flat values, so they could be masks of classes or pictures; "
        "say which with format='masks' or format='targets' (--format)"
    )


def _is_implied(request: Request) -> bool:
    return request.targets is not None


FORMAT = Format("targets", "images with target images", read, _recognise, _is_implied, options=("targets",), rank=3)
