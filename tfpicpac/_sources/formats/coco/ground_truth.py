"""A database's objects as the COCO document that predictions are scored against."""

from tfpicpac._base.errors import DataError
from tfpicpac._base.json_types import Json
from tfpicpac._labels.objects import read_objects
from tfpicpac._records.images import upright_size
from tfpicpac._records.record import naming
from tfpicpac._records.store import RecordStore
from tfpicpac._sources.formats.coco.writing import annotation_ids, describe_categories, describe_object


def ground_truth(store: RecordStore) -> Json:
    """Unlike an export, which goes with the stored images, it is in the pixels of the photos before any shrinking."""
    classes, keypoint_count = store.schema.classes, store.label_info().keypoint_count
    if not classes:
        raise ValueError(
            f"{store.path} has no class names, which COCO's categories need; import or write it with classes"
        )
    category_ids = _category_ids(store.schema.category_ids or [None] * len(classes))
    images, annotations, object_ids = [], [], []
    for record, image_id in zip(store, _image_ids(store), strict=True):
        with naming(record):
            stored, _, _ = record._label_fields()
            if stored is None:
                raise DataError("it has no annotation to score against; import labelled objects, or filter it out")
            height, width = record.original_size or upright_size(record._encoded, store.max_pixels)[::-1]
            images.append({"id": image_id, "file_name": record.filename or "", "width": width, "height": height})
            for thing in read_objects(stored, width, height, store.max_pixels):
                if not (isinstance(thing.label, int) and 0 <= thing.label < len(classes)):
                    raise DataError(f"an object has the label {thing.label}, which is no class; relabel or drop it")
                entry = {"image_id": image_id, "category_id": category_ids[thing.label]}
                annotations.append(entry | describe_object(thing, record, width * height, keypoint_count))
                object_ids.append(thing.id)
    for annotation, id in zip(annotations, annotation_ids(object_ids), strict=True):
        annotation["id"] = id
    categories = describe_categories(store.schema, classes, category_ids)
    return {"info": {}, "licenses": [], "images": images, "categories": categories, "annotations": annotations}


def _image_ids(store: RecordStore) -> list[int | str]:
    """The source's own if they are distinct, or else numbers from 1."""
    column = store.schema.columns.get("image_id")
    if column and not column.shape and column.dtype in ("int64", "string"):
        ids = store.column("image_id").tolist()
        if len(set(ids)) == len(ids):
            return ids
    return list(range(1, len(store) + 1))


def _category_ids(stored: list[int | None]) -> list[int]:
    """The source's own whole numbers. Other classes get the numbers that follow those."""
    highest = max((id for id in stored if isinstance(id, int)), default=0)
    return [id if isinstance(id, int) else highest + 1 + label for label, id in enumerate(stored)]
