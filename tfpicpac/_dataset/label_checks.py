"""Speaks up where a record's own label is taken for a class that nobody assigned.

Every record has a label. It is 0 if the source gave none, or in a record of objects the first one's class.
"""

from collections import Counter
from contextlib import suppress

import numpy as np

from tfpicpac._database import Database
from tfpicpac._dataset.catalog import Catalog, spread
from tfpicpac._errors import DataError, warn
from tfpicpac._labels import some

_FIRST_OBJECT = "only the class of each image's first, or 0 if it has none"
_FEW_IMAGES = 3  # where this many of a class are expected, chance leaves none one time in twenty


def check_output(catalog: Catalog) -> None:
    """For the output "labels"."""
    if not catalog.labelled:
        warn('the source has no labels, so all are 0; pass outputs="images", or label_column')
    _require_all_labelled(catalog, 'leave "labels" out of outputs')
    if database := _misstating_objects(catalog):
        warn(
            f'{database.path} holds objects, and "labels" is {_FIRST_OBJECT}; '
            'pass outputs=("images", "bounding_boxes"), or make a record of each with tp.tools.crop'
        )


def check_weighing(catalog: Catalog, labels: np.ndarray, option: str) -> None:
    """For `balance` and `class_weights`."""
    named = any(database.classes for database in catalog.databases) if catalog.databases else catalog.classes
    if not catalog.labelled or not (named or labels.any()):
        if any(database._tally.masks for database in catalog.databases):
            advice = "to weight a mask's classes, look up each pixel's weight in dataset.map or in the loss"
        else:
            advice = "leave it out, or give the images labels, as class folders or a table's label_column do"
        raise ValueError(f"{option} goes by each image's own label, but the source's are all 0; {advice}")
    _require_all_labelled(catalog, f"leave {option} out")
    if database := _misstating_objects(catalog):
        warn(
            f"{database.path} holds objects, and {option} goes by a label that is {_FIRST_OBJECT}; "
            "leave it out and weight the objects' classes in the loss, or give tp.Writer a label for each image"
        )


def check_subset(catalog: Catalog, pool: np.ndarray, subset: str) -> None:
    """A split is sound whatever it is stratified by, so this warns only where that leaves a rare class to chance."""
    if not _misstating_objects(catalog):
        return
    images = Counter[str | int]()
    for database in filter(Database._is_summarised, catalog.databases):
        names = dict(enumerate(database.classes or catalog.classes or ()))
        images.update({names.get(label, label): count for label, count in database._tally.images_per_class.items()})
    names = dict(enumerate(catalog.classes or ()))
    leading = {names.get(label, label) for label in np.unique(catalog.labels[pool]).tolist()}
    rare = [name for name, count in images.items() if count * len(pool) < _FEW_IMAGES * len(catalog)]
    if doubtful := [name for name in rare if name not in leading]:
        warn(
            f"a split is stratified by each image's first object alone, so the {subset} subset may lack "
            f"{some(doubtful)}, which few images have; make it larger, or write it with tp.tools.split to count them"
        )


def _require_all_labelled(catalog: Catalog, advice: str) -> None:
    for database in catalog.databases:
        if catalog.labelled and len(database) and not database._schema.labelled:
            raise ValueError(
                f"{database.path} has no labels, unlike the other databases, so all its images would be taken "
                f"for class 0; import it with labels, or {advice}"
            )


def _misstating_objects(catalog: Catalog) -> Database | None:
    """The first database of objects, if in a few records labels only repeat the first, and not each has one class."""
    database = next((db for db in catalog.databases if db._is_summarised() and db._tally.max_objects), None)
    if database is None:
        return None
    found = []
    for position in spread(len(database)):
        with suppress(DataError):  # left for the engine to report or skip
            record = database[position]
            found.append((record.label, [thing.label for thing in record.objects or ()]))
    implied = all(label == (classes[0] if classes else 0) for label, classes in found)
    return database if implied and any(len(set(classes)) != 1 for _, classes in found) else None
