"""Where the images of a linked database lie."""

import os
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from tfpicpac._base.paths import absolute


class Link(NamedTuple):
    path: str  # absolute
    offset: int = 0


class Linker:
    """Gives the paths from a database's folder, so that it can be moved together with its files."""

    def __init__(self, database: str) -> None:
        self._home = os.path.dirname(os.path.realpath(database))
        self._last = "", ""  # files mostly come folder by folder

    def links_of(
        self, fields: Iterable[tuple[int, bytes]], links: Mapping[bytes, Link]
    ) -> dict[int, tuple[bytes, int]]:
        """Returns the stored path and the offset of each numbered field whose bytes have a link."""
        return {k: self._stored_form(links[data]) for k, data in fields if links and data in links}

    def _stored_form(self, link: Link) -> tuple[bytes, int]:
        folder, name = os.path.split(link.path)
        if folder != self._last[0]:
            # Symbolic links are kept, unless the real folder is nearer.
            ways = (os.path.relpath(way, self._home) for way in (absolute(folder), os.path.realpath(folder)))
            self._last = folder, min(ways, key=lambda way: way.split(os.sep).count(".."))
        return os.fsencode(os.path.normpath(os.path.join(self._last[1], name))), link.offset
