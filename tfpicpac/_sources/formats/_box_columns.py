"""Finding the columns of a table that hold boxes.

Letter case, spaces and a `bbox_` prefix do not matter.

- Corners: `xmin ymin xmax ymax`, `x1 y1 x2 y2`, `x0 y0 x1 y1`, `left top right bottom`.
- Top left and size: `xmin ymin`, `left top` or `x y`, with `w h` or `width height`.
- Centre and size: `cx cy` or `x_center y_center`, with the same.
- All four in one cell: `xyxy`, `ltwh` (left, top and size), `center_xywh`, `xywh` or `bbox`.
- Class: `class`, `label`, `category`, `name`, `class_id` or the like; or `label_column=`.
- The image's size, flags: `image_width image_height` or `width height`; `difficult`, `iscrowd`.

Coordinates are pixels, unless all are below 1.5: then they are fractions. Six columns without a header are
keras-retinanet's `path,x1,y1,x2,y2,class`. Another column is kept if it has one value for each image.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from tfpicpac._base import csv_files
from tfpicpac._base.errors import DataError
from tfpicpac._sources.rows import names_an_image

_LEFT_TOP = [("xmin", "ymin"), ("minx", "miny"), ("left", "top"), ("x0", "y0"), ("x1", "y1"), ("xtl", "ytl")]
_RIGHT_BOTTOM = [("xmax", "ymax"), ("maxx", "maxy"), ("right", "bottom"), ("x1", "y1"), ("x2", "y2"), ("xbr", "ybr")]
_CENTRES = [("cx", "cy"), ("xc", "yc"), *((f"x{c}", f"y{c}") for c in ("center", "centre"))]
_CENTRES += [(f"{c}x", f"{c}y") for c in ("center", "centre")]
_SIZES = [("w", "h"), ("width", "height")]
_LAYOUTS = [
    *(("xyxy", (*start, *end)) for start, end in reversed(list(zip(_LEFT_TOP, _RIGHT_BOTTOM, strict=True)))),
    *(("center_xywh", (*start, *size)) for start in _CENTRES for size in _SIZES),
    *(("xywh", (*start, *size)) for start in [*_LEFT_TOP, ("x", "y")] for size in _SIZES),
    *((layout, (csv_files.fold(layout),)) for layout in ("xyxy", "xywh", "center_xywh")),
    ("xywh", ("ltwh",)),
]
HEADER_NAMES = frozenset({name for _, names in _LAYOUTS for name in names} | {"bboxx", "bbox"})


class BoxColumns(NamedTuple):
    layout: str  # "xyxy", "xywh", "center_xywh", or "" if the names do not say
    names: list[str]  # four, or one whose cells hold four numbers
    may_be_centres: bool = False  # a plain x and y are corners in some tools, and centres in others


def find_box_columns(names: Iterable[str]) -> BoxColumns | None:
    # With "bbox_width" in the table, "width" is the image's: longer names come later, and win.
    by_word = {re.sub(r"^b?box(?=.)", "", csv_files.fold(name)): name for name in sorted(names, key=len)}
    if "x3" in by_word:  # corners or landmarks
        by_word = {word: name for word, name in by_word.items() if not re.fullmatch(r"[xy]\d+", word)}
    for layout, words in _LAYOUTS:
        if all(word in by_word for word in words):
            return BoxColumns(layout, [by_word[word] for word in words], words[0] in ("x", "xywh"))
    return BoxColumns("", [by_word["bbox"]]) if "bbox" in by_word else None


def parse_box_table(text: str, path: str) -> csv_files.Table:
    """Six columns without a header are keras-retinanet's: path, x1, y1, x2, y2, class."""
    table = csv_files.parse_table(text, path, HEADER_NAMES, names_an_image)
    values = list(table.columns.values())
    if not table.has_header and len(values) == 6 and names_an_image(values[0][:20]):
        numeric = [csv_files.parse_numbers(column[:20], table.delimiter) is not None for column in values]
        if numeric[1:] == [True, True, True, True, False]:
            table.columns = dict(zip(("path", "x1", "y1", "x2", "y2", "class"), values, strict=True))
    return table


def is_box_table(text: str) -> bool:
    lines = text.split("\n", 50)[:50]
    for end in (len(lines), 5, 2):  # the cut may fall inside a quoted cell
        with suppress(DataError):
            return find_box_columns(parse_box_table("\n".join(lines[:end]), "").columns) is not None
    return False
