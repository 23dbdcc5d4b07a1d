"""The named outputs: what each needs of the engine, and how it becomes a tensor."""

import difflib
import math
import os
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

from tfpicpac._base import arguments as check
from tfpicpac._base.terminal import some
from tfpicpac._dataset import labelling, weighting
from tfpicpac._dataset.catalog import Catalog, FileCatalog, is_whole
from tfpicpac._dataset.context import Context
from tfpicpac._dataset.objects import ObjectOptions, ObjectOutputs
from tfpicpac._dataset.order import Order
from tfpicpac._dataset.pipeline import Pipeline, map_names
from tfpicpac._dataset.pixel_labels import PixelOptions, PixelOutputs
from tfpicpac._dataset.request import Batch, Getter, Request
from tfpicpac._dataset.targets import target_output
from tfpicpac._records.columns import Column
from tfpicpac.targets import Target
from tfpicpac.transforms import RandomObjectCrop
from tfpicpac.transforms._base import walk

# They tell of a sample, and are nothing to learn.
_DESCRIPTIVE = {"images", "ids", "filenames", "matrices", "original_sizes", "sample_weights"}


def flat_names(outputs: Any) -> set[str | Target]:
    names: set[str | Target] = set()
    map_names(outputs, names.add)
    return names


def is_supervised(outputs: Any) -> bool:
    """Whether they pair images with something to learn."""
    names = flat_names(outputs)
    return "images" in names and not names <= _DESCRIPTIVE


