"""What a database knows of its keypoints, and which names tell left from right."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+|[^\W\d_]+")
_OTHER_SIDE = {"left": "right", "right": "left", "l": "r", "r": "l"}


def describe_keypoints(
    names: Sequence[str], skeleton: Sequence[Sequence[int]] = (), flip: Sequence[int] | None = None
) -> dict[str, Any]:
    """The schema's entry. `flip` is found from the names unless it is given."""
    return {"names": list(names), "skeleton": list(map(list, skeleton)), "flip": flip or _mirror(names)}


def sided_pair(names: Sequence[str]) -> tuple[str, str] | None:
    """Returns two names that differ only in the words left and right, if there are any."""
    name_of = {name.lower(): name for name in names}
    for lowered, name in name_of.items():
        if "left" in lowered and (other := name_of.get(lowered.replace("left", "right"))):
            return name, other
    return None


def _mirror(names: Sequence[str]) -> list[int] | None:
    """Pairs "left_eye" with "right_eye", "LKnee" with "RKnee" and the like. None if no name has a partner."""
    words = [tuple(word.lower() for word in _WORD.findall(_split_side(name))) for name in names]
    uses = Counter(words)
    position = {name: index for index, name in enumerate(words) if uses[name] == 1}
    flip = [
        position.get(tuple(_OTHER_SIDE.get(word, word) for word in name), index) if name in position else index
        for index, name in enumerate(words)
    ]
    # "lwrist" is a side only because "rwrist" is there too.
    for index, name in enumerate(words):
        if flip[index] == index and name in position and name and name[0][0] in "lr":
            flip[index] = position.get((_OTHER_SIDE[name[0][0]] + name[0][1:], *name[1:]), index)
    return None if flip == list(range(len(names))) else flip


def _split_side(name: str) -> str:
    return re.sub(r"(left|right)", r" \1 ", name, flags=re.IGNORECASE)
