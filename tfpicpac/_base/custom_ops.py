"""The custom TensorFlow ops."""

import functools
import json
import re
from pathlib import Path
from typing import Any

from tfpicpac import _core

_PATH = Path(__file__).parents[1] / "libtfpicpac_ops.so"


@functools.cache
def library() -> Any:
    import tensorflow as tf

    try:
        ops = tf.load_op_library(str(_PATH))
    except tf.errors.NotFoundError as error:
        raise ImportError(_why_not_loaded(tf.__version__, error.message)) from None
    # Otherwise a tf.function that holds one of these could not be called under a GradientTape.
    for name in dir(ops):
        if name.startswith("Tfpicpac"):
            tf.no_gradient(name)
    return ops


def _why_not_loaded(installed: str, reason: str) -> str:
    # ops/package.cmake puts TensorFlow's version in the library's soname.
    found = _PATH.is_file() and re.search(rb"libtfpicpac_ops-tensorflow-([\w.+]+)\.so", _PATH.read_bytes())
    built = found[1].decode() if found else None
    origin = f"were built with TensorFlow {built}" if built else "are missing or damaged"
    if built in (None, installed):
        remedy = "Install tfpicpac's wheel again:\n    pip install --force-reinstall --no-deps tfpicpac-*.whl"
    else:
        remedy = f"Install the TensorFlow that they were built with:\n    pip install tensorflow=={built}"
    return (
        f"tfpicpac's ops {origin}, and do not load in the installed TensorFlow {installed}: {reason}\n{remedy}\n"
        "Or compile them for the installed one, in tfpicpac's source folder:\n"
        "    pip install -U setuptools cmake ninja pybind11\n"
        "    pip install --force-reinstall --no-deps --no-build-isolation ."
    )


def spec(**options: Any) -> str:
    """The `spec` attribute that every op takes its options from. A key that the op does not read is an error."""
    return json.dumps({"version": _core.SPEC_VERSION} | options, separators=(",", ":"), allow_nan=False)
