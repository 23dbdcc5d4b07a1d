"""The commands that make a database and look after it."""

import os
from typing import Any

import tfpicpac as tp
from tfpicpac._base.limits import MAX_PIXELS, MAX_RECORD_BYTES
from tfpicpac._base.paths import absolute
from tfpicpac._base.terminal import counted, printable
from tfpicpac._commands import declaring as shared
from tfpicpac._commands.declaring import (
    argument,
    class_list,
    command,
    flag,
    integer,
    pair_list,
    print_report,
    print_result,
)
from tfpicpac._importers.convert import ENCODINGS
from tfpicpac._importers.orientation import ORIENTATIONS
from tfpicpac._looking import overview
from tfpicpac._records.roles import ROLES
from tfpicpac._records.store import RecordStore
from tfpicpac._sources.formats import all_formats


@command(
    "import",
    "photos/ photos.db --short-side 256",
    argument(
        "source",
        help="a labelling tool's export, a folder of class folders, a zip or tar, a quoted pattern, a list or a CSV",
    ),
    shared.DESTINATION,
    flag("--no-copy", "link to the images where they lie", dest="copy", action="store_false"),
    argument("--format", help="detected by default", choices=sorted(all_formats())),
    shared.SPLIT,
    class_list("class names in label order (default: sorted)"),
    argument("--image-column", "NAME", "the column of paths"),
    argument("--label-column", "NAME", "the column of labels"),
    argument("--root", "FOLDER", "where the images are, if not beside their labels"),
    shared.TEXT_ENCODING,
    argument("--masks", "FOLDER", "the masks of the images in the source"),
    argument("--targets", "FOLDER", "the target images of those in the source"),
    pair_list("--image", "NAME=FOLDER", "further images of those in the source, such as depth=depth/", "images"),
    pair_list("--role", "NAME=ROLE", f"what such images, or a column's, are: {', '.join(ROLES)}", "roles"),
    argument("--mask-values", "FILE", "lines that name the masks' colours or values, such as: road 128 64 128"),
    argument("--orientation", help="what the labels were drawn on, where EXIF turns an image", choices=ORIENTATIONS),
    shared.SHORT_SIDE,
    shared.LONG_SIDE,
    argument("--encoding", help="default: keep JPEG and PNG, and store others losslessly", choices=ENCODINGS),
    shared.QUALITY,
    flag("--baseline-jpeg", "rewrite progressive JPEGs without loss, to load faster"),
    argument("--max-file-bytes", "N", "split into files of this size, such as 2e9", type=float),
    flag("--strict", "fail rather than skip an image, or mend or drop a label"),
    flag("--allow-losses", "import what is left, even if more than a few images or labels are lost"),
    shared.OVERWRITE,
    shared.WORKERS,
    integer("--max-pixels", "skip larger images", MAX_PIXELS),
    integer("--max-record-bytes", "skip larger records", MAX_RECORD_BYTES),
    shared.JSON,
)
def import_(as_json: bool, **arguments: Any) -> None:
    """Make a database from images and their labels."""
    arguments |= {name: dict(arguments[name] or ()) for name in ("images", "roles")}
    print_report(tp.import_data(**arguments), as_json)


@command("info", "photos.db", shared.DATABASE, shared.JSON)
def info(database: str, as_json: bool) -> None:
    """Summarise a database: its classes, columns and images."""
    summary = overview.summarize(RecordStore(database))
    print_result(summary, overview.describe(summary), as_json)


@command(
    "check",
    "photos.db",
    shared.DATABASE,
    integer("--max-pixels", "a larger image is a fault", MAX_PIXELS),
    integer("--max-record-bytes", "a larger record is a fault", MAX_RECORD_BYTES),
    shared.JSON,
)
def check(database: str, as_json: bool, **limits: Any) -> None:
    """Verify a database's structure, checksums and images. Exits with 1 if there is a fault."""
    report = tp.check(database, **limits)
    print_report(report, as_json)
    if report.faults:
        raise tp.DataError(f"{report.path} has {counted(len(report.faults), 'fault')}")


@command("repair", "damaged.db saved.db", shared.DATABASE, shared.DESTINATION, shared.OVERWRITE, shared.JSON)
def repair(database: str, destination: str, overwrite: bool, as_json: bool) -> None:
    """Save every intact record of a damaged database to a new one, and say what was lost."""
    print_report(tp.repair(database, destination, overwrite=overwrite), as_json)


@command(
    "index",
    "picpac.db",
    argument("database", help="is replaced, once its indexed copy is complete"),
    argument("destination", help="write the copy here instead", nargs="?"),
    shared.OVERWRITE,
    shared.WORKERS,
    shared.JSON,
)
def index(database: str, destination: str | None, as_json: bool, **options: Any) -> None:
    """Add JPEG seek indexes to a database that lacks them, such as PicPac's. They make crops load faster."""
    added = tp.add_seek_index(database, destination, **options)
    if added or destination is not None:
        text = f"Added a seek index to {counted(added, 'record')} in {destination or database}"
    else:
        text = f"Left {database} as it is: every image that can have a seek index has one"
    print_result(
        {"destination": os.path.realpath(absolute(destination or database)), "added": added}, printable(text), as_json
    )
