"""Finding images that look like the masks of those that a reader took."""

import os
import re
from posixpath import basename, dirname

from tfpicpac import _core
from tfpicpac._base.errors import DataError
from tfpicpac._sources import roles
from tfpicpac._sources.accounting.taken import Taken, splits_in
from tfpicpac._sources.exports import Export
from tfpicpac._sources.files import read_bytes
from tfpicpac._sources.pairing import stem_of
from tfpicpac._sources.reading.mask_pixels import flatness

_PROBES = 6  # images whose namesakes are looked at
_MAX_NAMESAKES = 4  # with more, the folders are classes or videos that number their images alike
_MAX_BYTES = _MAX_PIXELS = 1 << 24
_IMAGES = re.compile(r"(^|/)(images?|imgs?|jpegimages)([-_]?\d)?/", re.IGNORECASE)
_FLAT, _TEXTURED = 0.85, 0.65  # far apart, since one class of digits or drawings is flatter than another


def find_mask(export: Export, taken: Taken) -> tuple[str, str] | None:
    """Returns an image and its mask, by their paths from the export's root, if half of those tried have one."""
    base = os.path.join(export.root, "")
    probes = [path.removeprefix(base) for path in taken.images[:: -(-len(taken.images) // _PROBES)]]
    stems = tuple(map(stem_of, probes))
    alike = [name for name in export.images if name.rpartition("/")[2].startswith(stems)]
    photo_folders = {basename(folder) for folder in set(map(dirname, alike)) if not roles.is_mask_folder(folder)}
    class_of = {name: basename(dirname(name)) for name in alike if roles.is_mask_folder(dirname(name))}
    pairs = []
    for probe in probes:
        # truth/dog/1.png goes with photos/dog/1.png, and not with photos/cat/1.png.
        others = photo_folders - {basename(dirname(probe))}
        own = [name for name in alike if class_of.get(name) not in others]
        found = (_as_pair(base, probe, other, taken) for other in _namesakes(probe, own))
        pairs += [pair] if (pair := next(filter(None, found), None)) else []
    return pairs[0] if 2 * len(pairs) >= len(probes) else None


def _namesakes(image: str, names: list[str]) -> list[str]:
    """Those of its split with its stem, or with a word after that."""
    named = re.compile(re.escape(stem_of(image)) + r"([-_. ][^\W\d].*)?")
    found = [name for name in names if name != image and named.fullmatch(stem_of(name))]
    found = [name for name in found if splits_in(dirname(name)) <= splits_in(dirname(image))]
    if len(found) > _MAX_NAMESAKES:
        found = [name for name in found if basename(dirname(name)) == basename(dirname(image))]
    return found if len(found) <= _MAX_NAMESAKES else []


def _as_pair(base: str, image: str, other: str, taken: Taken) -> tuple[str, str] | None:
    """Returns the two as an image and its mask, if they are. Masks that were taken as photos must look the part."""
    if roles.find_masks([image, other]).partners == [other] and base + other not in taken.images:
        return image, other
    if roles.is_rendering(other):
        return None
    for photo, mask in ((image, other), (other, image)):
        if _IMAGES.search(photo) and not _IMAGES.search(mask) and taken.are_of_two_classes(base + photo, base + mask):
            return photo, mask  # images/ beside instances/ or semantic/ is no class
    try:
        files = [read_bytes(base + name, _MAX_BYTES) for name in (image, other)]
        first, second = (_core.codecs.probe(data, _MAX_PIXELS) for data in files)
        if (first.width, first.height) != (second.width, second.height) or first.width < 16:
            return None
        own, theirs = (flatness(_core.codecs.decode(data, _MAX_PIXELS)) for data in files)
    except DataError:
        return None
    if own < _TEXTURED and theirs > _FLAT:
        return image, other
    return (other, image) if theirs < _TEXTURED and own > _FLAT else None
