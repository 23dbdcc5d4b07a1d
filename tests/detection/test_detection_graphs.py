"""NMS, targets and tiles as graph ops, and the Keras layer over them."""

import json

import cv2
import keras
import numpy as np
import pytest
import tensorflow as tf
from keras import layers, ops

import tfpicpac as tp
from tfpicpac import targets
from tfpicpac import transforms as T
from tfpicpac._base import custom_ops

ANCHORS = targets.Anchors((48, 64), strides=(8, 16), sizes=(12, 24), offset_units=(0.1, 0.1, 0.2, 0.2))


def brightest(tiles):
    """A detector that works on arrays and on tensors."""
    boxes = tiles[:, 0, :2, :2] * 8
    boxes = (tf.concat if tf.is_tensor(tiles) else np.concatenate)([boxes, boxes + 9], -1)
    parts = {"keypoints": tiles[:, :2, :3] * 9, "masks": tiles[:, :2], "angles": tiles[:, 3, :2, 0]}
    return {"boxes": boxes, "confidence": tiles[:, 1, :2, 0], "labels": tiles[:, 2, :2, 0] * 2} | parts


def every_op(boxes, scores, images):
    points, positions = boxes[:, :, None, :3], scores[:, 0, :2] * 20
    found = tp.batched_nms(boxes, scores, iou_threshold=0.3, max_detections=7)
    return {
        "nms": tp.nms(boxes[0], scores[0, :, 0], iou_threshold=scores[0, 0, 0], labels=scores[0, :, 1] * 2),
        "soft": tp.soft_nms(boxes[0], scores[0, :, 0], max_detections=9),
        "circles": tp.nms(boxes[0, :, :3], scores[0, :, 0], iou_threshold=0.5, box_format="circle"),
        "batched": found,
        "anchors": ANCHORS(found["boxes"], found["labels"], box_format="xyxy"),
        "dense": targets.DenseAnchors(64, stride=4)(boxes[0], box_format="yxyx"),
        "centres": targets.CenterHeatmaps(64, 1)(boxes, box_format="xyxy", crowd=scores[..., 0] > 0.9),
        "pose": targets.KeypointHeatmaps(64, 1)(points),
        "maps": targets.KeypointMaps(64, 1, stride=8)(points),
        "stitched": tp.stitch(images, positions, (50, 60), weights="gaussian"),
        "merged": tp.merge_detections(found, positions, (90, 90), 64, box_format="xyxy"),
        "tiled": tp.predict_tiled(lambda x: (x[:, ::2, ::2] * 2, x[..., 0]), images[0], 16, batch_size=3),
        "detected": tp.predict_tiled(brightest, images[0], 16, stride=6, box_format="xyxy", mask_frame="box"),
        "cropped": tp.predict_tiled(lambda x: x[:, :-4, 4:], images[0], 32, crop=2),
    }


def test_every_op_runs_eagerly_in_a_function_and_from_a_saved_model(tmp_path, monkeypatch):
    monkeypatch.setenv("AUTOGRAPH_STRICT_CONVERSION", "1")
    module = tf.Module()
    signature = [tf.TensorSpec(shape) for shape in ([None, None, 4], [None, None, 3], [None, None, None, 3])]
    module.run = tf.function(every_op, input_signature=signature)
    shapes = module.run.get_concrete_function().structured_outputs
    assert shapes["batched"]["boxes"].shape.as_list() == [None, 7, 4]
    assert shapes["anchors"]["offsets"].shape.as_list() == [None, len(ANCHORS), 4]
    assert shapes["tiled"][0].shape.as_list() == [None, None, 3] and shapes["nms"].shape.rank == 1
    tf.saved_model.save(module, str(tmp_path))
    loaded = tf.saved_model.load(str(tmp_path))
    for batch, size in [(1, (9, 14)), (3, (40, 53))]:
        random = np.random.default_rng(batch)
        corners = random.random((batch, 30, 2), "float32") * 40
        boxes = np.concatenate([corners, corners + 20], -1)
        arrays = boxes, random.random((batch, 30, 3), "float32"), random.random((batch, *size, 3), "float32")
        wanted = every_op(*arrays)
        assert all(isinstance(leaf, np.ndarray) and leaf.size for leaf in tf.nest.flatten(wanted))
        for run in (every_op, module.run, loaded.run):
            found = run(*map(tf.constant, arrays))
            np.testing.assert_equal(tf.nest.map_structure(lambda tensor: tensor.numpy(), found), wanted)


