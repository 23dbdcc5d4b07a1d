"""What a YOLO export says of itself, in data.yaml, obj.data, classes.txt and lists of images."""

import os
import re
from dataclasses import dataclass, field
from posixpath import basename, dirname
from typing import Any

from tfpicpac._base.errors import DataError, located
from tfpicpac._base.terminal import some
from tfpicpac._sources import documents
from tfpicpac._sources.documents import brief, class_name
from tfpicpac._sources.exports import Export
from tfpicpac._sources.files import is_named_as_image
from tfpicpac._sources.reading.classes import MAX_CLASS_ID, distinct, find_name_file, read_names
from tfpicpac._sources.splits import SPLITS

# Ultralytics's YAML and Darknet's .data both have this.
CONFIG_MARK = re.compile(r"""^[ \t]*["']?(names|nc|kpt_shape)["']?\s*[:=]""", re.MULTILINE)
_CONFIGS = (".yaml", ".yml", ".data")
_MAX_KEYPOINTS = 10_000


@dataclass
class Config:
    """Paths are absolute."""

    names: list[str] = field(default_factory=list)
    names_file: str = ""
    names_fault: str = ""  # why those that it gives could not be read
    class_count: int = 0  # as stated beside the names, or in their place
    splits: dict[str, list[str]] = field(default_factory=dict)  # those that exist: folders, or keys of `lists`
    lists: dict[str, list[tuple[int, str]]] = field(default_factory=dict)  # numbered lines
    keypoint_shape: tuple[int, int] | None = None
    keypoint_names: list[str] = field(default_factory=list)
    flip: list[int] | None = None
    files: list[str] = field(default_factory=list)

    @property
    def has_list_of_names(self) -> bool:
        """Whether `names_file` has a name on each line."""
        return bool(self.names) and not self.names_file.lower().endswith(_CONFIGS)


def read_config(export: Export) -> tuple[Export, Config]:
    """The export comes back as a folder that holds all that the configuration names."""
    config = Config()
    file = _find_config(export)
    entries: dict[str, Any] = {}
    if file:
        with located(file):
            entries = _read_entries(file, export.text_encoding)
            _read_keypoints(entries, config)
            _read_classes(entries, file, export.text_encoding, config)
        config.files += [file, config.names_file]
    # A configuration above the source gives it names, but its splits are wider than what was asked for.
    if file and (export.file or (export.is_whole and file.startswith(export.folder + "/"))):
        tops = [top for value in _strings(entries.get("path")) if (top := _locate(value, [dirname(file)], False))]
        for split in (key for key in entries if key in SPLITS):
            if found := [
                path for value in _strings(entries[split]) if (path := _locate(value, [dirname(file), *tops]))
            ]:
                config.splits[split] = found
        folders = [path if os.path.isdir(path) else dirname(path) for paths in config.splits.values() for path in paths]
        folder = export.folder
        if not all((path + "/").startswith(folder + "/") for path in folders):
            folder = os.path.commonpath([re.sub(r"/images(/.*)?$", "", path) for path in folders])
        if export.file or folder != export.folder:
            export = Export(folder, export.text_encoding, None if export.root == export.folder else export.root)
    if not config.names and (names := _find_names(export)):
        config.names, config.names_file = read_names(names, export.text_encoding), names
        config.files.append(names)
    config.names = distinct(config.names, range(len(config.names)))
    _read_lists(export, config)
    return export, config


def _around(export: Export) -> list[list[str]]:
    """The files in the export, then in each of the two folders above it, where those of a split's folder lie."""
    groups = [[export.path(name) for name in export.others(*_CONFIGS, ".txt", ".names", ".labels")]]
    for folder in (dirname(export.folder), dirname(dirname(export.folder))):
        inside = export.folder.removeprefix(folder).lower().strip("/").split("/")
        if all(re.search("train|val|test|images|labels|obj", part) for part in inside) and os.access(folder, os.R_OK):
            groups.append([os.path.join(folder, name) for name in sorted(os.listdir(folder))])
    return groups


def _find_config(export: Export) -> str | None:
    if export.file:
        if not export.file.lower().endswith(_CONFIGS):
            raise ValueError(
                f"format 'yolo' needs a folder, a .yaml or a .data file, but the source is {export.source}"
            )
        return export.source
    for group in _around(export):
        found = export.sniff([path for path in group if path.lower().endswith(_CONFIGS)], CONFIG_MARK.search)
        found = [path for path in found if re.search(r"\b(names|train)\b", export.peek(path))]
        found = [path for path in found if basename(path).lower() in ("data.yaml", "dataset.yaml")] or found
        found = [path for path in found if path.count("/") == min(other.count("/") for other in found)]
        if len(found) > 1:
            raise ValueError(f"{export.source} has several YOLO configurations, {some(found)}; give one as the source")
        if found:
            return found[0]
    return None


def _find_names(export: Export) -> str | None:
    """labelImg leaves a classes.txt in each folder, and rewrites it as names are added."""
    for group in _around(export):
        if file := find_name_file(group):
            namesakes = [path for path in group if basename(path) == basename(file)]
            copies = sorted((read_names(path, export.text_encoding), path) for path in namesakes)
            longest, file = max(copies, key=lambda copy: len(copy[0]))
            for names, path in copies:
                if names != longest[: len(names)]:
                    raise DataError(
                        f"{path} and {file} name the ids differently; "
                        "import each folder with the same classes (--classes)"
                    )
            return file
    return None


