"""The custom TensorFlow ops."""

import functools
import json
from pathlib import Path
from typing import Any


@functools.cache
def library() -> Any:
    import tensorflow as tf

    path = Path(__file__).with_name("libtfpicpac_ops.so")
    try:
        ops = tf.load_op_library(str(path))
    except tf.errors.NotFoundError as error:
        raise ImportError(
            f"tfpicpac's ops do not load in TensorFlow {tf.__version__}: {error.message}\n"
            "Build them again, in tfpicpac's source folder: pip install --force-reinstall --no-deps ."
        ) from None
    # Otherwise a tf.function that holds one of these could not be called under a GradientTape.
    for name in ("Nms", "BatchedNms", "Target", "Stitch", "MergeDetections"):
        tf.no_gradient(f"Tfpicpac{name}")
    return ops


def spec(**options: Any) -> str:
    """The `spec` attribute that every op takes its options from."""
    return json.dumps(options, separators=(",", ":"), allow_nan=False)
