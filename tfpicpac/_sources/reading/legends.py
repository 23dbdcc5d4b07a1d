"""What the values or colours in masks stand for, from a file or from the caller."""

import itertools
import numbers
import re
from collections.abc import Iterable, Mapping
from posixpath import basename
from typing import Any, NamedTuple

from tfpicpac._base import csv_files
from tfpicpac._base.errors import DataError, located
from tfpicpac._base.paths import absolute, is_path
from tfpicpac._sources.documents import MAX_CONFIG_BYTES, brief, class_name, read_text

Value = int | tuple[int, int, int]
_FILES = ("labelmap.txt", "_classes.csv", "class_dict.csv", "label_colors.txt", "class_dict_seg.csv")
_WHOLE = r"\d{1,5}(?:\.0+)?"
_COLOUR = rf"#[0-9a-fA-F]{{6}}|[(\[]?{_WHOLE}(?:[\s,]+{_WHOLE}){{2}}[)\]]?"
# name:colour:parts:actions. A line that was added by hand may lack its end, if it has a colour.
_CVAT_LINE = re.compile(r"(?P<name>[^:]+):(?P<value>[^:]+|(?=:[^:]*:))(:[^:]*){0,2}")
# Each with a colour before each with a number, which would take two of a colour's three for part of the name.
_FORMS = [
    re.compile(form)
    for value in (_COLOUR, _WHOLE)
    for form in (rf"(?P<name>.*?\D.*?)[\s:=]+(?P<value>{value})", rf"(?P<value>{value})[\s:=]+(?P<name>.+)")
]
_NAME_COLUMNS = ("name", "class", "classname", "label", "labelname", "category")
_VALUE_COLUMNS = [("r", "g", "b"), ("red", "green", "blue")]
_OTHER_VALUE_COLUMNS = ("color", "colour", "rgb", "hex", "pixelvalue", "value", "index", "id", "classid")
_MAX_LINES, _MAX_LINE = 5000, 200
_EXPECTED = "a name with a value or a colour, such as: road 128 64 128"


class Legend(NamedTuple):
    """Parallel lists. A meaning is a class's name or number, or None for pixels to ignore."""

    values: list[Value]
    names: list[int | str | None]


def find_legend(files: Iterable[str]) -> str | None:
    return min((name for name in files if basename(name).lower() in _FILES), key=len, default=None)


def given_legend(mask_values: object, text_encoding: str) -> Legend:
    """From the caller's dict or file."""
    if isinstance(mask_values, Mapping):
        return as_legend(mask_values)
    if is_path(mask_values):
        return read_legend(absolute(mask_values), text_encoding)
    raise ValueError(f"mask_values must be a dict or a file, but is {mask_values!r:.80}")


def read_legend(path: str, text_encoding: str) -> Legend:
    """A name and a value or colour on each line, in either order, or in columns under a header; or names alone."""
    legend = Legend([], [])
    with located(path):
        for number, name, text in _entries(read_text(path, text_encoding, MAX_CONFIG_BYTES)):
            with located(f"line {number}"):
                value = len(legend.values) if text is None else _parse_value(text)
                if value in legend.values:
                    raise DataError(f"{value} is listed twice")
                legend.values.append(value)
                legend.names.append(int(name) if re.fullmatch(r"[0-9]{1,4}", name) else class_name(name))
        if not legend.values:
            raise DataError(f"it lists no classes; each line needs {_EXPECTED}")
    return legend


def _entries(text: str) -> list[tuple[int, str, str | None]]:
    """Each line's number, name and value. A line without a value has its position for one."""
    text = re.sub(r"(?m)^[ \t]*(#(?![0-9a-fA-F]{6}\b)|```|sep=.$|label:color_rgb:).*", "", text)
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1) if line.strip(' \t,;"')]
    if len(lines) > _MAX_LINES or any(len(line) > _MAX_LINE for _, line in lines):
        raise DataError(f"it is over the limit of {_MAX_LINES:,} lines of {_MAX_LINE} characters")
    if any(line.count(":") == 3 and _CVAT_LINE.fullmatch(line) for _, line in lines):
        return _match_all(_CVAT_LINE, [(number, _as_one_cell(line)) for number, line in lines])
    table = csv_files.parse_table(text, "", _NAME_COLUMNS, lambda cells: bool(re.search(r"\b\d", " ".join(cells))))
    columns = {csv_files.fold(name): cells for name, cells in table.columns.items()}
    names = next((columns[name] for name in _NAME_COLUMNS if name in columns), None)
    for group in [*_VALUE_COLUMNS, *([name] for name in _OTHER_VALUE_COLUMNS)]:
        if names and all(name in columns for name in group):
            values = map(" ".join, zip(*(map(_plainly, columns[name]) for name in group), strict=True))
            return list(zip(table.lines, names, values, strict=True))
    lines = [(number, " ".join(re.split(r'[\s,;|"]+', _without_remarks(line))).strip()) for number, line in lines]
    if not any(form.fullmatch(line) for form in _FORMS for _, line in lines) and len(table.columns) == 1:
        return [(number, line, None) for number, line in lines]
    lines = list(itertools.dropwhile(lambda line: not re.search(r"\d", line[1]), lines))
    form = next(
        (form for form in _FORMS if 2 * sum(bool(form.fullmatch(line)) for _, line in lines) > len(lines)), None
    )
    return _match_all(form or _FORMS[0], lines)


def _as_one_cell(line: str) -> str:
    """A spreadsheet takes the numbers of CVAT's colour for cells, and may quote them or part them by semicolons."""
    return re.sub(r'(?<=\d)"?[,;]"?(?=\d)', ",", line.strip('"'))


def _plainly(cell: str) -> str:
    """A spreadsheet may write 250 as 2.5E+02."""
    number = csv_files.parse_number(cell)
    return str(int(number)) if number is not None and "e" in cell.lower() and number.is_integer() else cell


def _without_remarks(line: str) -> str:
    """Between tabs, any cell after the colour and the name is no part of either."""
    cells = [cell.strip() for cell in line.split("\t") if cell.strip()]
    return " ".join(cells[:2]) if any(re.fullmatch(_COLOUR, cell) for cell in cells[:2]) else line


def _match_all(form: re.Pattern[str], lines: list[tuple[int, str]]) -> list[tuple[int, str, str | None]]:
    entries = []
    for number, line in lines:
        if not (match := form.fullmatch(line)):
            raise DataError(f"line {number}: {brief(line)} is not, as the other lines are, {_EXPECTED}")
        entries.append((number, match["name"], match["value"] or None))
    return entries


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
    if re.fullmatch(f"{_COLOUR}|{_WHOLE}", text := text.strip()):
        parts = list(bytes.fromhex(text[1:])) if text[0] == "#" else [int(float(n)) for n in re.findall(_WHOLE, text)]
        if len(parts) == 1 and parts[0] <= 65535:
            return parts[0]
        if len(parts) == 3 and max(parts) <= 255:
            return parts[0], parts[1], parts[2]
    raise DataError(f"{text!r} is neither a mask's value nor a colour")