def test_the_merging_op_of_older_saved_models_still_runs():
    spec = {"version": 1, "box_format": {"form": "corners"}, "iou_threshold": 0.5, "margin": 4}
    halves, places = [[[5.0, 2, 10, 8]], [[0, 2, 4, 8]]], ([[0, 0], [0, 10]], [10, 20], [10, 10])
    merge = custom_ops.library().tfpicpac_merge_detections
    boxes, _, _ = merge(halves, [[1.0], [1]], [[0], [0]], *places, spec=json.dumps(spec))
    assert boxes.numpy().tolist() == [[5, 2, 14, 8]]


def test_graph_errors_give_both_shapes():
    unknown = tf.function(lambda b, s: tp.nms(b, s, iou_threshold=0.5), input_signature=[tf.TensorSpec(None)] * 2)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"\(5, 4\) and \(6,\)"):
        unknown(tf.ones((5, 4)), tf.ones(6))
    assert unknown(tf.ones((0, 4)), tf.ones(0)).shape == [0]


def test_ragged_objects_are_taken_as_they_come():
    boxes = tf.RaggedTensor.from_row_lengths([[4.0, 4, 30, 28], [30, 20, 50, 44]], [2, 0])
    found = ANCHORS(boxes, tf.ragged.constant([[1, 2], []]), box_format="xyxy")["labels"].numpy()
    np.testing.assert_array_equal(found[0], ANCHORS(boxes[0].numpy(), [1, 2], box_format="xyxy")["labels"])
    assert (found[1] == -1).all()


def test_gradients_pass_through_decoding_and_around_the_ops():
    @tf.function
    def loss(offsets):
        boxes = ANCHORS.decode(offsets, box_format="xywh")
        kept, scores = tp.soft_nms(boxes, boxes[:, 2], box_format="xywh", max_detections=1)
        return (tf.gather(boxes, kept)[0, 2] + scores[0]) / 2  # equal, but only the first has a gradient

    offsets = tf.Variable(tf.zeros((len(ANCHORS), 4)))
    with tf.GradientTape() as tape:
        width = loss(offsets)
    np.testing.assert_allclose(tf.reduce_sum(tape.gradient(width, offsets), 0), [0, 0, 0, 0.1 * width], 1e-5)


def raw_outputs(seed=0):
    random = np.random.default_rng(seed)
    return random.normal(size=(3, len(ANCHORS), 4)).astype("float32"), random.normal(
        -2, 2, (3, len(ANCHORS), 4)
    ).astype("float32")


@pytest.mark.parametrize("per_class", [True, False])
def test_the_layer_decodes_clips_and_suppresses(per_class):
    offsets, logits = raw_outputs()
    options = {"iou_threshold": 0.3, "score_threshold": 0.8, "max_detections": 60, "per_class": per_class}
    boxes = ANCHORS.decode(offsets, box_format="xyxy").clip(0, [64, 48, 64, 48])
    wanted = tp.batched_nms(boxes, 1 / (1 + np.exp(-logits)), **options)
    assert 10 < wanted["num_detections"].min() < 60
    from_offsets = tp.DecodeDetections(ANCHORS, box_format="xyxy", from_logits=True, **options)(offsets, logits)
    from_boxes = tp.DecodeDetections(box_format="xyxy", from_logits=True, **options)(boxes, logits)
    for key, values in wanted.items():
        np.testing.assert_allclose(from_offsets[key], values, atol=1e-4)
        np.testing.assert_allclose(from_boxes[key], values, atol=1e-4)
    few = tp.DecodeDetections(ANCHORS, box_format="xyxy", from_logits=True, top_k=2, iou_threshold=1)(offsets, logits)
    assert few["num_detections"].numpy().tolist() == [2, 2, 2]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"per_class": False, "top_k": 50, "box_format": "rel_center_xywh"},
        {"from_logits": False, "score_threshold": -9, "top_k": 5000, "max_detections": 3000, "iou_threshold": 0.9},
        {"anchors": None, "box_format": "center_xywh", "iou_threshold": 0},
    ],
)
def test_stock_ops_give_the_very_same_detections(options):
    offsets, logits = raw_outputs(1)
    logits = logits.round()  # ties
    logits[0, ::7, 0], logits[0, 5], logits[1] = np.nan, np.inf, -np.inf
    offsets[2, ::3, 2], offsets[2, 1::9], offsets[2, 2::9, 0] = 1e4, np.nan, 900
    options = {"anchors": ANCHORS, "box_format": "yxyx", "from_logits": True} | options
    native, stock = (tp.DecodeDetections(**options, stock_ops=flag)(offsets, logits) for flag in (False, True))
    assert [count > 0 for count in native["num_detections"].numpy()] == [True, False, True]
    for key in native:
        assert np.isfinite(native[key]).all() or key == "confidence"
        np.testing.assert_array_equal(native[key], stock[key], strict=True)