class Outputs:
    def __init__(
        self,
        names: Any,
        catalog: Catalog,
        pool: np.ndarray | None,
        groups: weighting.Groups,
        pipeline: Pipeline,
        order: Order,
        *,
        label_mode: Any,
        class_weights: Any,
        objects: ObjectOptions,
        pixels: PixelOptions,
    ) -> None:
        self._catalog, self._pool, self._groups, self._pipeline = catalog, pool, groups, pipeline
        self._label_mode = check.choice("label_mode", label_mode, (None, "int", "categorical", "binary", "float"))
        self._class_weights = class_weights
        self.request = Request(order.static_batch_size(len(catalog) if pool is None else len(pool)))
        self._context = context = Context(catalog, pool, pipeline, order.batch_size, self.request)
        self._mixed = pipeline.most_images > 1
        if any(isinstance(step, RandomObjectCrop) for step in walk(pipeline.steps)) and not any(
            info.has_boxes or info.has_masks for info in context.label_infos
        ):
            raise ValueError(context.lacking("objects or masks", "RandomObjectCrop"))
        self._objects = ObjectOutputs(context, objects, "crowd" in flat_names(names))
        self._makers: dict[str, Callable[[], Getter]] = {
            "images": self._images,
            "labels": self._labels,
            "ids": self._ids,
            "filenames": self._filenames,
            "sample_weights": self._sample_weights,
            "matrices": lambda: context.each_view(lambda v: self.request.add("matrices", "float32", (3, 3), view=v)),
            "original_sizes": lambda: self.request.add("original_sizes", "int32", (2,)),
            **self._objects.makers(),
            **PixelOutputs(context, pixels, objects).makers(),
        }
        self._names = names
        self._getters: dict[str | Target, Getter] = {}
        map_names(names, self._add)
        if class_weights is not None and "sample_weights" not in self._getters:
            raise ValueError(
                "class_weights reach the loss as sample weights; "
                'pass outputs=("images", "labels", "sample_weights") with them'
            )

    def assemble(self, batch: Batch) -> Any:
        tensors = {name: getter(batch) for name, getter in self._getters.items()}
        return map_names(self._names, tensors.__getitem__)

    def bad_records(self) -> Getter:
        """Whether each record fails. Its image counts whatever the outputs are, so that datasets' rows line up."""
        return self.request.add("stand_ins", "bool", decode="images" not in self._getters)

    def _add(self, name: str | Target) -> None:
        if name in self._getters:
            return
        if isinstance(name, Target):
            self._getters[name] = target_output(name, self._context, self._objects)
        # A user who stored a column called "labels" means that one.
        elif name in self._catalog.columns and name not in ("images", "sample_weights"):
            self._getters[name] = self._column_output(name)
        elif name in self._makers:
            self._getters[name] = self._makers[name]()
        else:
            known = [*self._makers, *self._catalog.columns]
            close = "".join(f"; did you mean {match!r}?" for match in difflib.get_close_matches(name, known, 1))
            raise ValueError(f"there is no output {name!r}; this source has {some(known, 30)}{close}")

    def _images(self) -> Getter:
        pipeline = self._pipeline
        sizes, channels = self._context.image_shapes

        def view(index: int) -> Getter:
            output = pipeline.image_output(index, sizes[index], channels)
            return self.request.add("images", pipeline.dtype, pipeline.image_shape(sizes[index], channels), **output)

        return self._context.each_view(view)

    def _per_record(self, kind: str, dtype: str, shape: Sequence[int] = (), /, **options: Any) -> Getter:
        """Where images are mixed, each sample has a value for every record in it, for `_blend` to join."""
        if not self._mixed:
            return self.request.add(kind, dtype, shape, **options)
        count = self._pipeline.most_images
        return self.request.add(kind, dtype, (count, *shape), mixed=count, **options)

    def _blend(self, values: Getter) -> Getter:
        """The mean of a sample's records' values, by their shares of the image."""
        if not self._mixed:
            return values
        shares = self._per_record("shares", "float32")
        return lambda batch: tf.einsum("br,br...->b...", shares(batch), tf.cast(values(batch), tf.float32))

    def _lookup(self, values: Any) -> Getter:
        """For plain files, whose labels and columns are held in the graph."""
        positions, table = self._per_record("positions", "int64"), tf.constant(values)
        return lambda batch: tf.gather(table, positions(batch))

    def _lookup_text(self, texts: Any) -> Getter:
        positions = self.request.add("positions", "int64")
        table = tf.constant(np.array([os.fsencode(text) for text in texts], object))
        return lambda batch: tf.gather(table, positions(batch))

    def _ids(self) -> Getter:
        return self.request.add("positions" if isinstance(self._catalog, FileCatalog) else "ids", "int64")

    def _filenames(self) -> Getter:
        if isinstance(self._catalog, FileCatalog):
            return self._lookup_text(self._catalog.listing.filenames)
        return self.request.add("filenames", "string")

    def _column_output(self, name: str) -> Getter:
        if self._mixed and (name != "labels" or not self._mixable(self._catalog.columns[name])):
            raise ValueError(
                f"a mixed image is made of several records, so it has no one value of the column {name!r}; "
                'only a column "labels" of floats or vectors is blended'
            )
        return self._blend(self._column(name))

    @staticmethod
    def _mixable(column: Column) -> bool:
        return column.dtype != "string" and (bool(column.shape) or column.dtype.startswith("float"))

    def _column(self, name: str) -> Getter:
        catalog, column = self._catalog, self._catalog.columns[name]
        if isinstance(catalog, FileCatalog):
            return (self._lookup_text if column.dtype == "string" else self._lookup)(catalog.listing.columns[name])
        numbers = [list(database.schema.columns).index(name) for database in catalog.databases]
        return self._per_record("column", column.dtype, column.shape, numbers=numbers, shape=column.shape)

    def _stored_labels(self, dtype: str) -> Getter:
        if isinstance(self._catalog, FileCatalog):
            return self._lookup(self._catalog.labels.astype(dtype))
        if dtype == "float32" and self._catalog.classes is None:
            return self._per_record("labels", "float32")
        classes = self._per_record("classes", "int32")
        return lambda batch: tf.cast(classes(batch), dtype)

    def _labels(self) -> Getter:
        catalog, labels = self._catalog, self._catalog.labels
        labelling.require_labels(catalog, 'the output "labels"')
        self._context.refuse_mirrored_classes(catalog.classes)
        whole = is_whole(labels)
        mode = self._label_mode or ("int" if whole else "float")
        if mode == "float":
            return self._blend(self._stored_labels("float32"))
        if not whole:
            raise ValueError(f'label_mode="{mode}" needs classes, but the labels are not whole numbers; use "float"')
        classes = self._stored_labels("int32")
        if mode == "int" and self._mixed:
            raise ValueError(
                "a mixed image has shares of several classes, which an integer cannot hold; "
                'pass label_mode="categorical" or "binary", or "float" if the labels are amounts'
            )
        if mode == "int":
            return classes
        count = len(catalog.classes) if catalog.classes else int(labels.max()) + 1
        if labels.min() < 0 or (mode == "binary" and count > 2):
            wanted = "0 and 1" if mode == "binary" else "from 0 up"
            raise ValueError(
                f'label_mode="{mode}" needs labels {wanted}, but they run from {labels.min():g} to {count - 1}'
            )
        if mode == "binary":
            return self._blend(lambda batch: tf.cast(classes(batch), tf.float32)[..., None])
        return self._blend(lambda batch: tf.one_hot(classes(batch), count))

    def _sample_weights(self) -> Getter:
        stand_ins, factors = self.request.add("stand_ins", "bool"), []
        if column := self._catalog.columns.get("sample_weights"):
            if column.shape or column.dtype == "string":
                raise ValueError(f"the column sample_weights must hold one number for each record, but is {column}")
            factors.append(self._column("sample_weights"))
        if self._class_weights is not None:
            table = tf.constant(weighting.loss_weights(self._catalog, self._pool, self._groups, self._class_weights))
            classes = self._stored_labels("int32")
            factors.append(lambda batch: tf.gather(table, classes(batch)))

        def product(batch: Batch) -> Any:
            return math.prod((tf.cast(factor(batch), tf.float32) for factor in factors), start=1.0)

        weights = self._blend(product) if factors else product
        return lambda batch: tf.where(batch.counted & ~stand_ins(batch), weights(batch), 0.0)
