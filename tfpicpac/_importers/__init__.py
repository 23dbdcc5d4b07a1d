"""Importing: a format's module lists the samples, and one loop checks and stores them."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from tfpicpac._base import arguments as check
from tfpicpac._base.destination import check_destination
from tfpicpac._base.limits import MAX_PIXELS, MAX_RECORD_BYTES
from tfpicpac._base.parallel import check_workers
from tfpicpac._base.paths import absolute, is_path
from tfpicpac._base.text_files import DEFAULT_ENCODING, check_text_encoding
from tfpicpac._importers import linking
from tfpicpac._importers.archives import unpacked
from tfpicpac._importers.convert import Converter
from tfpicpac._importers.orientation import ORIENTATIONS
from tfpicpac._importers.report import ImportReport
from tfpicpac._importers.run import Job
from tfpicpac._importers.workspace import check_parts
from tfpicpac._labels.names import check_classes
from tfpicpac._records.roles import check_roles
from tfpicpac._sources.accounting import account_for_import
from tfpicpac._sources.formats import all_formats, detect
from tfpicpac._sources.reading import listed
from tfpicpac._sources.reading.model import Collection, Format, Request
from tfpicpac._sources.reading.named_images import add_named_images, check_folders
from tfpicpac._sources.resolving import existing_path
from tfpicpac._sources.splits import split_kind


def import_data(
    source: object,
    destination: str | os.PathLike[str],
    *,
    copy: bool = True,
    format: str | None = None,
    split: str | None = None,
    classes: Iterable[str] | None = None,
    image_column: str | None = None,
    label_column: str | None = None,
    root: str | os.PathLike[str] | None = None,
    text_encoding: str = DEFAULT_ENCODING,
    masks: str | os.PathLike[str] | None = None,
    targets: str | os.PathLike[str] | None = None,
    images: Mapping[str, str | os.PathLike[str]] | None = None,
    roles: Mapping[str, str] | None = None,
    mask_values: Mapping[Any, int | str | None] | str | os.PathLike[str] | None = None,
    orientation: str | None = None,
    short_side: int | None = None,
    long_side: int | None = None,
    encoding: str | None = None,
    quality: int | None = None,
    baseline_jpeg: bool = False,
    max_file_bytes: float | None = None,
    strict: bool = False,
    allow_losses: bool = False,
    overwrite: bool = False,
    workers: int | None = None,
    progress: bool = True,
    max_pixels: int = MAX_PIXELS,
    max_record_bytes: int = MAX_RECORD_BYTES,
) -> ImportReport:
    """Makes a database from images and their labels, and checks that every image decodes.

    >>> print(tp.import_data("photos/", "photos.db", short_side=256))
    >>> print(tp.import_data("coco/", "train.db", split="train"))

    The destination appears only once it is complete. Ids count from 0, in sorted or listed order. An import
    that was interrupted goes on where it stopped when it is run again, unless its source or options have changed.

    Args:
        source: A labelling tool's export, or one label file of it; a folder of class folders, a flat folder or a
            pattern; a list or CSV file, a list of paths or of (path, label) pairs, a DataFrame, a dict of columns, a
            `Table`, or arrays; a folder, pattern or list of TFRecords, WebDataset's tars or Parquet files.
            A zip or tar archive stands for a folder, here and in `root`, `masks`, `targets` and `images`.
        destination: The file to make.
        copy: If false, the database is linked: it holds the labels, and points at the images where they lie.
        format: "coco", "voc", "yolo", "labelme", "cvat", "via", "labelstudio", "boxes" (a table of them), "masks",
            "runs" (a table of run lengths), "targets", "depth", "folders", "table", "tfrecord", "webdataset" or
            "parquet". Detected by default, and then labels that would go unused are refused.
        split: Takes one split, such as "train": a folder, file or list of that name, or the rows with it in a
            "split" column. A source with several needs it; "all" takes every row of a table, or every image of VOC.
        classes: Class names in label order. By default, the order that the source declares, or else sorted.
        image_column: The column of paths, or the feature of images, if its name or values do not give it away.
        label_column: The column or attribute of labels, if it is not named "label", "class" or the like.
        root: The folder of the images, or the one that a list's or table's paths start from.
        text_encoding: That of the lists, tables and label files, such as "windows-1252" or "gbk", if it is not UTF-8.
        masks: A folder or pattern of masks, named as the source's images are.
        targets: Likewise for target images, whose size is the image's or a whole multiple of that.
        images: Likewise for any further images, by the names that their outputs get, such as {"depth": "depth/"}.
        roles: What each of those is, or a column of images, or "targets": "photo", "target", "mask", "depth" or
            "measurement". Names such as "depth", "trimap" and "right" tell their own.
        mask_values: What each value or (red, green, blue) in the masks stands for: a class name, a class number, or
            None for pixels to ignore. Or a file with a name and a value or colour on each line.
        orientation: What the labels were drawn on where EXIF turns an image: "upright" or "stored" pixels. By default
            upright, and an image is skipped if the size that its labels state says otherwise.
        short_side: Shrinks an image whose shorter side is longer than this. None is ever enlarged.
        long_side: Likewise for the longer side.
        encoding: "fast" stores images and masks without loss, in a form that is quick to crop. "jpeg", "png" or "raw"
            re-encodes; "original" keeps every format's bytes. By default JPEG and PNG are kept, and other formats
            become PNG or raw without loss.
        quality: From 1 to 100, for new JPEGs. 90 by default.
        baseline_jpeg: Rewrites progressive JPEGs as baseline ones, without loss. They then load much faster.
        max_file_bytes: Splits the result into files of about this size at most, such as photos-00000-of-00012.db.
        strict: Fails at the first image or row that would be skipped, and at the first problem with a label.
        allow_losses: Imports what is left, even if more than a few stray images or labels are lost.
        overwrite: Whether to replace an existing destination.
        workers: Threads. By default one for each processor, up to 16.
        progress: Whether to draw a bar, in a terminal or notebook.
        max_pixels: A larger image is skipped.
        max_record_bytes: A larger file is skipped.

    Raises:
        DataError: More than a few stray images or labels would be lost, or `strict` met one. Nothing is written.
        FileExistsError: The destination exists and `overwrite` is false.
    """
    formats = all_formats()
    check.choice("format", format, (None, *sorted(formats)))
    check.choice("orientation", orientation, (None, *ORIENTATIONS))
    workers = check_workers(workers)
    strict, overwrite = check.flag("strict", strict), check.flag("overwrite", overwrite)
    baseline_jpeg, progress = check.flag("baseline_jpeg", baseline_jpeg), check.flag("progress", progress)
    allow_losses = check.flag("allow_losses", allow_losses)
    if strict and allow_losses:
        raise ValueError("strict refuses any loss, and allow_losses accepts all; pass one of them")
    if not check.flag("copy", copy):
        linking.refuse_changes(
            short_side=short_side,
            long_side=long_side,
            encoding=encoding not in (None, "original"),
            quality=quality,
            baseline_jpeg=baseline_jpeg,
        )
        encoding = "original"
    converter = Converter(short_side, long_side, encoding, quality, max_pixels, baseline_jpeg)
    path = check_destination(destination, overwrite or max_file_bytes is not None)
    if max_file_bytes is not None:
        max_file_bytes = int(check.number("max_file_bytes", max_file_bytes, 100_000, 2**62))
        check_parts(path, overwrite)
    root, masks, targets = (None if folder is None else absolute(folder) for folder in (root, masks, targets))
    options = check_classes(classes), image_column, label_column, root, split, check_text_encoding(text_encoding)
    request = Request(
        *options, source, masks, targets, mask_values, max_pixels, copy, check_folders(images), roles=check_roles(roles)
    )
    with unpacked(request, path, progress, format) as (request, left_out):
        chosen = formats[format] if format else _detect(request, formats)
        _refuse_other_options(request, chosen, formats)
        assert chosen.read
        collection = chosen.read(request)
        add_named_images(collection, request)
        collection.skipped += left_out
        if existing_path(request.source) and not chosen.is_container:
            account_for_import(request, chosen, collection, format is not None or chosen.is_implied(request))
        if (kind := _split_of(request, collection)) in ("val", "test"):
            collection.schema.other["split"] = kind
        job = Job(
            collection,
            converter,
            path,
            overwrite,
            strict,
            allow_losses,
            workers,
            progress,
            max_record_bytes,
            orientation,
            max_file_bytes,
            copy,
        )
        return job.run(chosen.name)


def _split_of(request: Request, collection: Collection) -> str:
    """The split that was chosen, or else the one that the source is among the files or folders beside it."""
    if collection.split is not None:
        return collection.split
    if request.split is not None:
        return split_kind(request.split.rpartition("/")[2])
    return request.siblings.split if is_path(request.source) else ""


def _detect(request: Request, formats: Mapping[str, Format]) -> Format:
    found = next((format for format in formats.values() if format.is_implied(request)), None)
    if found is None and existing_path(request.source):
        found = detect(request.export)
    return found or formats["table" if listed.is_table(request) else "folders"]


def _refuse_other_options(request: Request, chosen: Format, formats: Mapping[str, Format]) -> None:
    for name in sorted({name for format in formats.values() for name in format.options} - set(chosen.options)):
        if getattr(request, name) is not None:
            takers = " or ".join(repr(format.name) for format in formats.values() if name in format.options)
            raise ValueError(f"{name} is for format {takers}, but the source is read as {chosen.name!r}")
