"""Which names mean one class, and the order in which classes are numbered.

Names that differ only in spacing or Unicode form are the same. Names that differ only in letter case, in what joins
their words, or by a full stop, are "alike": "Cat" is probably a slip for "cat", but ImageNet's "Cardigan" is a dog and
its "cardigan" is knitted. So alike names are one class only where a list of the classes has just one of them.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from tfpicpac._base.errors import DataError
from tfpicpac._base.paths import as_utf8
from tfpicpac._base.terminal import some

_JOINT = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W_])|(?<=\d)[ _-]+(?=[^\W\d_])")  # never between digits, as in "1-2"
_END = re.compile(r"(?<=[^\W\d_]{2})[.,;]$")


def tidy(name: str) -> str:
    """Removes stray spaces, and spells é as one character where macOS has an e and an accent."""
    return unicodedata.normalize("NFC", " ".join(as_utf8(name).split()) or name)


def _likeness(name: str) -> str:
    """Alike names have the same. A single character keeps its case, since an alphabet has both "A" and "a"."""
    name = tidy(name)
    return name if len(name) == 1 else _JOINT.sub("", _END.sub("", unicodedata.normalize("NFKC", name).casefold()))


class ClassIndex:
    """Finds the label of a name among classes."""

    def __init__(self, classes: Sequence[str]) -> None:
        self._labels = {name: label for label, name in enumerate(classes)}
        self._alike: dict[str, list[int]] = defaultdict(list)
        for label, name in enumerate(classes):
            self._labels.setdefault(tidy(name), label)
            self._alike[_likeness(name)].append(label)

    def find(self, name: str) -> int | None:
        """Returns the label of the same name, or else of the only one that is alike, or else None."""
        for spelling in (name, tidy(name)):
            if spelling in self._labels:
                return self._labels[spelling]
        alike = self._alike.get(_likeness(name), [])
        return alike[0] if len(alike) == 1 else None


def order_classes(found: Iterable[str], source: str, known: Sequence[str] = ()) -> list[str]:
    """Returns the `known` classes, then the other names that were found, sorted. Refuses those if any are alike."""
    index = ClassIndex(known)
    others = sorted({tidy(name) for name in set(found) if index.find(name) is None})
    classes = [*known, *others]
    spellings: dict[str, list[str]] = defaultdict(list)
    for name in classes:
        spellings[_likeness(name)].append(name)
    for name in others:
        if len(alike := spellings[_likeness(name)]) > 1:
            merged = [names[0] for names in spellings.values()]
            example = f", as in {merged}" if len(merged) <= 20 else ""
            raise DataError(
                f"{source} has the classes {some(alike)}, which may be one. Spell them alike, or list all the classes "
                f"in classes (--classes): with one of these spellings to join them{example}, or with each to keep "
                "them apart"
            )
    return classes


def continue_classes(own: Sequence[str], earlier: Iterable[Sequence[str]]) -> list[str]:
    """Returns the classes of a split, in an order that keeps the labels of the splits before it.

    `own` and each of `earlier` are the classes that a split would have by itself, the training split's first. That
    split's labels so never depend on another's. A split gets no more classes than it needs for its own.
    """
    classes: list[str] = []
    for names in (*earlier, own):
        index = ClassIndex(classes)
        if classes and all(index.find(name) is not None for name in own):
            break
        classes += [name for name in names if index.find(name) is None]
    return classes
