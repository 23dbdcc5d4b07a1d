"""From a container's rows to the samples of an import."""

import dataclasses
import functools
import os
from collections.abc import Iterator, Sequence
from posixpath import basename

import numpy as np

from tfpicpac._base.errors import DataError
from tfpicpac._base.terminal import some
from tfpicpac._labels.keypoints import describe_keypoints
from tfpicpac._records.metadata import Schema
from tfpicpac._records.roles import MASK, TARGET, settle_roles, title
from tfpicpac._sources.exports import Export
from tfpicpac._sources.formats._containers.layout import Layout, as_file, find_layout
from tfpicpac._sources.formats._containers.model import Blob, Container, Row
from tfpicpac._sources.formats._containers.numbering import Numbering
from tfpicpac._sources.formats._containers.objects import ObjectReader
from tfpicpac._sources.formats._containers.shards import choose_files, whole_splits
from tfpicpac._sources.formats._containers.survey import Column, Split
from tfpicpac._sources.losses import FEW
from tfpicpac._sources.reading.mask_coding import infer_coding
from tfpicpac._sources.reading.model import COPY_INSTEAD, Collection, Format, Request, Sample
from tfpicpac._sources.reading.pairs import add_coding, set_coding
from tfpicpac._sources.splits import split_kind
from tfpicpac._sources.tables import MULTI_HOT, OPTIONS

_FILES_LOOKED_AT = 3
_MASKS_LOOKED_AT = 1000  # of each split


def format_of(name: str, description: str, container: Container, rank: int = -2) -> Format:
    return Format(
        name,
        description,
        functools.partial(_read, container),
        functools.partial(_recognise, container),
        functools.partial(_is_implied, container),
        (*OPTIONS, "mask_values"),
        rank=rank,
        is_container=True,
    )


def _recognise(container: Container, export: Export) -> bool:
    """Beside more than a few images, such files were made from those, which are the set."""
    if export.file:
        return container.recognise(export.source)
    files = [export.path(name) for name in export.labels("") if container.name.search(name)]
    return bool(files) and len(export.images) <= FEW and _are_containers(container, files)


def _is_implied(container: Container, request: Request) -> bool:
    """Whether a pattern or a list names such files."""
    return _are_containers(container, list(filter(container.name.search, request.named_files)))


def _are_containers(container: Container, files: list[str]) -> bool:
    return any(os.path.isfile(path) and container.recognise(path) for path in files[:_FILES_LOOKED_AT])


def _read(container: Container, request: Request) -> Collection:
    if request.root is not None:
        raise ValueError("root names a folder of images, but this source holds its images itself")
    name, files = choose_files(container, request)
    if not request.copy and (compressed := next(filter(container.is_compressed, files), None)):
        raise ValueError(f"{compressed} holds its images compressed, so they cannot be linked; {COPY_INSTEAD}")
    split = Split(container, files, request)
    if not split.count:
        raise DataError(f"{split.name} has no records")
    splits = [
        split if set(found) == set(files) else Split(container, found, request)
        for found in whole_splits(container, files)
    ]
    samples = _Samples(split, splits)
    collection = Collection(samples, split.count, samples.schema(), [*files, *split.declared.inputs])
    collection.notes, collection.split = samples.notes(), split_kind(name)
    if mask := samples.layout.mask:
        _add_mask_coding(
            collection, samples.layout, _some_masks(splits, mask), dataclasses.replace(request, source=files[0])
        )
    elif request.mask_values is not None:
        raise ValueError(f"mask_values is given, but {split.name} has no masks among {some(split.columns, 30)}")
    return collection


