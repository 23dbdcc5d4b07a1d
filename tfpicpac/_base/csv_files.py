"""Reading text tables as people and spreadsheets save them.

A CSV can have commas, semicolons or tabs between its cells. Decimal commas (with semicolons or tabs), a title above the
header, a last row of totals, blank rows, backslashes in paths and any letter case in the header are understood. Two
columns need no header. Thousands marks are understood if they are spaces, or if some cell has both marks, as `1,234.5`
does. A label that could be read two ways, such as `1,234` between tabs, is an error.
"""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from tfpicpac._base.errors import DataError

_LEADING_ROWS = 50  # the delimiter and the header are looked for in these
_DELIMITERS = "\t;,|"
_MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "-"})
_TOTALS = ("total", "totals", "grandtotal")
_INTEGER = re.compile(r"[-+]?\d{1,30}", re.ASCII)
_DECIMAL = re.compile(r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d{1,3})?|inf)", re.ASCII)
_PLAIN = {0xFF00 + code - 0x20: code for code in b"+,-.0123456789"} | {0xA0: 0x20, 0x202F: 0x20}  # wide forms, spaces
_SPACED = re.compile(r"[-+]?[1-9]\d{0,2}(?:[ ']\d{3})+(?:[.,]\d+)?")
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}[,.]\d{3}")


@dataclass
class Table:
    """Text cells without surrounding space. Blank rows and empty unnamed columns are gone."""

    columns: dict[str, list[str]]  # an unnamed column is "column1", "column2"...
    lines: list[int]  # where each row starts in the file, from 1
    delimiter: str
    has_header: bool


def fold(name: str) -> str:
    """The form in which column names are compared: "File Name" matches "file_name"."""
    return re.sub(r"[\W_]+", "", name.casefold())


def find_delimiter(text: str) -> str | None:
    """The character that splits most of the leading rows into equally many cells, if any does."""
    if declared := re.match(r'"?sep=([^"\n])"?\n', text):
        return declared[1]

    def agreeing_rows(delimiter: str) -> int:
        try:
            rows = [cells for _, cells in itertools.islice(_rows(text[: 1 << 16], delimiter, False), _LEADING_ROWS)]
        except DataError:
            return 0
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        count = max(widths.values(), default=0)
        return count if 2 * widths.total() >= len(rows) or count > 1 else 0

    best = max(_DELIMITERS, key=agreeing_rows)
    return best if agreeing_rows(best) else None


def parse_table(text: str, path: str, names: Collection[str], is_data: Callable[[Sequence[str]], bool]) -> Table:
    """Parses the `text` of the file at `path`, passing over any title above the header and totals below the rows.

    Args:
        names: Folded names, any of which marks a row as the header.
        is_data: Recognises a row that is certainly no header, so that a table may lack one.
    """
    delimiter = find_delimiter(text) or ","
    try:
        rows = list(_rows(text, delimiter, True))
    except DataError as error:
        raise DataError(f"{path} {error}") from None
    header_at, start = _find_header([cells for _, cells in rows[:_LEADING_ROWS]], names, is_data)
    header = [] if header_at is None else rows[header_at][1]
    rows = [(line, cells) for line, cells in rows[start:] if cells != header]  # joined files repeat their header
    if rows and fold(next(filter(None, rows[-1][1]))) in _TOTALS:
        rows.pop()
    width = len(header) or max((len(cells) for _, cells in rows), default=0)
    for line, cells in rows:
        if any(cells[width:]):
            raise DataError(
                f"{path} line {line}: {len(cells)} cells under a header of {width}; "
                f"put quotes around a cell that contains {delimiter!r}"
            )
    columns: dict[str, list[str]] = {}
    for index in range(width):
        values = [cells[index] if index < len(cells) else "" for _, cells in rows]
        name = header[index] if header else ""
        if name in columns:
            raise DataError(f"{path}: two columns are named {name!r}; rename one")
        if name or any(values):
            columns[name or f"column{index + 1}"] = values
    return Table(columns, [line for line, _ in rows], delimiter, bool(header))


