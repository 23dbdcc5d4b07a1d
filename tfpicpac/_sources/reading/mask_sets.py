"""Finding the masks among an export's images, and choosing between several sets of them."""

import functools
import os
import re
from collections import defaultdict
from collections.abc import Sequence
from posixpath import dirname, splitext
from typing import NamedTuple

from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._sources import roles
from tfpicpac._sources.exports import Export
from tfpicpac._sources.pairing import Match, stem_of
from tfpicpac._sources.reading.mask_pixels import flat_values
from tfpicpac._sources.splits import without_split

_IMAGES = re.compile(r"images?|imgs?|jpegimages", re.IGNORECASE)
_MASKS = re.compile(r"masks?|labels?|annotations?|gt|ground[-_ ]?truths?|segmentations?", re.IGNORECASE)
# A set of masks that is for looking at, or is no map of classes.
_SECONDARY = re.compile(r"colou?r|rgb|vis|preview|instance|edge|boundar|contour", re.IGNORECASE)
_ENDING = re.compile(r"[-_. ]+[^-_. ]*[^\W\d_][^-_. ]*$")  # a last word, such as "_anno" or "_1stHO"
_NUMBERED = re.compile(r"(.*[^\W\d_])[-_ ]?\d\d?")
_MAX_SETS = 8
_WINDOW, _PROBES = 200, 5  # names that are looked at, and pairs that are opened


class Paired(NamedTuple):
    pairs: roles.Pairs
    matches: list[Match]  # the image of each partner
    unused: Sequence[str] = ()  # the other masks of the same images

    def found(self) -> list[str]:
        """The partners that have an image."""
        return [name for name, match in zip(self.pairs.partners, self.matches, strict=True) if match.image]