def _some_masks(splits: Sequence[Split], column: str) -> list[str]:
    """They are the same whichever split is imported, so that all are numbered alike."""
    rows = (row for split in splits for row in split.rows(True, from_each=-(-_MASKS_LOOKED_AT // len(split.files))))
    return [as_file(_place(path, index), row[column]) for path, index, row in rows if isinstance(row.get(column), Blob)]


def _add_mask_coding(collection: Collection, layout: Layout, masks: list[str], request: Request) -> None:
    classes = None if layout.label or layout.box_labels else request.classes
    if request.mask_values is not None:
        add_coding(collection, request, masks, classes, classes=classes)
    else:
        set_coding(collection, infer_coding(masks, None, classes, not layout.is_ours, request.max_pixels))


def _is_withheld(labels: Column) -> bool:
    """The test splits of TFDS and Hugging Face have -1 throughout."""
    return labels.types == {int} and list(labels.values) == [-1]


def _place(path: str, index: int) -> str:
    return f"{path} record {index}"


class _Samples:
    """The samples of a split. Each iteration reads its files again."""

    def __init__(self, split: Split, splits: Sequence[Split]) -> None:
        self._split = split
        self.layout = layout = find_layout(split)
        if layout.label and _is_withheld(split.columns[layout.label.name]):
            layout.label = None
        own = next(index for index, other in enumerate(splits) if split.files[0] in other.files)
        earlier = [other for other in splits[: own + 1] if other is not split]
        self._numbering = Numbering(split, earlier, [column for column in (layout.label, layout.box_labels) if column])
        self._has_several = bool(layout.label and split.columns[layout.label.name].is_list)
        if layout.label and self._has_several and not self._numbering.classes:
            if not split.can_store(layout.label.name):
                lengths = some(sorted(split.columns[layout.label.name].lengths))
                raise DataError(
                    f"{split.name}: {layout.label.name!r} has lists of the lengths {lengths}; if they are class "
                    "numbers, name the classes with classes (--classes)"
                )
            layout.others.append(layout.label.name)  # a vector
            layout.label, self._has_several = None, False
        self._objects = ObjectReader(layout, split, splits) if layout.boxes else None
        names = filter(split.can_store, layout.others)
        self._columns = {name.removeprefix("columns/") if layout.is_ours else name: name for name in names}

    def schema(self) -> Schema:
        layout, other = self.layout, {}
        has_label = bool(layout.label) and not self._has_several
        if has_label == bool(self._objects):  # a record with objects and no label takes the class of the first
            other["labelled"] = has_label
        schema = Schema(self._numbering.classes if layout.label or layout.boxes else None, other=other)
        stated = {name: role for name, role in layout.roles.items() if name in layout.images}
        if roles := settle_roles(layout.images, stated):
            schema.other["roles"] = roles
        if self._objects and self._objects.keypoint_count:
            schema.other["keypoints"] = describe_keypoints(list(map(str, range(self._objects.keypoint_count))))
        return schema

    def notes(self) -> list[str]:
        layout, notes = self.layout, list(self._objects.notes) if self._objects else []
        if left_out := [name for name in layout.others if name not in self._columns.values()]:
            notes.append(f"Left out the features {some(left_out, 30)}, which are binary or vary in length.")
        if layout.boxes and not (layout.label or layout.box_labels):
            notes.append("The boxes have no classes; label_column (--label-column) may name them.")
        if (column := layout.label or layout.box_labels) and not self._numbering.classes:
            notes.append(f"The labels are the numbers in {column.name!r}; classes (--classes) may name them.")
        if self._has_several:
            notes.append(f"An image may have several classes, so they are in the column {MULTI_HOT!r}.")
        if not (layout.label or layout.boxes or layout.mask or layout.images):
            choose = f"; label_column (--label-column) chooses among {some(self._columns, 30)}" if self._columns else ""
            notes.append(f"The source has no labels{choose}.")
        return notes

    def __iter__(self) -> Iterator[Sample]:
        for path, index, row in self._split.rows(with_images=True):
            place = _place(path, index)
            try:
                yield self._sample(row, Sample(path, f"{basename(path)}#{index}", place))
            except ValueError as error:
                raise DataError(f"{place}: {error}") from None

    def _sample(self, row: Row, sample: Sample) -> Sample:
        layout, image = self.layout, row.get(self.layout.image)
        labels = self._numbering.labels(row, layout.label) if layout.label else []
        if not isinstance(image, Blob):
            return _to_skip(sample, "it has no image")
        if layout.label and not self._has_several:
            if not labels or labels[0] is None:
                return _to_skip(sample, "it has no label")
            sample.label = labels[0]
        sample.embedded, sample.offset = lambda: image.data, image.offset
        sample.filename = row.get(layout.filename or "") or image.name or sample.filename
        sample.columns = columns = {name: self._split.stored(key, row.get(key)) for name, key in self._columns.items()}
        if self._has_several:
            columns[MULTI_HOT] = np.zeros(len(self._numbering.classes or ()), np.float32)
            columns[MULTI_HOT][[int(label) for label in labels if label is not None]] = 1
        if self._objects:
            box_labels = self._numbering.labels(row, layout.box_labels) if layout.box_labels else None
            own = sample.label if isinstance(sample.label, int) and sample.label > 0 else 0
            sample.drawing = self._objects.read(row, sample.place, box_labels, own)
        for name, column in (({MASK: layout.mask} if layout.mask else {}) | layout.images).items():
            if isinstance(blob := row.get(column), Blob):
                sample.images[name] = as_file(f"the {title(name)} of {sample.place}", blob)
                sample.offsets[name] = blob.offset
            elif not (layout.is_ours and name in (MASK, TARGET)):
                return _to_skip(sample, f"it has no {title(name)}")
        sample.mask = sample.images.pop(MASK, None)
        return sample


def _to_skip(sample: Sample, reason: str) -> Sample:
    def refuse() -> bytes:
        raise DataError(reason)

    return Sample(sample.path, sample.filename, sample.place, label=float("nan"), embedded=refuse)
