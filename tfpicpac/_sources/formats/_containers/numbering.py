"""Turning the ids and names in a container into labels, in the same way for every split."""

from collections.abc import Sequence
from typing import Any

from tfpicpac._base.errors import DataError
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
        self._split, self._earlier, self._columns = split, earlier, columns
        self._names = {column: split.declared.classes_of(column.name) for column in columns}
        self._are_named = any(self._names.values()) or any(self._texts(split))
        self.classes = split.request.classes
        if self._are_named and not self.classes:
            self.classes = continue_classes(self._classes_of(split), map(self._classes_of_earlier, earlier))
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

    def _classes_of(self, split: Split) -> list[str]:
        """Returns the classes that a split has by itself."""
        declared = [name for column in self._columns for name in split.declared.classes_of(column.name).values()]
        has_texts = any(self._texts(self._split))  # if not, another split's rows need not be read
        texts = self._texts(split) if has_texts else []
        if len(texts) > MAX_CLASS_ID:
            raise DataError(f"{split.name} has over {MAX_CLASS_ID:,} classes; choose other labels with label_column")
        return order_classes(texts, split.name, list(dict.fromkeys(declared)) or self._in_order_of_ids(split))

    def _classes_of_earlier(self, split: Split) -> list[str]:
        try:
            return self._classes_of(split)
        except DataError as error:
            raise DataError(
                f"{self._split.name} numbers its classes as {split.name} does; mend that, or pass classes (--classes). "
                f"{error}"
            ) from None

    def _in_order_of_ids(self, split: Split) -> list[str]:
        """Returns the names that stand beside the ids. An unused id keeps its place, and is its own name."""
        names: dict[int, str] = {}
        for column in self._columns:
            if column.texts:
                # Where each id has one name, the distinct ids and the distinct names appear in the same order.
                ids, texts = split.values(column.name), split.values(column.texts)
                if len(ids) != len(texts) or not all(isinstance(id, int) and 0 <= id <= MAX_CLASS_ID for id in ids):
                    return []
                names |= {id: tidy(str(text)) for id, text in zip(ids, texts, strict=True)}
        ids_in_order = range(self._find_first_id(split, named=True), max(names, default=-1) + 1)
        return list(dict.fromkeys(names.get(id) or str(id) for id in ids_in_order))

    def _find_first_id(self, split: Split, named: bool) -> int:
        """Without names, "image/class/label" may be that of TF-Slim's small sets, which count from 0."""
        from_one = ["image/object/class/label", *["image/class/label"] * named]
        return int(any(column.name in from_one and 0 not in split.values(column.name) for column in self._columns))
