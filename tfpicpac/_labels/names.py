"""The rules for labels and class names, which every source and the writer share."""

import difflib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from tfpicpac._base.terminal import some

MAX_INTEGER_LABEL = 2**24  # a float32 holds every integer up to this
_MAX_FLOAT_LABEL = float(np.finfo(np.float32).max)


def check_classes(classes: Iterable[object] | None, option: str = "classes") -> list[str] | None:
    if classes is None:
        return None
    if isinstance(classes, str | bytes | set | frozenset | dict):
        raise ValueError(f"{option} must be a list of names in order, but is {classes!r:.80}")
    names = [str(name) for name in classes]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise ValueError(f"{option} names {repeated[0]!r} more than once")
    return names


def unknown_class(name: str, classes: Sequence[str]) -> str:
    """The message for a name that is not among `classes`."""
    close = difflib.get_close_matches(name, classes, 1)
    advice = f"did you mean {close[0]!r}?" if close else "add it to classes"
    return f"class {name!r} is not in classes ({some(classes)}); {advice}"


def check_number(label: object, classes: Sequence[str] | None) -> float:
    """A numeric label, which the file will hold as float32."""
    if not isinstance(label, int | float) and getattr(label, "shape", None) == ():
        label = np.asarray(label).item()
    if not isinstance(label, int | float):
        raise ValueError(f"a label is one number or a class name, but got {label!r:.80}; put a vector in a column")
    if not abs(label) <= _MAX_FLOAT_LABEL:
        raise ValueError(f"label {label} is not a finite float32; put such values in a column")
    value = float(label)
    if abs(value) > MAX_INTEGER_LABEL and value.is_integer() and int(label) != int(np.float32(value)):
        raise ValueError(f"label {label} would be rounded, as labels are float32; put it in a column or use a string")
    if classes is not None and not (value.is_integer() and 0 <= value < len(classes)):
        raise ValueError(f"label {label} names none of the {len(classes)} classes; labels count from 0")
    return value


def ignored_value(names: Sequence[str] | None) -> int:
    """What marks the pixels without a class, in masks with these classes."""
    return 255 if len(names or ()) <= 255 else 65535
