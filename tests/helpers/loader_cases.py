"""The recorded results of the original loaders, and what their tests share."""

import json
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

FOLDER = Path(__file__).parents[1] / "golden" / "loaders"


def cases(family):
    with np.load(FOLDER / f"{family}.npz") as arrays:
        for case in json.loads((FOLDER / f"{family}.json").read_text()):
            for kind, folder in ("inputs", "in"), ("outputs", "out"):
                case[kind] = {key: arrays[f"{case['name']}/{folder}/{key}"] for key in case[kind]}
            yield SimpleNamespace(**{"raises": None, "defect": None} | case)


def each_case(family, keep=lambda case: True):
    return pytest.mark.parametrize("case", list(filter(keep, cases(family))), ids=lambda case: case.name)


def noise(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, shape, np.uint8)


def assert_same(got, wanted, tolerance=0):
    """In shape and type too."""
    got = np.asarray(got)
    assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype)
    if tolerance:
        np.testing.assert_allclose(got.astype(float), wanted.astype(float), rtol=0, atol=tolerance)
    else:
        np.testing.assert_array_equal(got, wanted)


def first_in_function(dataset):
    """The dataset's first element, read by an iterator that is made inside a tf.function."""
    import tensorflow as tf

    return tf.function(lambda: next(iter(dataset)), autograph=False)()


def assert_trains(dataset, input_shape, outputs=1):
    """Two steps of a linear model on (inputs, targets) change its weights."""
    import keras

    model = keras.Sequential([keras.Input(input_shape), keras.layers.Dense(outputs)])
    before = model.get_weights()[0]
    model.compile(keras.optimizers.SGD(1e-6), "mae")
    history = model.fit(dataset, steps_per_epoch=2, verbose=0, shuffle=False)
    assert np.isfinite(history.history["loss"][0])
    assert not np.array_equal(model.get_weights()[0], before)
