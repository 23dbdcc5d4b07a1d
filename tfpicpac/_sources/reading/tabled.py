"""What import and a dataset both make of a table's masks and objects, so that the two agree."""

import copy

from tfpicpac._records.metadata import Schema
from tfpicpac._sources.columnar.images import as_file, size_of
from tfpicpac._sources.columnar.listing import FullListing
from tfpicpac._sources.listing import Listing
from tfpicpac._sources.reading import legends
from tfpicpac._sources.reading.mask_coding import MaskCoding, coding_for, infer_coding
from tfpicpac._sources.reading.model import Drawing


def schema_of(listing: Listing, coding: MaskCoding | None) -> Schema:
    """Returns it without its columns."""
    has_objects = isinstance(listing, FullListing) and listing.shapes is not None
    other = dict(listing.schema_entries) if isinstance(listing, FullListing) else {}
    # A record that has objects and no label of its own takes the class of the first.
    if (listing.labels is not None) == has_objects:
        other["labelled"] = has_objects
    if coding and coding.names:
        other["mask_classes"] = coding.names
    return Schema(listing.classes, other=other)


def drawing_of(listing: FullListing, index: int) -> Drawing | None:
    """Returns the row's objects in pixels, where the image can be read."""
    if listing.shapes is None:
        return None
    drawing = Drawing(listing.row(index), list(map(copy.copy, listing.shapes[index])))
    size = size_of(listing.images[index]) if listing.relative else None
    for number, shape in enumerate(drawing.shapes):
        shape.where = f"object {number}"
        if size:
            x0, y0, x1, y1 = shape.box
            shape.box = x0 * size[0], y0 * size[1], x1 * size[0], y1 * size[1]
    return drawing


def mask_coding(listing: FullListing, values: object, max_pixels: int) -> MaskCoding | None:
    """`values` are import's `mask_values`, which come before the table's."""
    if listing.masks is None:
        return None
    values, classes = listing.mask_values if values is None else values, listing.mask_classes
    if values is not None:
        return coding_for(legends.given_legend(values, listing.text_encoding), classes, max_pixels)
    if listing.masks_are_arrays:
        return MaskCoding(max_pixels, names=classes)
    files = [as_file(mask, f"the mask of {listing.row(index)}") for index, mask in enumerate(listing.masks)]
    coding = infer_coding(files, None, classes, True, max_pixels)
    if coding.kind == "colour" and coding.names and not classes:
        raise ValueError(
            f"the table's masks are in colours, such as {coding.names[-1]}, which another table could number "
            "differently; say what they stand for with tp.Table(table, mask_values=...)"
        )
    return coding
