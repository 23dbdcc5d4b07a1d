"""Scenes from a database's records. They come through the engine, so their labels move as a dataset's do."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from PIL import Image

from tfpicpac import _core
from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.errors import DataError
from tfpicpac._dataset.pipeline import Pipeline
from tfpicpac._looking import OVERLAYS
from tfpicpac._looking.drawing import MAX_COUNT, Layout, sheet
from tfpicpac._looking.levels import to_rgb, undo_scaling
from tfpicpac._looking.scene import Names, Scene, things_in
from tfpicpac._records.images import ANY_SIZE
from tfpicpac._records.record import Record
from tfpicpac._records.source_spec import source_spec
from tfpicpac._records.store import RecordStore
from tfpicpac.transforms import Resize
from tfpicpac.transforms._base import as_steps

_MAX_INSTANCE_BYTES = 2**28


def show_records(database: RecordStore, records: Any, transforms: Any, seed: Any, layout: Layout) -> Image.Image:
    """See `Database.show`."""
    viewer, seed = Viewer(database, transforms, layout.size), check.integer("seed", seed, 0, 2**63)
    positions, scenes = _positions(database, records, layout.count), []
    repeated = len(positions) == 1 and viewer.random
    layout.require_room(layout.count if repeated else len(positions))
    if repeated:
        scenes = Viewer(database, (), layout.size).scenes(positions[0])
        scenes[0].captions = [*scenes[0].captions[:-1], f"#{positions[0]} as stored"]
        positions *= max(layout.count - 1, 1)
    keys = np.random.SeedSequence(seed).generate_state(len(positions), np.uint64).tolist()
    for position, key in zip(positions, keys, strict=True):
        scenes += viewer.scenes(position, key, named=not repeated)
    return sheet(scenes, layout)


def show_pairs(databases: Sequence[RecordStore], pairs: Sequence[tuple[int, int]]) -> Image.Image:
    """Each pair is a position in the first database and one in the second, drawn side by side."""
    layout = Layout(len(pairs), 6, 160, OVERLAYS)
    viewers = [Viewer(database, (), layout.size) for database in databases]
    return sheet([viewer.scenes(at)[0] for pair in pairs for viewer, at in zip(viewers, pair, strict=True)], layout)


def _positions(database: RecordStore, records: Any, count: int) -> list[int]:
    total = len(database)
    if not total:
        raise ValueError(f"{database.path} has no records to show")
    if records is None:
        return database.spread(count)
    listed = records if check.is_list(records) else [records]
    if not 0 < len(listed) <= MAX_COUNT:
        raise ValueError(f"records must list from 1 to {MAX_COUNT:,} positions, but lists {len(listed):,}")
    return [check.integer("a record's position", position, -total, total - 1) % total for position in listed]


def load(database: RecordStore, spec: dict[str, Any], position: int, key: int = 0) -> list[np.ndarray]:
    """The engine's outputs for a batch of one record."""
    source = source_spec(
        {"databases": [database.identity()]}, max_record_bytes=database.max_record_bytes, index_budget=0
    )
    engine = _core.engine.Engine(custom_ops.spec(**spec, source=source))
    return engine.records(np.array([position]), np.array([key], np.uint64).view(np.int64))


def has_own_labels(database: RecordStore) -> bool:
    """Whether a record's label says anything: with objects it only repeats the first one's."""
    tally = database.tally
    if tally.max_objects or not database.schema.labelled:
        return False
    return bool(database.schema.classes) or not (tally.masks or tally.targets) or bool(database.labels().any())


