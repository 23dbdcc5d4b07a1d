"""The named outputs: what each needs of the engine, and how it becomes a tensor."""

import difflib
import os
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tfpicpac import _checks as check
from tfpicpac._dataset import shapes, weighting
from tfpicpac._dataset.catalog import Catalog, DatabaseCatalog, FileCatalog, is_whole
from tfpicpac._dataset.order import Order
from tfpicpac._dataset.request import Batch, Getter, Request
from tfpicpac._errors import warn
from tfpicpac._labels import some
from tfpicpac._pipeline import Pipeline, map_names


class Outputs:
    def __init__(
        self,
        names: Any,
        catalog: Catalog,
        pool: np.ndarray | None,
        pipeline: Pipeline,
        order: Order,
        *,
        label_mode: Any,
        class_weights: Any,
    ) -> None:
        self._catalog, self._pool, self._pipeline, self._order = catalog, pool, pipeline, order
        self._label_mode = check.choice("label_mode", label_mode, (None, "int", "categorical", "binary", "float"))
        self._class_weights = class_weights
        self.request = Request(order.static_batch_size(len(catalog) if pool is None else len(pool)))
        self._makers: dict[str, Callable[[], Getter]] = {
            "images": self._images,
            "labels": self._labels,
            "ids": self._ids,
            "filenames": self._filenames,
            "sample_weights": self._sample_weights,
            "matrices": lambda: self._each_view(lambda v: self.request.add("matrices", "float32", (3, 3), view=v)),
        }
        self._names = names
        self._getters: dict[str, Getter] = {}
        map_names(names, self._add)
        if class_weights is not None and "sample_weights" not in self._getters:
            raise ValueError(
                "class_weights reach the loss as sample weights; "
                'pass outputs=("images", "labels", "sample_weights") with them'
            )

    def assemble(self, batch: Batch) -> Any:
        tensors = {name: getter(batch) for name, getter in self._getters.items()}
        return map_names(self._names, tensors.__getitem__)

    def _add(self, name: str) -> None:
        if name in self._getters:
            return
        # A user who stored a column called "labels" means that one.
        if name in self._catalog.columns and name not in ("images", "sample_weights"):
            self._getters[name] = self._column(name)
        elif name in self._makers:
            self._getters[name] = self._makers[name]()
        else:
            known = [*self._makers, *self._catalog.columns]
            close = "".join(f"; did you mean {match!r}?" for match in difflib.get_close_matches(name, known, 1))
            raise ValueError(f"there is no output {name!r}; this source has {some(known, 30)}{close}")

    def _each_view(self, make: Callable[[int], Getter]) -> Getter:
        getters = [make(view) for view in range(self._pipeline.view_count)]
        return (lambda batch: tuple(getter(batch) for getter in getters)) if self._pipeline.has_views else getters[0]

    def _images(self) -> Getter:
        pipeline = self._pipeline
        sizes, channels = shapes.image_shapes(pipeline, self._catalog, self._pool, self._order.batch_size)

        def view(index: int) -> Getter:
            output = pipeline.image_output(index, sizes[index], channels)
            return self.request.add("images", pipeline.dtype, pipeline.image_shape(sizes[index], channels), **output)

        return self._each_view(view)

    def _lookup(self, values: Any) -> Getter:
        """For plain files, whose labels and columns are held in the graph."""
        positions, table = self.request.add("positions", "int64"), tf.constant(values)
        return lambda batch: tf.gather(table, positions(batch))

    def _lookup_text(self, texts: Any) -> Getter:
        return self._lookup(np.array([os.fsencode(text) for text in texts], object))

    def _ids(self) -> Getter:
        return self.request.add("positions" if isinstance(self._catalog, FileCatalog) else "ids", "int64")

    def _filenames(self) -> Getter:
        if isinstance(self._catalog, FileCatalog):
            return self._lookup_text(self._catalog.listing.filenames)
        return self.request.add("filenames", "string")

    def _column(self, name: str) -> Getter:
        catalog, column = self._catalog, self._catalog.columns[name]
        if isinstance(catalog, FileCatalog):
            return (self._lookup_text if column.dtype == "string" else self._lookup)(catalog.listing.columns[name])
        assert isinstance(catalog, DatabaseCatalog)
        numbers = [list(database.columns).index(name) for database in catalog.databases]
        return self.request.add("column", column.dtype, column.shape, numbers=numbers, shape=column.shape)

    def _stored_labels(self, dtype: str) -> Getter:
        if isinstance(self._catalog, FileCatalog):
            return self._lookup(self._catalog.labels.astype(dtype))
        if dtype == "float32" and self._catalog.classes is None:
            return self.request.add("labels", "float32")
        classes = self.request.add("classes", "int32")
        return lambda batch: tf.cast(classes(batch), dtype)

    def _labels(self) -> Getter:
        catalog, labels = self._catalog, self._catalog.labels
        if not catalog.labelled:
            warn('the source has no labels, so all are 0; pass outputs="images", or label_column')
        whole = is_whole(labels)
        mode = self._label_mode or ("int" if whole else "float")
        if mode == "float":
            return self._stored_labels("float32")
        if not whole:
            raise ValueError(f'label_mode="{mode}" needs classes, but the labels are not whole numbers; use "float"')
        classes = self._stored_labels("int32")
        if mode == "int":
            return classes
        count = len(catalog.classes) if catalog.classes else int(labels.max()) + 1
        if labels.min() < 0 or (mode == "binary" and count > 2):
            wanted = "0 and 1" if mode == "binary" else "from 0 up"
            raise ValueError(
                f'label_mode="{mode}" needs labels {wanted}, but they run from {labels.min():g} to {count - 1}'
            )
        if mode == "binary":
            return lambda batch: tf.cast(classes(batch), tf.float32)[:, None]
        return lambda batch: tf.one_hot(classes(batch), count)

    def _sample_weights(self) -> Getter:
        stand_ins, factors = self.request.add("stand_ins", "bool"), []
        if column := self._catalog.columns.get("sample_weights"):
            if column.shape or column.dtype == "string":
                raise ValueError(f"the column sample_weights must hold one number for each record, but is {column}")
            factors.append(self._column("sample_weights"))
        if self._class_weights is not None:
            table = tf.constant(weighting.loss_weights(self._catalog, self._pool, self._class_weights))
            classes = self._stored_labels("int32")
            factors.append(lambda batch: tf.gather(table, classes(batch)))

        def weights(batch: Batch) -> tf.Tensor:
            product = tf.constant(1.0)
            for factor in factors:
                product *= tf.cast(factor(batch), tf.float32)
            return tf.where(batch.counts & ~stand_ins(batch), product, 0.0)

        return weights
