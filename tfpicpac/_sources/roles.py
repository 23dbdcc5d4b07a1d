"""Telling images from their masks or targets, by the names of files and folders."""

import functools
import random
import re
from collections.abc import Sequence
from posixpath import basename, dirname
from typing import NamedTuple

from tfpicpac._sources.pairing import ImageIndex, Match, Wanted, folded, stem_of
from tfpicpac._sources.splits import shared_start, split_in

_MASK = "masks?|labels?|annotations?|ann|annot|gt|groundtruths?|truths?|seg|segs|segmentations?|trimaps?|manual"
_IMAGE = "images?|imgs?|jpegimages|photos?|rgb|frames?|originals?|inputs?|raw|data|(left)?img8bit|sat"
_INPUT = "inputs?|lr|lq|low|noisy|blur|blurry|blurred|hazy|rainy?|masked|corrupted|degraded|source"
_TARGET = "targets?|hr|hq|high|clean|sharp|clear|gt|groundtruths?|truths?|outputs?|originals?"
_MASK_FOLDER = re.compile(rf"\b({_MASK}|(train|val|test)annot|segmentationclass\w*)\b")
_IMAGE_FOLDER = re.compile(rf"\b({_IMAGE})\b")
_INPUT_FOLDER, _TARGET_FOLDER = re.compile(rf"\b({_INPUT})\b"), re.compile(rf"\b({_TARGET})\b")
_INPUT_FILE = re.compile(r"[-_. ](input|lr|lq|noisy|blur|blurry|blurred|hazy)\.\w+$", re.IGNORECASE)
_TARGET_FILE = re.compile(r"[-_. ](target|hr|hq|clean|sharp)\.\w+$", re.IGNORECASE)
_DEPTH_FOLDER = re.compile(r"\b(depths?|depthmaps?|disparity|disparities)\b")
_DEPTH_FILE = re.compile(r"(?<![a-z])(depth|disparity)(?![a-z])[^/]*$", re.IGNORECASE)
_PHOTO_FOLDER = re.compile(rf"\b({_IMAGE}|rgb|colou?rs?)\b")
# What lies beside class masks, but is none.
_OTHER_FOLDER = re.compile(r"\b(segmentation ?object\w*|visuali[sz]ations?|viz|overlays?)\b")
_OTHER_FILE = re.compile(r"_(gt(fine|coarse)_(color|instanceids|labeltrainids)|parts_\d)\.\w+$", re.IGNORECASE)
_MASK_FILE = re.compile(rf"[-_. ]({_MASK}|labelids)\.\w+$|(^|/)(mask|label|gt|seg)[-_ ]?\d[^/]*$", re.IGNORECASE)
_RENDERED_FOLDER = re.compile(r"(^|/)segmentation(class|object)\w*$|(^|/)masks$", re.IGNORECASE)
_ROLE = f"{_MASK}|{_IMAGE}|{_INPUT}|{_TARGET}"
_AFFIX = re.compile(rf"^({_ROLE})[-_ ]?(?=\d)|([-_. ]({_ROLE}|gtfine|gtcoarse|labelids|l)){{1,2}}$|(?<=\d)_?x[2-8]$")
_WORDS_AFTER = re.compile(r"(?<=\d)([-_. ][a-z]+\d?){1,3}$")  # a number, as in 21_training and 21_manual1
_WORDS_BEFORE = re.compile(r"^([a-z]+[-_. ]){1,3}(?=\d)")  # as in rgb_21 and sync_depth_21


class Pairs(NamedTuple):
    """Relative paths. Each partner is a mask or a target."""

    images: list[str]
    partners: list[str]

    def match(self) -> list[Match]:
        """The image of each partner: by whole stems, or else without marks such as "_mask", whichever finds more."""
        stems = [folded(stem_of(partner)) for partner in self.partners]
        wanted = [Wanted(dirname(partner), basename(partner)) for partner in self.partners]
        attempts = [ImageIndex(self.images).match(wanted)]
        if not all(match.image for match in attempts[0]):
            attempts.append(ImageIndex(self.images, lambda stem: _AFFIX.sub("", stem)).match(wanted))
            shared = shared_start([stem[::-1] for stem in stems])
            if ending := re.search(r"[-_. ].*", stems[0][len(stems[0]) - shared :]):
                attempts.append(ImageIndex(self.images, lambda stem: stem.removesuffix(ending[0])).match(wanted))
            if _end_alike(self.images) and _end_alike(self.partners):
                attempts.append(ImageIndex(self.images, lambda stem: _WORDS_AFTER.sub("", stem)).match(wanted))
            if _start_alike(self.images) and _start_alike(self.partners):
                attempts.append(ImageIndex(self.images, lambda stem: _WORDS_BEFORE.sub("", stem)).match(wanted))
        return max(attempts, key=lambda matches: sum(match.image is not None for match in matches))

    def found(self) -> list[tuple[str, str]]:
        matches = zip(self.match(), self.partners, strict=True)
        return [(match.image, partner) for match, partner in matches if match.image]


def _end_alike(names: Sequence[str]) -> bool:
    """Whether the files of each folder end in the same words, which so tell none of them apart."""
    endings = {(dirname(name), (_WORDS_AFTER.search(folded(stem_of(name))) or [""])[0]) for name in names}
    return len(endings) == len({folder for folder, _ in endings})


