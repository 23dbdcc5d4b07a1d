"""Reading JSON Lines as people save them: also indented, with commas between the objects, or as one array."""

import itertools
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from tfpicpac._base.errors import DataError
from tfpicpac._sources.rows import Rows

JSON_LINES = (".jsonl", ".ndjson")
_GAP = re.compile(r"(?:[\s,\ufeff]+|(?:#|//|```).*)*")  # between objects


def parse_json_lines(text: str, path: str) -> Rows:
    """Each object is a row, whose keys are the columns."""
    entries = list(_objects(text, path))
    names = list(dict.fromkeys(name for _, entry in entries for name in entry))
    if len(names) * len(entries) > max(len(text), 10**6):
        raise DataError(f"{path}: its lines have {len(names):,} keys between them; give every line the same keys")
    columns = {name: [entry.get(name) for _, entry in entries] for name in names}
    return Rows(columns, path, f"{path} line", [line for line, _ in entries], path)


def first_lines(text: str, count: int) -> list[str]:
    """Returns the first objects of a text that may be cut short, each on one line."""
    lines = []
    with suppress(DataError, RecursionError):
        for _, entry in itertools.islice(_objects(text, ""), count):
            lines.append(json.dumps(entry))
    return lines


def _objects(text: str, path: str) -> Iterator[tuple[int, dict[str, Any]]]:
    """Yields each with the number of the line that it starts on."""
    decoder, line, counted = json.JSONDecoder(), 1, 0
    start = _skip_gap(text, 0)
    if is_array := text.startswith("[", start):
        start = _skip_gap(text, start + 1)
    while start < len(text):
        if is_array and text[start] == "]" and _skip_gap(text, start + 1) == len(text):
            return
        line, counted = line + text.count("\n", counted, start), start
        try:
            entry, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise DataError(f"{path} line {line} is not valid JSON{_cause(error)}") from None
        if not isinstance(entry, dict):
            raise DataError(f'{path} line {line} must be a JSON object, such as {{"file_name": "a.jpg"}}')
        yield line, entry
        start = _skip_gap(text, end)
    if is_array:
        raise DataError(f"{path} ends within its array, and so may be cut short; export it again")


def _skip_gap(text: str, position: int) -> int:
    gap = _GAP.match(text, position)
    return gap.end() if gap else position


def _cause(error: Exception) -> str:
    if isinstance(error, json.JSONDecodeError):
        comma = error.doc.rfind(",", 0, error.pos + 1)
        closing = re.compile(r",\s*([]}])").match(error.doc, max(comma, 0))
        if closing and closing.end() > error.pos:
            return f"; remove the comma before its {closing[1]}"
    return f" ({error}); write one object a line"
