"""What kind of labels a source has, and so what a dataset gives by default.

Every record stores a label, though nobody may have assigned one. It is then 0, or the class of the first object.
"""

import numpy as np

from tfpicpac._dataset.catalog import Catalog, spread
from tfpicpac._dataset.table_store import TableStore
from tfpicpac._records.store import RecordStore

_LOOKED_AT = 256  # records


def default_outputs(
    catalog: Catalog, box_format: str | None, label_mode: str | None, class_weights: object
) -> str | tuple[str, ...]:
    """Returns the images with the labels that the source has, or the images alone."""
    if box_format is not None:
        return "images", "bounding_boxes"
    is_weighted = "sample_weights" in catalog.columns and any(isinstance(db, TableStore) for db in catalog.databases)
    if class_weights is not None or (is_weighted and (catalog.labelled or catalog.label_column)):
        return "images", "labels", "sample_weights"
    # Where all objects are of one class, the labels say nothing.
    informative = _has_labels(catalog) and not (repeats_objects(catalog) and len(catalog.object_classes) == 1)
    if label_mode is not None or catalog.label_column or informative:
        return "images", "labels"
    if _holds(catalog, "annotations"):
        raise ValueError(
            "the source's images are labelled with objects, and not with a class each; pass box_format, such as "
            '"xyxy", for their boxes, or name the outputs, such as outputs=("images", "segmentation_masks") or "images"'
        )
    if _holds(catalog, "masks"):
        return "images", "segmentation_masks"
    if _holds(catalog, "targets"):
        return "images", "targets"
    to_learn = [name for name, role in catalog.roles.items() if role != "photo" and name != "targets"]
    return ("images", *to_learn) if len(to_learn) == 1 else "images"


def require_labels(catalog: Catalog, user: str) -> None:
    """Refuses a source whose labels nobody assigned. `user` names the option or output that would take them."""
    if _misstates_objects(catalog):
        raise ValueError(
            f"{user} needs a class for each image, but some of the source's have objects of several classes or none; "
            'use the output "bounding_boxes", or make a record of each object with tp.tools.crop'
        )
    if not catalog.labelled or (_holds(catalog, "masks", "targets") and not _has_labels(catalog)):
        advice = "give the images labels, as class folders and a table's label_column do"
        if _holds(catalog, "masks"):
            advice = "use the classes of its masks, whose weights can be looked up for each pixel in dataset.map"
        raise ValueError(f"{user} needs a label for each image, but the source has none; leave it out, or {advice}")
    for database in catalog.databases:
        if len(database) and not database.schema.labelled:
            raise ValueError(
                f"{database.path} has no labels, unlike the other databases, so all its images would be taken "
                f"for class 0; import it with labels, or leave {user} out"
            )


def repeats_objects(catalog: Catalog) -> bool:
    """Whether some database has objects, and labels that only repeat the first one's class, or are 0 without one."""
    return any(map(_repeats_objects, catalog.databases))


def _repeats_objects(database: RecordStore) -> bool:
    if not (database.is_summarised() and database.tally.max_objects) or database.schema.other.get("labelled"):
        return False
    looked_at = spread(len(database), _LOOKED_AT)
    positions, classes, _ = database.peek_objects(looked_at)
    having, first = np.unique(positions, return_index=True)
    implied = np.zeros(len(looked_at))
    implied[np.searchsorted(looked_at, having)] = classes[first]
    return np.array_equal(database.labels()[looked_at], implied)


def _has_labels(catalog: Catalog) -> bool:
    """A file that does not say, such as PicPac's, is taken to have none if all are 0 and that class has no name."""
    if not catalog.labelled or _misstates_objects(catalog):
        return False
    stated = (db.schema.classes or db.schema.other.get("labelled") or db.labels().any() for db in catalog.databases)
    return not catalog.databases or any(stated)


def _misstates_objects(catalog: Catalog) -> bool:
    """Whether the labels repeat the first object's class, though not every image has objects of exactly one class."""
    for database in filter(_repeats_objects, catalog.databases):
        labels, counts = np.unique(database.labels(), return_counts=True)
        if dict(zip(labels.tolist(), counts.tolist(), strict=True)) != database.tally.images_per_class:
            return True
    return False


def _holds(catalog: Catalog, *kinds: str) -> bool:
    """Asks the summaries alone, since a file that has none would be read whole. Its labels are its own."""
    summarised = [database for database in catalog.databases if database.is_summarised()]
    return any(getattr(database.tally, kind) for database in summarised for kind in kinds)
