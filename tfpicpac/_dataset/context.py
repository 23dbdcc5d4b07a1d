"""What the makers of outputs share: the source, the transforms, and the request that they add to."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from tfpicpac._base.arrangement import Arrangement
from tfpicpac._base.errors import DataError
from tfpicpac._base.lazy import lazy_property
from tfpicpac._dataset import shapes
from tfpicpac._dataset.catalog import Catalog, DatabaseCatalog, spread
from tfpicpac._dataset.pipeline import Pipeline, Size
from tfpicpac._dataset.request import Request, Structure
from tfpicpac._labels.keypoints import sided_pair
from tfpicpac._records.record import Record
from tfpicpac._records.store import RecordStore
from tfpicpac._records.tally import LabelInfo


@dataclass
class Context:
    catalog: Catalog
    arrangement: Arrangement
    pipeline: Pipeline
    batch_size: int
    request: Request

    @property
    def pool(self) -> np.ndarray | None:
        return self.arrangement.pool

    @property
    def databases(self) -> list[RecordStore]:
        return self.catalog.databases

    @lazy_property
    def label_infos(self) -> list[LabelInfo]:
        return [database.label_info() for database in self.databases]

    @lazy_property
    def image_shapes(self) -> tuple[list[Size | None], int | None]:
        return shapes.image_shapes(self.pipeline, self.catalog, self.pool, self.batch_size)

    @lazy_property
    def some_records(self) -> list[Record]:
        """A few, spread over the whole source. Bad ones are left for the engine to report or skip."""
        if not isinstance(self.catalog, DatabaseCatalog):
            return []
        self.catalog.prefetch(positions := spread(len(self.catalog)))
        records = []
        for position in positions:
            # What a dataset is must not depend on which requests failed.
            with suppress(*([DataError] if self.catalog.remote_databases else [DataError, OSError])):
                records.append(self.catalog.record(position))
        return records

    def role_of(self, name: str) -> str | None:
        """Returns the role that all the databases give an image, which is None for targets of no stated role."""
        databases = [database for database in self.databases if len(database)]
        roles = [database.schema.roles.get(name) for database in databases]
        for database, role in zip(databases, roles, strict=True):
            if role != roles[0]:
                raise ValueError(
                    f"the role of {name!r} is {roles[0] or 'none'} in {databases[0].path} but {role or 'none'} in "
                    f"{database.path}; make both with the same images and roles, or leave one out"
                )
        return roles[0] if roles else None

    def size(self, view: int) -> tuple[int | None, int | None]:
        return self.image_shapes[0][view] or (None, None)

    def each_view(self, make: Callable[[int], Structure]) -> Structure:
        return tuple(map(make, range(self.pipeline.view_count))) if self.pipeline.has_views else make(0)

    def lacking(self, what: str, user: str) -> str:
        advice = "`tfpicpac info` shows what it has" if self.databases else "import it with tp.import_data first"
        return f"{user} needs {what}, but the source has none; {advice}"

    def require_objects(self, output: str) -> None:
        """For any output that is made from the objects in view."""
        if not any(info.has_boxes for info in self.label_infos):
            raise ValueError(self.lacking("objects", output))
        self.check_object_classes()
        self.pipeline.check_labels_objects(output)

    def refuse_mirrored_classes(self, names: Sequence[str] | None) -> None:
        """A mirror image of a left arm is a right arm, and would keep the wrong label."""
        step = self.pipeline.find(lambda step: step._mirrors)
        if step and (pair := sided_pair(names or ())):
            raise ValueError(
                f"{step._type} would turn {pair[0]!r} into {pair[1]!r} without changing its label; leave it out, or "
                "rename those classes with tp.tools.relabel if they are not mirror images"
            )

    def check_object_classes(self) -> None:
        if isinstance(self.catalog, DatabaseCatalog):
            self.catalog.check_object_classes()
        self.refuse_mirrored_classes(self.catalog.classes)

    def require_outlines(self, output: str) -> None:
        """PicPac's own files pass, since there a rectangle is a shape to draw."""
        summarised = all(database.is_summarised() for database in self.databases)
        if summarised and not any(info.has_outlines for info in self.label_infos):
            raise ValueError(
                f"{output} needs outlines or masks, but the source's objects are only boxes; import an export that has "
                'them, or use the output "bounding_boxes"'
            )

    def choose_cutouts(self) -> None:
        has_masks = bool(self.label_infos) and all(info.has_masks for info in self.label_infos)
        self.pipeline.choose_cutouts(any(info.has_outlines for info in self.label_infos), has_masks)