@pytest.mark.parametrize("stock_ops", [False, True])
def test_a_model_with_the_layer_compiles_saves_and_exports(tmp_path, stock_ops):
    raw = keras.Input((len(ANCHORS), 8))
    layer = tp.DecodeDetections(ANCHORS, box_format="xywh", from_logits=True, max_detections=5, stock_ops=stock_ops)
    model = keras.Model(raw, layer(raw[..., :4], raw[..., 4:]))
    with pytest.warns(UserWarning, match="jit_compile"):
        model.compile(jit_compile=True)
    inputs = np.concatenate(raw_outputs(), -1)
    wanted = {key: tensor.numpy() for key, tensor in layer(*raw_outputs()).items()}
    np.testing.assert_equal(model.predict(inputs, verbose=0), wanted)
    model.save(tmp_path / "model.keras")
    np.testing.assert_equal(keras.saving.load_model(tmp_path / "model.keras").predict_on_batch(inputs), wanted)
    model.export(tmp_path / "served", verbose=False)
    served = tf.saved_model.load(str(tmp_path / "served")).serve(inputs)
    np.testing.assert_equal({key: tensor.numpy() for key, tensor in served.items()}, wanted)
    assert (b"Tfpicpac" in (tmp_path / "served/saved_model.pb").read_bytes()) != stock_ops


@pytest.mark.filterwarnings("ignore:.*Interpreter is deprecated")
def test_stock_detections_run_on_the_ops_that_tflite_has_built_in():
    layer = tp.DecodeDetections(ANCHORS, box_format="xyxy", from_logits=True, max_detections=20, stock_ops=True)
    offsets, logits = map(tf.constant, raw_outputs())
    module = tf.Module()
    module.serve = tf.function(lambda offsets, logits: layer(offsets, logits), autograph=False)
    traced = module.serve.get_concrete_function(offsets, logits)
    lite = tf.lite.Interpreter(
        model_content=tf.lite.TFLiteConverter.from_concrete_functions([traced], module).convert()
    )
    found = lite.get_signature_runner()(offsets=offsets, logits=logits)
    for key, wanted in layer(offsets, logits).items():
        np.testing.assert_allclose(found[key], wanted, atol=1e-4)


def test_labels_past_int32_are_refused_and_not_wrapped():
    def suppress(labels):
        return tp.nms([[0, 0, 1, 1]] * 2, [1, 1], labels=labels, iou_threshold=0.5)

    assert len(suppress(np.int64([1, 2**31 - 1]))) == 2
    with pytest.raises(ValueError, match="must fit int32"):
        suppress(np.int64([1, 2**32 + 1]))
    with pytest.raises(tf.errors.InvalidArgumentError, match="must fit int32"):
        tf.function(suppress, autograph=False)(tf.constant([1, 2**32 + 1], tf.int64))


def test_the_serving_layers_can_be_called_under_a_tape():
    preprocess, weight = tp.Preprocess(tp.transforms.Resize(2)), tf.Variable(2.0)
    decode = tp.DecodeDetections(box_format="xyxy", from_logits=True)

    @tf.function(autograph=False)
    def loss(images):
        pixels = preprocess(images)
        found = decode(tf.reshape(pixels, (1, 3, 4)), tf.reshape(pixels, (1, 3, 4)) * weight)
        return tf.reduce_mean(pixels) * weight + found["confidence"][0, 0]

    with tf.GradientTape() as tape:
        value = loss(tf.fill((1, 4, 4, 3), 0.25))
    assert float(tape.gradient(value, weight)) == pytest.approx(0.25)


