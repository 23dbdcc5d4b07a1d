"""Images that each have a mask, with a class for each pixel.

A mask has its image's name, in a folder such as `masks/`, `labels/`, `annotations/` or `gt/`, or with a mark such as
`_mask`, `_seg` or `_gtFine_labelIds`. Beside its image, `a.png` or `a_anything.png` is a mask if it is painted in a few
flat values. A list may pair them, with `images/a.jpg drawn/b.png` on each line. Where several folders hold images
beside their masks, the column `folder` names each image's.

Further masks such as `a_mask_1.png` are refused. So are several sets of masks for the same images, unless all but one
are named as `labels_color/` or `instance_masks/` are.
"""

import os

from tfpicpac._base.terminal import some
from tfpicpac._sources.exports import Export
from tfpicpac._sources.files import is_named_as_image
from tfpicpac._sources.reading import mask_sets
from tfpicpac._sources.reading.classes import find_name_file, read_value_names
from tfpicpac._sources.reading.model import Collection, Format, Request
from tfpicpac._sources.reading.pairs import add_coding, read_pairs
from tfpicpac._sources.resolving import expand
from tfpicpac._sources.siblings import find_siblings


def read(request: Request) -> Collection:
    collection, paths = read_pairs(request, "mask", request.masks, mask_sets.find_masks)
    _keep_folders(collection)
    export = request.export
    names = None if request.classes else find_name_file(export.others(".txt", ".names"))
    known = (read_value_names(export.path(names), export.text_encoding) or None) if names else None
    # What `tp.tools.export` writes are class numbers, even if they are only 0 and the 255 of ignored pixels.
    is_ours = '"imported_as":' in export.peek("metadata.jsonl")
    paths = sorted([*paths, *_masks_of_siblings(request)])
    add_coding(collection, request, paths, request.classes or known, classes=request.classes, may_be_shades=not is_ours)
    return collection


def _keep_folders(collection: Collection) -> None:
    """Folders that each hold images beside their masks stand for something, such as classes or patients."""
    samples = list(collection.samples)
    folders = [os.path.basename(os.path.dirname(sample.path)) for sample in samples]
    if len(set(folders)) > 1 and all(os.path.dirname(s.mask or "") == os.path.dirname(s.path) for s in samples):
        for sample, folder in zip(samples, folders, strict=True):
            sample.columns = {"folder": folder}
        collection.notes.append(f"The column 'folder' has each image's folder: {some(sorted(set(folders)))}.")


def _masks_of_siblings(request: Request) -> list[str]:
    """The paths of the masks in the splits beside the source, which must all be numbered alike."""
    if (given := request.masks) is not None:
        folder = given if os.path.isdir(given) else expand(given)[0]
        pattern = given[len(folder) :].lstrip("/") or "**"
        found = [expand(os.path.join(other, pattern)) for other in find_siblings(folder).paths.values()]
        return [os.path.join(other, name) for other, names in found for name in names if is_named_as_image(name)]
    exports = [other.export for other in request.all_splits() if other is not request]
    return [os.path.join(export.root, name) for export in exports for name in mask_sets.find_masks(export).found()]


def _recognise(export: Export) -> bool:
    return export.is_whole and mask_sets.has_masks(export)


def _is_implied(request: Request) -> bool:
    return request.masks is not None


FORMAT = Format("masks", "images with masks", read, _recognise, _is_implied, options=("masks", "mask_values"), rank=4)
