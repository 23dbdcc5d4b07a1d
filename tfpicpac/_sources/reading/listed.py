"""Reading for import what `tp.dataset` lists directly."""

import os

from tfpicpac._base.paths import absolute, is_path
from tfpicpac._records.metadata import Schema
from tfpicpac._sources.listing import Listing, Skipped
from tfpicpac._sources.reading.model import Collection, Request, Sample
from tfpicpac._sources.resolving import resolve


def is_table(request: Request) -> bool:
    """Anything in memory, or one file. All else is taken as a folder or a pattern, even if it does not exist."""
    return not is_path(request.source) or os.path.isfile(absolute(request.source))


def read(request: Request) -> Collection:
    listing = resolve(request.source, request)
    if not isinstance(listing, Listing):
        raise ValueError(f"{listing[0].path} is a database already; give it to tp.dataset as it is")
    return collect(listing)


def collect(listing: Listing) -> Collection:
    samples = (
        Sample(
            listing.paths[index],
            listing.filenames[index],
            listing.place(index),
            0 if listing.labels is None else listing.labels[index].item(),
            {name: values[index] for name, values in listing.columns.items()},
        )
        for index in range(len(listing))
    )
    schema = Schema(listing.classes, other={"labelled": False} if listing.labels is None else {})
    loose = [Skipped(path, "it lies outside the class folders; move it into one") for path in listing.loose]
    return Collection(
        samples,
        len(listing),
        schema,
        listing.inputs,
        skipped=listing.rejected + loose,
        passed_over=listing.passed_over,
        notes=listing.notes + ["The source has no labels."] * (listing.labels is None and not listing.classes),
        split=listing.split,
        listing=listing,
    )
