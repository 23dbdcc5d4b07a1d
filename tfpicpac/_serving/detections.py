"""`tp.DecodeDetections`."""

from __future__ import annotations

import math

import keras
import numpy as np
import tensorflow as tf

from tfpicpac._base import arguments as check
from tfpicpac._base import custom_ops
from tfpicpac._base.box_formats import FORMATS, check_format
from tfpicpac._base.json_types import Json
from tfpicpac._base.tensors import convert_boxes
from tfpicpac._detection.nms import batched_nms
from tfpicpac.targets import Anchors


@keras.saving.register_keras_serializable("tfpicpac")
class DecodeDetections(keras.layers.Layer):
    """Turns a detector's raw outputs into detections: top k, threshold, decoding, clipping and NMS.

        detections = tp.DecodeDetections(anchors, box_format="xyxy", from_logits=True)(offsets, logits)

    It takes offsets [batch, anchors, 4] and scores [batch, anchors, classes], and gives what `tp.batched_nms` gives.
    A box that has no area inside the image is dropped.

    Args:
        anchors: The `Anchors` that the model was trained with. With None, it gives boxes in `box_format` itself, and
            those are not clipped.
        box_format: One of Keras's.
        from_logits: True if the scores are logits, which get a sigmoid. False if the model has given them one, or a
            softmax.
        score_threshold: On the confidence, after the sigmoid.
        top_k: How many of an image's best (anchor, class) pairs go on to NMS.
        stock_ops: Uses TensorFlow's own ops, with the same results, so that an exported model runs without tfpicpac.
        iou_threshold, max_detections, per_class: As in `tp.batched_nms`.
        layer_options: For `keras.layers.Layer`, such as `name`.
    """

    def __init__(
        self,
        anchors: Anchors | None = None,
        *,
        box_format: str,
        from_logits: bool,
        iou_threshold: float = 0.5,
        score_threshold: float = 0.05,
        top_k: int = 1000,
        max_detections: int = 100,
        per_class: bool = True,
        stock_ops: bool = False,
        **layer_options: object,
    ) -> None:
        super().__init__(dtype="float32", **layer_options)
        self.supports_jit = False  # XLA cannot compile a custom op
        if anchors is not None and not isinstance(anchors, Anchors):
            check.refuse("anchors", "a tfpicpac.targets.Anchors, or None", anchors)
        check_format("box_format", box_format)
        self._anchors, self._box_format = anchors, box_format.lower()
        self._iou_threshold = check.number("iou_threshold", iou_threshold, 0, 1)
        self._score_threshold = check.number("score_threshold", score_threshold)
        self._top_k = check.integer("top_k", top_k, 1, 2**24)
        self._max_detections = check.integer("max_detections", max_detections, 1, 2**20)
        self._per_class = check.flag("per_class", per_class)
        self._from_logits = check.flag("from_logits", from_logits)
        self._stock_ops = check.flag("stock_ops", stock_ops)
        self._centred = None if anchors is None else anchors._centred()
        self.built = True

    # Only `_best` and `_suppress` differ with `stock_ops`, and neither does arithmetic that could round another way.
    def call(self, offsets: tf.Tensor, scores: tf.Tensor) -> dict[str, tf.Tensor]:
        """The detections of a batch."""
        self._check_shapes(offsets.shape, scores.shape)
        offsets, scores = (tf.stop_gradient(tf.cast(x, tf.float32)) for x in (offsets, scores))
        rows, labels, best = self._candidates(scores)
        confidence = tf.sigmoid(best) if self._from_logits else best
        corners, boxes = self._boxes(tf.gather(offsets, rows, batch_dims=1), rows)
        height, width = tf.unstack(corners[..., 2:] - corners[..., :2], 2, -1)
        usable = (best > -math.inf) & (confidence > self._score_threshold)
        usable &= (height > 0) & (height * width >= 1e-30) & (height * width <= 1e37)

        # NMS gets places in the order, counting down to 1, which unlike scores have no ties and tell what it kept.
        count = tf.shape(rows)[1]
        places = tf.where(usable, tf.cast(count - tf.range(count), tf.float32), 0.0)
        kept = tf.cast(self._suppress(corners, places, labels), tf.int32)
        found = kept > 0
        picks = tf.where(found, count - kept, 0)
        return {
            "boxes": tf.where(found[..., None], tf.gather(boxes, picks, batch_dims=1), -1.0),
            "confidence": tf.where(found, tf.gather(confidence, picks, batch_dims=1), -1.0),
            "labels": tf.where(found, tf.gather(labels, picks, batch_dims=1), -1),
            "num_detections": tf.reduce_sum(tf.cast(found, tf.int32), 1),
        }

    def compute_output_spec(
        self, offsets: keras.KerasTensor, scores: keras.KerasTensor
    ) -> dict[str, keras.KerasTensor]:
        """For Keras: the shapes and types of the detections."""
        self._check_shapes(offsets.shape, scores.shape)
        rows = (scores.shape[0], self._max_detections)
        return {
            "boxes": keras.KerasTensor((*rows, 4), "float32"),
            "confidence": keras.KerasTensor(rows, "float32"),
            "labels": keras.KerasTensor(rows, "int32"),
            "num_detections": keras.KerasTensor(rows[:1], "int32"),
        }

    def get_config(self) -> Json:
        """For Keras: the arguments, as plain data."""
        kept = ("box_format", "iou_threshold", "score_threshold", "top_k", "max_detections", "per_class")
        config = {option: getattr(self, f"_{option}") for option in (*kept, "from_logits", "stock_ops")}
        return config | {"name": self.name, "anchors": None if self._anchors is None else self._anchors._arguments}

    @classmethod
    def from_config(cls, config: Json) -> DecodeDetections:
        """For Keras: the layer that `get_config` describes."""
        options = dict(config)
        anchors = options.pop("anchors")
        return cls(anchors and Anchors(**anchors), **options)

    def _check_shapes(self, offsets: tf.Tensor | keras.KerasTensor, scores: tf.Tensor | keras.KerasTensor) -> None:
        offsets, scores = tf.TensorShape(offsets), tf.TensorShape(scores)
        count = None if self._anchors is None else len(self._anchors)
        if not (
            offsets.is_compatible_with([None, count, 4])
            and scores.is_compatible_with([None, count, None])
            and offsets[:2].is_compatible_with(scores[:2])
            and 0 not in (scores[1], scores[2])
        ):
            n = count or "n"
            raise ValueError(
                f"DecodeDetections takes offsets of shape (batch, {n}, 4) and scores of shape (batch, {n}, classes), "
                f"but got {offsets} and {scores}"
            )

    def _candidates(self, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        """The anchor, class and score of each of the best, in order."""
        batch, anchors, classes = tf.unstack(tf.shape(scores), 3)
        if self._per_class:
            indices, best = self._best(tf.reshape(scores, [batch, anchors * classes]))
            return indices // classes, indices % classes, best
        rows, best = self._best(tf.reduce_max(scores, 2))
        return rows, tf.argmax(tf.gather(scores, rows, batch_dims=1), 2, tf.int32), best

    def _best(self, scores: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        count = tf.minimum(self._top_k, tf.shape(scores)[1])
        if self._stock_ops:
            best, indices = tf.math.top_k(tf.where(tf.math.is_nan(scores), -np.inf, scores), count)
            return indices, best
        found = tf.ensure_shape(custom_ops.library().tfpicpac_top_scores(scores, count), [scores.shape[0], None])
        indices = tf.maximum(found, 0)
        return indices, tf.where(found >= 0, tf.gather(scores, indices, batch_dims=1), -np.inf)

    def _boxes(self, offsets: tf.Tensor, rows: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """As corners, and in `box_format`."""
        wanted, yxyx = FORMATS[self._box_format], FORMATS["yxyx"]
        if self._anchors is None:
            return convert_boxes(offsets, wanted._replace(relative=False), yxyx, (1, 1)), offsets
        corners = self._anchors._decode(offsets, tf.gather(self._centred, rows))
        corners = tf.clip_by_value(corners, 0, np.array(self._anchors.image_size * 2, "float32"))
        return corners, convert_boxes(corners, yxyx, wanted, self._anchors.image_size)

    def _suppress(self, corners: tf.Tensor, places: tf.Tensor, labels: tf.Tensor) -> tf.Tensor:
        """The places of the kept, padded with numbers below 1."""
        most, threshold = self._max_detections, self._iou_threshold
        if self._stock_ops:
            groups = labels if self._per_class else tf.zeros_like(labels)
            return tf.ensure_shape(_stock_nms(corners, places, groups, threshold, most), [places.shape[0], most])
        options = {"labels": labels, "per_class": self._per_class, "max_detections": most}
        return batched_nms(corners, places, iou_threshold=threshold, score_threshold=0.0, **options)["confidence"]


@tf.function(autograph=False, reduce_retracing=True)
def _stock_nms(corners: tf.Tensor, places: tf.Tensor, labels: tf.Tensor, threshold: float, most: int) -> tf.Tensor:
    """Each turn keeps every image's best box that is left. TensorFlow's own NMS by class is not built into TFLite."""
    low, high = corners[..., :2], corners[..., 2:]
    areas = (high[..., 0] - low[..., 0]) * (high[..., 1] - low[..., 1])
    columns = tf.range(most)

    def keep_best(turn: tf.Tensor, left: tf.Tensor, kept: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor, tf.Tensor]:
        best, place = tf.argmax(left, 1, tf.int32)[:, None], tf.reduce_max(left, 1, keepdims=True)
        best_low, best_high, area, label = (tf.gather(x, best, batch_dims=1) for x in (low, high, areas, labels))
        sides = tf.maximum(tf.minimum(high, best_high) - tf.maximum(low, best_low), 0.0)
        shared = sides[..., 0] * sides[..., 1]
        done = (left == place) | ((labels == label) & (shared / (areas + area - shared) > threshold))
        now_left, now_kept = tf.where(done, 0.0, left), tf.where(columns == turn, place, kept)
        return turn + 1, tf.ensure_shape(now_left, left.shape), tf.ensure_shape(now_kept, kept.shape)

    return tf.while_loop(
        lambda turn, left, _: (turn < most) & (tf.reduce_max(left) > 0),
        keep_best,
        (tf.constant(0), places, tf.zeros_like(places[:, :1]) + tf.zeros(most)),
    )[2]
