"""Making one record of the rows that name the same image.

A file's rows for one image become one record, and their captions a list. If they differ in any other column, the file
is refused. If at most 1% of the images have rows with different labels, those are reported as mistakes.
"""

import os
import re
from collections import defaultdict
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

from tfpicpac._base.errors import DataError
from tfpicpac._sources.listing import Skipped
from tfpicpac._sources.rows import Rows
from tfpicpac._sources.table_labels import Labels, numbers_the_rows

_CAPTIONS = re.compile("caption|text|comment|description|sentence|prompt", re.IGNORECASE)
_SLIPS = 0.01  # if at most this share of the images have several labels, those are mistakes in a set with one each


class Merged(NamedTuple):
    labels: Labels | None  # the first row of each image has the labels of them all
    repeats: set[int]  # the other rows
    disputed: dict[int, Skipped]  # the first rows of the images whose labels contradict each other
    captions: dict[str, list[Any]]  # columns that became lists, where likewise the first row has all


def merge_repeats(rows: Rows, image_column: str, splits: Sequence[str] | None, labels: Labels | None) -> Merged:
    """Raises DataError if the rows of an image differ in more than labels and captions. `splits` has each row's."""
    by_image: dict[Hashable, list[int]] = defaultdict(list)
    for row, name in enumerate(rows.columns[image_column]):
        key = os.path.normpath(name.replace("\\", "/")) if isinstance(name, str) and name else name
        by_image[(key, splits and splits[row]) if key and isinstance(key, str | int) else row].append(row)
    groups = [group for group in by_image.values() if len(group) > 1]
    differing = [group for group in groups if labels and _differ(labels.values, group)]
    if not groups or not (rows.file or (labels and differing and labels.names)):
        return Merged(labels, set(), {}, {})  # a program may repeat an image to draw it more often
    of_labels = {image_column, *((labels.column, *labels.declared) if labels else ())}
    captions = {}
    for column in [name for name in rows.columns if name not in of_labels and not numbers_the_rows(name)]:
        if group := next((group for group in groups if _differ(rows.columns[column], group)), None):
            if not _CAPTIONS.search(column) or not all(isinstance(cell, str) for cell in rows.columns[column]):
                raise _refusal(rows, image_column, column, group)
            captions[column] = [[text] for text in rows.columns[column]]
            for group in groups:
                captions[column][group[0]] = [rows.columns[column][row] for row in group]
    repeats = {row for group in groups for row in group[1:]}
    if labels is None or not differing:
        return Merged(labels, repeats, {}, captions)
    if not labels.are_several and len(differing) <= _SLIPS * len(by_image):
        reason = "its image is listed again with another label"
        return Merged(
            labels, repeats, {group[0]: Skipped(rows.place(group[0]), reason) for group in differing}, captions
        )
    if any(isinstance(value, float) for value in labels.values):
        raise _refusal(rows, image_column, labels.column, differing[0])
    labels = labels.as_several(None)
    for group in differing:
        labels.values[group[0]] = tuple(name for row in group for name in labels.values[row] or ())
    return Merged(labels, repeats, {}, captions)


def _differ(values: Any, group: list[int]) -> bool:
    return len({str(values[row]) for row in group}) > 1


def _refusal(rows: Rows, image_column: str, column: str, group: list[int]) -> DataError:
    return DataError(
        f"{rows.place(group[1])} repeats the image {rows.columns[image_column][group[0]]!r}, and column {column!r} "
        "differs between its rows. An image is one record, so keep one row for each, or remove that column. If the "
        "rows are regions, name the columns of boxes xmin, ymin, xmax and ymax, or that of run lengths EncodedPixels"
    )
