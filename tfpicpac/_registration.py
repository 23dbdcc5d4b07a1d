"""Makes saved models that use tfpicpac load after a plain `import tfpicpac`, without that loading TensorFlow.

TensorFlow must know our ops, and Keras our layers, before they read a model. So each is told as soon as both it and
tfpicpac have been imported, in whichever order.
"""

import importlib
import importlib.abc
import importlib.machinery
import importlib.util
import sys
import warnings
from types import ModuleType
from typing import Any


def _register(framework: str) -> None:
    try:
        if framework == "tensorflow":
            importlib.import_module("tfpicpac._base.custom_ops").library()
        else:
            importlib.import_module("tfpicpac._serving")
    except ImportError as error:  # must not break the framework's own import
        warnings.warn(str(error), stacklevel=2)


class _AfterImport(importlib.abc.MetaPathFinder):
    def __init__(self, framework: str) -> None:
        self._framework, self._searching = framework, False

    def find_spec(self, name: str, path: Any, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        if name != self._framework or self._searching:
            return None
        self._searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searching = False
        if spec and isinstance(loader := spec.loader, importlib.machinery.SourceFileLoader):

            def exec_module(module: ModuleType) -> None:
                type(loader).exec_module(loader, module)
                _register(name)

            loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec


def register_with_frameworks() -> None:
    for framework in ("tensorflow", "keras"):
        if sys.modules.get(framework):
            _register(framework)
        else:
            sys.meta_path.insert(0, _AfterImport(framework))
