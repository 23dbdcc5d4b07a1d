"""The Object Detection API's label maps, in protobuf's text format: item { id: 1 name: 'cat' display_name: "Cat" }."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tfpicpac._base.errors import DataError, located
from tfpicpac._sources import documents
from tfpicpac._sources.reading.classes import distinct

_TOKEN = re.compile(r"""#.*|"(?:[^"\\\n]|\\.)*"?|'(?:[^'\\\n]|\\.)*'?|[{}<>]|[^\s{}<>:,;#"']+""")
_ESCAPE = re.compile(rb"\\([0-3][0-7]{2}|.)")
_MAX_BYTES = 2**26


class LabelMap(NamedTuple):
    names: dict[int, str]  # by id, in order. A class is known by its display name, if it has one
    aliases: dict[str, str]  # from its other name


def read_label_map(path: str, text_encoding: str) -> LabelMap:
    """It is empty for another message, such as a graph."""
    found: dict[int, tuple[str, str]] = {}
    with located(path):
        for item in _items(documents.read_text(path, text_encoding, _MAX_BYTES)):
            if not re.fullmatch(r"[0-9]{1,9}", item.get("id", "")) or int(item["id"]) in found:
                raise DataError(f"each item needs an id of its own, but one is {documents.brief(item)}")
            name = documents.class_name(item.get("display_name") or item.get("name"))
            found[int(item["id"])] = name, item.get("name", name)
    # The API keeps id 0 for the background, which no object has.
    ids = [id for id in sorted(found) if id or found[id][0] not in ("background", "none_of_the_above")]
    names = dict(zip(ids, distinct([found[id][0] for id in ids], ids), strict=True))
    shown = set(names.values())
    return LabelMap(names, {found[id][1]: names[id] for id in ids if found[id][1] not in shown})


def _items(text: str) -> Iterator[dict[str, str]]:
    """Yields the fields of each item, without the messages nested in it."""
    nesting: list[str] = []
    item: dict[str, str] = {}
    key = ""
    for token in _TOKEN.findall(text):
        if token in "{<":
            nesting.append(key)
        elif token in "}>":
            if nesting == ["item"]:
                yield item
                item = {}
            del nesting[-1:]
        elif token[0] == "#":
            continue
        elif not key:
            key = token
            continue
        elif nesting == ["item"]:
            item[key] = _unquoted(token)
        key = ""
    if nesting[:1] == ["item"]:
        raise DataError("it ends within an item")


def _unquoted(token: str) -> str:
    """Protobuf writes the bytes of UTF-8 as octal escapes."""
    if token[0] not in "\"'":
        return token
    data = token[1:].removesuffix(token[0]).encode(errors="replace")
    return _ESCAPE.sub(lambda m: bytes([int(m[1], 8)]) if len(m[1]) == 3 else m[1], data).decode(errors="replace")
