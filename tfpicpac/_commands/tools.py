"""`tp.tools` as commands."""

import argparse
from typing import Any

from tfpicpac import tools
from tfpicpac._base.json_types import Json
from tfpicpac._commands import conditions
from tfpicpac._commands import declaring as shared
from tfpicpac._commands.declaring import argument, class_list, command, flag, print_report
from tfpicpac._sources.formats import export_formats
from tfpicpac.tools._pixels import ENCODINGS

_SOURCE_HELP = "a database, or a quoted pattern of several; it is only read"
_SOURCE = argument("source", help=_SOURCE_HELP)
_LAST = shared.OVERWRITE, shared.JSON
_MANY: Json = {"nargs": "+", "action": "extend", "default": []}


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no = between its two parts")
    return name, value


@command(
    "merge",
    "monday.db tuesday.db week.db",
    argument("sources", "source", _SOURCE_HELP, nargs="+"),
    shared.DESTINATION,
    *_LAST,
)
def merge(as_json: bool, **arguments: Any) -> None:
    """Join databases, matching their classes by name."""
    print_report(tools.merge(**arguments), as_json)


@command(
    "filter",
    "pets.db dogs.db --classes dog,puppy",
    _SOURCE,
    shared.DESTINATION,
    class_list("it has one of these classes"),
    argument("--positions", "FILE", "its position, from 0, is among the numbers in this file"),
    argument("--filename", "PATTERN", "its file name matches, such as '*/2019/*'"),
    argument("--column", "NAME=VALUE", "a column has this value", type=_pair, action="append", default=[]),
    flag("--with-objects", "it has an object"),
    flag("--invert", "keep the other records instead"),
    shared.TEXT_ENCODING,
    *_LAST,
)
def filter(
    positions: str | None,
    text_encoding: str,
    filename: str | None,
    column: list[tuple[str, str]],
    with_objects: bool,
    as_json: bool,
    **arguments: Any,
) -> None:
    """Keep the records that meet every condition given."""
    listed = None if positions is None else conditions.read_positions(positions, text_encoding)
    where = conditions.as_function(filename, column, with_objects)
    print_report(tools.filter(positions=listed, where=where, **arguments), as_json)


@command(
    "split",
    "scans.db train.db val.db --validation-split 0.2 --group-by patient",
    _SOURCE,
    argument("training", help="the database to make"),
    argument("validation", help="likewise"),
    argument("--validation-split", "SHARE", "the share to hold out, such as 0.2", type=float),
    argument("--fold", ("K", "N"), "or hold out fold K of N, from 0", type=int, nargs=2),
    argument("--group-by", "COLUMN", "keep the records with one value in this column together"),
    shared.flag("--stratify", "give each side its exact share of each class"),
    *_LAST,
)
def split(as_json: bool, **arguments: Any) -> None:
    """Write a training and a validation database, with a share of every class in each."""
    print_report(tools.split(**arguments), as_json)


@command(
    "relabel",
    "pets.db tidy.db --rename puppy=dog --drop blurry",
    _SOURCE,
    shared.DESTINATION,
    argument("--rename", "OLD=NEW", "names, or numbers if the classes have none", type=_pair, **_MANY),
    argument("--drop", "CLASS", "drop its records or objects, or mark its pixels as ignored", **_MANY),
    class_list("the resulting names in label order"),
    flag("--masks", "change the masks' classes (the default if there are no others)"),
    *_LAST,
)
def relabel(rename: list[tuple[str, str]], drop: list[str], as_json: bool, **arguments: Any) -> None:
    """Rename, join, drop or order classes."""
    mapping: dict[str, str | None] = {}
    for old, new in [*rename, *((name, None) for name in drop)]:
        if mapping.setdefault(old, new) != new:
            raise ValueError(f"class {old!r} is changed in two ways; give one")
    print_report(tools.relabel(mapping=mapping, **arguments), as_json)


@command(
    "convert",
    "photos.db small.db --short-side 256",
    _SOURCE,
    shared.DESTINATION,
    shared.SHORT_SIDE,
    shared.LONG_SIDE,
    argument("--encoding", help="default: an image that is not shrunk keeps its bytes", choices=ENCODINGS),
    shared.QUALITY,
    *_LAST,
)
def convert(as_json: bool, **arguments: Any) -> None:
    """Shrink or re-encode the images. Their labels shrink with them."""
    print_report(tools.convert(**arguments), as_json)


@command(
    "crop",
    "streets.db signs.db --margin 0.1",
    _SOURCE,
    shared.DESTINATION,
    argument("--margin", "SHARE", "widen each side of a box by this share of its size", type=float, default=0),
    argument("--encoding", help="default: JPEG for a JPEG's crops, and lossless for others", choices=ENCODINGS),
    shared.integer("--quality", "1 to 100, with --encoding jpeg (default: 90)"),
    *_LAST,
)
def crop(as_json: bool, **arguments: Any) -> None:
    """Make a database for classification, with a record for each object."""
    print_report(tools.crop(**arguments), as_json)


@command(
    "export",
    "streets.db streets/ --format coco",
    _SOURCE,
    argument("destination", help="a new or empty folder; for tfrecord, a file"),
    argument(
        "--format",
        help="folders holds classes, masks or targets; tfrecord, any labels; the others, objects",
        required=True,
        choices=[*export_formats()],
    ),
    *_LAST,
)
def export(as_json: bool, **arguments: Any) -> None:
    """Write the images and labels as files that other tools read."""
    print_report(tools.export(**arguments), as_json)
