"""Reading mmcv's config files. A Python one is run."""

import copy
import functools
import json
import os
import re
import traceback
from typing import Any

import yaml

from tfpicpac._base.errors import DataError
from tfpicpac._base.paths import absolute
from tfpicpac._base.text_files import DEFAULT_ENCODING, read_text

Config = dict[Any, Any]

_FROM_BASE = re.compile(r"\{\{\s*_base_\.([\w.]+)\s*\}\}")
_PLACEHOLDER = "\0_base_."


def read_config(
    path: str | os.PathLike[str], text_encoding: str = DEFAULT_ENCODING, children: tuple[str, ...] = ()
) -> Config:
    """The file's settings, laid over those of its `_base_` files."""
    path = absolute(path)
    if os.path.realpath(path) in map(os.path.realpath, children):
        raise DataError(f"{path} is its own _base_, by way of {children[-1]}")
    if not os.path.isfile(path):
        raise FileNotFoundError(f"{path} is not a file" + (f"; it is the _base_ of {children[-1]}" if children else ""))
    own = _parse(path, text_encoding)
    names = own.pop("_base_", [])
    names = [names] if isinstance(names, str) else names
    if not isinstance(names, list | tuple) or not all(isinstance(name, str) for name in names):
        raise DataError(f"{path}: _base_ must be a path or a list of paths, but is {names!r:.80}")
    inherited: Config = {}
    for name in names:
        base = read_config(os.path.join(os.path.dirname(path), name), text_encoding, (*children, path))
        if twice := base.keys() & inherited.keys():
            raise DataError(f"{path}: two of its _base_ files set {min(twice)}; set it in one")
        inherited |= base
    try:
        return _merge(inherited, _fill_in(own, inherited, path))
    except RecursionError:
        raise DataError(f"{path}: a setting holds itself, or is nested too deeply") from None


def _parse(path: str, text_encoding: str) -> Config:
    stem, extension = os.path.splitext(os.path.basename(path))
    if extension.lower() not in (".py", ".json", ".yaml", ".yml"):
        raise DataError(f"{path} is no config file; those end in .py, .json or .yaml")
    text = read_text(path, text_encoding)  # even JSON and YAML are templates, to be filled in before they are parsed
    variables = {
        "fileDirname": os.path.dirname(path),
        "fileBasename": stem + extension,
        "fileBasenameNoExtension": stem,
        "fileExtname": extension,
    }
    text = re.sub(r"\{\{\s*(file\w+)\s*\}\}", lambda match: variables.get(match[1], match[0]), text)
    text = _FROM_BASE.sub(lambda match: json.dumps(_PLACEHOLDER + match[1]), text)
    load = json.loads if extension.lower() == ".json" else yaml.safe_load
    try:
        settings = _run(text, path) if extension.lower() == ".py" else load(text)
    except Exception as error:
        frames = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == path]
        line = frames[-1] if frames else getattr(error, "lineno", None)
        raise DataError(f"{path}{f' line {line}' if line else ''}: {type(error).__name__}: {error}") from error
    if not isinstance(settings, dict):
        raise DataError(f"{path} must hold named settings, but holds {settings!r:.80}")
    return settings


def _run(text: str, path: str) -> Config:
    names: Config = {"__file__": path, "__name__": "config"}
    exec(compile(text, path, "exec"), names)
    return {
        name: value
        for name, value in names.items()
        if not name.startswith("__") and not callable(value) and not isinstance(value, type(os))
    }


def _fill_in(value: Any, inherited: Config, path: str) -> Any:
    """Replaces what was written as {{ _base_.a.b }}."""
    if isinstance(value, dict):
        return {key: _fill_in(item, inherited, path) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_fill_in(item, inherited, path) for item in value)
    if not (isinstance(value, str) and value.startswith(_PLACEHOLDER)):
        return value
    name = value.removeprefix(_PLACEHOLDER)
    try:
        return copy.deepcopy(functools.reduce(dict.__getitem__, name.split("."), inherited))
    except (KeyError, TypeError):
        raise DataError(f"{path}: its _base_ has no {name}") from None


def _merge(base: Config, own: Config) -> Config:
    """Dicts are merged key by key, unless the new one has `_delete_=True`. All else is replaced."""
    merged = dict(base)
    for key, value in own.items():
        if isinstance(value, dict):
            under = base.get(key)
            kept = under if isinstance(under, dict) and not value.get("_delete_") else {}
            value = _merge(kept, {name: item for name, item in value.items() if name != "_delete_"})
        merged[key] = value
    return merged