def parse_numbers(cells: Sequence[str], delimiter: str) -> list[int | float | None] | None:
    """A column's numbers, with None for a missing one; or None unless it is a column of numbers.

    A comma is a decimal mark between semicolons. Commas between tabs, and points between semicolons, are decimal marks
    unless all could be thousands marks. A cell with both, such as 1,234.5, shows which is which.
    """
    cells = _without_thousands_marks(cells)
    with_comma = [cell for cell in cells if "," in cell]
    with_point = [cell for cell in cells if "." in cell]
    if with_comma:
        unsure = delimiter == "," or (delimiter != ";" and all(map(_THOUSANDS.fullmatch, with_comma)))
        if unsure or with_point:
            return None
    if delimiter == ";" and with_point and all(map(_THOUSANDS.fullmatch, with_point)):
        return None
    numbers: list[int | float | None] = []
    for cell in cells:
        plain = cell.replace(",", ".").replace("\N{MINUS SIGN}", "-")
        if _INTEGER.fullmatch(plain):
            numbers.append(int(plain))
        elif _DECIMAL.fullmatch(plain):
            numbers.append(float(plain))
        elif cell.lower() in _MISSING:
            numbers.append(None)
        else:
            return None
    return numbers if any(number is not None for number in numbers) else None


def parse_number(text: str) -> float | None:
    """One number by itself, read as a cell between tabs is. Returns None unless it is plainly one."""
    if _DECIMAL.fullmatch(text):  # nearly all are, and label files hold millions
        return float(text)
    (number,) = parse_numbers([text.strip()], "\t") or [None]
    return None if number is None else float(number)


def _without_thousands_marks(cells: Sequence[str]) -> Sequence[str]:
    cells = [cell if cell.isascii() else cell.translate(_PLAIN) for cell in cells]
    both = next((cell for cell in cells if "," in cell and "." in cell), None)
    if both is None:
        return [re.sub("[ ']", "", cell) if _SPACED.fullmatch(cell) else cell for cell in cells]
    mark, decimal = ",." if both.rfind(",") < both.rfind(".") else ".,"
    form = re.compile(rf"[-+]?([1-9]\d{{0,2}}([{mark}]\d{{3}})+|\d+)([{decimal}]\d+)?")
    if not all(form.fullmatch(cell) or cell.lower() in _MISSING for cell in cells):
        return cells
    # The exponent keeps 1.234 from being doubted again as a number with a thousands mark.
    return [cell.replace(mark, "").replace(",", ".") + "e0" * (decimal in cell) for cell in cells]


def _rows(text: str, delimiter: str, check_quotes: bool) -> Iterator[tuple[int, list[str]]]:
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))  # the run lengths of a large mask are one cell
    # A last line of our own shows a quote that is never closed, which would swallow the rest of the file.
    reader = csv.reader(itertools.chain(io.StringIO(text), ["\n", "end"]), delimiter=delimiter, skipinitialspace=True)
    last = text.count("\n") + (not text.endswith("\n") and bool(text)) + 2
    line = 1
    try:
        for cells in reader:
            if reader.line_num == last:
                if check_quotes and line != last:
                    raise csv.Error("a quote is never closed")
                return
            cells = [cell.strip().lstrip("\ufeff") for cell in cells]
            if any(cells) and not (line == 1 and cells[0].startswith("sep=")) and not cells[0].startswith("```"):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(f"line {line}: {error}; check the quotes there") from None


def _find_header(
    rows: list[list[str]], names: Collection[str], is_data: Callable[[Sequence[str]], bool]
) -> tuple[int | None, int]:
    """The header's index, if there is one, and that of the first row of data."""
    first_data = next((index for index, cells in enumerate(rows) if is_data(cells)), len(rows))
    filled = [sum(map(bool, cells)) for cells in rows]
    usual = Counter(filled[first_data:] or filled).most_common(1)[0][0] if rows else 0
    above = [index for index in range(first_data) if filled[index] >= min(usual, 2)]
    named = [index for index in above if any(fold(cell) in names for cell in rows[index])]
    if named:
        header = max(named, key=filled.__getitem__)
    else:
        header = next((index for index in above if filled[index] >= usual), -1)
    return (header, header + 1) if header >= 0 else (None, first_data if first_data < len(rows) else 0)
