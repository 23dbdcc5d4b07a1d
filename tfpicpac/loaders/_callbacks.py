"""Calling users' Python from a `tf.data.Dataset`, in a way that lets the process end.

TensorFlow's threads go on filling their buffers while the interpreter shuts down, and one that then asks for the
interpreter's lock aborts the process. So at exit every call fails at once, and we wait until no more come.
"""

from __future__ import annotations

import atexit
import time
import weakref
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import tensorflow as tf

_QUIET_SECONDS = 0.1
_MOST_SECONDS = 10

# What a call may be waiting for. Each has a `stop()`, which is called at exit.
stopped_at_exit: weakref.WeakSet[Any] = weakref.WeakSet()

_running: set[object] = set()
_last_call: float | None = None
_exiting = False


def call_python(
    function: Callable[..., object], inputs: Sequence[tf.Tensor], types: Sequence[tf.DType]
) -> list[tf.Tensor]:
    """As `tf.numpy_function`."""
    import tensorflow as tf

    def guarded(*arrays: np.ndarray) -> object:
        global _last_call
        _running.add(call := object())
        try:
            if not _exiting:
                return function(*arrays)
        except Exception:
            if not _exiting:
                raise
        finally:
            _last_call = time.monotonic()
            _running.remove(call)
        raise StopIteration  # the one error that TensorFlow does not log

    return tf.numpy_function(guarded, list(inputs), list(types))


@atexit.register
def _drain() -> None:
    global _exiting
    _exiting, start = True, time.monotonic()
    for stoppable in list(stopped_at_exit):
        stoppable.stop()
    while (_running or _last_call) and (now := time.monotonic()) < start + _MOST_SECONDS:
        if not _running and now > max(start, _last_call or 0) + _QUIET_SECONDS:
            return
        time.sleep(0.01)
