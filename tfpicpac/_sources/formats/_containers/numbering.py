"""Turning the ids and names in a container into labels, in the same way for every split."""

import functools
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from tfpicpac._base.errors import DataError, located
from tfpicpac._base.terminal import some
from tfpicpac._labels.names import check_number, unknown_class
from tfpicpac._sources.class_names import ClassIndex, continue_classes, order_classes, tidy
from tfpicpac._sources.formats._containers.layout import LabelColumn
from tfpicpac._sources.formats._containers.model import Row, as_list
from tfpicpac._sources.formats._containers.survey import Split
from tfpicpac._sources.reading.classes import MAX_CLASS_ID


class Numbering:
    """One list of classes serves all of `columns`.

    A class's name in a row comes first, then the name that the metadata gives its id. Bare ids keep their values,
    except that TensorFlow's scripts count from 1. `earlier` are the splits whose labels this one must keep.
    """

    def __init__(self, split: Split, earlier: Sequence[Split], columns: Sequence[LabelColumn]) -> None:
        self._split, self._columns = split, columns
        self._names = {column: split.declared.classes_of(column.name) for column in columns}
        self._are_named = any(self._names.values()) or any(self._texts(split))
        self.classes = split.request.classes
        if self._are_named and not self.classes:
            has_pairs = any(column.texts for column in columns) and not any(self._names.values())
            by_id = self._in_order_of_ids([*earlier, split]) if has_pairs else []
            classes_of = functools.partial(self._classes_of, by_id)
            self.classes = continue_classes(classes_of(split), map(classes_of, earlier))
        self._index = ClassIndex(self.classes or ())
        self._first_id = 0 if self._are_named else self._find_first_id([*earlier, split][0], named=False)

    def labels(self, row: Row, column: LabelColumn) -> list[float | None]:
        """Returns None for a label that is missing. Raises ValueError for one that is no class."""
        cells = as_list(row.get(column.texts or column.name)) or as_list(row.get(column.name))
        return [self._label(cell, self._names[column]) for cell in cells]

    def _label(self, cell: Any, names: dict[int, str]) -> float | None:
        if cell is None or cell == "" or cell != cell or (cell == -1 and self.classes):
            return None
        if not self._are_named:
            label = check_number(cell - self._first_id if isinstance(cell, int) else cell, self.classes)
            return int(label) if isinstance(cell, int) or self.classes else label
        if not isinstance(cell, str) and not (isinstance(cell, int) and cell in names):
            raise ValueError(f"label {cell!r:.80} has no name; the ids with names are {some(names) or 'none'}")
        name = self._split.declared.aliases.get(cell, cell) if isinstance(cell, str) else names[cell]
        if (found := self._index.find(name)) is None:
            raise ValueError(unknown_class(name, self.classes or ()))
        return found

    def _texts(self, split: Split) -> list[str]:
        values = (value for column in self._columns for value in split.values(column.texts or column.name))
        return [split.declared.aliases.get(value, value) for value in values if value and isinstance(value, str)]

    def _classes_of(self, by_id: list[str], split: Split) -> list[str]:
        """Returns the classes that a split has by itself."""
        with self._blaming(split):
            declared = [name for column in self._columns for name in split.declared.classes_of(column.name).values()]
            texts = self._texts(split) if self._texts(self._split) else []  # ids alone need no look at another's rows
            if len(texts) > MAX_CLASS_ID:
                raise DataError(f"{split.name} has over {MAX_CLASS_ID:,} classes; choose others with label_column")
            return order_classes(texts, split.name, by_id or list(dict.fromkeys(declared)))

    @contextmanager
    def _blaming(self, split: Split) -> Iterator[None]:
        """Says why another split was read, if that fails."""
        advice = (
            f"{self._split.name} numbers its classes as the shards beside it do, unless classes (--classes) is given"
        )
        with located(None if split is self._split else advice):
            yield

    def _in_order_of_ids(self, splits: Sequence[Split]) -> list[str]:
        """Returns the names that stand beside the ids. An id that is not in use keeps its place."""
        names: dict[int, str] = {}
        for split in splits:
            with self._blaming(split):
                pairs = self._pairs(split)
            if not pairs and split is splits[0]:
                return []
            known = set(names.values())
            names = {id: name for id, name in pairs.items() if name not in known} | names
        ids = range(self._find_first_id(splits[0], named=True), max(names) + 1)
        return list(dict.fromkeys(names.get(id) or f"id {id}" for id in ids))

    def _pairs(self, split: Split) -> dict[int, str]:
        """Where each id has one name, the distinct ids and the distinct names appear in the same order."""
        names: dict[int, str] = {}
        for column in self._columns:
            ids, texts = split.values(column.name), split.values(column.texts)
            if len(ids) == len(texts) and all(isinstance(id, int) and 0 <= id <= MAX_CLASS_ID for id in ids):
                names |= {id: tidy(str(text)) for id, text in zip(ids, texts, strict=True)}
        return names

    def _find_first_id(self, split: Split, named: bool) -> int:
        """Without names, "image/class/label" may be that of TF-Slim's small sets, which count from 0."""
        names = [
            column.name for column in self._columns if column.name.startswith("image/" if named else "image/object/")
        ]
        return int(any(0 not in split.values(name) for name in names))
