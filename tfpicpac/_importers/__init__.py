"""Importing: a format's module lists the samples, and one loop checks and stores them."""

import os
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from tfpicpac._database import MAX_PIXELS, MAX_RECORD_BYTES
from tfpicpac._destination import check_destination
from tfpicpac._importers import listed
from tfpicpac._importers.convert import Converter
from tfpicpac._importers.model import Collection, Request
from tfpicpac._importers.report import ImportReport
from tfpicpac._importers.run import Job
from tfpicpac._labels import check_classes


class Format(NamedTuple):
    detect: Callable[[Request], bool]
    read: Callable[[Request], Collection]


# Tried in this order. The last two take anything, so more particular formats go above them.
FORMATS = {
    "table": Format(listed.is_table, listed.read_table),
    "folders": Format(listed.is_folder, listed.read_folder),
}


def import_data(
    source: Any,
    destination: str | os.PathLike[str],
    *,
    format: str | None = None,
    split: str | None = None,
    classes: Iterable[str] | None = None,
    image_column: str | None = None,
    label_column: str | None = None,
    root: str | os.PathLike[str] | None = None,
    short_side: int | None = None,
    long_side: int | None = None,
    encoding: str | None = None,
    quality: int | None = None,
    strict: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    progress: bool = True,
    max_pixels: int = MAX_PIXELS,
    max_record_bytes: int = MAX_RECORD_BYTES,
) -> ImportReport:
    """Makes a database from images and their labels, and checks that every image decodes.

    >>> print(tp.import_data("photos/", "photos.db", short_side=256))

    The destination appears only once it is complete. Ids count from 0, in sorted or listed order.

    Args:
        source: A folder of class folders, a flat folder, a pattern, a list or CSV file, a list of paths or of
            (path, label) pairs, a DataFrame, or a dict of columns.
        destination: The file to make.
        format: "folders" or "table". Detected by default.
        split: Takes one split, such as "train": a folder of that name, or the rows with it in a "split" column.
        classes: Class names in label order. By default they are sorted.
        image_column: The column of paths, if its name or values do not give it away.
        label_column: The column of labels, if it is not named "label", "class" or the like.
        root: The folder that a list's or table's paths start from.
        short_side: Shrinks an image whose shorter side is longer than this. None is ever enlarged.
        long_side: Likewise for the longer side.
        encoding: "jpeg", "png" or "raw" re-encodes; "original" keeps every format's bytes. By default JPEG and PNG
            are kept, and other formats become PNG or raw without loss.
        quality: From 1 to 100, for new JPEGs. 90 by default.
        strict: Fails at the first image or row that would be skipped.
        overwrite: Whether to replace an existing destination.
        workers: Threads. By default one for each processor, up to 16.
        progress: Whether to draw a bar, in a terminal or notebook.
        max_pixels: A larger image is skipped.
        max_record_bytes: A larger file is skipped.

    Raises:
        DataError: No image could be imported, or `strict` met a bad one.
        FileExistsError: The destination exists and `overwrite` is false.
    """
    if format is not None and format not in FORMATS:
        raise ValueError(f"format must be one of {', '.join(sorted(FORMATS))}, but is {format!r}")
    if workers is None:
        workers = min(len(os.sched_getaffinity(0)), 16)
    elif workers < 1:
        raise ValueError(f"workers must be at least 1, but is {workers}")
    converter = Converter(short_side, long_side, encoding, quality, max_pixels)
    path = check_destination(destination, overwrite)
    request = Request(source, split, check_classes(classes), image_column, label_column, root)
    format = format or next(name for name, known in FORMATS.items() if known.detect(request))
    collection = FORMATS[format].read(request)
    return Job(collection, converter, path, overwrite, strict, workers, progress, max_record_bytes).run(format)
