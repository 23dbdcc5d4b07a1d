"""Attributes that are computed on first use."""

import functools
from typing import Any, TypeVar

T = TypeVar("T")


class lazy_property(functools.cached_property[T]):
    """`cached_property` as it is from Python 3.12, without a lock. Two threads may both compute a value.

    Before 3.12 all instances share one lock. Threads then take turns, and a child that is forked meanwhile hangs.
    """

    def __get__(self, instance: Any, owner: type[Any] | None = None) -> Any:
        if instance is None:
            return self
        return vars(instance).setdefault(self.attrname, self.func(instance))
