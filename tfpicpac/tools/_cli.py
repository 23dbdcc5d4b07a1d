"""The tools as commands."""

import argparse
import fnmatch
import json
from collections.abc import Callable
from typing import Any

import numpy as np

from tfpicpac import tools
from tfpicpac._columns import key_of
from tfpicpac._csv import MAX_TEXT_BYTES
from tfpicpac._database import Record
from tfpicpac._errors import DataError, located
from tfpicpac._importers.documents import read_lines
from tfpicpac._labels import some
from tfpicpac._terminal import comma_separated
from tfpicpac.tools._editing import object_labels
from tfpicpac.tools._export import FORMATS
from tfpicpac.tools._output import Report
from tfpicpac.tools._pixels import ENCODINGS

AddCommand = Callable[[str, Callable[..., None], str], argparse.ArgumentParser]
_SOURCE = {"help": "a database, or a quoted pattern of several; it is only read"}
_DESTINATION = {"help": "the database to make"}


def declare(add_command: AddCommand) -> None:
    """`add_command` takes a name, the function that runs the command, and an example."""
    parsers = []

    def command(name: str, tool: Callable[..., Report], summary: str, example: str) -> Callable[..., Any]:
        def run(as_json: bool, **arguments: Any) -> None:
            report = tool(**arguments)
            print(json.dumps(vars(report), indent=2) if as_json else report)

        run.__doc__ = summary
        parsers.append(add_command(name, run, example))
        return parsers[-1].add_argument

    for declare_one in (_merge, _filter, _split, _relabel, _convert, _crop, _export):
        declare_one(command)
    for parser in parsers:
        parser.add_argument("--overwrite", action="store_true", help="replace a destination file that exists")
        parser.add_argument("--json", dest="as_json", action="store_true", help="print the report as JSON")


def _merge(command: Any) -> None:
    add = command(
        "merge", tools.merge, "Join databases, matching their classes by name.", "monday.db tuesday.db week.db"
    )
    add("sources", nargs="+", metavar="source", **_SOURCE)
    add("destination", **_DESTINATION)


def _filter(command: Any) -> None:
    summary = "Keep the records that meet every condition given."
    add = command("filter", _run_filter, summary, "pets.db dogs.db --classes dog,puppy")
    add("source", **_SOURCE)
    add("destination", **_DESTINATION)
    add("--classes", metavar="A,B,...", type=comma_separated, help="it has one of these classes")
    add("--positions", metavar="FILE", help="its position, from 0, is among the numbers in this file")
    add("--filename", metavar="PATTERN", help="its file name matches, such as '*/2019/*'")
    add("--column", metavar="NAME=VALUE", type=_pair, action="append", default=[], help="a column has this value")
    add("--with-objects", action="store_true", help="it has an object")
    add("--invert", action="store_true", help="keep the other records instead")


def _run_filter(
    positions: str | None, filename: str | None, column: list[tuple[str, str]], with_objects: bool, **arguments: Any
) -> Report:
    def where(record: Record) -> bool:
        return (
            all(_column_is(record, name, text) for name, text in column)
            and (filename is None or fnmatch.fnmatchcase(record.filename or "", filename))
            and not (with_objects and not object_labels(record))
        )

    listed = None if positions is None else _read_positions(positions)
    return tools.filter(positions=listed, where=where if column or filename or with_objects else None, **arguments)


def _column_is(record: Record, name: str, text: str) -> bool:
    if name not in record.columns:
        raise ValueError(f"there is no column {name!r}; the source has {some(record.columns) or 'none'}")
    value = record.columns[name]
    if isinstance(value, str):
        return value == text
    if isinstance(value, np.ndarray):
        raise ValueError(f"column {name!r} holds arrays; compare those with tp.tools.filter(where=...)")
    try:
        number = float({"true": "1", "false": "0"}.get(text.lower(), text))
        if not isinstance(value, float):
            return value == (int(text) if text.lstrip("-").isdigit() else number)
    except ValueError:
        raise ValueError(f"column {name!r} holds numbers, but {text!r} is none") from None
    return key_of(value) in (key_of(number), key_of(float(np.float32(number))))  # keys let NaN match


