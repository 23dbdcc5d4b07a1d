"""The tf.data steps that users add to a dataset."""

import numpy as np
import pytest
import tensorflow as tf
from numbered import joined, numbered

import tfpicpac as tp


@pytest.fixture(scope="module")
def sixteen(tmp_path_factory):
    return numbered(tmp_path_factory.mktemp("later") / "a.db", 16)


def checkpoint_bytes(dataset, folder):
    """Of an iterator that has given two elements. It must go on where it was."""
    running = iter(dataset)
    next(running)
    next(running)
    saved = tf.train.Checkpoint(data=running).write(str(folder / "state"))
    tf.train.Checkpoint(data=(resumed := iter(dataset))).read(saved)
    np.testing.assert_equal([*map(np.asarray, resumed)], [*map(np.asarray, running)])
    return sum(file.stat().st_size for file in folder.iterdir())


@pytest.mark.parametrize("step", ["cache", "snapshot"])
def test_a_cache_in_a_file_and_a_snapshot_give_every_record_in_each_epoch(sixteen, tmp_path, step):
    stored = getattr(tp.dataset(sixteen, outputs="ids", batch_size=4, seed=0), step)(str(tmp_path / step))
    assert [sorted(joined(stored)) for _ in range(2)] == [list(range(16))] * 2


OTHER_STEPS = {
    "cache": lambda data: data.cache(),
    "shuffle": lambda data: data.shuffle(3, seed=0),
    "ignore_errors": lambda data: data.ignore_errors(),
    "rebatch": lambda data: data.rebatch(2),
    "zip": lambda data: tf.data.Dataset.zip(data, data).rebatch(2),
}


@pytest.mark.parametrize("name", OTHER_STEPS)
def test_steps_that_symbolic_checkpoints_break_or_slow_are_saved_as_usual(sixteen, tmp_path, name):
    dataset = OTHER_STEPS[name](tp.dataset(sixteen, outputs="ids", batch_size=4)).prefetch(1)
    assert not iter(dataset)._dataset.options().experimental_symbolic_checkpoint
    assert checkpoint_bytes(dataset, tmp_path)


def test_a_checkpoint_holds_no_pixels_after_simple_steps_unless_the_user_says_so(sixteen, tmp_path):
    dataset = tp.dataset(sixteen, tp.transforms.Resize(64), outputs="images", batch_size=4)
    dataset = dataset.map(lambda images: images + 1).unbatch().batch(3).repeat(2).skip(1).prefetch(2)
    assert checkpoint_bytes(dataset, tmp_path) < 8000
    options = tf.data.Options()
    options.experimental_symbolic_checkpoint = False
    assert iter(dataset.with_options(options))._dataset.options().experimental_symbolic_checkpoint is False
