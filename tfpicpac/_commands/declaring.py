"""How a command is declared, and the arguments and printing that several share."""

import argparse
import json
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from tfpicpac._base.json_types import Json
from tfpicpac._base.text_files import DEFAULT_ENCODING


class Argument(NamedTuple):
    name: str
    options: Json  # for argparse's `add_argument`


class Command(NamedTuple):
    name: str
    example: str
    arguments: tuple[Argument, ...]
    run: Callable[..., None]  # gets the arguments as keywords; its docstring is the help


def command(name: str, example: str, *arguments: Argument) -> Callable[[Callable[..., None]], Command]:
    """`example` is what follows the name on a command line."""
    return lambda run: Command(name, example, arguments, run)


def argument(
    name: str, metavar: str | tuple[str, ...] | None = None, help: str | None = None, **options: object
) -> Argument:
    return Argument(name, {"metavar": metavar, "help": help, **options})


def integer(name: str, help: str, default: int | None = None, **options: object) -> Argument:
    help += "" if default is None else " (default: %(default)s)"
    return argument(name, "N", help, type=_integer, default=default, **options)


def flag(name: str, help: str, **options: object) -> Argument:
    return Argument(name, {"action": "store_true", "help": help, **options})


def class_list(help: str) -> Argument:
    return argument("--classes", "A,B,...", help, type=_names)


def pair_list(name: str, metavar: str, help: str, dest: str) -> Argument:
    """It may be repeated, and gives a list of (name, value), or None."""
    return argument(name, metavar, help, type=_pair, action="append", dest=dest)


def transform_list(help: str, default: str = "") -> Argument:
    return argument("--transforms", "CALLS", help, default=default)


def _names(text: str) -> list[str]:
    names = [name.strip() for name in text.split(",")]
    if not all(names):
        raise argparse.ArgumentTypeError(f"{text!r:.80} has an empty name; put one comma between each two")
    return names


def _pair(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not (name and value):
        raise argparse.ArgumentTypeError(f"{text!r:.80} is not a name and a value with = between them")
    return name, value


def _integer(text: str) -> int:
    """Within what the native code takes. The function behind the command has its own, narrower limits."""
    with suppress(ValueError):
        if abs(number := int(text)) < 2**63:
            return number
    raise argparse.ArgumentTypeError(f"{text!r:.80} is not a whole number of up to 18 digits")


DATABASE = argument("database", help="it is only read")
DESTINATION = argument("destination", help="the database to make")
OVERWRITE = flag("--overwrite", "replace the file to be made, if it exists")
JSON = flag("--json", "print JSON", dest="as_json")
SPLIT = argument("--split", "NAME", "take one split, such as train")
TEXT_ENCODING = argument(
    "--text-encoding", "NAME", "of text files that are not UTF-8, such as windows-1252 or gbk", default=DEFAULT_ENCODING
)
WORKERS = integer("--workers", "threads (default: one for each processor, up to 16)")
SHORT_SIDE = integer("--short-side", "shrink, so that the shorter side is at most N pixels")
LONG_SIDE = integer("--long-side", "shrink, so that the longer side is at most N pixels")
QUALITY = integer("--quality", "1 to 100, for new JPEGs (default: 90)")


def print_result(values: Json, text: object, as_json: bool) -> None:
    """The JSON is always an object, so that it can gain keys."""
    print(json.dumps(values, indent=2) if as_json else text)


def print_report(report: object, as_json: bool) -> None:
    """As JSON it has its public attributes, and a named tuple in a list is an object."""
    values = {name: value for name, value in vars(report).items() if not name.startswith("_")}
    for name, value in values.items():
        if isinstance(value, list):
            values[name] = [item._asdict() if hasattr(item, "_asdict") else item for item in value]
    print_result(values, report, as_json)
