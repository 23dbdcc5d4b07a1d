"""Makes saved models that use tfpicpac load after a plain `import tfpicpac`, without that loading TensorFlow.

TensorFlow must know our ops, and Keras our layers, before they read a model. So each is told as soon as both it and
tfpicpac have been imported, in whichever order.
"""

import importlib
import warnings
from types import ModuleType

import wrapt


def register_with_frameworks() -> None:
    for framework in ("tensorflow", "keras"):
        wrapt.register_post_import_hook(_register, framework)


def _register(framework: ModuleType) -> None:
    try:
        if framework.__name__ == "tensorflow":
            importlib.import_module("tfpicpac._base.custom_ops").library()
        else:
            importlib.import_module("tfpicpac._serving")
    except ImportError as error:  # must not break the framework's own import
        if error.name != "tensorflow":  # which Keras on JAX or PyTorch can do without
            warnings.warn(str(error), stacklevel=2)
