"""Turning the many kinds of table, and arrays that stand for one, into plain columns."""

import os
import sys
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from tfpicpac._base.terminal import some
from tfpicpac._sources import tables
from tfpicpac._sources.columnar.images import is_array, is_in_memory
from tfpicpac._sources.rows import names_an_image

Columns = dict[str, Any]
_TUPLE = ("images", "labels", "sample_weights")


def as_columns(source: Any) -> Columns | None:
    """Returns None for a source that is neither a table nor arrays."""
    if hasattr(source, "element_spec"):
        raise ValueError(
            "the source is a tf.data.Dataset; transform its batches with tp.augment in dataset.map, or pass its arrays"
        )
    if _is_hugging_face(source):
        source = source.with_format("arrow")[:]
    if tables.is_table(source):
        names = tables.column_names(source)
        if len(set(map(str, names))) < len(names):
            raise ValueError(f"the table's column names repeat: {some(names)}; rename them")
        columns: Columns = {}
        for name in names:
            values = source[name]
            nested = isinstance(values, Mapping)
            columns |= {f"{name}.{key}": part for key, part in values.items()} if nested else {str(name): values}
        return {name: _as_cells(values) for name, values in columns.items()}
    if len(getattr(source, "shape", ())) > 1 and not _holds_text(source):
        return {"images": _as_cells(source)}
    if len(getattr(source, "shape", ())) == 1 and is_in_memory(next(iter(np.asarray(source)), None)):
        return {"images": source}
    if isinstance(source, tuple) and _are_columns(source):
        return _name_arrays(source)
    if isinstance(source, list | tuple) and source:
        if is_in_memory(source[0]):
            return {"images": source}
        if all(isinstance(item, Mapping) for item in source):
            names = list(dict.fromkeys(name for item in source for name in item))
            return {str(name): [item.get(name) for item in source] for name in names}
        if all(isinstance(item, tuple | list) and len(item) == 2 for item in source):
            return _from_pairs(source)
    return None


def _from_pairs(pairs: Sequence[Sequence[Any]]) -> Columns | None:
    """Pairs of a path and a label are left to `tables`."""
    image, label = (getattr(part, "shape", ()) for part in pairs[0])
    if len(image) > 2 and image[:1] == label[:1]:
        raise ValueError(
            f"the source is {len(pairs)} pairs of arrays, as load_data() gives its splits; pass one, such as "
            "(x_train, y_train), or join them with np.concatenate"
        )
    return _name_arrays(tuple(map(list, zip(*pairs, strict=True)))) if is_in_memory(pairs[0][0]) else None


def declared_classes(source: Any, column: str) -> list[str] | None:
    """Returns the names that a Hugging Face dataset gives the numbers in a column, or in a field such as "a.b"."""
    if not _is_hugging_face(source):
        return None
    feature = source.features
    for key in [column] if column in feature else column.split(".", 1):
        feature = _item_feature(feature)
        feature = feature.get(key) if isinstance(feature, Mapping) else None
    return getattr(_item_feature(feature), "names", None)


def _item_feature(feature: Any) -> Any:
    return feature[0] if isinstance(feature, list) else getattr(feature, "feature", feature)


def _is_hugging_face(source: object) -> bool:
    return isinstance(source, getattr(sys.modules.get("datasets"), "Dataset", ()))


def _holds_text(array: Any) -> bool:
    return isinstance(array, np.ndarray) and array.dtype.kind in "OSU"


def _are_columns(source: tuple[Any, ...]) -> bool:
    """Whether a tuple is (images, labels), and not a list of paths, of databases, or of pairs of a path and a label."""
    first = source[0] if source else None
    if isinstance(first, list) and first:
        return len(first) != 2 or all(is_in_memory(cell) or names_an_image([cell]) for cell in first)
    return len(getattr(first, "shape", ())) > 0 and not isinstance(first, str | bytes | os.PathLike)


def _name_arrays(arrays: tuple[Any, ...]) -> Columns | None:
    if len(arrays) > len(_TUPLE):
        raise ValueError(
            f"a tuple of arrays is (images, labels) or (images, labels, sample_weights), but this has {len(arrays)}; "
            "pass a dict that names them, or a list if each is an image"
        )
    columns = dict(zip(_TUPLE, arrays, strict=False))
    if isinstance(columns.get("labels"), Mapping):
        labels = columns.pop("labels")
        columns |= {"bounding_boxes": labels} if "boxes" in labels else labels
    named = as_columns(columns)
    first = next(iter((named or {}).get("labels", ())), None)
    if is_in_memory(first) and not (is_array(first) and min(first.shape[:2]) <= 4):  # type: ignore[union-attr]
        raise ValueError(
            "the second array holds images, which could be masks or targets; pass "
            '{"images": x, "segmentation_masks": y} or {"images": x, "targets": y}'
        )
    return named


def _as_cells(values: Any) -> Any:
    if hasattr(values, "nested_row_splits"):  # a ragged tensor
        return [row.to_tensor().numpy() if hasattr(row, "to_tensor") else row.numpy() for row in values]
    if hasattr(values, "to_pylist"):
        return _from_arrow(values)
    return values


def _from_arrow(column: Any) -> list[Any]:
    """Encoded images stay in Arrow's memory, which may be a mapped file."""
    import pyarrow as pa

    def view(scalar: Any) -> memoryview | None:
        return memoryview(scalar.as_buffer()) if scalar.is_valid else None

    if pa.types.is_struct(column.type) and {field.name for field in column.type} == {"bytes", "path"}:
        return [{"bytes": view(c["bytes"]), "path": c["path"].as_py()} if c.is_valid else None for c in column]
    is_binary = pa.types.is_binary(column.type) or pa.types.is_large_binary(column.type)
    if is_binary and len(column) and is_in_memory(column[0].as_py()):
        return [view(cell) for cell in column]
    return column.to_pylist()
