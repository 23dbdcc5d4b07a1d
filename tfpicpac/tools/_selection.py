"""The tools that choose records, and copy them as they are."""

import dataclasses
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

import numpy as np

from tfpicpac._base import arguments as check
from tfpicpac._base.destination import drafted
from tfpicpac._dataset import splits
from tfpicpac._dataset.catalog import DatabaseCatalog
from tfpicpac._records.images import distinct_values
from tfpicpac._records.record import Record
from tfpicpac.tools._editing import labels_by_name, object_labels
from tfpicpac.tools._output import Path, Report, check_file, save, write_records
from tfpicpac.tools._relabel import find_class
from tfpicpac.tools._source import Source


def merge(sources: Any, destination: Path, *, overwrite: bool = False, progress: bool = True) -> Report:
    """Joins databases. Classes of one name become one class, and ids count from 0 again.

    >>> tp.tools.merge(["monday.db", "tuesday.db"], "week.db")

    - Class names, of records, objects or masks: One list, in order of first appearance. Labels and mask values are
      renumbered to it.
    - Classes without names: Keep their numbers. Beside named ones they are refused: name them with `relabel --classes`.
    - Ids: Count from 0 again.
    - Columns: Those that every source has with one type.
    - COCO's category ids: Kept, unless the sources disagree.
    - Different keypoints, or left and right pairs of them; or labels, objects, masks, targets or named images in only
      some sources: Refused.

    Raises:
        ValueError: The databases differ in their kinds of labels or their keypoints, or only some name their classes.
    """
    source = Source(sources, progress)
    path = check_file(source, destination, overwrite)
    records = (dataclasses.replace(record, id=id) for id, record in enumerate(source.records()))
    return save(source, records, path, overwrite)


def filter(
    source: Any,
    destination: Path,
    *,
    classes: Iterable[str | int] | None = None,
    positions: Iterable[int] | None = None,
    where: Callable[[Record], Any] | None = None,
    invert: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> Report:
    """Keeps the records that meet every condition given, whole and with their ids. The list of classes stays.

    >>> tp.tools.filter("pets.db", "old.db", classes=["dog"], where=lambda record: record.columns["age"] > 9)

    Args:
        classes: Names, or numbers if the classes have none. A record must have an object of one; in a database without
            objects, that label; in one with only masks, a pixel of one.
        positions: Where the records stand in the source, from 0.
        where: Gets a record, and says whether to keep it.
        invert: Keeps the others instead.
    """
    if classes is None and positions is None and where is None:
        raise ValueError("give a condition, such as classes (--classes) or positions (--positions)")
    invert = check.flag("invert", invert)
    opened = Source(source, progress)
    tests = [] if classes is None else [_has_class(opened, classes)]
    tests += [] if where is None else [where]
    listed = None if positions is None else {check.integer("a position", p, 0, len(opened) - 1) for p in positions}
    path = check_file(opened, destination, overwrite)
    records = (
        record
        for position, record in enumerate(opened.records())
        if ((listed is None or position in listed) and all(test(record) for test in tests)) != invert
    )
    return save(opened, records, path, overwrite)


def _has_class(source: Source, classes: Iterable[str | int]) -> Callable[[Record], bool]:
    if isinstance(classes, str):
        check.refuse("classes", "a list", classes)
    labels = labels_by_name(source.schema.mask_classes if source.has_only_masks else source.schema.classes)
    wanted = {find_class(name, labels) for name in classes}
    if source.has_only_masks:
        return lambda record: record.mask is not None and not wanted.isdisjoint(distinct_values(record.mask).tolist())
    if source.has_objects:
        return lambda record: not wanted.isdisjoint(object_labels(record))
    return lambda record: record.label in wanted


def split(
    source: Any,
    training: Path,
    validation: Path,
    *,
    validation_split: float | None = None,
    fold: tuple[int, int] | None = None,
    group_by: str | None = None,
    stratify: bool = False,
    overwrite: bool = False,
    progress: bool = True,
) -> Report:
    """Writes the two subsets that `tp.dataset` makes from the same arguments. Records keep their ids.

    >>> tp.tools.split("scans.db", "train.db", "val.db", validation_split=0.2, group_by="patient")

    Args:
        validation_split: The share of the records to hold out.
        fold: Or (k, K), to hold out fold k of K.
        group_by: A column. Records with one value in it stay together.
        stratify: Gives each side its exact share of each class.
    """
    if validation_split is None and fold is None:
        raise ValueError("pass validation_split=0.2 (--validation-split 0.2) or fold=(0, 5) (--fold 0 5)")
    opened = Source(source, progress)
    paths = {
        "training": check_file(opened, training, overwrite),
        "validation": check_file(opened, validation, overwrite),
    }
    if paths["training"] == paths["validation"]:
        raise ValueError(f"both subsets would go to {paths['training']}; name two files")
    catalog = DatabaseCatalog(opened.databases, opened.schema.classes)
    held = splits.held_out(catalog, validation_split=validation_split, fold=fold, group_by=group_by, stratify=stratify)
    written = {}
    with ExitStack() as drafts:  # neither appears until both are complete
        for name, path, chosen in ("train", paths["training"], ~held), ("val", paths["validation"], held):
            draft = drafts.enter_context(drafted(path, overwrite))
            schema = dataclasses.replace(opened.schema, other=opened.schema.other | {"split": name})
            written[path] = write_records(draft, path, opened.records(np.flatnonzero(chosen)), schema, opened.by_label2)
    return Report(len(opened), written, opened.notes)
