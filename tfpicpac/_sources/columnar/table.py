"""`tp.Table`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from tfpicpac._base import arguments as check
from tfpicpac._base.box_formats import check_format
from tfpicpac._labels.names import check_classes
from tfpicpac._records.roles import check_roles


@dataclass(frozen=True, eq=False)
class Table:
    """A source for `tp.dataset`, `tp.batches` and `import_data`, which says what a table's columns are.

    >>> tp.dataset(tp.Table(frame, boxes="bbox", box_labels="animal", box_format="xywh"), steps, box_format="yxyx")

    The columns that it names move with the image. Those with the names of outputs, such as "bounding_boxes",
    "keypoints", "segmentation_masks" and "targets", need no naming. "objects.bbox" names a field of a column of dicts.

    The columns that need no naming are:

    - `bounding_boxes`, `boxes`: `[objects, 4]`, or Keras's dict of `boxes` and `labels`, in the dataset's `box_format`.
    - `keypoints`: `[objects, keypoints, 3]` or `[keypoints, 3]`, in pixels. A flip needs `keypoint_names`.
    - `instance_masks`, `crowd`, `difficult`: A value for each of those objects.
    - `segmentation_masks`, `mask`, `annotation`: An array of class numbers, or a file, which is read as import reads
      it.
    - `targets`, `target`: A second image.
    - `depth`, `disparity`: A depth map. `roles` names other images.

    Any other column stays as it is. If the objects have classes of their own, the image's label is such a plain column.
    A list may mix `Table` objects with databases, for `source_weights`.

    Attributes:
        table: A DataFrame, a dict of columns, an Arrow table, a Hugging Face dataset, a CSV file, or (images, labels).
        boxes: A column with each image's boxes, [objects, 4], or with its one box.
        box_format: Keras's name for their form, such as "xyxy" or "rel_xywh". By default `tp.dataset`'s.
        box_labels: A column with each object's class name or number, or -1 for padding. By default the image's label.
        keypoints: A column of [objects, keypoints, 3], or of [keypoints, 3] for one object: x and y in pixels, and 0
            for not labelled, 1 for hidden or 2 for visible. Without the third number, each is visible unless it is NaN.
        keypoint_names: In their order. A flip swaps names that differ only in left and right.
        mask: A column of masks. An array holds class numbers, and a file is read as `import_data` reads it.
        mask_values: What the masks' values or colours stand for, as in `import_data`.
        target: A column of second images, of the image's size or a whole multiple of that.
        roles: Further columns of images, each with its role: "photo", "target", "mask", "depth" or "measurement".
            They become outputs of the same names. A column "depth" or "disparity" needs no naming.
    """

    table: Any = field(repr=False)
    _: KW_ONLY
    boxes: str | None = None
    box_format: str | None = None
    box_labels: str | None = None
    keypoints: str | None = None
    keypoint_names: Sequence[str] | None = None
    mask: str | None = None
    mask_values: Mapping[Any, int | str | None] | str | os.PathLike[str] | None = None
    target: str | None = None
    roles: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        for option in ("boxes", "box_labels", "keypoints", "mask", "target"):
            if not isinstance(getattr(self, option), str | None):
                check.refuse(option, "the name of a column", getattr(self, option))
        if self.box_format is not None:
            check_format("box_format", self.box_format)
        check_classes(self.keypoint_names, "keypoint_names")
        check_roles(self.roles)
