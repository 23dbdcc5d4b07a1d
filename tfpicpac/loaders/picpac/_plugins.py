"""Users' libraries of native transforms."""

import json
import math
import numbers
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from tfpicpac import _core
from tfpicpac._base import custom_ops
from tfpicpac._base.json_types import Json

_libraries: list[str] = []


def get_include() -> str:
    """The folder that holds tfpicpac_transform.h, which plug-ins are written against."""
    return str(Path(__file__).with_name("include"))


def load_transform_library(path: str | os.PathLike[str]) -> None:
    """Loads a shared library that exports `tfpicpac_transform_factory`.

    Streams and loaders that are made afterwards offer each transform to the libraries, in the order of loading, before
    the built-in ones. The library's code runs in this process.
    """
    name = os.fsdecode(path)
    if os.sep in name or os.path.exists(name):  # otherwise the system's loader looks for it
        name = os.path.abspath(name)
        os.stat(name)
    _core.picpac.check_library(os.fsencode(name))
    if name not in _libraries:
        _libraries.append(name)


def plugin_step(common: Json, entry: Mapping[str, Any]) -> Json | None:
    """The step of the first library that accepts this entry of `transforms`."""
    for library in _libraries:
        step = common | {
            "step": "plugin",
            "library": library,
            "json": json.dumps(dict(entry), default=lambda value: np.asarray(value).tolist()),
            "numbers": {k: float(v) for k, v in entry.items() if isinstance(v, numbers.Real) and math.isfinite(v)},
        }
        if _core.picpac.library_accepts(custom_ops.spec(**step)):
            return step
    return None
