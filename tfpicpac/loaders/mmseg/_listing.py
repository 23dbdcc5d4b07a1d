"""The images of a config's test set."""

import os
from collections.abc import Iterator
from typing import Any

from tfpicpac._base import arguments as check
from tfpicpac._base.errors import DataError
from tfpicpac._base.paths import absolute
from tfpicpac._base.text_files import read_text
from tfpicpac._sources.files import is_clutter, is_named_as_image
from tfpicpac.loaders._engine import Options
from tfpicpac.loaders.mmseg._names import stem_of

# mmsegmentation 0.30's dataset classes, less "Dataset", by the ending of their images' names.
_SUFFIXES = {
    ".jpg": ("Custom", "ADE20K", "COCOStuff", "FaceOccluded", "PascalContext", "PascalContext59", "PascalVOC"),
    ".png": ("ChaseDB1", "DRIVE", "HRF", "iSAID", "ISPRS", "LoveDA", "Potsdam", "STARE"),
    "_leftImg8bit.png": ("Cityscapes", "NightDriving"),
    "_rgb_anon.png": ("DarkZurich",),
}


def list_images(test_set: Options, text_encoding: str) -> list[str]:
    """Absolute paths, sorted or in the order of the split. Without a suffix or a type, any image counts."""
    suffix = test_set.get("img_suffix") or (_suffix_of(test_set["type"]) if "type" in test_set else None)
    root = test_set.get("data_root") or ""
    folders, splits = (_paths(name, test_set.get(name), root) for name in ("img_dir", "split"))
    if not folders:
        raise ValueError("there is no img_dir; pass one, or set it in the config's data.test")
    if len(folders) > 1 and len(splits) not in (0, len(folders)):
        check.refuse("split", f"a file for each of the {len(folders)} img_dirs", splits)
    for folder in folders:
        if not os.path.isdir(folder):
            raise FileNotFoundError(f"img_dir {folder} is no folder; start in the config's project, or pass img_dir")
    if splits:
        pairs = zip(folders if folders[1:] else folders * len(splits), splits, strict=True)
        paths = [path for folder, split in pairs for path in _read_split(split, folder, suffix or "", text_encoding)]
    else:
        paths = [path for folder in folders for path in sorted(_walk(folder, suffix, ()))]
    if not paths:
        wanted = f"name ends in {suffix}" if suffix else "is an image"
        raise DataError(f"{splits[0]} has no lines" if splits else f"{folders[0]} has no file whose {wanted}")
    first_with: dict[str, str] = {}
    for path in paths:
        if (stem := stem_of(path)) in first_with:
            raise DataError(f"{first_with[stem]} and {path} would give windows of the same name; rename or drop one")
        first_with[stem] = path
    return paths


def _suffix_of(kind: object) -> str:
    for suffix, kinds in _SUFFIXES.items():
        if str(kind).replace("Dataset", "") in kinds:
            return suffix
    raise ValueError(
        f"the dataset type {kind!r} is not one of mmsegmentation's; give the config or the call img_suffix"
    )


def _paths(name: str, value: Any, root: Any) -> list[str]:
    listed = [] if value is None else value if isinstance(value, list | tuple) else [value]
    if not all(isinstance(path, str | os.PathLike) for path in (*listed, root)):
        check.refuse(f"each of data_root and {name}", "a path", (root, value))
    return [absolute(os.path.join(root, os.path.expanduser(path))) for path in listed]


def _read_split(split: str, folder: str, suffix: str, text_encoding: str) -> Iterator[str]:
    for number, line in enumerate(read_text(split, text_encoding).split("\n"), 1):
        if line.strip():
            path = os.path.join(folder, line.strip() + suffix)
            if not os.path.isfile(path):
                raise FileNotFoundError(
                    f"{split} line {number}: {path:.500} is not a file; check img_dir and img_suffix"
                )
            yield path


def _walk(folder: str, suffix: str | None, above: tuple[str, ...]) -> Iterator[str]:
    if (real := os.path.realpath(folder)) in above:  # a link back up
        return
    for entry in list(os.scandir(folder)):
        if is_clutter(entry.name):
            continue
        if entry.is_dir():
            yield from _walk(entry.path, suffix, (*above, real))
        elif entry.name.endswith(suffix) if suffix else is_named_as_image(entry.name):
            yield entry.path
