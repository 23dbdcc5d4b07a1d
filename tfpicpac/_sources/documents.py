"""Parsing label files, and the values in them. All of it is untrusted, and what is wrong raises DataError."""

import json
import math
import re
import reprlib
from collections.abc import Callable
from typing import Any
from xml.etree.ElementTree import Element, ParseError

import numpy as np

from tfpicpac._base import text_files
from tfpicpac._base.csv_files import parse_number
from tfpicpac._base.errors import DataError
from tfpicpac._labels.shapes import MAX_COORDINATE, Box
from tfpicpac._sources.class_names import tidy
from tfpicpac._sources.files import read_bytes

MAX_FILE_BYTES = 2**28  # of a label file for one image
MAX_CONFIG_BYTES = 2**20
_MAX_NUMBER = MAX_COORDINATE / 100
_TOO_DEEP = "it is nested too deeply; labels need only a few levels"
_FLAGS = dict.fromkeys(("", "0", "false", "no", "unspecified"), False) | dict.fromkeys(("1", "true", "yes"), True)
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*\sencoding\s*=\s*["']([\w.-]+)""")
brief = reprlib.repr


def _for_parser(data: bytes, text_encoding: str) -> bytes | str:
    """JSON, XML and YAML have their own rules for encodings, which hold unless the user has named one."""
    return data if text_encoding == text_files.DEFAULT_ENCODING else text_files.decode(data, text_encoding)


def read_text(path: str, text_encoding: str, limit: int = MAX_FILE_BYTES) -> str:
    return text_files.decode(read_bytes(path, limit), text_encoding)


def read_json(
    path: str, text_encoding: str, limit: int = MAX_FILE_BYTES, hook: Callable[[dict[str, Any]], Any] | None = None
) -> Any:
    try:
        return json.loads(_for_parser(read_bytes(path, limit), text_encoding), object_hook=hook)
    except UnicodeDecodeError as error:
        raise text_files.undecodable(error, text_encoding) from None
    except RecursionError:
        raise DataError(_TOO_DEEP) from None
    except DataError:  # the reader's or the hook's
        raise
    except ValueError as error:
        raise DataError(f"it is not valid JSON ({error}); export it again") from None


def read_xml(path: str, text_encoding: str, limit: int = MAX_FILE_BYTES // 16) -> Element:
    """Tags come back in lower case, without namespaces."""
    from defusedxml import DefusedXmlException, ElementTree

    data = read_bytes(path, limit)
    document = _for_parser(data, text_encoding).lstrip()
    # The parser itself knows few of the encodings that a file may declare: not GBK or Shift JIS, for example.
    if isinstance(document, bytes) and (declared := _XML_ENCODING.match(document)):
        document = text_files.decode(data, _declared_encoding(declared[1].decode())).lstrip()
    try:
        root = ElementTree.fromstring(document)
    except DefusedXmlException:
        raise DataError("it declares XML entities, which are never expanded; remove its DOCTYPE") from None
    except (ParseError, ValueError, LookupError) as error:  # the others are from a declaration that is untrue
        advice = "" if data.isascii() else f". If it is in another encoding, {text_files.ENCODING_ADVICE}"
        raise DataError(f"it is not valid XML ({error}){advice}") from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2].lower()
    return root


def _declared_encoding(name: str) -> str:
    try:
        return text_files.check_text_encoding(name)
    except ValueError:
        raise DataError(f"it declares the unknown encoding {brief(name)}; {text_files.ENCODING_ADVICE}") from None


