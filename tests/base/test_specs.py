"""The version of a spec, and keys that nobody reads."""

import json

import pytest
import tensorflow as tf
from engine import noise, npy

from tfpicpac import _core
from tfpicpac import transforms as T
from tfpicpac._base import custom_ops
from tfpicpac._dataset.pipeline import Pipeline


def options():
    pipeline = Pipeline([T.Resize(4)])
    return json.loads(custom_ops.spec(**pipeline.spec(), outputs=[pipeline.image_output()]))


def in_python(spec):
    return _core.engine.Engine(json.dumps(spec)).encoded([npy(noise(8, 8))], [0])[0]


def in_an_op(spec):
    try:
        return custom_ops.library().tfpicpac_preprocess(noise(8, 8)[None], [tf.float32], spec=json.dumps(spec))[0]
    except tf.errors.InvalidArgumentError as error:
        raise ValueError(error.message) from None


pytestmark = pytest.mark.parametrize("run", [in_python, in_an_op])


def test_a_spec_from_a_newer_release_is_refused_by_its_version(run):
    newer = options() | {"version": _core.SPEC_VERSION + 1, "transforms": [{"type": "NotInventedYet"}]}
    with pytest.raises(ValueError, match=f"has version {_core.SPEC_VERSION + 1}, .* upgrade tfpicpac"):
        run(newer)


def test_a_misspelt_key_is_named(run):
    with pytest.raises(ValueError, match="nothing reads the option 'chanels';"):
        run(options() | {"chanels": 1})


def test_a_misspelt_key_of_a_step_is_named(run):
    spec = options()
    spec["transforms"][0]["letterbx"] = True
    with pytest.raises(ValueError, match="nothing reads the option 'letterbx' in 'transforms'"):
        run(spec)


def test_a_spec_without_a_version_may_have_keys_that_nobody_reads(run):
    spec = options() | {"left_over": 1}
    del spec["version"]
    assert run(spec).shape == (1, 4, 4, 3)