def test_a_copy_of_the_layer_drops_boxes_at_the_threshold_or_without_an_area():
    layer = tp.DecodeDetections(box_format="xyxy", score_threshold=0.25, from_logits=False)
    boxes = np.float32([[[0, 0, 9, 9], [20, 0, 29, 9], [40, 0, 40, 9]]])
    found = tp.DecodeDetections.from_config(layer.get_config())(boxes, np.float32([[[0.5], [0.25], [0.75]]]))
    assert found["confidence"][0, :2].numpy().tolist() == [0.5, -1]


def test_the_layer_must_be_told_whether_scores_are_logits():
    with pytest.raises(TypeError, match="from_logits"):
        tp.DecodeDetections(box_format="xyxy")
    boxes, logits = np.float32([[[0, 0, 5, 5], [10, 10, 15, 15]]]), np.float32([[[-7], [2]]])
    for from_logits, scores in (True, logits), (False, 1 / (1 + np.exp(-logits))):
        found = tp.DecodeDetections(box_format="xyxy", from_logits=from_logits)(boxes, scores)
        np.testing.assert_allclose(found["confidence"][0, :2], [0.8808, -1], atol=1e-4)


def test_the_layer_names_shapes_that_do_not_fit_its_anchors():
    with pytest.raises(ValueError, match=r"\(batch, 540, 4\).*\(None, 500, 4\) and \(None, 500, 3\)"):
        tp.DecodeDetections(ANCHORS, box_format="xyxy", from_logits=True)(keras.Input((500, 4)), keras.Input((500, 3)))


class Detector(keras.Model):
    def compute_loss(self, x, y, y_pred, sample_weight=None, training=True):
        (offsets, logits), labels = y_pred, y["labels"]
        matched = ops.cast(labels >= 0, "float32")
        focal = keras.losses.binary_focal_crossentropy(matched[..., None], logits, from_logits=True)
        distance = ops.mean(ops.abs(offsets - y["offsets"]), axis=-1)
        return ops.sum(ops.where(labels != -2, focal, 0) + matched * distance) / ops.maximum(ops.sum(matched), 1)


def test_a_model_learns_from_anchors_to_find_squares(tmp_path):
    def square_at(x, y):
        return cv2.rectangle(np.zeros((120, 160, 3), "uint8"), (x, y, 48, 48), (255, 255, 255), -1)

    with tp.Writer(tmp_path / "train.db", classes=["square"]) as writer:
        for x, y in np.random.default_rng(0).integers(5, 70, (128, 2)).tolist():
            writer.append(square_at(x, y), objects=[tp.Object(0, xyxy=(x, y, x + 48, y + 48))])
    keras.utils.set_random_seed(0)
    fit = T.Resize(128, letterbox=True)
    anchors = targets.Anchors(128, strides=(8,), sizes=(8,), ratios=(1,), scales=(1, 2.5, 5))
    train = tp.dataset(tmp_path / "train.db", [fit, T.RandomFlip()], outputs=("images", anchors), batch_size=8)
    x = inputs = keras.Input((128, 128, 3))
    for filters, stride in (16, 2), (32, 2), (48, 2), (48, 1):
        x = layers.ReLU()(layers.BatchNormalization(momentum=0.9)(layers.Conv2D(filters, 3, stride, "same")(x)))
    offsets, logits = (layers.Reshape((-1, n))(layers.Conv2D(3 * n, 3, padding="same")(x)) for n in (4, 1))
    model = Detector(inputs, (offsets, logits - 4))
    model.compile(keras.optimizers.Adam(keras.optimizers.schedules.CosineDecay(0.005, 10 * len(train))))
    model.fit(train, epochs=10, shuffle=False, verbose=0)

    cv2.imwrite(str(tmp_path / "photo.jpg"), square_at(60, 25))
    images, matrices = next(iter(tp.batches(tmp_path / "photo.jpg", fit, outputs=("images", "matrices"))))
    decode = tp.DecodeDetections(anchors, box_format="xyxy", from_logits=True, score_threshold=0.4, iou_threshold=0.3)
    found = keras.Model(inputs, decode(*model.output)).predict_on_batch(images)
    assert found["num_detections"].tolist() == [1]
    assert tp.map_back.boxes(found["boxes"], matrices, "xyxy")[0, 0] == pytest.approx([60, 25, 108, 73], abs=6)
