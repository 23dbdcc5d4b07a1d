"""A list or table with a row for each image, or a folder with one. Import reads so a file that is no other format."""

import os

from tfpicpac._base.errors import DataError
from tfpicpac._sources import tables
from tfpicpac._sources.labelled_folders.finding import find_tables
from tfpicpac._sources.labelled_folders.reading import list_folder
from tfpicpac._sources.reading import listed
from tfpicpac._sources.reading.model import Collection, Format, Request


def read(request: Request) -> Collection:
    if listed.is_table(request):
        return listed.read(request)
    if not (files := find_tables(request.export)):
        raise DataError(f"found no list or table of the images in {request.export.source}; give one as the source")
    listing = list_folder(request.export, files, request)
    if listing.origin:
        listing.notes.insert(0, f"The images are those of {os.path.relpath(listing.inputs[0], request.export.source)}.")
    return listed.collect(listing, request)


FORMAT = Format("table", "a table of images", read, find_tables, options=(*tables.OPTIONS, "mask_values"), rank=9)