def _start_alike(names: Sequence[str]) -> bool:
    """Whether all the files start with the same words before a number."""
    starts = {(_WORDS_BEFORE.search(folded(stem_of(name))) or [""])[0] for name in names}
    return len(starts) == 1 and "" not in starts


@functools.lru_cache(4096)
def _words(folder: str) -> list[str]:
    """Each part of the path as words, the innermost first."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})|[-_.]", " ", folder).lower()
    return [re.sub(r"(?<=[a-z]{2})\d+\b", "", part) for part in reversed(spaced.split("/"))]


@functools.lru_cache(4096)
def _role(folder: str, first: re.Pattern[str], second: re.Pattern[str]) -> re.Pattern[str] | None:
    """The pattern that the innermost telling part of the path has."""
    return next((role for part in _words(folder) for role in (first, second) if role.search(part)), None)


def is_photo(name: str) -> bool:
    """Whether an image that lies in an export may be what a label file is about."""
    return not _RENDERED_FOLDER.search(name.rpartition("/")[0])


def is_mask_folder(folder: str) -> bool:
    return _role(folder, _MASK_FOLDER, _IMAGE_FOLDER) is _MASK_FOLDER


def is_rendering(name: str) -> bool:
    """Whether an image is one that tools make from the labels, but that is no mask of classes."""
    return bool(_role(name.rpartition("/")[0], _OTHER_FOLDER, _OTHER_FOLDER) or _OTHER_FILE.search(name))


def find_masks(files: Sequence[str]) -> Pairs:
    pairs = Pairs([], [])
    for name in files:
        if not is_rendering(name):
            is_mask = is_mask_folder(name.rpartition("/")[0]) or _MASK_FILE.search(name)
            (pairs.partners if is_mask else pairs.images).append(name)
    pngs = {name[:-4] for name in pairs.partners if name.endswith(".png")}  # LabelMe saves each mask twice
    return Pairs(pairs.images, [name for name in pairs.partners if not (name.endswith(".npy") and name[:-4] in pngs)])


def find_targets(files: Sequence[str]) -> Pairs:
    """By the names of the folders, or else by those of the files, as in a_LR.png and a_HR.png."""
    roles = [_role(name.rpartition("/")[0], _INPUT_FOLDER, _TARGET_FOLDER) for name in files]
    inputs = [name for name, role in zip(files, roles, strict=True) if role is _INPUT_FOLDER]
    targets = [name for name, role in zip(files, roles, strict=True) if role is _TARGET_FOLDER]
    if not targets and (marked := list(filter(_TARGET_FILE.search, files))) and any(map(_INPUT_FILE.search, files)):
        return Pairs(list(filter(_INPUT_FILE.search, files)), marked)
    return Pairs(inputs or [n for n, role in zip(files, roles, strict=True) if role is None and is_photo(n)], targets)


def find_depths(files: Sequence[str]) -> Pairs:
    """By the names of the folders, or else by those of the files, as in a_depth.png."""
    in_folder = {name for name in files if _role(dirname(name), _DEPTH_FOLDER, _PHOTO_FOLDER) is _DEPTH_FOLDER}
    depths = in_folder if 0 < len(in_folder) < len(files) else set(filter(_DEPTH_FILE.search, files))
    return Pairs([name for name in files if name not in depths], [name for name in files if name in depths])


def _sample(files: Sequence[str]) -> Sequence[str]:
    """Enough to see quickly that a million files are plain class folders."""
    return random.Random(0).sample(files, min(len(files), 2000))


def has_masks(files: Sequence[str]) -> bool:
    """Class folders named "mask" and "face" may number their photos alike, so shared stems are not enough."""
    pairs = find_masks(_sample(files))
    if not pairs.images or 10 * len(pairs.partners) < len(pairs.images):
        return False
    pairs = find_masks(files)

    def is_telling(image: str, mask: str) -> bool:
        folder = dirname(image)
        plain = not folder or folder == dirname(mask) or split_in(basename(folder))
        return bool(plain or _role(folder, _IMAGE_FOLDER, _IMAGE_FOLDER) or image[-4:].lower() != mask[-4:].lower())

    return 2 * sum(is_telling(*pair) for pair in pairs.found()) >= min(map(len, pairs))


def has_depths(files: Sequence[str]) -> bool:
    """Whether nearly all the files are photos and their depth maps."""
    pairs = find_depths(_sample(files))
    if not all(pairs) or 4 * len(pairs.partners) < len(pairs.images):
        return False
    pairs = find_depths(files)
    return all(pairs) and 4 * len(pairs.found()) >= 3 * max(map(len, pairs))


def has_targets(files: Sequence[str]) -> bool:
    pairs = find_targets(sample := _sample(files))
    if not all(pairs) or 2 * sum(map(len, pairs)) < len(sample) or 10 * len(pairs.partners) < len(pairs.images):
        return False
    if not all(pairs := find_targets(files)):
        return False
    is_input = _role(dirname(pairs.images[0]), _INPUT_FOLDER, _INPUT_FOLDER) or _INPUT_FILE.search(pairs.images[0])
    named = is_input or "target" in pairs.partners[0].lower()
    return bool(named) and 4 * len(pairs.found()) >= 3 * max(map(len, pairs))
