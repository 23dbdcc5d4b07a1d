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
from tfpicpac._looking import OVERLAYS, named_images
from tfpicpac._looking.levels import to_rgb, undo_scaling
from tfpicpac._looking.scene import Names, Scene, things_in
from tfpicpac._looking.sheets import MAX_COUNT, Layout, sheet
from tfpicpac._records.images import ANY_SIZE
from tfpicpac._records.record import Record
from tfpicpac._records.roles import MASK, PICTURES
from tfpicpac._records.source_spec import source_spec
from tfpicpac._records.store import RecordStore
from tfpicpac._records.tally import MULTI_HOT
from tfpicpac.transforms import Resize
from tfpicpac.transforms._base import as_steps

_MAX_INSTANCE_BYTES = 2**28


def show_records(database: RecordStore, records: Any, transforms: Any, seed: Any, layout: Layout) -> Image.Image:
    """See `Database.show`."""
    samples = record_scenes(database, records, transforms, seed, layout)
    return sheet([scene for sample in samples for scene in sample], layout, max(map(len, samples)))


def record_scenes(database: RecordStore, records: Any, transforms: Any, seed: Any, layout: Layout) -> list[list[Scene]]:
    """Returns the scenes of each sample that `Database.show` draws."""
    viewer, seed = Viewer(database, transforms, layout.size), check.integer("seed", seed, 0, 2**63)
    positions, samples = _positions(database, records, layout.count), []
    repeated = len(positions) == 1 and viewer.random
    layout.require_room(layout.count if repeated else len(positions))
    if repeated:
        samples.append(stored := Viewer(database, (), layout.size).scenes(positions[0]))
        stored[0].captions = [*stored[0].captions[:-1], f"#{positions[0]} as stored"]
        positions *= max(layout.count - 1, 1)
    keys = np.random.SeedSequence(seed).generate_state(len(positions), np.uint64).tolist()
    for position, key in zip(positions, keys, strict=True):
        samples.append(viewer.scenes(position, key, named=not repeated))
    return samples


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
    has_images = tally.masks or tally.targets or database.schema.roles
    return bool(database.schema.classes) or not has_images or bool(database.labels().any())


def is_multi_label(database: RecordStore) -> bool:
    return MULTI_HOT in database.schema.columns and bool(database.schema.classes) and not database.schema.labelled


def multi_labels(record: Record) -> list[int]:
    return np.flatnonzero(record.columns[MULTI_HOT]).tolist()


class Viewer:
    """Makes scenes with a longer side of `size`. Threads may share one."""

    def __init__(self, database: RecordStore, transforms: Any, size: int) -> None:
        self._database, self._size, self._names = database, size, Names.of(database)
        self._steps = [*as_steps("transforms", () if transforms is None else transforms), Resize(long_side=size)]
        self._info, self._labelled = database.label_info(), has_own_labels(database)
        pipeline = Pipeline(self._steps, channels=None)
        self.random, self._mixes = pipeline.random, pipeline.most_images > 1

    def scenes(self, position: int, key: int = 0, *, named: bool = True) -> list[Scene]:
        """One for each view, each followed by those of its other images. A bad record gives one that says why."""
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
        for other, role in _other_images(record).items():
            if role not in (None, *PICTURES):
                pipeline.refuse_blending(other, role)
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
            for other, role in _other_images(record).items():
                values = arrays[f"named {other}"][0]
                if role == "mask":
                    scenes.append(named_images.mask_scene(other, values[..., 0], image))
                elif role in (None, *PICTURES):
                    values = undo_scaling(values, pipeline, view if role == "photo" else None)
                    scenes.append(named_images.picture_scene(other, to_rgb(values)))
                else:
                    scenes += named_images.measured_scenes(other, role, values, named_images.no_data_of(record, other))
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
        annotation, mask, _ = record._label_fields()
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
        for name, role in _other_images(record).items():
            as_mask = {"kind": "segmentation_masks", "dtype": "int32", "fill": 0, "name": name}
            as_image = pipeline.image_output(named={"name": name, "role": role})
            outputs[f"named {name}"] = as_mask if role == "mask" else as_image
        outputs = {name: output | {"view": view} for name, output in outputs.items()}
        if self._labelled and pipeline.most_images > 1:
            for kind in ("labels", "shares"):
                outputs[kind] = {"kind": kind, "dtype": "float32", "mixed": pipeline.most_images}
        return outputs

    def own_label(self, record: Record) -> str:
        """Returns its class or classes, or "" if only its objects or pixels have any."""
        if is_multi_label(self._database):
            return self._names.shares(dict.fromkeys(multi_labels(record), 1))
        return self._names.label(record.label) if self._labelled else ""

    def _label(self, record: Record, arrays: dict[str, np.ndarray]) -> Sequence[str]:
        if "shares" not in arrays:
            own = self.own_label(record)
            return [own] if own and not self._mixes else []
        shares: Counter[float] = Counter()
        for label, share in zip(arrays["labels"][0].tolist(), arrays["shares"][0].tolist(), strict=True):
            shares[label] += share
        return [self._names.shares(shares)]


def _other_images(record: Record) -> dict[str, str | None]:
    """Returns the role of each image that gets a scene of its own. That of a target is None unless it was stated."""
    return {name: record._roles.get(name) for name in record._stored_images() if name != MASK}
