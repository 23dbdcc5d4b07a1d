"""Accounting for every file of a source, whatever its format.

A file is an image, a label that the reader used, a known by-product, or unexplained. An unexplained one that looks like
labels of the images is refused, since they would be lost in silence.

These are refused:

- A table, JSON or XML that names the images. The exception: It only lists them, or repeats their classes.
- Files that are named as the images are, such as `1.pts` beside `1.jpg`. The exception: They are by-products, such as
  `1.xmp`.
- Images that pair with the photos and look like masks. The exception: Masks or outlines were read.
- A file such as `labels.mat` or `ground_truth.txt`, or an empty JSON, XML or CSV. The exception: Other labels were
  read.

Another split's labels are no obstacle, and nor is a conversion: a second format with as many objects in each image.
Where the source gives no labels, the files and label folders beside it count too. Naming the format says that you want
nothing else: `format="folders"` takes the images alone, or with their class folders, and `format="voc"` only the XML.

`tp.dataset` refuses the same folders, but takes a pattern as it is. It also takes a flat folder whatever lies beside
it, and gives only its images.
"""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname

from tfpicpac._base.errors import DataError
from tfpicpac._sources.accounting import advice
from tfpicpac._sources.accounting.label_files import Finding, find_label_files
from tfpicpac._sources.accounting.leftovers import passed_over, suffix_of, unused_files
from tfpicpac._sources.accounting.mask_files import find_mask
from tfpicpac._sources.accounting.taken import Taken
from tfpicpac._sources.by_products import by_product
from tfpicpac._sources.exports import LABEL_FOLDER, Export
from tfpicpac._sources.formats import all_formats
from tfpicpac._sources.listing import Listing
from tfpicpac._sources.losses import is_too_much
from tfpicpac._sources.reading.model import Collection, Format, Request
from tfpicpac._sources.walking import files_in, subfolders, walk

_BESIDE = re.compile(
    rf"{LABEL_FOLDER.pattern}|([a-z\d]+[-_ ]?)?(masks?|labels?|annot\w*|gt|ground.?truth)|labeltxt", re.I
)


def account_for_import(request: Request, chosen: Format, collection: Collection, is_chosen_by_user: bool) -> None:
    """Lists what was left in `passed_over`, and refuses unused labels unless the user has said which to read."""
    export = request.export
    if export.file or not export.images or not collection.count:
        return
    taken = Taken.of_collection(collection)
    copies = {} if is_chosen_by_user else _refuse_unused(request, chosen, collection, taken)
    collection.passed_over = passed_over(export, request.split, taken, collection, copies)


def _refuse_unused(request: Request, chosen: Format, collection: Collection, taken: Taken) -> dict[str, str]:
    """Returns the other formats that only repeat the labels, by the suffix of their files."""
    export, way_out = request.export, advice.import_as(chosen, taken)
    copies: dict[str, str] = {}
    for place, finding in _find(export, taken, look_beside=not taken.has_labels):
        format = _format_of(place, finding, taken)
        if taken.has_labels and _is_its_own(chosen, export, finding, format):
            continue
        if format and taken.has_objects and (format.name in copies.values() or _repeats(format, request, collection)):
            copies[suffix_of(finding.files[0])] = format.name
            continue
        raise DataError(advice.for_labels(export, place, finding, format, taken, way_out))
    for place in [] if taken.has_pixel_labels else _places(export, look_beside=not taken.has_labels):
        if pair := find_mask(place, taken):
            raise DataError(advice.for_masks(export, place, pair, way_out))
    return copies


def _is_its_own(chosen: Format, export: Export, finding: Finding, format: Format | None) -> bool:
    """A reader chooses among the files of its own format, as COCO's does between instances and keypoints."""
    if format is not None:
        return format.name == chosen.name
    recognised = chosen.recognise(export)
    return isinstance(recognised, list) and finding.files[0] in recognised


def account_for_dataset(export: Export, listing: Listing, split: str | None, tables: Sequence[str] = ()) -> None:
    """Refuses as import does. But images without labels may be meant for prediction, whatever lies beside them.

    `tables` are those that the listing has chosen among.
    """
    taken = Taken.of_listing(listing)
    look_beside = bool(taken.labels) and not taken.has_labels
    for place, finding in _find(export, taken, look_beside):
        if taken.has_labels and finding.files[0] in tables:
            continue
        way_out = advice.use_pattern(taken.images, split=split)
        raise DataError(advice.for_labels(export, place, finding, _format_of(place, finding, taken), taken, way_out))
    if taken.labels and (pair := find_mask(export, taken)):
        raise DataError(advice.for_masks(export, export, pair, advice.use_pattern(taken.images, split=split)))


def _find(export: Export, taken: Taken, look_beside: bool) -> Iterator[tuple[Export, Finding]]:
    """Yields what looks like labels, with the export that it lies in: the source, or the folder around that."""
    for place in _places(export, look_beside):
        names = [name for name in unused_files(place, taken) if not by_product(name)]
        for finding in find_label_files(place, names, taken, place is not export) if names else ():
            yield place, finding


def _places(export: Export, look_beside: bool) -> Iterator[Export]:
    yield export
    if look_beside and export.is_whole and export.root == export.folder:
        with contextlib.suppress(PermissionError):  # what lies around the source need not be readable
            yield _around(export)


def _around(export: Export) -> Export:
    """The source's images, with the files and the folders of labels that lie beside it, or beside images/ above it."""
    top = dirname(export.folder)
    top = dirname(top) if basename(top).lower() == "images" else top
    own = os.path.relpath(export.folder, top)
    images = [f"{own}/{name}" for name in export.images]
    others = files_in(top, "")
    for folder in subfolders(top):
        if folder != own.partition("/")[0] and _BESIDE.fullmatch(folder):
            masks, files = walk(top, folder + "/")
            images += masks
            others += [file.name for file in files]
    return Export(top, export.text_encoding, listed=(images, others))


def _format_of(export: Export, finding: Finding, taken: Taken) -> Format | None:
    """The format that would read these files, were they the only ones beside the images."""
    base = os.path.join(export.root, "")
    alone = export.with_files([path.removeprefix(base) for path in taken.images], finding.files)
    nothing = export.with_files(alone.images, [])
    return next((f for f in all_formats().values() if f.recognise(alone) and not f.recognise(nothing)), None)


def _repeats(format: Format, request: Request, collection: Collection) -> bool:
    """Whether the labels in another format are a conversion of those that were read."""
    try:
        other = _summary(format.read(request)) if format.read else {}
    except ValueError:
        return False
    own = _summary(collection)
    differing = sum(
        own.get(path) not in ((count, True), (count, has_more)) for path, (count, has_more) in other.items()
    )
    return bool(other) and not is_too_much(differing, len(other))


def _summary(collection: Collection) -> dict[str, tuple[int, bool]]:
    """For each image with objects, how many it has, and whether they are more than boxes. Few formats have crowds."""
    summary = {}
    for sample in collection.samples:
        if sample.drawing and (shapes := [shape for shape in sample.drawing.shapes if not shape.crowd]):
            has_more = any(shape.rings or shape.runs or shape.keypoints is not None for shape in shapes)
            summary[sample.path] = len(shapes), has_more
    return summary
