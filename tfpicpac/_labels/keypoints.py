"""What a database knows of its keypoints, and which names tell left from right."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from tfpicpac._base.errors import DataError

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")
_MAX_WORDS = 16  # of a name, that are tried for a side's letter
_SIDES = {"left": "right", "links": "rechts", "gauche": "droite", "左": "右"}
_SIDE = re.compile("|".join([*_SIDES, *_SIDES.values()]), re.IGNORECASE)
_OTHER_SIDE = _SIDES | {right: left for left, right in _SIDES.items()} | {"l": "r", "r": "l"}


def describe_keypoints(
    names: Sequence[str], skeleton: Sequence[Sequence[int]] = (), flip: Sequence[int] | None = None
) -> dict[str, Any]:
    """The schema's entry. `flip` is found from the names unless it is given."""
    return {"names": list(names), "skeleton": list(map(list, skeleton)), "flip": flip or _mirror(names)}


def with_visibility(points: np.ndarray) -> np.ndarray:
    """Returns [keypoints, 3] with COCO's 0, 1 or 2 as the third numbers, which may have been a model's confidences.

    Trainers take any number above 0 as labelled. A doubtful point is hidden, or not labelled if it was moved to (0, 0).
    """
    third = points[:, 2]
    if ((third == 0) | (third == 1) | (third == 2)).all():
        return points
    if not ((third >= 0) & (third <= 1)).all():
        raise DataError("a keypoint's visibility is not 0, 1 or 2, nor a confidence from 0 to 1")
    labelled = (third > 0) & points[:, :2].any(axis=1)
    return np.column_stack([points[:, :2], labelled * np.where(third < 0.5, 1, 2)])


def unpaired_sides(names: Sequence[str], flip: Sequence[int] | None) -> list[str]:
    """Returns the names that are of one side, but that `flip` leaves in place. A mirroring would make them wrong."""
    partners = _mirror(names) or range(len(names))
    fixed = [index for index in range(len(names)) if not flip or flip[index] == index]
    words = {index: _WORD.findall(names[index]) for index in fixed}
    # A lone L may be a vertebra's, so letters count only where both are left over.
    letters = {"L", "R"} if {"L", "R"} <= {word.upper() for index in fixed for word in words[index]} else set()
    return [
        names[index]
        for index in fixed
        if partners[index] != index or any(_SIDE.match(word) or word.upper() in letters for word in words[index])
    ]


def sided_pair(names: Sequence[str]) -> tuple[str, str] | None:
    """Returns two names that differ only in the words left and right, if there are any."""
    name_of = {name.lower(): name for name in names}
    for lowered, name in name_of.items():
        if "left" in lowered and (other := name_of.get(lowered.replace("left", "right"))):
            return name, other
    return None


def _mirror(names: Sequence[str]) -> list[int] | None:
    """Pairs "left_eye" with "right_eye", "LKnee" with "RKnee" and the like. None if no name has a partner."""
    words = [_words(name) for name in names]
    uses = Counter(words)
    position = {name: index for index, name in enumerate(words) if uses[name] == 1}
    flip = [
        position.get(tuple(_OTHER_SIDE.get(word, word) for word in name), index) if name in position else index
        for index, name in enumerate(words)
    ]
    # "lwrist" and "paw_FL" have a side only because "rwrist" and "paw_FR" are there too.
    left_over = {name: index for name, index in position.items() if flip[index] == index}
    partners = {
        index: [left_over[other] for other in _with_letter_swapped(name) if other in left_over]
        for name, index in left_over.items()
    }
    for index, found in partners.items():
        if len(found) == 1 and partners[found[0]] == [index]:
            flip[index] = found[0]
    return None if flip == list(range(len(names))) else flip


def _words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(_SIDE.sub(r" \g<0> ", name)))


def _with_letter_swapped(words: tuple[str, ...]) -> set[tuple[str, ...]]:
    """Returns each name in which one word starts or ends with l for r, or with r for l."""
    names = set()
    for index, word in enumerate(words[:_MAX_WORDS]):
        for end in {0, len(word) - 1}:
            if word[end] in "lr":
                swapped = word[:end] + _OTHER_SIDE[word[end]] + word[end + 1 :]
                names.add((*words[:index], swapped, *words[index + 1 :]))
    return names
