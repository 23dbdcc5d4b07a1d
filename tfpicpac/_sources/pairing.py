"""Finding the image that a label is about.

Label files name their images by stale paths, in another letter case, or only by sharing a stem, and the same name may
recur in many folders. So names are matched a folder at a time, to the image folders whose paths are most like theirs.
A name that those folders lack is missing: it is never given a namesake from elsewhere.

Backslashes, letter case, either spelling of accents, URL escapes, another machine's folders and a changed suffix do not
matter. Where several folders hold a name, the one whose path is most like the label's is taken, and never one of
another split. An image that is missing there is reported, not replaced by a namesake.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from posixpath import basename, dirname
from typing import NamedTuple
from urllib.parse import unquote

from tfpicpac._base.paths import as_utf8
from tfpicpac._base.terminal import some
from tfpicpac._sources.files import is_named_as_image
from tfpicpac._sources.likeness import FolderIndex

_FEW_NAMESAKES = 4  # with more, it is quicker to start from the likeliest folders than from those that hold the names
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}(-|__)")  # Label Studio's


class Wanted(NamedTuple):
    near: str  # the relative path of the label's folder, or of a label file that names many images
    name: str  # the image's path or stem, as the label has it


class Match(NamedTuple):
    image: str | None
    reason: str = ""  # why there is none


MISSING = Match(None, "its image is missing")
NAME_ROOT = "name their folder with root (--root)"


def folded(name: str) -> str:
    return name.lower() if name.isascii() else unicodedata.normalize("NFC", as_utf8(name)).casefold()


def stem_of(name: str) -> str:
    """Without folders, and without the suffix if that is an image's: many stems have dots of their own."""
    last = name.rpartition("/")[2]
    return last.rpartition(".")[0] if is_named_as_image(last) else last


class ImageIndex:
    """`images` are relative paths. `key` reduces a folded stem to what an image and its label share."""

    def __init__(self, images: Iterable[str], key: Callable[[str], str] = str) -> None:
        self._key = key
        self._by_stem: dict[str, dict[str, list[str]]] = {}
        folders = set()
        for image in images:
            folder = image.rpartition("/")[0]
            folders.add(folder)
            self._by_stem.setdefault(key(folded(stem_of(image))), {}).setdefault(folder, []).append(image)
        self._folders = FolderIndex({folder: _parts(folder) for folder in folders})
        self._choices: dict[tuple[frozenset[str], int, str], Match] = {}

    def match(self, wanted: Sequence[Wanted]) -> list[Match]:
        """An image goes to one name at most."""
        names = [name.replace("\\", "/") for _, name in wanted]
        groups: dict[tuple[str, str], list[int]] = defaultdict(list)
        for index, name in enumerate(names):
            groups[wanted[index].near, dirname(name)].append(index)
        matches = [MISSING] * len(wanted)
        claims: dict[str, list[tuple[int, int]]] = defaultdict(list)
        for (near, folder), members in groups.items():
            holders = [self._holders(names[index]) for index in members]
            among = set().union(*holders) if sum(map(len, holders)) <= _FEW_NAMESAKES * len(holders) else None
            for likeness, tier in self._folders.tiers(_parts(near) + _parts(folder), among):
                for index, holder in zip(members, holders, strict=True):
                    matches[index] = self._choose_in(tier, holder, names[index])
                    if image := matches[index].image:
                        claims[image].append((likeness, index))
                if any(matches[index] != MISSING for index in members):
                    break
        _settle(claims, wanted, matches)
        return matches

    def _holders(self, name: str) -> dict[str, list[str]]:
        if found := self._by_stem.get(self._key(folded(stem_of(name)))):
            return found
        plain = folded(stem_of(unquote(name).replace("\\", "/").rpartition("?d=")[2].partition("?")[0]))
        return self._by_stem.get(plain) or self._by_stem.get(_UPLOAD_PREFIX.sub("", plain), {})

    def _choose_in(self, tier: frozenset[str], holder: dict[str, list[str]], name: str) -> Match:
        """A choice among many namesakes is remembered, since as many labels may ask for it."""
        if (known := self._choices.get(key := (tier, id(holder), basename(name)))) is not None:
            return known
        folders = [f for f in tier if f in holder] if len(tier) < len(holder) else [f for f in holder if f in tier]
        match = _choose([image for folder in folders for image in holder[folder]], name)
        if min(len(tier), len(holder)) > 1:
            self._choices[key] = match
        return match


def _settle(claims: dict[str, list[tuple[int, int]]], wanted: Sequence[Wanted], matches: list[Match]) -> None:
    """Takes images back from weaker claims, each of which is a likeness and a position in `wanted`."""
    # Of label folders that lie side by side, only the one most like an image folder has any of its images.
    owners: dict[tuple[str, int], tuple[int, str]] = {}
    for image, rivals in claims.items():
        for likeness, index in rivals:
            place = dirname(image), wanted[index].near.count("/")
            owners[place] = max(owners.get(place, (-1, "")), (likeness, wanted[index].near))
    for image, rivals in claims.items():
        best = max(rivals)[0]
        closest = {(wanted[i].near, wanted[i].name.replace("\\", "/")) for likeness, i in rivals if likeness == best}
        for likeness, index in rivals:
            owned, owner = owners[dirname(image), wanted[index].near.count("/")]
            if likeness < best or (likeness < owned and owner != wanted[index].near):
                matches[index] = MISSING
            elif len(closest) > 1:
                matches[index] = Match(None, f"several labels claim {image!r}; remove the others, or rename them")


def _parts(folder: str) -> tuple[str, ...]:
    return tuple(part for part in folded(folder).split("/") if part not in ("", ".", ".."))


def _choose(images: list[str], name: str) -> Match:
    for fits in (
        lambda image: basename(image) == basename(name),
        lambda image: folded(basename(image)) == folded(basename(name)),
        lambda image: stem_of(image) == stem_of(name),
        lambda image: re.search(r"(images?|imgs?)/[^/]*$", image, re.IGNORECASE),
    ):
        if len(images) > 1:
            images = list(filter(fits, images)) or images
    # A set may hold a copy of itself. The copy's own labels are more like it, and never come to this tie.
    outer = min(images, key=len, default="")
    if "/" in outer and all(image == outer or image.endswith(f"/{outer}") for image in images):
        return Match(outer)
    if len(images) > 1:
        return Match(None, f"its image could be any of {some(sorted(images), 3)}; {NAME_ROOT}")
    return Match(images[0]) if images else MISSING