def has_masks(export: Export) -> bool:
    """Whether some of the images are masks, by their names or else by their pixels."""
    images = export.images
    if roles.has_masks(images) or _has_twin_folders(images):
        return True
    # Masks of several sets claim the same images, and pair only set by set.
    if 1 < len(_by_kind(roles.find_masks(images[:: len(images) // _WINDOW + 1]).partners)) <= _MAX_SETS:
        pairs = roles.find_masks(images)
        if any(roles.has_masks(pairs.images + masks) for masks in list(_by_kind(pairs.partners).values())[:_MAX_SETS]):
            return True
    return bool(_unnamed_masks(export).partners)


def separate_masks(export: Export) -> roles.Pairs:
    """Returns the export's photos, and its masks of all sets."""
    pairs = roles.find_masks(export.images)
    unnamed = pairs if pairs.partners else _unnamed_masks(export)
    return unnamed if unnamed.partners else pairs


def find_masks(export: Export) -> Paired:
    """Raises DataError if the images have several sets of masks, any of which could be meant."""
    pairs = separate_masks(export)
    if further := further_masks(pairs):
        raise DataError(
            f"some images in {export.source} have further masks, such as {further[0]!r}, which may show more objects "
            "or the same ones again; merge each image's masks into one, or take only the first with "
            f"masks={os.path.join(export.root, _pattern(pairs.partners))!r} (--masks)"
        )
    by_kind = _by_kind(pairs.partners)
    if not 1 < len(by_kind) <= _MAX_SETS:
        return Paired(pairs, pairs.match() if pairs.partners else [])
    matches = {kind: roles.Pairs(pairs.images, names).match() for kind, names in by_kind.items()}
    images = {kind: {match.image for match in found if match.image} for kind, found in matches.items()}
    rivals = [
        kind for kind in images if any(_overlap(images[kind], images[other]) for other in images if other != kind)
    ]
    if not rivals:
        return Paired(pairs, pairs.match())
    primary = [kind for kind in rivals if not _SECONDARY.search("/".join(kind))]
    if len(primary) != 1:
        places = sorted(os.path.join(export.root, _pattern(by_kind[kind])) for kind in rivals)
        raise DataError(
            f"the images in {export.source} have several sets of masks, {some(places, _MAX_SETS)}; choose one of these "
            "with masks (--masks)"
        )
    kept = [kind for kind in by_kind if kind in primary or kind not in rivals]
    return Paired(
        roles.Pairs(pairs.images, [name for kind in kept for name in by_kind[kind]]),
        [match for kind in kept for match in matches[kind]],
        [name for kind in rivals if kind not in primary for name in by_kind[kind]],
    )


def further_masks(pairs: roles.Pairs) -> list[str]:
    """Returns those of the images that are named as a mask is, with a number after it, as a_mask_1.png is."""
    masks = {splitext(name)[0] for name in pairs.partners if _ending(name)}
    numbered = ((name, _NUMBERED.fullmatch(splitext(name)[0])) for name in pairs.images)
    return [name for name, match in numbered if match and match[1] in masks]


def _overlap(first: set[str], second: set[str]) -> bool:
    return 2 * len(first & second) > min(len(first), len(second))


def _by_kind(masks: list[str]) -> dict[tuple[str, ...], list[str]]:
    by_kind: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for name in masks:
        by_kind[_kind(name)].append(name)
    return by_kind


def _kind(mask: str) -> tuple[str, ...]:
    """What the masks of one set share, whichever their split: the names of their folders, and their last word."""
    folders = _mask_folders(dirname(mask))
    return (*folders, "" if folders else _ending(mask))


@functools.lru_cache(4096)
def _mask_folders(folder: str) -> list[str]:
    parts = folder.split("/")
    named = [index for index, part in enumerate(parts) if roles.is_mask_folder(part)]
    folders = [re.sub(r"\d\d+|^[-_ ]|[-_ ]$", "", without_split(parts[index])) for index in named]
    # labels/color/ lies beside labels/ids/.
    folders += [part for part in parts[named[-1] + 1 :] if _SECONDARY.match(part)] if named else []
    return folders


def _ending(name: str) -> str:
    return match[0] if (match := _ENDING.search(stem_of(name))) else ""


def _pattern(masks: list[str]) -> str:
    """A folder or a pattern that holds these masks."""
    folders = [dirname(mask).split("/") for mask in masks]
    parts = [names[0] if len(set(names)) == 1 else "*" for names in zip(*folders, strict=False)]
    parts += ["**"] * (len(set(map(len, folders))) > 1)
    ending = _kind(masks[0])[-1]
    while not ending and parts[-1] in ("*", "**"):
        parts.pop()
    rest = f"*{ending}.*" if ending else "**" if "*" in parts else ""
    return os.path.join(*parts, rest).rstrip("/")


def _has_twin_folders(images: Sequence[str]) -> bool:
    """Whether images/ and masks/ lie side by side. They are never classes, even if their files do not pair."""
    inside: dict[str, set[str]] = defaultdict(set)
    for folder in {image.rpartition("/")[0] for image in images}:
        parts = folder.split("/")
        for depth, part in enumerate(parts):
            inside["/".join(parts[:depth])].add(part)
    return any(
        any(map(_IMAGES.fullmatch, names)) and any(map(_MASKS.fullmatch, names)) and len(names) <= _MAX_SETS
        for names in inside.values()
    )


def _unnamed_masks(export: Export) -> roles.Pairs:
    """Masks that only their pixels give away: in a folder such as targets/, or named after the images beside them."""
    images = export.images
    if roles.has_targets(images):
        pairs = roles.find_targets(images)
        return pairs if painted_values(export, pairs.found()) else roles.Pairs(images, [])
    start = max(0, len(images) - _WINDOW) // 2
    window = sorted(images[start : start + _WINDOW])
    owners = _owners(window)
    if 3 * len(owners) < len(window) or not painted_values(export, [(image, mask) for mask, image in owners.items()]):
        return roles.Pairs(images, [])
    owners = _owners(images)
    return roles.Pairs([image for image in images if image not in owners], list(owners))


def _owners(names: Sequence[str]) -> dict[str, str]:
    """For each file that is named after another in its folder, that one: a.jpg for a.png, and for a_anno.png."""
    # Of two with one stem, the mask is the one that is likelier to be lossless.
    photos_last = sorted(
        names, key=lambda name: (name.lower().endswith((".jpg", ".jpeg")), name[-4:].lower() != ".png")
    )
    by_stem = {splitext(name)[0]: name for name in photos_last}
    owners = {}
    for name in names:
        stem = splitext(name)[0]
        owner = by_stem.get(stem.removesuffix(_ending(name))) or by_stem[stem]
        if owner != name:
            owners[name] = owner
    return owners


def painted_values(export: Export, pairs: Sequence[tuple[str, str]]) -> set[int]:
    """Returns the values in some of the images' partners, if those are painted as masks are and the images are not."""
    values: set[int] = set()
    for image, partner in pairs[:: len(pairs) // _PROBES + 1]:
        if (theirs := flat_values(os.path.join(export.root, partner))) is None:
            return set()
        if len(theirs) > 1 and flat_values(os.path.join(export.root, image)) is None:
            values.update(theirs)
    return values
