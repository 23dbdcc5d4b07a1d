"""A batch's boxes and keypoints: as the op takes them, and back in the form that they came in."""

from collections.abc import Mapping, Sequence
from typing import Any

import tensorflow as tf

from tfpicpac._base.box_formats import FORMATS, BoxFormat
from tfpicpac._base.json_types import Json
from tfpicpac._base.terminal import some
from tfpicpac._dataset.pipeline import Pipeline, Size
from tfpicpac._dataset.request import Part, Request
from tfpicpac._labels.keypoints import describe_keypoints, unpaired_sides
from tfpicpac._tf.augmenting.batch import OBJECTS, as_tensor, described

# By the op's name for each: the engine's output, its type, and the sides of one object's value.
_KINDS: dict[str, tuple[str, str, tuple[int | str, ...]]] = {
    "boxes": ("boxes", "float32", (4,)),
    "oriented_boxes": ("oriented_boxes", "float32", (5,)),
    "object_labels": ("object_classes", "int32", ()),
    "keypoints": ("keypoints", "float32", ("keypoints", 3)),
    "instance_masks": ("instance_masks", "uint8", ("height", "width")),
    "crowd": ("crowd_flags", "bool", ()),
    "difficult": ("difficult_flags", "bool", ()),
}
# The parts that are dicts of "boxes" and "labels", and the op's name for their boxes.
_BOXES = {"bounding_boxes": "boxes", "oriented_boxes": "oriented_boxes"}


