"""Which of a table's columns hold its images, masks, targets and objects."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from tfpicpac._base.csv_files import fold
from tfpicpac._base.terminal import some
from tfpicpac._records.roles import DEPTH_NAME
from tfpicpac._records.roles import TARGET as TARGET_OUTPUT
from tfpicpac._sources.cells import is_missing, parsed
from tfpicpac._sources.columnar.images import first_cells, is_array, is_in_memory
from tfpicpac._sources.columnar.table import Table
from tfpicpac._sources.rows import LABEL_NAMES, Rows, columns_named, find_column, names_an_image

_OF_FILES = "(image|img)?(paths?|files?|filenames?|names?)?"
# These match folded names. A column must also hold images to count.
IMAGE = re.compile("images?|imgs?|x|inputs?|pixels|pixelvalues|photos?|jpe?g|png")
MASK = re.compile(f"((seg|segmentation)?masks?|segmentations?|annotations?|trimaps?){_OF_FILES}")
TARGET = re.compile(f"targets?{_OF_FILES}")
_LABEL = re.compile(f"labels?{_OF_FILES}")
_PER_OBJECT = ("instance_masks", "crowd", "difficult")


def find_roles(
    rows: Rows, table: Table, image_column: str | None, label_column: str | None, images: Collection[str]
) -> dict[str, str]:
    """Returns the column for each of `Table`'s arguments that the table has, and for each name in _PER_OBJECT.

    A column of dicts that holds one of them is replaced, in `rows`, by its fields that do. `images` are columns
    of named images.
    """
    named = {role: getattr(table, role) for role in ("boxes", "box_labels", "keypoints", "mask", "target")}
    named = {role: name for role, name in named.items() if name is not None}
    parents = {name.partition(".")[0] for name in named.values() if name not in rows.columns} | {"bounding_boxes"}
    opened = [name for name in sorted(parents & rows.columns.keys()) if _open_dicts(rows, name)]
    roles = {role: find_column(rows, name, role) or name for role, name in named.items()}
    taken = {*images, *roles.values(), image_column, label_column}
    free = [name for name in rows.columns if name not in taken] if len(rows.columns) > 1 else []

    found: dict[str, list[str]] = {
        "boxes": [name for name in ("bounding_boxes.boxes", "bounding_boxes", "boxes") if name in free],
        "keypoints": [name for name in free if name == "keypoints"],
        "mask": [name for name in free if _holds_masks(name, rows.columns[name])],
        "target": [name for name in free if TARGET.fullmatch(fold(name)) and holds_images(rows.columns[name])],
    }
    for role in ("boxes", "keypoints"):
        found[role] = [name for name in found[role][:1] if _holds_coordinates(name, rows.columns[name])]
    for role, names in found.items():
        if role not in roles and len(names) > 1:
            raise ValueError(f"the columns {some(names)} could each be the {role}; leave out all but one")
        if role not in roles and names:
            roles[role] = names[0]

    if "boxes" in roles or "keypoints" in roles:
        roles |= {name: name for name in _PER_OBJECT if name in free and holds_lists(rows.columns[name])}
        if "box_labels" not in roles and (name := _find_box_labels(rows, roles.get("boxes", ""), label_column)):
            roles["box_labels"] = name
    elif "box_labels" in roles:
        raise ValueError("box_labels names the classes of boxes or keypoints, but the table has none; pass boxes too")
    for name in [name for name in rows.columns if name.partition(".")[0] in opened and name not in roles.values()]:
        del rows.columns[name]
    return roles


def find_named_images(rows: Rows, table: Table, stated: Mapping[str, str], taken: Collection[str | None]) -> list[str]:
    """Returns the columns that `stated` gives a role, and those of depth maps. `taken` have another use."""
    taken = {*taken, table.mask, table.target}
    if both := stated.keys() & taken - {TARGET_OUTPUT}:
        raise ValueError(f"roles names the column {min(both)!r}, which has another use; leave it out of one")
    free = [name for name in rows.columns if name not in taken and name != TARGET_OUTPUT and len(rows.columns) > 1]
    depths = [name for name in free if DEPTH_NAME.fullmatch(fold(name)) and holds_images(rows.columns[name])]
    return [name for name in free if name in stated or name in depths]


def find_images_in_memory(rows: Rows, chosen: str | None) -> str | None:
    """Returns the column of images, unless they are paths."""
    if chosen is not None:
        values = rows.columns[chosen]
        return chosen if getattr(values, "ndim", 1) > 1 or _is_in_memory(values) else None
    has_paths = any(names_an_image(first_cells(values)) for values in rows.columns.values())
    held = [name for name, values in rows.columns.items() if _is_in_memory(values) or _is_flat(name, values)]
    plainly = [name for name in held if holds_images(rows.columns[name])]
    named = [name for name in (plainly if has_paths else held) if IMAGE.fullmatch(fold(name))]
    held = [] if has_paths else plainly
    if len(named or held) > 1:
        raise ValueError(
            f"the columns {some(named or held)} could each be the images; choose one with image_column, and name a "
            "mask, a target or other roles with tp.Table"
        )
    return next(iter(named or held), None)


def holds_images(values: Any) -> bool:
    """Whether a column holds images or their paths. An array with a side of 4 or less is taken for coordinates."""
    cells = first_cells(values)
    if any(map(is_array, cells)):
        return all(is_array(cell) and (len(cell.shape) == 3 or min(cell.shape) > 4) for cell in cells)
    return any(map(is_in_memory, cells)) or names_an_image(cells)


def holds_lists(values: Any) -> bool:
    cells = first_cells(values)
    return bool(cells) and all(_is_list(parsed(cell)) for cell in cells)


def _is_list(cell: object) -> bool:
    return isinstance(cell, list | tuple | set | frozenset) or len(getattr(cell, "shape", ())) > 0


def _is_in_memory(values: Any) -> bool:
    return any(map(is_in_memory, first_cells(values)))


def _is_flat(name: str, values: Any) -> bool:
    """Whether it is named as images, and has a row of numbers for each. That is refused with its shape."""
    return name == "images" and isinstance(values, np.ndarray) and values.ndim > 1


def _holds_masks(name: str, values: Any) -> bool:
    if name == "segmentation_masks":
        return _is_in_memory(values) or holds_images(values)
    if _LABEL.fullmatch(fold(name)):  # arrays of this name may as well be targets or anything else
        return holds_images(values) and not any(map(is_array, first_cells(values)))
    return bool(MASK.fullmatch(fold(name))) and holds_images(values)


def _holds_coordinates(name: str, values: Any) -> bool:
    """Whether its cells are lists. A table with a row for each box may call that box "boxes", so those must nest."""
    if name != "boxes":
        return holds_lists(values) or any(isinstance(cell, str) and cell[:1] == "[" for cell in first_cells(values))
    return holds_lists(values) and all(not len(c) or _is_list(next(iter(c))) for c in map(parsed, first_cells(values)))


def _find_box_labels(rows: Rows, boxes: str, label_column: str | None) -> str | None:
    parent = boxes.rpartition(".")[0]
    beside = [f"{parent}.{key}" for key in ("labels", "classes", "label", "category", "category_id")] if parent else []
    names = [*beside, *([label_column] if label_column else columns_named(rows, LABEL_NAMES))]
    return next((name for name in names if name in rows.columns and holds_lists(rows.columns[name])), None)


def _open_dicts(rows: Rows, name: str) -> bool:
    """Replaces a column by its fields, such as "objects.bbox", if its cells are dicts or lists of dicts."""
    if isinstance(rows.columns[name], np.ndarray):
        return False
    cells = [_as_dict(parsed(cell)) for cell in rows.columns[name]]
    if any(cell is None for cell in cells) or not any(cells):
        return False
    del rows.columns[name]
    for key in dict.fromkeys(key for cell in cells for key in cell or ()):
        rows.columns[f"{name}.{key}"] = [(cell or {}).get(key) for cell in cells]
    return True


def _as_dict(cell: Any) -> Mapping[str, Sequence[Any]] | None:
    if isinstance(cell, Mapping) or is_missing(cell):
        return cell if isinstance(cell, Mapping) else {}
    if _is_list(cell) and all(isinstance(item, Mapping) for item in cell):
        return {key: [item.get(key) for item in cell] for key in dict.fromkeys(key for item in cell for key in item)}
    return None
