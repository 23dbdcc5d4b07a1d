"""Keeping AutoGraph out of the package, without loading TensorFlow."""

from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])


def without_autograph(function: Function) -> Function:
    """Has `tf.function` call it as it is. Rewriting it, and all that it calls, would take seconds and gain nothing.

    TensorFlow's own decorator would hide the signature from type checkers, and the caller's line from warnings.
    """
    function.autograph_info__ = None  # type: ignore[attr-defined]
    return function
