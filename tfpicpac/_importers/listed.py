"""The formats that `tp.dataset` also reads directly: "folders" and "table"."""

import os

from tfpicpac._base.paths import absolute, is_path
from tfpicpac._importers.model import Collection, Request, Sample
from tfpicpac._records.metadata import Schema
from tfpicpac._sources import Listing, Skipped, resolve_source


def is_table(request: Request) -> bool:
    """Anything in memory, or one file. All else is taken as a folder or a pattern, even if it does not exist."""
    return not is_path(request.source) or os.path.isfile(absolute(request.source))


def read_folder(request: Request) -> Collection:
    if is_table(request):
        raise ValueError("format 'folders' needs a folder or a pattern; for a list or CSV, use 'table'")
    return _read(request)


def read_table(request: Request) -> Collection:
    if not is_table(request):
        raise ValueError(f"format 'table' needs a list, CSV or DataFrame, but {request.source} is not a file")
    return _read(request)


def _read(request: Request) -> Collection:
    names = ("classes", "image_column", "label_column", "root", "split", "text_encoding")
    options = {name: getattr(request, name) for name in names}
    listing = resolve_source(request.source, refuse_exports=False, **options)
    if not isinstance(listing, Listing):
        raise ValueError(f"{listing[0].path} is a database already; give it to tp.dataset as it is")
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
        notes=listing.notes + ["The source has no labels."] * (listing.labels is None),
        split=listing.split,
    )