class Objects:
    """`parts` are the batch's, and have boxes or keypoints."""

    def __init__(
        self, parts: Mapping[str, Any], batched: bool, box_format: BoxFormat | None, max_boxes: int | None, mixed: int
    ) -> None:
        self._box_format, self._max_boxes, self._mixed = box_format, max_boxes, mixed
        self._has_counts = "box_counts" in parts
        self._box_keys = {name: _box_keys(name, parts[name], box_format) for name in _BOXES if name in parts}
        if not self._box_keys and "keypoints" not in parts:
            raise ValueError(f'{some([n for n in OBJECTS if n in parts])} need "bounding_boxes" beside them')
        given = {own: parts[name][key] for name, keys in self._box_keys.items() for key, own in keys.items()}
        given |= {name: parts[name] for name in OBJECTS if name in parts and name in _KINDS.keys() - _BOXES}
        self._given = {name: as_tensor(name, value) for name, value in given.items()}
        if not batched:
            self._given = {name: tf.expand_dims(tensor, 0) for name, tensor in self._given.items()}
        # Keypoints alone may be those of each image's one object.
        self._is_one = list(given) == ["keypoints"] and self._given["keypoints"].shape.rank == 3 and mixed == 1
        self._dense = {name: self._as_dense(name, tensor) for name, tensor in self._given.items()}
        self._leader = next(iter(self._dense.values()))
        self._is_ragged = isinstance(next(iter(self._given.values())), tf.RaggedTensor) and not self._is_one

    def inputs(self) -> dict[str, tf.Tensor]:
        if "object_labels" in self._dense:
            return self._dense
        labels = tf.zeros(tf.shape(self._leader)[:2])
        if self._box_keys:  # without labels, Keras's padding is told by its sides
            labels -= tf.cast(tf.reduce_all(self._leader == -1, -1), tf.float32)
        return self._dense | {"object_labels": labels}

    def keypoint_flip(self, names: Sequence[str] | None, pipeline: Pipeline) -> list[int] | None:
        count = self._dense["keypoints"].shape[2] if "keypoints" in self._dense else 0
        if names is not None and len(names) != count:
            raise ValueError(f"keypoint_names has {len(names)} names, but each object has {count} keypoints")
        mirror = pipeline.find(lambda step: step._mirrors)
        if mirror and names is None and count > 1:
            raise ValueError(
                f"the keypoints have no names, so {mirror._type} cannot tell which swap left for right; "
                "pass keypoint_names"
            )
        flip = describe_keypoints(names)["flip"] if names else None
        if mirror and (unpaired := unpaired_sides(names or (), flip)):
            raise ValueError(
                f"{mirror._type} would move the keypoints {some(unpaired)} to the other side, but they have no "
                "partners to swap with; give names that differ only in left and right"
            )
        return flip

    def ask(self, request: Request, view: int, size: Size | None) -> dict[str, Part]:
        """Adds a view's objects to the request. They come ragged unless their number of rows is known now."""
        rows = self._max_boxes
        if rows is None and not self._is_ragged and self._leader.shape[1] is not None:
            rows = self._leader.shape[1] * self._mixed
        asked = {"box_counts": request.add("object_counts", "int32", view=view)} if self._has_counts else {}
        for name, tensor in self._dense.items():
            kind, dtype, _ = _KINDS[name]
            shape = (size or (None, None)) if name == "instance_masks" else tuple(tensor.shape[2:])
            options: Json = {"view": view, "rows": rows}
            options |= self._box_format._asdict() if name == "boxes" and self._box_format else {}
            options |= {"count": shape[0]} if name == "keypoints" else {}
            if self._is_ragged or rows is None:
                lengths = request.add("object_counts", "int32", view=view, rows=rows)
                asked[name] = request.add_rows(kind, dtype, shape, lengths, **options)
            else:
                asked[name] = request.add(kind, dtype, (rows, *shape), **options)
        return asked

    def restore(self, made: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the batch's parts, from the tensors of what `ask` returned."""
        parts = dict(made)
        for name, given in self._given.items():
            value = made[name]
            if isinstance(value, tf.RaggedTensor) and not self._is_ragged:
                rows = tf.shape(self._leader, tf.int64)[1] * self._mixed
                shape = tf.concat([[value.nrows(), rows], tf.shape(value.flat_values, tf.int64)[1:]], 0)
                padded = value.to_tensor(-1 if name == "object_labels" else None, shape=shape)
                value = tf.ensure_shape(padded, value.shape)
            # Coordinates gain fractions, and labels -1.
            if given.dtype.is_floating or not (name in (*_BOXES.values(), "keypoints") or given.dtype.is_unsigned):
                value = tf.cast(value, given.dtype)
            parts[name] = value[:, 0] if self._is_one and name == "keypoints" else value
        boxes = {name: {key: parts[own] for key, own in keys.items()} for name, keys in self._box_keys.items()}
        return {name: part for name, part in parts.items() if name not in ("boxes", "object_labels")} | boxes

    def _as_dense(self, name: str, given: Any) -> tf.Tensor:
        _, dtype, sides = _KINDS[name]
        tensor = tf.expand_dims(given, 1) if self._is_one else given
        fits = tensor.shape.rank == 2 + len(sides) and given.dtype != tf.string
        if not fits or any(isinstance(s, int) and tensor.shape[2 + at] not in (None, s) for at, s in enumerate(sides)):
            wanted = ", ".join(map(str, ("batch", "objects", *sides)))
            third = "; the third number is 2 for visible, and becomes 0 out of view" if name == "keypoints" else ""
            raise ValueError(f"{name.replace('_', ' ')} must be numbers [{wanted}], but are {described(given)}{third}")
        tensor = tf.cast(tensor, "float32" if name == "object_labels" else "bool" if dtype == "uint8" else dtype)
        if isinstance(tensor, tf.RaggedTensor):
            tensor = self._padded(name, tensor)
        if name == "keypoints" and not tensor.shape[2]:
            raise ValueError(f"keypoints are {described(given)}; state how many each object has with tf.ensure_shape")
        tensor = tf.ensure_shape(tensor, [None, None, *(side if isinstance(side, int) else None for side in sides)])
        return tf.cast(tensor, tf.uint8) if dtype == "uint8" else tensor

    def _padded(self, name: str, ragged: tf.RaggedTensor) -> tf.Tensor:
        """Padding would hide rows that are too short, so those are refused first."""
        first_name, first = next(iter(self._given.items()))
        checks = []
        if isinstance(first, tf.RaggedTensor):
            lengths, wanted = (tf.cast(each.row_lengths(), tf.int64) for each in (ragged, first))
            message = f"each image needs as many {name.replace('_', ' ')} as {first_name}"
            checks.append(tf.debugging.assert_equal(lengths, wanted, message))
        for lengths in ragged.nested_row_lengths()[1:] if name != "instance_masks" else ():
            checks.append(tf.debugging.assert_equal(lengths, lengths[:1], f"the objects' {name} differ in length"))
        with tf.control_dependencies([check for check in checks if check is not None]):
            dense = ragged.to_tensor(-1 if name in ("object_labels", *_BOXES.values()) else None)
        if name not in _BOXES.values():
            return dense
        # Where no image has an object, a ragged last side has no length.
        return tf.reshape(dense, [tf.shape(dense)[0], tf.shape(dense)[1], *_KINDS[name][2]])


def _box_keys(name: str, boxes: Any, box_format: BoxFormat | None) -> dict[str, str]:
    """Returns the op's name for each key of a part that holds boxes."""
    if not isinstance(boxes, Mapping) or "boxes" not in boxes or boxes.keys() - {"boxes", "labels"}:
        found = f"has {some(boxes)}" if isinstance(boxes, Mapping) else f"is a {type(boxes).__name__}"
        raise ValueError(f'{name} must be a dict of "boxes" and perhaps "labels", but {found}')
    if name == "bounding_boxes" and box_format is None:
        raise ValueError(
            f"bounding_boxes needs a box_format, since a wrong one trains without complaint: {some(FORMATS, 20)}"
        )
    return {"boxes": _BOXES[name]} | ({"labels": "object_labels"} if "labels" in boxes else {})
