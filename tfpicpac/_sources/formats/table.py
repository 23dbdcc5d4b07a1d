"""A list or table with a row for each image. Import reads so a file that no other format recognises."""

from tfpicpac._sources import tables
from tfpicpac._sources.reading import listed
from tfpicpac._sources.reading.model import Collection, Format, Request


def read(request: Request) -> Collection:
    if not listed.is_table(request):
        raise ValueError(f"format 'table' needs a list, CSV or DataFrame, but {request.source} is not a file")
    return listed.read(request)


FORMAT = Format("table", "a table of images", read, options=tables.OPTIONS, rank=9)