def read_yaml(path: str, text_encoding: str) -> Any:
    """Every scalar is a string: no tag is obeyed, and a class named "no" stays one."""
    import yaml

    class Loader(yaml.BaseLoader):
        def fetch_flow_collection_start(self, TokenClass: Any) -> None:
            # The scanner's time for each token grows with the brackets that are open.
            if self.flow_level >= 64:
                raise RecursionError
            super().fetch_flow_collection_start(TokenClass)

    document = _for_parser(read_bytes(path, MAX_CONFIG_BYTES), text_encoding)
    try:
        return yaml.load(document, Loader)
    except RecursionError:
        raise DataError(_TOO_DEEP) from None
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the others are from an escape that is no character
        if isinstance(error.__context__, UnicodeDecodeError):
            raise text_files.undecodable(error.__context__, text_encoding) from None
        raise DataError(f"it is not valid YAML ({' '.join(str(error).split())})") from None


def read_lines(path: str, text_encoding: str, limit: int = MAX_FILE_BYTES) -> list[tuple[int, str]]:
    """Those that are not blank, stripped, with their numbers."""
    lines = (line.strip().lstrip("\ufeff") for line in read_text(path, text_encoding, limit).split("\n"))
    return [(number, line) for number, line in enumerate(lines, 1) if line]


def number(value: object, name: str) -> float:
    """From a number, or from text with a decimal point or comma."""
    if (type(value) is float or type(value) is int) and abs(value) < _MAX_NUMBER:
        return value
    if isinstance(value, str):
        parsed = parse_number(value)
        if parsed is not None and abs(parsed) < _MAX_NUMBER:
            return parsed
        if re.fullmatch(r"\s*-?\d+,\d{3}\s*", value) and parsed is None:
            raise DataError(f"{name} is {value!r}, whose comma could mark decimals or thousands")
    raise DataError(f"{name} is {'missing' if value in (None, '') else brief(value) + ', which is no coordinate'}")


def numbers(values: object, name: str, columns: int) -> np.ndarray:
    """[n, columns], from a flat or nested list."""
    try:
        array = np.array(values, np.float64).reshape(-1, columns)
    except (ValueError, TypeError, OverflowError):
        raise DataError(f"{name} must be numbers in groups of {columns}, but is {brief(values)}") from None
    if array.size and not np.abs(array).max() < _MAX_NUMBER:
        raise DataError(f"{name} has {np.abs(array).max()}, which is no coordinate")
    return array


def as_dict(value: object, name: str) -> dict[str, Any]:
    """Tools write null, [] or nothing for an empty one."""
    if value and not isinstance(value, dict):
        raise DataError(f"{name} must be a JSON object, but is {brief(value)}")
    return value if isinstance(value, dict) else {}


def class_name(value: object) -> str:
    name = tidy(str(value)).strip() if isinstance(value, str | int) else ""
    if not name:
        raise DataError(
            "a class name is " + ("missing" if value in (None, "") else f"{brief(value)}, which is no name")
        )
    return name


def flag(value: object, name: str) -> bool:
    found = _FLAGS.get(value.strip().lower()) if isinstance(value, str) else bool(value)
    if found is None:
        raise DataError(f"{name} must be 0 or 1, but is {brief(value)}")
    return found


def stated_size(width: object, height: object) -> tuple[int, int] | None:
    """Tools write 0, null or nothing for a size that they do not know."""
    try:
        size = round(number(width, "width")), round(number(height, "height"))
    except DataError:
        return None
    return size if min(size) > 0 else None


def ordered(x0: float, y0: float, x1: float, y1: float, report: Callable[[str], object]) -> Box:
    """A box may have been dragged from any corner."""
    if x1 < x0 or y1 < y0:
        report(f"box ({x0:g}, {y0:g}, {x1:g}, {y1:g}) has its sides in the wrong order; swapped them")
        return min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)
    return x0, y0, x1, y1


def corners(box: Box, degrees: float = 0) -> np.ndarray:
    """The box's ring, turned clockwise about its centre."""
    x0, y0, x1, y1 = box
    ring, centre = np.array([(x0, y0), (x1, y0), (x1, y1), (x0, y1)], float), ((x0 + x1) / 2, (y0 + y1) / 2)
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (ring - centre) @ np.array([(cos, sin), (-sin, cos)]) + centre
