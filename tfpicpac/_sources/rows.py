"""The rows of a list or table, wherever they came from, and finding its columns by their names."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from tfpicpac._base import csv_files
from tfpicpac._base.terminal import some
from tfpicpac._sources.files import is_named_as_image

# Folded names, the likeliest first.
IMAGE_NAMES = ["path", "filepath", "imagepath", "imgpath", "filename", "file", "image", "img", "imagename"]
IMAGE_NAMES += ["imagefile", "fname", "paths", "filenames", "files", "images", "imageid", "imgid", "idcode"]
IMAGE_NAMES += ["id", "name"]
LABEL_NAMES = ["label", "class", "classname", "category", "labels", "classes", "classid", "target"]
LABEL_NAMES += ["labelname", "classlabel", "categoryname", "categoryid", "labelid", "findinglabels"]


@dataclass
class Rows:
    columns: dict[str, Any]  # each a list or an array
    source: str  # for messages
    origin: str
    lines: Sequence[int]
    file: str | None = None
    delimiter: str | None = None  # if there is one, the cells are text that is yet to be parsed
    names_files: bool = True  # if not, the column of images only numbers them

    def place(self, row: int) -> str:
        return f"{self.origin} {self.lines[row]}"


def names_an_image(cells: Sequence[object]) -> bool:
    return any(isinstance(cell, os.PathLike) or (isinstance(cell, str) and is_named_as_image(cell)) for cell in cells)


def columns_named(rows: Rows, folded_names: Sequence[str]) -> list[str]:
    return [name for folded in folded_names for name in rows.columns if csv_files.fold(name) == folded]


def find_column(rows: Rows, name: str | None, option: str) -> str | None:
    if name is None or name in rows.columns:
        return name
    if matches := columns_named(rows, [csv_files.fold(str(name))]):
        return matches[0]
    raise ValueError(f"{option} is {name!r}, but {rows.source} has the columns {some(rows.columns, 30)}")


def find_image_column(rows: Rows, chosen: str | None) -> str:
    if found := find_column(rows, chosen, "image_column"):
        return found
    named = columns_named(rows, IMAGE_NAMES)
    with_images = [name for name in [*named, *rows.columns] if names_an_image(rows.columns[name][:20])]
    if candidates := with_images or named or (list(rows.columns) if len(rows.columns) == 1 else []):
        return candidates[0]
    raise ValueError(
        f"{rows.source} has no column of image paths among {some(rows.columns, 30)}; name it with image_column"
    )
