"""What the values or colours in masks stand for, from a file or from the caller."""

import numbers
import re
from collections.abc import Iterable, Mapping
from posixpath import basename
from typing import Any, NamedTuple

from tfpicpac._database import located
from tfpicpac._errors import DataError
from tfpicpac._importers.documents import MAX_CONFIG_BYTES, brief, class_name, read_lines

Value = int | tuple[int, int, int]
_FILES = ("labelmap.txt", "_classes.csv", "class_dict.csv", "label_colors.txt", "class_dict_seg.csv", "colors.txt")
_VALUE = r"#[0-9a-fA-F]{6}|\(?\d{1,3}(?:[\s,;|]+\d{1,3}){2}\)?|\d{1,5}"
_GAP = r"""[\s,;:|="]"""
_LINES = (
    re.compile(r"(?P<name>[^:]+):(?P<value>\d+,\d+,\d+|):[^:]*:[^:]*"),  # CVAT
    re.compile(rf"""(?P<name>.*?[^\d\s,;:|="].*?){_GAP}+(?P<value>{_VALUE}){_GAP}*"""),
    re.compile(rf""""?(?P<value>{_VALUE}){_GAP}+(?P<name>.+?){_GAP}*"""),
    re.compile(rf""""?(?P<name>\d+){_GAP}+(?P<value>{_VALUE}){_GAP}*"""),
)
_MAX_LINE = 200


class Legend(NamedTuple):
    """Parallel lists. A meaning is a class's name or number, or None for pixels to ignore."""

    values: list[Value]
    names: list[int | str | None]


def find_legend(files: Iterable[str]) -> str | None:
    return min((name for name in files if basename(name).lower() in _FILES), key=len, default=None)


def read_legend(path: str) -> Legend:
    """A name and a value or colour on each line, in either order, under any header."""
    legend = Legend([], [])
    with located(path):
        for number, line in read_lines(path, MAX_CONFIG_BYTES):
            if not line.strip(',;\t" ') or (line[0] == "#" and not re.match(r"#[0-9a-fA-F]{6}\b", line)):
                continue
            patterns = _LINES if len(line) <= _MAX_LINE else ()
            # In "0 0 0 road 2", the colour comes first.
            patterns = sorted(patterns, key=lambda p: p is not _LINES[2]) if re.match(r"\d+[\s,;]", line) else patterns
            match = next(filter(None, (pattern.fullmatch(line) for pattern in patterns)), None)
            if match is None and legend.values:
                raise DataError(f"line {number}: {brief(line)} is not a name with a value or a colour")
            if match:
                name = match["name"].strip('" ')
                value = _parse_value(match["value"]) if match["value"] else len(legend.values)
                if value in legend.values:
                    raise DataError(f"line {number}: {value} is listed twice")
                legend.values.append(value)
                legend.names.append(int(name) if name.isdecimal() else class_name(name))
        if not legend.values:
            raise DataError("it has no line with a name and a value or colour, such as: road 128 64 128")
    return legend


def as_legend(mapping: Mapping[Any, Any]) -> Legend:
    legend = Legend([], [])
    for key, meaning in mapping.items():
        try:
            value = _parse_value(key if isinstance(key, str) else str(int(key)) if _is_whole(key) else _spelled(key))
        except (DataError, TypeError):
            raise ValueError(
                f"mask_values maps a value or a (red, green, blue) to its class, but has the key {brief(key)}"
            ) from None
        if not (meaning is None or isinstance(meaning, str) or (_is_whole(meaning) and 0 <= meaning <= 65535)):
            raise ValueError(f"mask_values gives {key} the class {brief(meaning)}; use a name, a number or None")
        legend.values.append(value)
        legend.names.append(int(meaning) if _is_whole(meaning) else meaning and class_name(meaning))
    if not legend.values:
        raise ValueError("mask_values is empty")
    return legend


def _is_whole(value: Any) -> bool:
    return isinstance(value, numbers.Integral)


def _spelled(colour: Any) -> str:
    return " ".join(map(str, colour))


def _parse_value(text: str) -> Value:
    if re.fullmatch(_VALUE, text):
        parts = list(bytes.fromhex(text[1:])) if text[0] == "#" else list(map(int, re.findall(r"\d+", text)))
        if len(parts) == 1 and parts[0] <= 65535:
            return parts[0]
        if len(parts) == 3 and max(parts) <= 255:
            return parts[0], parts[1], parts[2]
    raise DataError(f"{text!r} is neither a mask's value nor a colour")
