"""Image files with their labels, found but not opened, and the options that say how to find them."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from tfpicpac._base.errors import DataError, warn
from tfpicpac._base.terminal import some
from tfpicpac._labels.names import check_number, unknown_class
from tfpicpac._sources.class_names import ClassIndex, order_classes
from tfpicpac._sources.losses import is_too_much


@dataclass(frozen=True)
class Options:
    classes: list[str] | None
    image_column: str | None
    label_column: str | None
    root: str | None  # absolute
    split: str | None
    text_encoding: str
    box_format: str | None = field(default=None, kw_only=True)  # for a table that does not state its own
    roles: Mapping[str, str] = field(default_factory=dict, kw_only=True)  # of named images, as import is given them

    def require_root(self) -> None:
        if self.root is not None and not os.path.isdir(self.root):
            raise FileNotFoundError(f"root must be a folder, but {self.root} is not")


class Skipped(NamedTuple):
    """An input that was left out."""

    name: str
    reason: str


@dataclass
class Listing:
    paths: list[str]  # absolute
    filenames: list[str]  # as the user knows them
    labels: np.ndarray | None = None  # int64 if all are whole, else float32
    classes: list[str] | None = None
    columns: dict[str, np.ndarray] = field(default_factory=dict)  # int64, float32, float64, bool, or objects of str
    origin: str = ""  # what `lines` count, such as "train.csv line" or "row"; empty for a folder
    lines: Sequence[int] = ()
    rejected: list[Skipped] = field(default_factory=list)  # rows that lack a path or a label
    loose: list[str] = field(default_factory=list)  # the paths of images that lie beside the class folders
    passed_over: list[Skipped] = field(default_factory=list)  # in a folder: what is no image
    notes: list[str] = field(default_factory=list)  # how an ambiguous source was read
    inputs: list[str] = field(default_factory=list)  # files that were read, other than the images
    split: str = ""  # "train", "trainval", "val" or "test", if the images are that split of a set

    def __len__(self) -> int:
        return len(self.paths)

    def place(self, index: int) -> str:
        """Names an image in a message."""
        return f"{self.origin} {self.lines[index]}: {self.paths[index]}" if self.origin else self.filenames[index]

    def require_files(self) -> None:
        """Raises for a row that is incomplete or has no file, and for more than a few images without a class."""
        if self.rejected:
            raise DataError(f"{self.rejected[0].name}: {self.rejected[0].reason}; fill in or remove the row")
        if self.loose:
            left_out = f"{len(self.loose):,} of {len(self) + len(self.loose):,} images ({some(self.loose, 3)})"
            if is_too_much(len(self.loose), len(self) + len(self.loose)):
                pattern = os.path.join(os.path.dirname(self.loose[0]), "*", "**")
                raise DataError(
                    f"{left_out} lie outside the class folders; move them into those, or leave them out with the "
                    f"pattern {pattern!r}"
                )
            warn(f"Left out {left_out}, which lie outside the class folders.")
        for index, path in enumerate(self.paths if self.origin else ()):
            if os.path.isdir(path):
                raise FileNotFoundError(f"{self.place(index)} is not a file; import each folder, and list those")
            if not os.path.isfile(path):
                raise FileNotFoundError(f"{self.place(index)} is not a file; correct the path, or pass root=")


def number_labels(
    labels: Sequence[Any], classes: list[str] | None, source: str, place: Callable[[int], str]
) -> tuple[np.ndarray, list[str] | None]:
    """Class names or numbers, as an array of labels and the classes that go with it."""
    distinct = list(dict.fromkeys(labels))
    texts = [isinstance(label, str) for label in distinct]
    if classes is None and any(texts):
        if not all(texts):
            odd = distinct[texts.index(not texts[0])]
            raise ValueError(f"{place(labels.index(odd))}: label {odd!r} mixes class names and numbers; use one kind")
        classes = order_classes(distinct, source)
    index = ClassIndex(classes or ())
    numbers_are_names = all(index.find(str(label)) is not None for label in distinct)
    numbers: dict[Any, float] = {}
    for label in distinct:
        try:
            if not isinstance(label, str) and not numbers_are_names:
                numbers[label] = check_number(label, classes)
            elif (found := index.find(str(label))) is not None:
                numbers[label] = found
            else:
                raise ValueError(unknown_class(str(label), classes or ()))
        except ValueError as error:
            raise ValueError(f"{place(labels.index(label))}: {error}") from None
    whole = all(number == int(number) and abs(number) < 2**63 for number in numbers.values())
    return np.array([numbers[label] for label in labels], np.int64 if whole else np.float32), classes
