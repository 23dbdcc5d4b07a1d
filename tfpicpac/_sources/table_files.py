"""Reading the rows of a text file: a CSV, JSON Lines, or a list with a path on each line."""

import os
import re

from tfpicpac._base import csv_files
from tfpicpac._base.text_files import read_text
from tfpicpac._sources import roles
from tfpicpac._sources.files import is_named_as_image
from tfpicpac._sources.json_lines import JSON_LINES, parse_json_lines
from tfpicpac._sources.listing import Options
from tfpicpac._sources.rows import IMAGE_NAMES, LABEL_NAMES, Rows, names_an_image

_TOP_LINES = 10


def read_rows(path: str, options: Options) -> Rows:
    return parse_rows(read_text(path, options.text_encoding), path, options)


def parse_rows(text: str, path: str, options: Options) -> Rows:
    """`text` is that of the file at `path`, or its first lines."""
    if path.lower().endswith(JSON_LINES):
        return parse_json_lines(text, path)
    if (not path.lower().endswith((".csv", ".tsv")) or _has_spaced_cells(text)) and not _is_delimited(text):
        return _parse_list(text, path, options.root or os.path.dirname(path))
    chosen = [csv_files.fold(name) for name in (options.image_column, options.label_column) if name]
    table = csv_files.parse_table(text, path, {*IMAGE_NAMES, *LABEL_NAMES, *chosen}, names_an_image)
    if not table.has_header and not chosen:
        table.columns = _name_columns(table)
    return rows_of_table(table, path)


def rows_of_table(table: csv_files.Table, path: str) -> Rows:
    return Rows(table.columns, path, f"{path} line", table.lines, path, table.delimiter)


def _name_columns(table: csv_files.Table) -> dict[str, list[str]]:
    """Without a header, the label is the only other column, or else the class name that follows the path."""
    columns = list(table.columns.items())
    if len(columns) == 2:
        (_, first), (_, second) = columns
        if names_an_image(first[:20]) and names_an_image(second[:20]):
            return {"path": first, _role_of(second): second}
        swapped = names_an_image(second[:20]) and not names_an_image(first[:20])
        return {"path": second, "label": first} if swapped else {"path": first, "label": second}
    if len(columns) > 2:
        (_, first), (_, second), *rest = columns
        is_name = not names_an_image(second[:20]) and csv_files.parse_numbers(second[:20], table.delimiter) is None
        if names_an_image(first[:20]) and is_name:
            return {"path": first, "label": second, **dict(rest)}
    return table.columns


def _is_delimited(text: str) -> bool:
    """Whether a delimiter stands beside the paths, and not merely within them."""
    delimiter = csv_files.find_delimiter(text)
    if delimiter is None or delimiter == "\t":
        return delimiter is not None
    lines = text[: 1 << 16].split("\n")
    return any(names_an_image([cell.strip(' "') for cell in line.split(delimiter)[:-1]]) for line in lines)


def _has_spaced_cells(text: str) -> bool:
    """Whether more follows each path after a space, as NumPy's savetxt writes it whatever the file's suffix."""
    lines = [line for _, line in listed_lines(text[: 1 << 16])[:20]]
    spaced = [line for line in lines if not is_named_as_image(line) and (end_of_path(line) or len(line)) < len(line)]
    return 2 * len(spaced) > len(lines) and not csv_files.find_delimiter(text)


def end_of_path(line: str) -> int | None:
    """Where the first image's suffix ends. Both a path and what follows it may have spaces."""
    ends = (space.start() for space in re.finditer(r"\s+|$", line))
    return next((end for end in ends if is_named_as_image(line[max(end - 16, 0) : end].rstrip('"'))), None)


def listed_lines(text: str) -> list[tuple[int, str]]:
    """The lines of a list that are neither blank nor comments, stripped, with their numbers."""
    numbered = [(number, line.strip().lstrip("\ufeff")) for number, line in enumerate(text.split("\n"), 1)]
    return [(n, line) for n, line in numbered if line and (line[0] not in "#`" or names_an_image(line.split()[:1]))]


def _parse_list(text: str, path: str, folder: str) -> Rows:
    """A path on each line, and perhaps more after a space."""
    numbered = listed_lines(text)
    cut = [_cut(line, folder) for _, line in numbered]
    # A header, a title or a count may stand above the first image.
    first = next((index for index, (name, _) in enumerate(cut[:_TOP_LINES]) if is_named_as_image(name)), 0)
    start = 0 if any(os.path.exists(os.path.join(folder, name)) for name, _ in cut[:first]) else first
    header = numbered[start - 1][1].split() if start else []
    columns = {"path": [name for name, _ in cut[start:]], **_split_rests([rest for _, rest in cut[start:]], header)}
    return Rows(columns, path, f"{path} line", [number for number, _ in numbered[start:]], path, "\t")


def _cut(line: str, folder: str) -> tuple[str, str]:
    """Returns the path, and the rest of the line."""
    end = end_of_path(line)
    if end is None or (end < len(line) and is_named_as_image(line)):
        is_whole = os.path.exists(os.path.join(folder, line))
        end = len(line) if is_whole else end or len(line.rsplit(maxsplit=1)[0])
    return line[:end].strip('"'), line[end:].strip().strip('"')


def _split_rests(rests: list[str], header: list[str]) -> dict[str, list[str]]:
    """Returns the columns after the path: a label, a second image, or as many numbers or padded cells on every line."""
    if not any(rests):
        return {}
    if any(map(end_of_path, rests[:20])):
        cut = [
            (rest[:end].strip('"'), rest[end:].strip()) for rest in rests for end in [end_of_path(rest) or len(rest)]
        ]
        seconds, labels = map(list, zip(*cut, strict=True))
        return {"path2": seconds, "label": labels} if any(labels) else {_role_of(seconds): seconds}
    width = len(rests[0].split())
    if width > 1 and all(len(rest.split()) == width for rest in rests) and not csv_files.parse_numbers(rests, "\t"):
        columns = [list(cells) for cells in zip(*map(str.split, rests), strict=True)]
        are_padded = all(len(re.split(r"\s{2,}", rest)) == width for rest in rests)
        if are_padded or all(csv_files.parse_numbers(cells, "\t") for cells in columns):
            names = header[-width:] if len(set(header[-width:])) == width else map(str, range(width))
            return dict(zip(names, columns, strict=True))
    return {"label": rests}


def _role_of(seconds: list[str]) -> str:
    """The name for a column of second images, which are masks unless they lie in a folder such as HR/."""
    sample = [name.replace("\\", "/") for name in seconds[:20]]
    return "target" if roles.find_targets(sample).partners and not roles.find_masks(sample).partners else "mask"
