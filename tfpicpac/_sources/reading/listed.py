"""Reading for import what `tp.dataset` lists directly."""

import os

from tfpicpac._base.paths import absolute, is_path
from tfpicpac._records.roles import title
from tfpicpac._records.tally import MULTI_HOT
from tfpicpac._sources.columnar.images import as_file
from tfpicpac._sources.columnar.listing import FullListing
from tfpicpac._sources.listing import Listing, Skipped
from tfpicpac._sources.reading.model import NO_LABELS, Collection, Request, Sample
from tfpicpac._sources.reading.tabled import drawing_of, mask_coding, schema_of
from tfpicpac._sources.resolving import resolve


def is_table(request: Request) -> bool:
    """Anything in memory, or one file. All else is taken as a folder or a pattern, even if it does not exist."""
    return not is_path(request.source) or os.path.isfile(absolute(request.source))


def read(request: Request) -> Collection:
    listing = resolve(request.source, request)
    if not isinstance(listing, Listing):
        raise ValueError(f"{listing[0].path} is a database already; give it to tp.dataset as it is")
    return collect(listing, request)


def collect(listing: Listing, request: Request) -> Collection:
    coding = mask_coding(listing, request.mask_values, request.max_pixels) if isinstance(listing, FullListing) else None
    if request.mask_values is not None and not coding:
        raise ValueError("mask_values is given, but no column is known as the masks; name it with tp.Table(mask=)")
    schema = schema_of(listing, coding)
    is_unlabelled = not (schema.labelled or listing.classes or coding or getattr(listing, "named", None))
    loose = [Skipped(path, "it lies outside the class folders; move it into one") for path in listing.loose]
    notes = listing.notes + (coding.notes if coding else []) + [NO_LABELS] * is_unlabelled
    if MULTI_HOT in listing.columns and listing.classes and listing.labels is None:
        notes.append(f"An image may have several classes, so they are in the column {MULTI_HOT!r}.")
    return Collection(
        (_sample(listing, index) for index in range(len(listing))),
        len(listing),
        schema,
        listing.inputs,
        skipped=listing.rejected + loose,
        passed_over=listing.passed_over,
        notes=notes,
        mask_coding=coding,
        split=listing.split,
        listing=listing,
    )


def _sample(listing: Listing, index: int) -> Sample:
    label = 0 if listing.labels is None else listing.labels[index].item()
    columns = {name: values[index] for name, values in listing.columns.items()}
    sample = Sample(listing.paths[index], listing.filenames[index], listing.place(index), label, columns)
    if isinstance(listing, FullListing):
        row = listing.row(index)
        sample.path, sample.drawing = as_file(listing.images[index], row), drawing_of(listing, index)
        if listing.masks is not None:
            sample.mask = as_file(listing.masks[index], f"the mask of {row}")
        for name, images in listing.named.items():
            sample.images[name] = as_file(images[index], f"the {title(name)} of {row}")
    return sample
