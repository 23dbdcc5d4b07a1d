"""Checks of users' arguments. Each returns the value in plain Python types, or raises naming it and the choices."""

import math
import numbers
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn, TypeGuard, TypeVar

import numpy as np

from tfpicpac._base.terminal import nearest, some

Choice = TypeVar("Choice")
MAX_SIDE = 2**20


def refuse(name: str, wanted: str, value: object, advice: str = "") -> NoReturn:
    raise ValueError(f"{name} must be {wanted}, but is {value!r:.200}{advice}")


def is_list(value: object) -> TypeGuard[Sequence[object]]:
    return isinstance(value, list | tuple | range) or (isinstance(value, np.ndarray) and value.ndim == 1)


def _is_real(value: object) -> TypeGuard[float]:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _limits(low: float, high: float) -> str:
    if high < math.inf:
        return f" from {low:,} to {high:,}"
    return f" of at least {low:,}" if low > -math.inf else ""


def integer(name: str, value: object, low: float = 0, high: float = 2**31 - 1) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or not low <= int(value) <= high:
        refuse(name, f"an integer{_limits(low, high)}", value)
    return int(value)


def number(name: str, value: object, low: float = -math.inf, high: float = math.inf) -> float:
    if not _is_real(value) or not abs(value) < 1e38 or not low <= value <= high:
        refuse(name, f"a finite number{_limits(low, high)}", value)
    return float(value)


def flag(name: str, value: object) -> bool:
    if not isinstance(value, bool | np.bool_):
        refuse(name, "True or False", value)
    return bool(value)


def choice(name: str, value: object, choices: Iterable[Choice]) -> Choice:
    listed = list(choices)
    if not isinstance(value, str | numbers.Integral | None) or value not in listed:
        close = isinstance(value, str) and nearest(value, (each for each in listed if isinstance(each, str)))
        refuse(name, f"one of {some(listed, 20)}", value, f"; did you mean {close!r}?" if close else "")
    return listed[listed.index(value)]  # type: ignore[arg-type]


def dtype_name(value: object) -> object:
    """A TensorFlow or NumPy dtype has a name, and a NumPy scalar type a __name__."""
    return getattr(value, "name", getattr(value, "__name__", value))


def vector(name: str, value: Any, kinds: str, wanted: str) -> np.ndarray:
    """A copy of anything that NumPy reads as one axis of values, whose dtype is of one of these `kinds`."""
    try:
        array = np.array(value)
    except ValueError:  # rows of unequal length
        refuse(name, wanted, value)
    if array.ndim != 1 or not len(array) or array.dtype.kind not in kinds:
        refuse(name, wanted, value)
    return array


def pair(name: str, value: object, form: str) -> Sequence[Any]:
    if not is_list(value) or len(value) != 2:
        refuse(name, form, value)
    return value


def size(name: str, value: object) -> tuple[int, int]:
    """(height, width), from that or from the side of a square."""
    sides = pair(name, value, "an integer or (height, width)") if is_list(value) else (value, value)
    return integer(name, sides[0], 1, MAX_SIDE), integer(name, sides[1], 1, MAX_SIDE)


def margins(name: str, value: object) -> tuple[int, ...]:
    """(top, bottom, left, right), from that, from (vertical, horizontal) or from one integer."""
    sides = value if is_list(value) else [value]
    if len(sides) not in (1, 2, 4):
        refuse(name, "an integer, (vertical, horizontal) or (top, bottom, left, right)", value)
    return tuple(integer(name, sides[i * len(sides) // 4], 0, MAX_SIDE) for i in range(4))


def interval(
    name: str, value: object, low: float = -math.inf, high: float = math.inf, *, around: float | None = None
) -> tuple[float, float]:
    """(low, high). One number is that far to each side of `around` or, without that, a fixed value."""
    if not is_list(value):
        if around is None:
            fixed = number(name, value, low, high)
            return fixed, fixed
        reach = number(name, value, 0, high - around)
        return max(around - reach, low), around + reach
    first, last = (number(name, end, low, high) for end in pair(name, value, "a number or (low, high)"))
    if first > last:
        refuse(name, "(low, high), in that order", value)
    return first, last


def integer_interval(name: str, value: object, low: int, high: int) -> tuple[int, int]:
    """(low, high), from that or from one fixed integer."""
    ends = pair(name, value, "an integer or (low, high)") if is_list(value) else (value, value)
    first, last = (integer(name, end, low, high) for end in ends)
    if first > last:
        refuse(name, "(low, high), in that order", value)
    return first, last


def per_channel(name: str, value: object) -> tuple[float, ...]:
    """One number for all channels, or one for each."""
    if is_list(value) and len(value) == 0:
        refuse(name, "a number, or one for each channel", value)
    return tuple(number(name, item) for item in (value if is_list(value) else [value]))


def weights(name: str, value: object, count: int, of: str) -> tuple[float, ...]:
    if not is_list(value) or len(value) != count:
        refuse(name, f"a list with a number for each of the {count:,} {of}", value)
    checked = tuple(number(name, weight, 0) for weight in value)
    if not any(checked):
        refuse(name, "above 0 somewhere", value)
    return checked
