"""Reading a config or one of its transforms, and noticing the keys that nothing reads."""

import difflib
import math
import numbers
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NoReturn

import numpy as np

from tfpicpac._base import arguments as check
from tfpicpac._base.errors import warn


class Options:
    """`place` names the dict in messages."""

    def __init__(self, given: object, place: str) -> None:
        if not isinstance(given, Mapping):
            check.refuse(place, "a dict", given)
        self.given, self.place = given, place
        self._known: set[str] = set()

    def name(self, key: str) -> str:
        return f'{self.place}["{key}"]'

    def get(self, key: str, default: Any = None) -> Any:
        """None counts as absent, as it does when argparse fills in a config."""
        self._known.add(key)
        return default if (value := self.given.get(key)) is None else value

    def integer(self, key: str, default: int, low: float = 0, high: float = check.MAX_SIDE) -> int:
        value = self.get(key, default)
        if isinstance(value, float | np.floating) and math.isfinite(value):
            value = int(value)  # as PicPac does
        return check.integer(self.name(key), value, low, high)

    def number(self, key: str, default: float, low: float = -math.inf, high: float = math.inf) -> float:
        return check.number(self.name(key), self.get(key, default), low, high)

    def flag(self, key: str, default: bool = False) -> bool:
        value = self.get(key, default)
        return check.flag(self.name(key), bool(value) if isinstance(value, numbers.Real) and value in (0, 1) else value)

    def choice(self, key: str, default: str | None, choices: Iterable[str]) -> str:
        return check.choice(self.name(key), self.get(key, default), choices)

    def items(self, key: str, default: Sequence[Any] = ()) -> Sequence[Any]:
        value = self.get(key, default)
        value = value.tolist() if isinstance(value, np.ndarray) else value
        if not check.is_list(value):
            check.refuse(self.name(key), "a list", value)
        return value

    def dtype(self) -> str:
        value = self.get("dtype", "uint8")
        value = np.dtype(value).name if isinstance(value, type | np.dtype) else value
        return check.choice(self.name("dtype"), value, ("uint8", "float32", "int32", "uint16"))

    def refuse(self, problem: str) -> NoReturn:
        raise ValueError(f"{self.place}: {problem}")

    def warn_of_unknown(self, ignored: Iterable[str] = ()) -> None:
        known = self._known.union(ignored)
        for key in self.given:
            if key not in known:
                warn(f"{self.name(key)} is unknown and has no effect{suggestion(key, known)}")


def suggestion(word: object, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(str(word), sorted(known), 1)
    return f'; did you mean "{close[0]}"?' if close else ""
