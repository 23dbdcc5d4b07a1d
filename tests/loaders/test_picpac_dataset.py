"""ImageStream.dataset."""

import gc

import keras
import numpy as np
import pytest
import tensorflow as tf
from numpy.testing import assert_array_equal
from picpac_streams import GOLDEN, noise, step, stream, write

AUGMENT = [step("augment.rotate", range=20), step("augment.flip", horizontal=True), step("clip", size=16, shift=3)]


def assert_same(element, batch):
    (meta, *facets), (expected_meta, *expected) = element, batch
    assert_array_equal(meta.ids.numpy(), expected_meta.ids, strict=True)
    assert_array_equal(meta.labels.numpy(), expected_meta.labels, strict=True)
    assert [field.numpy().tolist() for field in meta.raw] == expected_meta.raw
    for facet, array in zip(facets, expected, strict=True):
        assert facet is array is None or (np.array_equal(facet, array) and facet.dtype == array.dtype)


def test_a_finite_dataset_equals_the_iterator_and_then_draws_anew():
    labels = [step("anchors.dense.box", downsize=4), step("box_feature"), step("drop")]
    source = stream(
        GOLDEN / "varied.db", *AUGMENT, *labels, annotate=[1], raw=[1, 4], batch=2, shuffle=True, perturb=True
    )
    dataset, batches = source.dataset(), list(source)
    del source
    gc.collect()
    assert dataset.cardinality() == 3
    shapes = [spec.shape.as_list() for spec in (dataset.element_spec[k] for k in (1, 5, 7))]
    assert shapes == [[None, 16, 16, 3], [None, 4, 4, 4], [None, 7]]
    for element, batch in zip(dataset, batches, strict=True):
        assert_same(element, batch)
    passes = [next(iter(dataset)) for _ in range(2)]
    assert all(meta.ids.numpy().tolist() == batches[0][0].ids.tolist() for meta, *_ in passes)
    assert len(np.unique([batches[0][1], passes[0][1], passes[1][1]], axis=0)) == 3


def test_an_endless_dataset_equals_the_iterator_in_tf_function_and_after_a_checkpoint(tmp_path):
    config = {
        "loop": True,
        "shuffle": True,
        "stratify": True,
        "oversample": True,
        "perturb": True,
        "batch": 20,
        "seed": 3,
    }
    source = stream(GOLDEN / "classes.db", step("augment.add", range=9), dtype="int32", **config)
    dataset = source.dataset({"id": "ids", "image": 0})
    batches = [source.next() for _ in range(8)]
    assert dataset.cardinality() == tf.data.INFINITE_CARDINALITY

    @tf.function
    def gather():
        images = tf.TensorArray(tf.int32, 8)
        for i, element in source.dataset({"image": 0}).take(8).enumerate():
            images = images.write(tf.cast(i, tf.int32), element["image"])
        return images.stack()

    assert_array_equal(gather(), [images for _, images in batches])

    first, second = iter(dataset), iter(dataset)
    for meta, _ in batches[:5]:
        assert_array_equal(next(first)["id"], meta.ids)
    tf.train.Checkpoint(iterator=second).restore(tf.train.Checkpoint(iterator=first).save(tmp_path / "saved"))
    for _, images in batches[5:]:
        assert_array_equal(next(second)["image"], images)


def test_keras_learns_from_a_dataset(tmp_path):
    records = [[noise(20, 18 + i, 3, seed=i) // 2 + np.uint8(i % 2 * 120)] for i in range(16)]
    path = write(tmp_path / "db", *records, labels=[i % 2 for i in range(16)])
    normalize = step("normalize", mean=110, std=60)
    dataset = stream(path, *AUGMENT, normalize, dtype="float32", perturb=True, batch=4).dataset((0, "labels"))
    assert dataset.element_spec[0].shape == [4, 16, 16, 3]
    model = keras.Sequential([keras.layers.Flatten(), keras.layers.Dense(1, kernel_initializer="zeros")])
    model.compile(keras.optimizers.SGD(0.01), keras.losses.BinaryCrossentropy(from_logits=True))
    assert model.fit(dataset, epochs=3, verbose=0).history["loss"][-1] < 0.2


def test_sizes_that_may_vary_are_not_promised():
    for transforms, sides in (
        ([], [None, None]),
        ([step("resize", width=9, height=8), step("sometimes", transforms=[step("augment.blur")])], [8, 9]),
        ([step("resize", size=8), step("sometimes", transforms=[step("pad", size=9)])], [None, None]),
        ([step("resize", width=9, height=8), step("augment.flip", transpose=True)], [None, None]),
    ):
        spec = stream(GOLDEN / "varied.db", *transforms, perturb=True, order="NCHW", channels=3).dataset(0).element_spec
        assert spec.shape.as_list() == [1, 3, *sides]


def test_errors_name_the_record(tmp_path):
    path = write(tmp_path / "bad.db", [noise(4, 4)], [b"junk"])
    with pytest.raises(tf.errors.DataLossError, match=r"bad\.db record 1: field 0"):
        list(stream(path).dataset())
    assert [ids.numpy().tolist() for ids in stream(path, on_error="skip").dataset("ids")] == [[0], [0]]
    with pytest.raises(ValueError, match=r"one of the facets \[0\], but is 1"):
        stream(path).dataset((0, 1))
    with pytest.raises(ValueError, match=r"empty\.db has no records"):
        stream(GOLDEN / "empty.db").dataset()