class Viewer:
    """Makes scenes with a longer side of `size`. Threads may share one."""

    def __init__(self, database: RecordStore, transforms: Any, size: int) -> None:
        self._database, self._size, self._names = database, size, Names.of(database)
        self._steps = [*as_steps("transforms", () if transforms is None else transforms), Resize(long_side=size)]
        self._info, self._labelled = database.label_info(), has_own_labels(database)
        self.random = Pipeline(self._steps, channels=None).random

    def scenes(self, position: int, key: int = 0, *, named: bool = True) -> list[Scene]:
        """One for each view, each followed by its target's. A bad record gives one that says why."""
        try:
            record = self._database[position]
            return self._scenes(record, position, key, [f"#{position} {record.filename or ''}".rstrip()] * named)
        except DataError as error:
            reason = str(error).removeprefix(f"{self._database.path} ")
            return [Scene(np.zeros((1, 1, 3), np.uint8), captions=[f"#{position}"], problem=reason)]

    def _scenes(self, record: Record, position: int, key: int, name: list[str]) -> list[Scene]:
        header = _core.codecs.probe(record._encoded, max_pixels=ANY_SIZE)
        pipeline = self._pipeline(header)
        pipeline.choose_cutouts(self._info.has_outlines, self._info.has_masks)
        rules = {"min_visibility": 0, "min_size": 0, "keypoint_flip": self._info.keypoint_flip}
        scenes = []
        for view in range(pipeline.view_count):
            outputs = self._outputs(record, pipeline, view)
            spec = pipeline.spec() | {"objects": rules, "outputs": list(outputs.values())}
            arrays = dict(zip(outputs, load(self._database, spec, position, key), strict=True))
            image = to_rgb(undo_scaling(arrays["image"][0], pipeline, view), eight_bit=header.dtype == "uint8")
            captions = [*self._label(record, arrays), *name]
            mask = arrays["mask"][0, ..., 0] if "mask" in arrays else None
            scenes.append(Scene(image, self._names, captions, things_in(arrays), mask))
            if "target" in arrays:
                scenes.append(Scene(to_rgb(arrays["target"][0]), captions=["target"]))
        return scenes

    def _pipeline(self, header: Any) -> Pipeline:
        """Gives a dataset's default channels, unless the steps are written for RGBA, or for RGB out of four bands."""
        pipeline = Pipeline(self._steps, channels="auto", max_pixels=self._database.max_pixels)
        try:
            pipeline.check_channel_count(pipeline.channels_for(header.channels, header.alpha))
        except ValueError:
            if header.channels != 4:
                raise
            return Pipeline(self._steps, channels=4 if header.alpha else 3, max_pixels=pipeline.max_pixels)
        return pipeline

    def _outputs(self, record: Record, pipeline: Pipeline, view: int) -> dict[str, dict[str, Any]]:
        annotation, mask, target = record._label_fields()
        outputs = {"image": pipeline.image_output(view)}
        if annotation is not None:
            rows: dict[str, dict[str, Any]] = {
                "boxes": {"kind": "boxes", "dtype": "float32", "form": "corners"},
                "classes": {"kind": "object_classes", "dtype": "int32"},
                "crowd": {"kind": "crowd_flags", "dtype": "bool"},
                "difficult": {"kind": "difficult_flags", "dtype": "bool"},
            }
            most_bytes = self._info.max_objects * pipeline.most_images * self._size**2
            if self._info.has_outlines and most_bytes <= _MAX_INSTANCE_BYTES:
                rows["instance_masks"] = {"kind": "instance_masks", "dtype": "uint8"}
            elif self._info.has_outlines:
                outputs["mask"] = {"kind": "segmentation_masks", "dtype": "int32", "fill": 0, "from_objects": True}
            if self._info.keypoint_count:
                rows["keypoints"] = {"kind": "keypoints", "dtype": "float32", "count": self._info.keypoint_count}
            outputs |= {name: output | {"ragged": True} for name, output in rows.items()}
        if mask is not None:
            outputs["mask"] = {"kind": "segmentation_masks", "dtype": "int32", "fill": 0}
        if target is not None:
            outputs["target"] = pipeline.image_output(named={"name": "targets", "role": record._roles.get("targets")})
        outputs = {name: output | {"view": view} for name, output in outputs.items()}
        if self._labelled and pipeline.most_images > 1:
            for kind in ("labels", "shares"):
                outputs[kind] = {"kind": kind, "dtype": "float32", "mixed": pipeline.most_images}
        return outputs

    def _label(self, record: Record, arrays: dict[str, np.ndarray]) -> Sequence[str]:
        if "shares" not in arrays:
            return [self._names.label(record.label)] if self._labelled else []
        shares: Counter[float] = Counter()
        for label, share in zip(arrays["labels"][0].tolist(), arrays["shares"][0].tolist(), strict=True):
            shares[label] += share
        return [self._names.shares(shares)]