def _read_positions(path: str) -> list[int]:
    with located(path):
        words = [(number, word) for number, line in read_lines(path, MAX_TEXT_BYTES) for word in line.split()]
        for number, word in words:
            if not (word.isascii() and word.isdigit()):
                raise DataError(f"line {number} has {word[:40]!r}; list whole numbers, from 0")
    return [int(word) for _, word in words]


def _split(command: Any) -> None:
    summary = "Write a training and a validation database, with a share of every class in each."
    add = command("split", tools.split, summary, "scans.db train.db val.db --validation-split 0.2 --group-by patient")
    add("source", **_SOURCE)
    add("training", **_DESTINATION)
    add("validation", help="likewise")
    add("--validation-split", metavar="SHARE", type=float, help="the share to hold out, such as 0.2")
    add("--fold", metavar=("K", "N"), type=int, nargs=2, help="or hold out fold K of N, from 0")
    add("--group-by", metavar="COLUMN", help="keep the records with one value in this column together")


def _relabel(command: Any) -> None:
    summary = "Rename, join, drop or order classes."
    add = command("relabel", _run_relabel, summary, "pets.db tidy.db --rename puppy=dog --drop blurry")
    add("source", **_SOURCE)
    add("destination", **_DESTINATION)
    each = {"nargs": "+", "action": "extend", "default": []}
    add("--rename", metavar="OLD=NEW", type=_pair, help="names, or numbers if the classes have none", **each)
    add("--drop", metavar="CLASS", help="drop its records or objects, or mark its pixels as ignored", **each)
    add("--classes", metavar="A,B,...", type=comma_separated, help="the resulting names in label order")
    add("--masks", action="store_true", help="change the masks' classes (the default if there are no others)")


def _run_relabel(rename: list[tuple[str, str]], drop: list[str], **arguments: Any) -> Report:
    mapping: dict[str, str | None] = {}
    for old, new in [*rename, *((name, None) for name in drop)]:
        if mapping.setdefault(old, new) != new:
            raise ValueError(f"class {old!r} is changed in two ways; give one")
    return tools.relabel(mapping=mapping, **arguments)


def _convert(command: Any) -> None:
    summary = "Shrink or re-encode the images. Their labels shrink with them."
    add = command("convert", tools.convert, summary, "photos.db small.db --short-side 256")
    add("source", **_SOURCE)
    add("destination", **_DESTINATION)
    add("--short-side", metavar="N", type=int, help="shrink, so that the shorter side is at most N pixels")
    add("--long-side", metavar="N", type=int, help="likewise for the longer side")
    add("--encoding", choices=ENCODINGS, help="default: an image that is not shrunk keeps its bytes")
    add("--quality", metavar="N", type=int, help="1 to 100, for new JPEGs (default: 90)")


def _crop(command: Any) -> None:
    summary = "Make a database for classification, with a record for each object."
    add = command("crop", tools.crop, summary, "streets.db signs.db --margin 0.1")
    add("source", **_SOURCE)
    add("destination", **_DESTINATION)
    add("--margin", metavar="SHARE", type=float, default=0, help="widen each side of a box by this share of its size")
    add("--encoding", choices=ENCODINGS, help="default: JPEG for a JPEG's crops, and lossless for others")
    add("--quality", metavar="N", type=int, help="1 to 100, with --encoding jpeg (default: 90)")


def _export(command: Any) -> None:
    summary = "Write the images and labels as folders, COCO or TFRecords."
    add = command("export", tools.export, summary, "streets.db streets/ --format coco")
    add("source", **_SOURCE)
    add("destination", help="a new or empty folder; for tfrecord, a file")
    add("--format", required=True, choices=list(FORMATS), help="for classes, masks or targets; for objects; for any")


def _pair(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise argparse.ArgumentTypeError(f"{text!r} has no = between its two parts")
    return name, value