def _read_entries(file: str, text_encoding: str) -> dict[str, Any]:
    if file.lower().endswith(".data"):
        lines = (line.partition("#")[0].partition("=") for _, line in documents.read_lines(file, text_encoding))
        entries: Any = {key: value.strip().strip("\"'") for key, _, value in lines}
    else:
        entries = documents.read_yaml(file, text_encoding)
    if not isinstance(entries, dict):
        raise DataError("it must have entries such as names and train")
    return {key.strip().lower(): value for key, value in entries.items()}


def _read_classes(entries: dict[str, Any], file: str, text_encoding: str, config: Config) -> None:
    names, is_darknet = entries.get("names"), file.lower().endswith(".data")
    config.names, names_file = _read_names(names, dirname(file), text_encoding)
    config.names_file = names_file or file
    if names and not config.names:
        config.names_fault = f"{file}: names is {brief(names)}, neither a list nor a file that lists them; correct it"
    key = "classes" if is_darknet else "nc"
    if entries.get(key):
        config.class_count = _whole(entries[key], key, MAX_CLASS_ID + 1)
    # Darknet takes the first names of a longer list. Ultralytics refuses, since a slip there shifts the later names.
    if config.names and not is_darknet and config.class_count not in (0, len(config.names)):
        raise DataError(
            f"nc is {config.class_count}, but names has {len(config.names)} ({some(config.names)}); correct one of them"
        )


def _read_names(names: object, folder: str, text_encoding: str) -> tuple[list[str], str]:
    """From a list, a map of ids, or a file, whose path comes back too."""
    if isinstance(names, dict):
        by_id = {_whole(id, "a class id", MAX_CLASS_ID): class_name(name) for id, name in names.items()}
        return [by_id.get(id, str(id)) for id in range(max(by_id, default=-1) + 1)], ""
    if isinstance(names, list):
        return list(map(class_name, names)), ""
    if isinstance(names, str) and names and (file := _locate(names, [folder])) and os.path.isfile(file):
        return read_names(file, text_encoding), file
    return [], ""


def _read_keypoints(entries: dict[str, Any], config: Config) -> None:
    if not (shape := entries.get("kpt_shape")):
        return
    if not isinstance(shape, list) or len(shape) != 2 or shape[1] not in ("2", "3"):
        raise DataError(f"kpt_shape must be [keypoints, 2 or 3], but is {brief(shape)}")
    count = _whole(shape[0], "kpt_shape", _MAX_KEYPOINTS)
    config.keypoint_shape = (count, int(shape[1]))
    if flip := entries.get("flip_idx"):
        config.flip = [_whole(index, "flip_idx", count) for index in flip]
        if sorted(config.flip) != list(range(count)):
            raise DataError(f"flip_idx must hold each of 0 to {count - 1} once, but is {brief(config.flip)}")
    names = entries.get("kpt_names")
    if isinstance(names, dict):  # by class, though all classes share the positions
        first = next(iter(names.values()), None)
        names = first if all(own == first for own in names.values()) else None
    if isinstance(names, list) and len(names) == count:
        config.keypoint_names = distinct(list(map(class_name, names)), range(count))


def _read_lists(export: Export, config: Config) -> None:
    if not config.splits and export.is_whole:
        for name in export.others(".txt"):
            split = basename(name)[:-4].lower()
            if (
                split in SPLITS
                and name.count("/") < 2
                and is_named_as_image(export.peek(name).strip().rstrip('"')[-6:])
            ):
                config.splits.setdefault(split, [export.path(name)])
    for path in {path for paths in config.splits.values() for path in paths if os.path.isfile(path)}:
        with located(path):
            lines = documents.read_lines(path, export.text_encoding)
        config.lists[path] = [(number, line.strip('"')) for number, line in lines]
        config.files.append(path)
    config.splits = {split: paths for split, paths in config.splits.items() if config.lists.get(paths[0], True)}


def _whole(text: object, name: str, limit: int) -> int:
    if not (isinstance(text, str) and re.fullmatch(r"[0-9]{1,9}(\.0+)?", text) and float(text) < limit):
        raise DataError(f"{name} must be a whole number below {limit:,}, but is {brief(text)}")
    return int(float(text))


def _strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str) and item]


def _locate(value: str, folders: list[str], inside_first: bool = True) -> str | None:
    """Paths are written for another machine or folder, as Roboflow's "../train/images" is: their end is what counts."""
    value = value.replace("\\", "/").replace("\0", "")
    parts = [part for part in value.split("/") if part not in ("", ".", "..")]
    tails = ["/".join(parts[start:]) for start in range(len(parts))[-8:]] if inside_first else []
    # A lone "images" is too little to go by while the whole path exists.
    candidates = [os.path.join(folder, tail) for tail in [*tails[:1], value, *tails[1:]] for folder in folders[::-1]]
    return next((os.path.normpath(path) for path in candidates if os.path.exists(path)), None)
