"""Class folders, a flat folder or a pattern. Import reads so what no other format recognises."""

from tfpicpac._sources.reading import listed
from tfpicpac._sources.reading.model import Collection, Format, Request


def read(request: Request) -> Collection:
    if listed.is_table(request):
        raise ValueError("format 'folders' needs a folder or a pattern; for a list or CSV, use 'table'")
    return listed.read(request)


FORMAT = Format("folders", "class folders", read, rank=9)
