"""KerasHub's detector and segmenter learn from our batches as they come."""

import cv2
import keras
import numpy as np
import pytest
from keras_hub import models

import tfpicpac as tp
from tfpicpac import transforms as T

SIDE = 64
AUGMENT = [T.LargeScaleJitter(SIDE, scale=(0.9, 1.3)), T.RandomFlip()]


@pytest.fixture(scope="module")
def blocks(tmp_path_factory):
    """Wide red and green blocks on noise. Every eighth image has none."""
    path, rng = tmp_path_factory.mktemp("blocks") / "blocks.db", np.random.default_rng(0)
    with tp.Writer(path, classes=["red", "green"]) as writer:
        for number in range(64):
            image, objects = rng.integers(0, 60, (80, 80, 3), np.uint8), []
            if number % 8:
                (x, y), label = rng.integers(0, (28, 50)).tolist(), number % 2
                corners = np.array([(x, y), (x + 50, y), (x + 50, y + 28), (x, y + 28)])
                cv2.fillPoly(image, [corners], (255 * (1 - label), 255 * label, 0))
                objects.append(tp.Object(label, polygons=[corners]))
            writer.append(image, objects=objects)
    return path


def tiny_encoder():
    keras.utils.set_random_seed(0)
    return models.ResNetBackbone([64], [3], [64, 32, 32], [1, 1, 1], [1, 2, 2], "basic_block")


def settle(model):
    """Batch norms whose statistics keep up with so short a training."""
    for layer in model._flatten_layers():
        if isinstance(layer, keras.layers.BatchNormalization):
            layer.momentum = 0.7
    return model


def test_retinanet_learns_boxes(blocks):
    options = {"outputs": ("images", "bounding_boxes"), "box_format": "yxyx", "seed": 0}
    backbone = models.RetinaNetBackbone(tiny_encoder(), min_level=3, max_level=4, use_p5=False)
    model = models.RetinaNetObjectDetector(backbone, num_classes=2, pre_logits_num_conv_layers=1)
    model.compile(optimizer=keras.optimizers.Adam(1e-3))
    losses = model.fit(tp.dataset(blocks, AUGMENT, batch_size=8, **options), epochs=4, verbose=0).history["loss"]
    assert np.isfinite(losses).all() and losses[-1] < losses[0] / 4

    # Swapped axes or shifted classes would train too, so look at the anchors that it takes for objects.
    images, truth = next(iter(tp.dataset(blocks, [T.Resize(SIDE)], batch_size=16, shuffle=False, **options)))
    deltas, classes = map(np.asarray, model.label_encoder(images, truth["boxes"], truth["labels"]))
    anchors = np.concatenate(list(model.anchor_generator(images).values()))
    centres = np.clip((anchors[:, :2] + anchors[:, 2:]) / 2, 0, SIDE - 1).astype(int)
    image, anchor = np.nonzero(classes >= 0)
    assert set(image) == set(range(16)) - {0, 8}
    assert (
        images.numpy()[image, centres[anchor, 0], centres[anchor, 1], classes[image, anchor].astype(int)] > 127
    ).all()
    assert (classes[[0, 8]] == -1).all() and np.isfinite(deltas).all()


@pytest.mark.parametrize("one_hot", [True, False])
def test_deeplabv3_learns_masks(blocks, one_hot):
    options = {"outputs": ("images", "segmentation_masks"), "mask_fill": 255, "batch_size": 8, "seed": 0}
    backbone = models.DeepLabV3Backbone(tiny_encoder(), "P4", upsampling_size=2, dilation_rates=[1])
    model = settle(models.DeepLabV3ImageSegmenter(backbone, num_classes=3))
    sparse = {"loss": keras.losses.SparseCategoricalCrossentropy(from_logits=True, ignore_class=255), "metrics": []}
    model.compile(optimizer=keras.optimizers.Adam(2e-3), **{} if one_hot else sparse)
    losses = model.fit(tp.dataset(blocks, AUGMENT, one_hot_masks=one_hot, **options), epochs=5, verbose=0).history[
        "loss"
    ]
    assert np.isfinite(losses).all() and losses[-1] < losses[0] / 2

    images, masks = next(iter(tp.dataset(blocks, [T.Resize(SIDE)], **options)))
    found, truth = model.predict(images, verbose=0).argmax(-1), masks[..., 0].numpy()
    assert np.sum((found == truth) & (truth > 0)) > 0.6 * np.sum((found > 0) | (truth > 0))
